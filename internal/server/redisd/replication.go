package redisd

import (
	"github.com/locksim/locksim/internal/engine/key"

	"github.com/locksim/locksim/internal/engine/wire"
)

// replication is the state of the replica. The zero value is one that is in step.
type replication struct {
	stalled bool
	behind  bool
	data    keyspace // the replica's, while it is stalled
}

func (r replication) encode(e *key.Builder) {
	e.Bools(r.stalled)
	e.Bools(r.behind)
	r.data.encode(e)
}

func (x *step) noteWrite() {
	x.out.Wrote = true
	if x.replication.stalled {
		c := x.session(x.caller)
		x.replication.behind, c.unconfirmed = true, true
		x.keep(c)
	}
}

func (x *step) stall() {
	x.out.Rollback = wire.RollbackPoint
	if r := &x.replication; !r.stalled {
		r.stalled, r.data = true, x.data
	}
}

func (x *step) promote() {
	x.out.Rollback = wire.RolledBack
	x.resetSessions()
	if x.replication.stalled {
		x.data = x.replication.data
	}
	x.replication, x.cache = replication{}, scriptCache{}
}

func (x *step) catchUp() {
	x.replication, x.out.Rollback = replication{}, wire.RollbackOff
	for _, c := range x.sessions {
		c.unconfirmed = false
		x.keep(c)
	}
	for _, w := range x.waiters {
		if w.awaitsReplica() {
			x.resume(w)
		}
	}
}

// wait speaks for one connection. Inside EXEC or a script it does not wait, and knows nothing of the
// writes made there.
func (x *step) wait(args wire.Command) wire.Value {
	replicas, ok := parseInt(args[1])
	if !ok {
		return errNotInteger
	}
	timeout, ok := parseInt(args[2])
	switch {
	case !ok:
		return errorReply("ERR timeout is not an integer or out of range")
	case timeout < 0:
		return errNegativeTimeout
	case !x.unconfirmed:
		return intReply(max(replicas, 1))
	case x.atomic || replicas <= 0:
		return intReply(0)
	}
	return x.block(args, timeout)
}
