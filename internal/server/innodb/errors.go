package innodb

import (
	"errors"
	"fmt"
)

// Error is an error that a real server would send too. Any other error stops the check.
type Error struct {
	Number  uint16
	State   string // the SQLSTATE
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("error %d: %s", e.Number, e.Message) }

const (
	codeNull           = 1048
	codeTableExists    = 1050
	codeLongName       = 1059
	codeDuplicate      = 1062
	codeLockTimeout    = 1205
	codeDeadlock       = 1213
	codeOutOfRange     = 1264
	codeServerReadOnly = 1290
	codeInterrupted    = 1317
	codeNoDefault      = 1364
	codeTooLong        = 1406
	codeTableChanged   = 1412
	codeTxInProgress   = 1568
	codeReadOnly       = 1792
	codeLockName       = 3057
	codeNamedDeadlock  = 3058
	codeNoWait         = 3572
	codeLongLockName   = 4163
)

var (
	errLockTimeout  = &Error{codeLockTimeout, "HY000", "Lock wait timeout exceeded; try restarting transaction"}
	errDeadlock     = &Error{codeDeadlock, "40001", "Deadlock found when trying to get lock; try restarting transaction"}
	errInterrupted  = &Error{codeInterrupted, "70100", "Query execution was interrupted"}
	errTxInProgress = &Error{codeTxInProgress, "25001", "Transaction characteristics can't be changed while a transaction is in progress"}
	errReadOnly     = &Error{codeReadOnly, "25006", "Cannot execute statement in a READ ONLY transaction"}
	errNoWait       = &Error{codeNoWait, "HY000", "Statement aborted because lock(s) could not be acquired immediately and NOWAIT is set."}

	errTableChanged  = &Error{codeTableChanged, "HY000", "Table definition has changed, please retry transaction"}
	errNamedDeadlock = &Error{codeNamedDeadlock, "HY000",
		"Deadlock found when trying to get user-level lock; try rolling back transaction/releasing locks and restarting lock acquisition."}
	// It reads as errDeadlock does, but undoes nothing.
	errNamedDeadlockOnMariaDB = new(*errDeadlock)
)

// summaries are short enough for a story.
var summaries = map[uint16]string{
	codeDuplicate:      "duplicate key",
	codeLockTimeout:    "lock wait timeout",
	codeDeadlock:       "deadlock",
	codeNamedDeadlock:  "deadlock of named locks",
	codeServerReadOnly: "the server is read-only",
	codeInterrupted:    "interrupted",
	codeReadOnly:       "read-only transaction",
	codeNoWait:         "row is locked",
}

var (
	// errWaiting unwinds a statement that needs a lock. It goes on from its progress later.
	errWaiting = errors.New("waiting for a lock")
	// errSkipped passes over a record under SKIP LOCKED.
	errSkipped = errors.New("record is locked")
)

// unsimulatedError is about something that a real server would accept. The schema may have it, as long as
// the code does not use what it affects.
type unsimulatedError string

func (e unsimulatedError) Error() string { return string(e) }

// unsupported names something that would not be simulated faithfully.
func unsupported(format string, args ...any) error {
	return unsimulatedError(fmt.Sprintf(format, args...) + " is not simulated")
}
