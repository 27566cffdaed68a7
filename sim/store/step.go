package store

import (
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
)

// step is the next state while it is being made, and the outcome so far.
type step[S any] struct {
	state[S]
	out      wire.Outcome
	trueTime time.Time
	err      error
	changes  int  // of the data, by handlers
	absolute bool // the outcome depends on what the clock reads
}

func (s *state[S]) Apply(in wire.Input) (wire.Outcome, error) {
	return s.change(in.Now, func(x *step[S]) {
		switch in.Op {
		case wire.Run:
			x.request(in.Request)
		case wire.Close, wire.Kill:
			x.waiters = slices.DeleteFunc(x.waiters, func(w waiter) bool { return w.session == in.Request.Session })
		case wire.Elapse:
			for i := range x.waiters {
				x.waiters[i].waited += in.Duration
			}
			x.age(in.Duration)
		}
	})
}

// change returns the outcome of a step on a copy of the state.
func (s *state[S]) change(now time.Time, do func(*step[S])) (wire.Outcome, error) {
	x := &step[S]{state: *s, trueTime: now}
	x.waiters = slices.Clone(s.waiters)
	do(x)
	next := x.state
	x.out.Next, x.out.Relative = &next, x.out.ReadClock && !x.absolute
	return x.out, x.err
}

func (x *step[S]) now() time.Time { return x.trueTime.Add(x.ahead).UTC() }

func (x *step[S]) request(r wire.Request) {
	w := waiter{session: r.Session, cmd: r.Commands[0]}
	switch {
	case w.cmd[1] == byState:
		var whole wire.Value
		whole, x.err = x.server.codec.selfContained(x.data.at(x.now()), reflect.TypeFor[S]())
		x.out.ReadClock, x.absolute = !x.data.absolute && len(x.data.times) > 0, true
		x.reply(r.Session, whole)
	case !x.serve(&w):
		x.waiters = append(x.waiters, w)
	case x.changes > 0:
		x.serveWaiters(true)
	}
}

// serve hands a request to the model, and reports whether it has been answered.
func (x *step[S]) serve(w *waiter) bool {
	if x.err != nil {
		return false
	}
	in := input{x.data.at(x.now()), w.cmd, x.now(), w.waited}
	var r result
	if r, x.err = x.server.handle(in, x.data.absolute); x.err != nil {
		return false
	}
	changed := !r.data.equal(in.data)
	readClock := r.readClock || changed && len(r.data.times) > 0 // to know how far off its deadlines are
	absolute := x.data.absolute || readClock && !r.relative
	if changed || absolute != x.data.absolute {
		x.data = x.data.replacedBy(r.data, in.now, absolute)
	}
	x.out.ReadClock, x.absolute = x.out.ReadClock || readClock, x.absolute || readClock && absolute
	if w.timeout = r.timeout; w.timeout != 0 {
		return false
	}
	if changed {
		// What a read changes is housekeeping, such as deleting what has expired.
		isRead := w.cmd[1] == byHTTP && (w.cmd[0] == http.MethodGet || w.cmd[0] == http.MethodHead)
		x.out.Wrote = x.out.Wrote || !isRead
		x.changes++
	}
	x.reply(w.session, r.reply)
	return true
}

func (x *step[S]) reply(to wire.Session, v wire.Value) {
	x.out.Replies = append(x.out.Replies, wire.Reply{Session: to, Values: []wire.Value{v}})
}

// serveWaiters asks the model again about all of them, or only about those whose timeout has ended.
func (x *step[S]) serveWaiters(all bool) {
	for i := 0; i < len(x.waiters); {
		w, before := &x.waiters[i], x.changes
		if !all && w.waited < w.timeout || !x.serve(w) {
			i++
			continue
		}
		if x.waiters = slices.Delete(x.waiters, i, i+1); x.changes != before {
			all, i = true, 0
		}
	}
}

// age moves the server's clock on.
func (x *step[S]) age(d time.Duration) {
	deadline := x.data.untilDeadline(x.data.times)
	if x.data = x.data.after(d); x.replica != nil {
		x.replica = new(x.replica.after(d))
	}
	x.serveWaiters(deadline != 0 && deadline <= d)
}
