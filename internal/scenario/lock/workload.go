package lock

import (
	"time"

	"github.com/locksim/locksim/internal/engine/world"
)

// workload lets each worker begin each of its rounds at any stop, and ends with a newcomer.
type workload struct {
	rules
	key      string
	patience time.Duration
	blind    bool // it asks no questions, as befits a first look at the code
}

// Reductions has Focus, since the monitor is never laxer with a job that began later. A neighbour cannot trade places with the others.
func (w workload) Reductions() world.Reductions {
	return world.Reductions{Symmetry: !w.neighbour, Focus: true, Forget: true, Merge: true, Twins: true, Shift: true, Polls: true}
}

func (w workload) Stage(m world.Moment) world.Stage {
	state := m.Monitor().(*monitor)
	return world.Stage{Faults: true, Begins: w.mayBegin(m, state), Lands: true, End: world.MayWhenIdle,
		Early: state.stage == allJustEnded, Linger: state.owner.exists}
}

func (w workload) AfterStep(m world.Moment) {
	state := m.Monitor().(*monitor)
	for server, r := range state.records {
		if w.key != "" && state.recordMayBeOrphan(r) && m.Drained(r.job) {
			m.Tell(r.job, foundLeftBehind, int64(server), "")
		}
	}
	if state.ownerMayBeOrphan() && m.Drained(state.owner.job) {
		note := foundTaken
		if w.freeAfter(m, 0) {
			note = foundFree
		}
		m.Tell(state.owner.job, note, 0, "")
	}
}

func (w workload) Finish(m world.Moment, early bool) {
	newcomer, left := world.Job{Process: int8(w.processes)}, m.Monitor().(*monitor).owner.left
	m.Tell(world.Job{}, foundEnd, 0, "")
	if early {
		unhindered := w.rival(m, 0).Limit
		switch a := m.SendIn(world.Visit{Limit: w.patience}); {
		case !gotIn(a):
			m.Tell(newcomer, foundRefused, 0, neverReturned(a))
		case a.Took > unhindered && a.Took >= left: // a Release that is still under way in the background may take less
			m.Tell(newcomer, foundWaited, 0, "")
		}
		return
	}
	visit := world.Visit{Argument: persistent, Limit: w.patience}
	if w.blind {
		visit = world.Visit{After: 2 * w.ttl, Limit: w.patience}
	}
	if a := m.SendInLast(visit); !gotIn(a) {
		m.Tell(newcomer, foundLockedOut, 0, neverReturned(a))
	}
}

// neverReturned is a line for the story of a new process that has none of its own to end with.
func neverReturned(a world.Answer) string {
	if a.Note.Kind != 0 {
		return ""
	}
	return "Acquire never returns"
}
