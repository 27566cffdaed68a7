package redisd

import (
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/fault"
)

// Actions offers a failover in two steps: the replica stops following just before some write, and takes
// over at any later time. So no state has to keep a log of writes.
func (s *state) Actions() []wire.Action {
	actions := []wire.Action{
		{Kind: wire.AsFault, Fault: fault.Restart, Text: "restarts empty", Do: s.does((*step).restart)},
		wire.ClockJump(func(now time.Time, by time.Duration) (wire.Outcome, error) {
			return s.change(now, func(x *step) {
				x.offset += by
				x.age(by)
			})
		}),
	}
	if len(s.cache.digests) > 0 {
		actions = append(actions, wire.Action{Kind: wire.OnFault, Fault: fault.Outage, Text: "forgets its scripts", Do: s.does((*step).forgetScripts)})
	}
	if !s.replication.stalled {
		return append(actions, wire.Action{Kind: wire.AsFault, Fault: fault.Failover, BeforeWrite: true, Text: "its replica stops following", Do: s.does((*step).stall)})
	}
	if s.replication.behind {
		actions = append(actions, wire.Action{Kind: wire.Aftermath, Fault: fault.Failover, Text: "fails over to that replica", Do: s.does((*step).promote)})
	}
	return append(actions, wire.Action{Kind: wire.Recover, Do: s.does((*step).catchUp)})
}

func (s *state) does(do func(*step)) func(time.Time, time.Duration) (wire.Outcome, error) {
	return func(now time.Time, _ time.Duration) (wire.Outcome, error) { return s.change(now, do) }
}

func (x *step) restart() {
	x.resetSessions()
	x.data, x.replication, x.cache = nil, replication{}, scriptCache{}
}
