package leader

import "github.com/locksim/locksim/internal/engine/world"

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
	stage := world.Stage{Faults: window, Begins: window || state.expiry.now, Lands: aftermath, Aftermath: aftermath}
	if state.left.run == 0 {
		stage.End = world.Now
	}
	return stage
}

func (workload) Inspect(m world.Moment, c world.Change) world.Event {
	if c.Kind == world.Ran && m.Altered(c) {
		c.Note = noteChangedServer
	}
	return c.Event
}

// AfterStep lets a run go on for a little if it would end between two terms.
func (workload) AfterStep(m world.Moment) {
	if state := m.Monitor().(*monitor); state.left.run == 0 && !state.left.postponed && lacksLeader(state.candidates) {
		m.Tell(world.Job{}, noteEndPostponed, 0, "")
	}
}

func (workload) Finish(m world.Moment, _ bool) { m.Tell(world.Job{}, noteRunEnded, 0, "") }
