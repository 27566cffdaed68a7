package redisd

import (
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/engine/wire"
)

func (x *step) multi(wire.Command) wire.Value {
	c := x.session(x.caller)
	if c.multi {
		return errorReply("ERR MULTI calls can not be nested")
	}
	c.multi = true
	x.keep(c)
	return okReply
}

func (x *step) enqueue(c session, args wire.Command) wire.Value {
	c.queue = append(slices.Clip(c.queue), queued{x.db, slices.Clone(args)})
	x.keep(c)
	return statusReply("QUEUED")
}

// reject answers a command with the wrong number of arguments, or one that the server's condition rules out.
// Those are the errors that Redis finds while queueing, and so the ones that doom a transaction.
func (x *step) reject(c session, command string, err wire.Value) wire.Value {
	if command == "EXEC" {
		x.endTransaction(c)
		return errorReply("EXECABORT Transaction discarded because of: " + strings.TrimPrefix(err.Text, "ERR "))
	}
	c.rejected = c.multi
	x.keep(c)
	return err
}

func (x *step) exec(wire.Command) wire.Value {
	c := x.session(x.caller)
	if !c.multi {
		return errorReply("ERR EXEC without MULTI")
	}
	x.endTransaction(c)
	if c.rejected {
		return errorReply("EXECABORT Transaction discarded because of previous errors.")
	}
	if c.spoiled {
		return nilArrayReply
	}
	db := x.db
	x.atomic = true
	results := make([]wire.Value, len(c.queue))
	for i, q := range c.queue {
		x.db = q.db
		results[i] = x.run(x.lookup(q.args), q.args)
	}
	x.db, x.atomic = db, false
	return arrayReply(results...)
}

func (x *step) discard(wire.Command) wire.Value {
	c := x.session(x.caller)
	if !c.multi {
		return errorReply("ERR DISCARD without MULTI")
	}
	x.endTransaction(c)
	return okReply
}

func (x *step) endTransaction(c session) {
	x.keep(session{id: c.id, channels: c.channels, patterns: c.patterns, tracked: c.tracked, unconfirmed: c.unconfirmed})
}

func (x *step) watch(args wire.Command) wire.Value {
	c := x.session(x.caller)
	if c.multi {
		return errorReply("ERR WATCH inside MULTI is not allowed")
	}
	if !c.spoiled {
		for _, key := range args[1:] {
			c.watched = with(c.watched, name{x.db, key}, name.compare)
		}
		x.keep(c)
	}
	return okReply
}

func (x *step) unwatch(wire.Command) wire.Value {
	x.endTransaction(x.session(x.caller))
	return okReply
}

// spoilWatches makes the next EXEC fail for everyone who watches the key.
func (x *step) spoilWatches(n name) {
	for _, c := range x.sessions {
		if slices.Contains(c.watched, n) {
			c.watched, c.spoiled = nil, true
			x.keep(c)
		}
	}
}
