package simsql

import (
	"log"
	"os"

	"github.com/go-sql-driver/mysql"

	"github.com/locksim/locksim/internal/engine/host"
)

// A client of the user's own making logs each broken connection, and a check breaks thousands. So the driver gets
// a logger that is like its own, but silent inside simulated processes. One that a test sets later is left alone.
func init() {
	_ = mysql.SetLogger(quietLogger{log.New(os.Stderr, "[mysql] ", log.LstdFlags)}) // it fails only for nil
}

type quietLogger struct{ others *log.Logger }

func (l quietLogger) Print(v ...any) {
	if !host.InProcess() {
		l.others.Print(v...)
	}
}
