package postgres

import (
	"slices"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
)

// The fault "refusal" answers a request with an error of the server's own, and leaves the connection open.
// It strikes the first statement that a real server can refuse for a reason that lies outside the client.
// That is never BEGIN, SET, COMMIT or ROLLBACK, nor a query that needs no table and takes no lock.

// refuse reports false if nothing in the request can be refused before it ends or must wait, and w must then be thrown away.
func (w *work) refuse(r wire.Request) bool {
	if me := w.find(pidOf(r.Session)); isCancel(r) || me != nil && me.request != nil {
		return false
	}
	w.refusing = pidOf(r.Session)
	w.receive(r, whole)
	return w.refusing == 0
}

// mayRefuse is called before a statement runs.
func (r *run) mayRefuse(p *plan, j job) {
	if r.refusing != r.me.pid {
		return
	}
	writes := definers[j.Kind()] != nil || p.draws || slices.ContainsFunc(p.tables, func(t tableUse) bool { return t.mode > accessShare })
	var err *pgerr.Error
	switch {
	case writes && !r.me.hasWritten(): // a failover has left the client on a standby, or the server was made read-only
		err = readOnly(verbOf(p, j))
	case writes:
		err = pgerr.New("53100", "could not extend file: No space left on device")
	case p.takesLocks || j.Kind() == "LockStmt": // the table of locks is full
		err = pgerr.New("53200", "out of shared memory")
	case len(p.tables) > 0: // an operator, or a tool that ends slow queries
		err = Cancelled()
	default:
		return
	}
	r.refusing = 0
	panic(err)
}

// hasWritten reports whether the transaction has shown that it is not read-only, which it cannot then become.
func (s *session) hasWritten() bool {
	return len(s.tx.drawn)+len(s.tx.private) > 0 ||
		slices.ContainsFunc(s.holds, func(h hold) bool { return h.target.table != "" && h.mode > accessShare })
}

func verbOf(p *plan, j job) string {
	switch {
	case p.root == nil:
		return tagOf(j.Statement)
	case p.root.verb != "SELECT" || p.changes != nil:
		return p.root.verb
	case p.draws:
		return "nextval()"
	}
	return "SELECT FOR UPDATE"
}

func readOnly(what string) *pgerr.Error {
	return pgerr.New("25006", "cannot execute %s in a read-only transaction", what)
}
