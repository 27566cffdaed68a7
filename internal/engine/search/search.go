// Package search holds the choosers that lead a world through its schedules: all of them, the
// shortest, or some at random.
package search

import (
	"context"
	"iter"
	"math/bits"
	"slices"

	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/fault"
)

// Path is the first steps of a schedule.
type Path []world.Choice

// Faults counts those among the steps.
func (p Path) Faults() int {
	n := 0
	for _, c := range p {
		if c.Costs() {
			n++
		}
	}
	return n
}

// Findings gathers what searches come across.
type Findings struct {
	Seen   world.Flags
	Struck fault.Tally // the most of each kind in any schedule
	Trace  uint64      // a digest of every step and its flags, in order, but not of how long time passed
	paths  [64]Path
	faults [64]int
}

// Path returns the best that was found whose last step raises the flag, or nil.
func (f *Findings) Path(flag world.Flags) Path { return f.paths[bits.TrailingZeros64(uint64(flag))] }

// Each visits the flags in a set, lowest first.
func Each(set world.Flags) iter.Seq[world.Flags] {
	return func(yield func(world.Flags) bool) {
		for set != 0 && yield(set&-set) {
			set &= set - 1
		}
	}
}

// note records a step, at the end of path, that led to s.
func (f *Findings) note(flags world.Flags, path Path, s *world.State) {
	last := path[len(path)-1]
	f.Trace = (bits.RotateLeft64(f.Trace, 29) ^ bits.RotateLeft64(uint64(flags), 40) ^ uint64(len(path))<<24 ^ uint64(last.Way)<<16 ^ uint64(last.Move)<<8 ^ uint64(last.Process)) * 0x9e3779b97f4a7c15
	if last.Costs() {
		for kind, n := range s.Spent() {
			f.Struck[kind] = max(f.Struck[kind], n)
		}
	}
	f.Seen |= flags
	for ; flags != 0; flags &= flags - 1 {
		i, faults := bits.TrailingZeros64(uint64(flags)), s.Faults()
		if f.paths[i] == nil || faults < f.faults[i] || faults == f.faults[i] && len(path) < len(f.paths[i]) {
			f.paths[i], f.faults[i] = slices.Clone(path), faults
		}
	}
}

// Limits bound one search.
type Limits struct {
	States   int
	Work     int                   // in the unit of World.Work, from the start of this search
	Progress func(states int)      // optional
	Enough   func(states int) bool // optional; asked at every state
}

// Cutoff says why a search stopped short, or is "" if it did not.
type Cutoff string

// The cutoffs.
const (
	OutOfStates Cutoff = "states"
	OutOfWork   Cutoff = "work"
	OutOfMemory Cutoff = "memory"
	Cancelled   Cutoff = "cancelled"
	HadEnough   Cutoff = "enough"
	GotStuck    Cutoff = "stuck"
)

const (
	// maxBytes leaves room under 2 GB for as much garbage again.
	maxBytes = 800 << 20
	// About how many bytes a state takes in the set of those visited, and while a breadth-first search has yet to go on from it.
	visitedBytes, queuedBytes = 26, 400
)

// meter enforces Limits.
type meter struct {
	ctx context.Context
	w   *world.World
	Limits
	steps    int
	workFrom int
	workSeen int
	held     int // bytes, apart from the world and the visited states
}

func newMeter(ctx context.Context, w *world.World, limits Limits) *meter {
	return &meter{ctx: ctx, w: w, Limits: limits, workFrom: w.Work(), workSeen: w.Work()}
}

// check is called for every new state, and is cheap for most.
func (m *meter) check(states int) Cutoff {
	const stepInterval, workInterval = 1 << 12, 1 << 8
	work := m.w.Work()
	switch m.steps++; {
	case states > m.States:
		return OutOfStates
	case work-m.workFrom > m.Work:
		return OutOfWork
	case m.w.Held()+states*visitedBytes+m.held > maxBytes:
		return OutOfMemory
	case m.Enough != nil && m.Enough(states):
		return HadEnough
	case m.steps%stepInterval != 1 && work-m.workSeen < workInterval:
		return ""
	}
	m.workSeen = work
	if m.Progress != nil {
		m.Progress(states)
	}
	if m.ctx.Err() != nil {
		return Cancelled
	}
	return ""
}
