package wire

import (
	"slices"
	"strconv"
	"time"

	"github.com/locksim/locksim/internal/fault"
)

// WithClock gives a server a wall clock that can jump ahead. Its timers run on as before.
func WithClock(s Server) Server { return clocked{Server: s} }

// ClockJump is the action of a server whose wall clock leaps ahead.
func ClockJump(do func(now time.Time, by time.Duration) (Outcome, error)) Action {
	return Action{Kind: AsFault, Fault: fault.ClockJump, Text: "clock jumps {L} ahead", Do: do}
}

type clocked struct {
	Server
	ahead time.Duration
}

func (c clocked) Key() string { return strconv.FormatInt(int64(c.ahead), 10) + " " + c.Server.Key() }

func (c clocked) Apply(in Input) (Outcome, error) {
	in.Now = in.Now.Add(c.ahead)
	return c.keepClock(c.Server.Apply(in))
}

func (c clocked) keepClock(outcome Outcome, err error) (Outcome, error) {
	outcome.Next = clocked{outcome.Next, c.ahead}
	return outcome, err
}

func (c clocked) Actions() []Action {
	return append(c.onOwnClock(c.Server.Actions()), ClockJump(func(_ time.Time, by time.Duration) (Outcome, error) {
		return Outcome{Next: clocked{c.Server, c.ahead + by}}, nil
	}))
}

func (c clocked) ActionsFor(r Request) []Action { return c.onOwnClock(c.Server.ActionsFor(r)) }

func (c clocked) onOwnClock(actions []Action) []Action {
	actions = slices.Clone(actions)
	for i, a := range actions {
		actions[i].Do = func(now time.Time, length time.Duration) (Outcome, error) {
			return c.keepClock(a.Do(now.Add(c.ahead), length))
		}
	}
	return actions
}
