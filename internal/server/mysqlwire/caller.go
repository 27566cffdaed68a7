package mysqlwire

import (
	"runtime"
	"strings"
	"sync"
)

// caller says on whose behalf a command is written. The bytes do not tell a driver's BeginTx from a START
// TRANSACTION that the code sends itself, but only the second is a step of a schedule.
type caller uint8

const (
	codeUnderTest caller = iota
	connecting           // the driver is setting a new connection up
	beginning
	ending     // a transaction of database/sql's
	abandoning // database/sql is rolling back a transaction whose context has ended
	preparing  // the code has asked for a prepared statement
)

// callers maps the ends of functions' names. The outermost that is found decides.
var callers = map[string]caller{
	"mysql.(*connector).Connect":      connecting,
	"mysql.(*mysqlConn).begin":        beginning,
	"mysql.(*mysqlConn).BeginTx":      beginning,
	"mysql.(*mysqlTx).Commit":         ending,
	"mysql.(*mysqlTx).Rollback":       ending,
	"sql.(*Tx).awaitDone":             abandoning,
	"sql.(*driverConn).prepareLocked": preparing,
}

// stack is deep enough to reach those functions, also through a wrapper of the driver.
type stack [20]uintptr

var knownStacks sync.Map // of stack to caller

func findCaller() caller {
	var pcs stack
	n := runtime.Callers(2, pcs[:])
	if known, ok := knownStacks.Load(pcs); ok {
		return known.(caller)
	}
	found := codeUnderTest
	for frames, more := runtime.CallersFrames(pcs[:n]), true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if c, ok := callers[frame.Function[strings.LastIndex(frame.Function, "/")+1:]]; ok {
			found = c
		}
	}
	knownStacks.Store(pcs, found)
	return found
}
