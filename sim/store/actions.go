package store

import (
	"net/http"
	"strconv"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/fault"
)

// Actions are the faults of a server as a whole. They strike only if the scenario's Faults ask for them.
func (s *state[S]) Actions() []wire.Action {
	actions := []wire.Action{
		{Kind: wire.AsFault, Fault: fault.Restart, Text: "restarts empty", Do: s.does((*step[S]).restart)},
		wire.ClockJump(func(now time.Time, by time.Duration) (wire.Outcome, error) {
			return s.change(now, func(x *step[S]) {
				x.ahead += by
				x.age(by)
			})
		}),
	}
	if s.replica == nil {
		return append(actions, wire.Action{Kind: wire.AsFault, Fault: fault.Failover, BeforeWrite: true, Text: "its replica stops following",
			Do: s.does(func(x *step[S]) { x.replica, x.out.Rollback = new(x.data), wire.RollbackPoint })})
	}
	if !s.replica.equal(s.data) {
		actions = append(actions, wire.Action{Kind: wire.Aftermath, Fault: fault.Failover, Text: "fails over to that replica", Do: s.does(func(x *step[S]) {
			x.out.Rollback = wire.RolledBack
			x.comeBackWith(*x.replica)
		})})
	}
	return append(actions, wire.Action{Kind: wire.Recover, Do: s.does(func(x *step[S]) { x.replica, x.out.Rollback = nil, wire.RollbackOff })})
}

// ActionsFor offers to refuse a request without running it.
func (s *state[S]) ActionsFor(r wire.Request) []wire.Action {
	switch r.Commands[0][1] {
	case byHTTP:
		return []wire.Action{wire.Refusal(s, r, listOf(wire.Status, strconv.Itoa(http.StatusServiceUnavailable), ""))}
	case byCall:
		return []wire.Action{wire.Refusal(s, r, s.server.withError(wire.Value{Text: errUnavailable.Error()}, errUnavailable, true))}
	}
	return nil
}

func (s *state[S]) does(do func(*step[S])) func(time.Time, time.Duration) (wire.Outcome, error) {
	return func(now time.Time, _ time.Duration) (wire.Outcome, error) { return s.change(now, do) }
}

func (x *step[S]) restart() {
	var data dated
	if data, x.err = x.server.initial(x.now()); x.err == nil {
		x.out.ReadClock, x.absolute = data.absolute, data.absolute
		x.comeBackWith(data)
	}
}

func (x *step[S]) comeBackWith(data dated) {
	for _, w := range x.waiters {
		x.out.Replies = append(x.out.Replies, wire.Reply{Session: w.session, Reset: true})
	}
	x.data, x.replica, x.waiters = data, nil, nil
}
