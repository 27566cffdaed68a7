package innodb

import (
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/fault"
)

// refusal answers a statement with an error in place of running it, if a real server could. Otherwise it
// sends no reply, and the fault is not tried. A ROLLBACK is never refused.
type refusal func(w *step, s *session, st *statement)

var refusals = []struct {
	fault  fault.Kind
	answer refusal
}{
	{fault.FailedCall, interruptTransaction},
	{fault.Refusal, refuseWrite},
	{fault.Refusal, interruptAtOnce},
	{fault.Refusal, interruptResult},
}

func (s *server) ActionsFor(r wire.Request) []wire.Action {
	actions := make([]wire.Action, len(refusals))
	for i, row := range refusals {
		actions[i] = wire.Action{Kind: wire.AsFault, Fault: row.fault, Do: func(now time.Time, _ time.Duration) (wire.Outcome, error) {
			return s.take(input{wire.Input{Op: wire.Run, Request: r, Now: now}, row.answer})
		}}
	}
	return actions
}

// interruptTransaction is the one failed call after which a transaction can go on, and be committed
// without the statement. Any other ends the connection.
func interruptTransaction(w *step, s *session, st *statement) {
	if s.tx != nil && st.verb != controlling {
		w.reply(s, errInterrupted.encode(nil))
	}
}

// refuseWrite is a server that has been made read-only, as the old primary is in a failover. A COMMIT
// fails if its transaction has changed rows, and undoes them.
func refuseWrite(w *step, s *session, st *statement) {
	switch {
	case st.commits && s.tx != nil && len(s.tx.changes) > 0:
		s.tx = nil
	case st.defines && s.tx == nil:
	case st.table != nil && st.lock == exclusive && (s.tx == nil || s.tx.access != readOnly):
	default:
		return
	}
	w.reply(s, w.schema.product.readOnlyError().encode(nil))
}

// interruptAtOnce and interruptResult are KILL QUERY, before and after the names of a result's columns are
// sent. For a SELECT that reads no table, each product does only one of the two.
func interruptAtOnce(w *step, s *session, st *statement) {
	if st.verb != controlling && (!st.returnsRows() || st.table != nil || w.schema.product == MariaDB) {
		w.reply(s, errInterrupted.encode(nil))
	}
}

func interruptResult(w *step, s *session, st *statement) {
	if st.returnsRows() && (st.table != nil || w.schema.product != MariaDB) {
		w.reply(s, errInterrupted.encode(st.names))
	}
}

func (st *statement) returnsRows() bool { return st.verb == selecting && !st.discards }

func (p Product) readOnlyError() *Error {
	return &Error{codeServerReadOnly, "HY000", "The " + p.String() + " server is running with the --read-only option so it cannot execute this statement"}
}
