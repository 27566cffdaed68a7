package redisd

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/redis/go-redis/v9"

	"github.com/locksim/locksim/internal/engine/host"
)

// go-redis logs each broken subscription, and a check breaks thousands. It has no way to ask for its logger, so
// a check could not give that back. It gets one at the start instead, which is like its own but silent
// inside simulated processes. A logger that a test sets later is left alone.
func init() {
	redis.SetLogger(quietLogger{log.New(os.Stderr, "redis: ", log.LstdFlags|log.Lshortfile)})
}

type quietLogger struct{ others *log.Logger }

func (l quietLogger) Printf(_ context.Context, format string, v ...any) {
	if !host.InProcess() {
		_ = l.others.Output(2, fmt.Sprintf(format, v...)) // there is nowhere to report that logging failed
	}
}
