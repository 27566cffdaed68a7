package replay

import (
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/abort"
	"github.com/locksim/locksim/internal/engine/process"
)

// Wake returns the history after the process's next timer with a visible effect, or 0 if it has none.
// Finding out moves the process's clock, so any other input at this point will take a replay.
func (t *Tree) Wake(id ID) ID {
	if next := t.nodes[id].wake; next != unknown {
		return next
	}
	next := t.findWake(id)
	t.nodes[id].wake = next
	return next
}

func (t *Tree) findWake(id ID) ID {
	n := t.nodes[id]
	idle := n.running == 0
	// One that is idle goes on below if it is parked, for it may have to be taken down.
	if n.dormant && (!idle || !slices.ContainsFunc(t.parked, func(p parked) bool { return p.history == id })) {
		return 0
	}
	in := Input{Parent: id, At: n.Now, Process: n.Process}.with(process.Wake, 0, int64(n.Now+t.cfg.Patience))
	// Looking no further than its next job leaves the process fit to begin that. To be forgotten,
	// though, it must have no timer at all.
	resting := t.cfg.NextJob != nil && idle && (!t.cfg.Forget || t.Output(id).Remembers)
	if resting {
		in.argument = int64(t.cfg.NextJob(n.Now))
	}
	out, live := t.execute(in)
	if t.cfg.Farsighted && t.cfg.NextJob == nil && idle {
		in, out, live = t.lookFurther(in, out, live)
	}
	switch {
	case !out.Silent() && (!idle || !t.hangsUpLate(id, out)):
		return t.add(in, out, live)
	case resting:
		t.park(parked{id, out.At, live})
	default:
		abort.If(live.Close())
	}
	return 0
}

// hangsUpLate reports whether all that a process does, once patience with it has ended, is to close
// connections. That is a pool's doing, and no sign of a goroutine that was left behind.
func (t *Tree) hangsUpLate(id ID, out *process.Output) bool {
	return t.cfg.NextJob == nil && out.At > t.nodes[id].Began+t.cfg.Patience && len(out.Notes) == 0 && out.Panic == "" &&
		!slices.ContainsFunc(out.Sends, func(s process.Send) bool { return !s.Close })
}

// lookFurther lets a silent process run on for a month, a stretch at a time. One that still has a
// goroutine may be ticking all the while, and gets fewer stretches. The machine's speed plays no part.
func (t *Tree) lookFurther(in Input, out *process.Output, live *process.Live) (Input, *process.Output, *process.Live) {
	const month, stretchesWhileTicking = 30 * 24 * time.Hour, 256
	if out.Dormant {
		return in, out, live
	}
	until, stretch := month, max(t.cfg.Patience, time.Hour)
	if live.HasGoroutines() {
		until, stretch = min(month, t.cfg.Patience*stretchesWhileTicking), t.cfg.Patience
	}
	for (out.Silent() || t.hangsUpLate(in.Parent, out)) && in.argument < int64(until) {
		in.argument += int64(stretch)
		t.park(parked{in.Parent, in.At, live})
		out, live = t.execute(in)
		out.Undrawn = false // an earlier stretch may have drawn
	}
	return in, out, live
}

// GivesUp returns when, on its own clock, the process would stop waiting on a connection if it heard
// nothing more from anyone. It reports false if the process would wait for ever.
func (t *Tree) GivesUp(id ID, c Connection) (time.Duration, bool) {
	const mostTimers = 100 // of other goroutines, which may fire first
	for range mostTimers {
		if id = t.Wake(id); id == 0 {
			break
		}
		if !slices.Contains(t.Listening(id), c) {
			return t.nodes[id].Now, true
		}
	}
	return 0, false
}
