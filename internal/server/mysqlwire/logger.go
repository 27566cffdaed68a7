package mysqlwire

import (
	"log"
	"os"

	"github.com/go-sql-driver/mysql"

	"github.com/locksim/locksim/internal/engine/host"
)

// The driver logs each broken connection, and a check breaks thousands. Its default logger is replaced by
// one that is silent inside simulated processes. A logger that a test sets later is left alone.
func init() {
	_ = mysql.SetLogger(quietLogger{log.New(os.Stderr, "[mysql] ", log.LstdFlags)}) // it fails only for nil
}

type quietLogger struct{ others *log.Logger }

func (l quietLogger) Print(v ...any) {
	if !host.InProcess() {
		l.others.Print(v...)
	}
}
