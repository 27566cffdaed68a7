package leader

import (
	"slices"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/engine/world"
)

// workload has each process join during the window, or when the leader's lease expires, or not at all. The
// processes then run until the monitor's time is up.
type workload struct{}

// Reductions has Focus, since no checker asks when within an instant a process joined, and Shift, since the
// monitor keeps countdowns and never the time.
func (workload) Reductions() world.Reductions {
	return world.Reductions{Symmetry: true, Focus: true, Merge: true, Shift: true, Polls: true}
}

func (workload) Stage(m world.Moment) world.Stage {
	state := m.Monitor().(*monitor)
	window, aftermath := state.left.window != closed, state.left.aftermath != closed
	stage := world.Stage{Faults: window, Begins: window || state.expiry.now, Lands: aftermath, Aftermath: aftermath, OneSchedule: state.oneSchedule}
	if state.left.run == 0 {
		stage.End = world.Now
	}
	return stage
}

func (workload) Inspect(m world.Moment, c world.Change) world.Event {
	if c.Kind != world.Ran {
		return c.Event
	}
	state := m.Monitor().(*monitor)
	if m.Altered(c) {
		c.Value |= bitChangedServer
	}
	if c.Wrote {
		c.Value |= bitWrote
	}
	if state.keepsLease[c.Process].suspect != "" &&
		slices.Contains(m.Server(c.Server).Sessions(), wire.SessionState{Session: m.Request(c).Session, Waiting: true}) {
		c.Value |= bitWaits
	}
	newcomer := world.Visit{Limit: state.elected}
	if c.Wrote && state.keepsLease.protectsAnother(c.Process) && wins(m.Ask(newcomer)) && !wins(m.AskBefore(c, newcomer)) {
		c.Value |= bitFreedLease
	}
	return c.Event
}

func wins(newcomer world.Answer) bool { return newcomer.Note.Kind == noteVisitorLeads }

// AfterStep lets a run go on for a little if it would end between two terms.
func (workload) AfterStep(m world.Moment) {
	if state := m.Monitor().(*monitor); state.left.run == 0 && !state.left.postponed && lacksLeader(state.candidates) {
		m.Tell(world.Job{}, noteEndPostponed, 0, "")
	}
}

func (workload) Finish(m world.Moment, _ bool) { m.Tell(world.Job{}, noteRunEnded, 0, "") }
