package redisd

import (
	"fmt"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
)

// step is one call of Apply: the next state while it is being made, and the outcome so far.
type step struct {
	*state
	out      wire.Outcome
	err      error     // the first thing that could not be simulated
	trueTime time.Time // read only through now
	ownsData bool      // data is this step's own copy
	ready    []name    // keys that may end somebody's wait

	invalidations []wire.Reply // they follow all other replies

	caller      wire.Session // whose command is running
	db          int          // the database that it runs in
	options     options      // of its connection
	unconfirmed bool         // before this request, the caller had written something that the replica lacks
	atomic      bool         // it runs inside EXEC or a script, where nothing blocks

	condition  condition // of the server, for this one request
	turnedDown bool      // a command has been refused because of that
}

func (s *state) Apply(in wire.Input) (wire.Outcome, error) {
	return s.change(in.Now, func(x *step) {
		switch in.Op {
		case wire.Run:
			x.request(in.Request)
		case wire.Close, wire.Kill:
			x.disconnect(in.Request.Session)
		case wire.Elapse:
			x.age(in.Duration)
		}
	})
}

// change returns the outcome of a step on a copy of the state.
func (s *state) change(now time.Time, do func(*step)) (wire.Outcome, error) {
	next := *s
	next.key = ""
	x := step{state: &next, trueTime: now}
	if do(&x); x.err != nil {
		return wire.Outcome{}, x.err
	}
	x.out.Next, x.out.Replies = x.state, append(x.out.Replies, x.invalidations...)
	return x.out, nil
}

func (x *step) request(r wire.Request) {
	x.caller, x.db, x.options = r.Session, r.DB, options(r.Options)
	x.unconfirmed = x.session(r.Session).unconfirmed
	waiting := len(x.waiters)
	values := make([]wire.Value, 0, len(r.Commands))
	for _, args := range r.Commands {
		values = x.receive(values, args)
		if len(x.waiters) > waiting {
			if len(r.Commands) > 1 {
				x.refuse(args[0] + " that blocks in a batch of commands")
			}
			return
		}
	}
	x.reply(r.Session, values...)
	x.options = 0 // what follows is for other connections
	x.serveWaiters()
}

// receive takes one command from the caller's connection, and appends its answers to values.
func (x *step) receive(values []wire.Value, args wire.Command) []wire.Value {
	cmd := x.lookup(args)
	if cmd == nil {
		return values
	}
	c := x.session(x.caller)
	switch {
	case !cmd.accepts(args):
		return append(values, x.reject(c, args[0], errArity(args[0])))
	case x.options&inCluster != 0 && args[0] == "EXEC" && !c.rejected && crossesSlots(c, args):
		x.endTransaction(c)
		return append(values, errCrossSlot)
	case x.options&inCluster != 0 && args[0] != "EXEC" && crossesSlots(c, args):
		return append(values, x.reject(c, args[0], errCrossSlot))
	case x.turnsDown(x.flagsOnArrival(c, cmd, args[0])):
		return append(values, x.reject(c, args[0], refusals[x.condition]))
	case cmd.subscription != nil && c.multi:
		return append(values, x.refuse(args[0]+" inside MULTI"))
	case cmd.subscription != nil:
		return append(values, cmd.subscription(x, args)...)
	case c.subscriptions() > 0 && x.options&inRESP3 == 0:
		return append(values, errSubscribed(args[0]))
	case c.multi && cmd.flags&unqueued == 0:
		return append(values, x.enqueue(c, args))
	}
	return append(values, x.run(cmd, args))
}

func (x *step) reply(to wire.Session, values ...wire.Value) {
	open := x.session(to).holdsSomething() || slices.ContainsFunc(x.invalidations, func(r wire.Reply) bool { return r.Session == to })
	x.out.Replies = append(x.out.Replies, wire.Reply{Session: to, Values: values, Open: open})
}

// fail ends the step with an error. The value that it returns reaches no client.
func (x *step) fail(err error) wire.Value {
	if x.err == nil {
		x.err = err
	}
	return errorReply("ERR " + err.Error())
}

func (x *step) refuse(command string) wire.Value {
	return x.fail(fmt.Errorf("the Redis command %s is not simulated", command))
}

// now reads the server's clock, which ties the outcome to this moment.
func (x *step) now() time.Time {
	x.out.ReadClock = true
	return x.trueTime.Add(x.offset)
}

// age also serves for a jump of the clock: Redis times both keys and blocked clients by wall time.
func (x *step) age(d time.Duration) {
	var expired []name
	x.data, expired = x.data.after(d)
	for _, n := range expired {
		x.spoilWatches(n)
		x.invalidate(n.key)
	}
	x.replication.data, _ = x.replication.data.after(d)
	x.ageWaiters(d)
}

// get returns a key of the caller's database. Its value is nil if it is missing.
func (x *step) get(key string) record {
	n := name{x.db, key}
	if i, ok := x.data.find(n); ok {
		return x.data[i]
	}
	return record{name: n}
}

// put stores a record, or deletes its key if it has no value or no time left. Except for deleting
// what is not there, this is a write even if nothing changes, as it is in Redis.
func (x *step) put(r record) {
	i, found := x.data.find(r.name)
	gone := r.value == nil || r.life.over()
	if gone && !found {
		return
	}
	if !x.ownsData {
		x.data, x.ownsData = append(make(keyspace, 0, len(x.data)+1), x.data...), true
	}
	switch {
	case gone:
		x.data = slices.Delete(x.data, i, i+1)
	case found:
		x.data[i] = r
	default:
		x.data = slices.Insert(x.data, i, r)
	}
	if !gone && len(x.waiters) > 0 {
		x.ready = append(x.ready, r.name)
	}
	x.spoilWatches(r.name)
	x.invalidate(r.key)
	x.noteWrite()
}

func (x *step) remove(n name) { x.put(record{name: n}) }
