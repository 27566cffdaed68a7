package replay

import (
	"math"
	"math/bits"
	"slices"

	"github.com/locksim/locksim/internal/engine/abort"
	"github.com/locksim/locksim/internal/engine/process"
)

// Under locksim test, an output says which selects of the code under test had several ready cases, and an
// input can say which case each takes. So nothing is left to luck: the input is given once for each way
// through its selects. If they lead to different outputs, process.Variant.BusyCases picks one, as in selects.go,
// and every replay takes the same cases. If they do not, replays are left to chance, so that a difference
// that shows only later is still noticed.

// maxWays bounds the runs for one input.
const maxWays = 32

// way is one through the selects of an input.
type way struct {
	cases  []uint8
	output *process.Output
}

// ways returns one for each output that the input can lead to, the one that does least first.
func (t *Tree) ways(in Input) (found []way) {
	defer delete(t.cases, in)
	for cases, n := []uint8{}, 0; cases != nil && n < maxWays; n++ {
		t.cases[in] = cases
		out, live := t.executeOnce(in)
		abort.If(live.Close())
		if !slices.ContainsFunc(found, func(w way) bool { return w.output.Equal(out) }) {
			found = append(found, way{cases, out})
		}
		if cases = nextCases(cases, out.ReadyCases); cases != nil && n == maxWays-1 {
			return nil
		}
	}
	slices.SortStableFunc(found, func(a, b way) int { return compareEffort(a.output, b.output) })
	return found
}

// nextCases counts on by one, with the last select as the lowest digit. It returns nil after the last way.
func nextCases(cases, ready []uint8) []uint8 {
	next := make([]uint8, len(ready))
	copy(next, cases)
	for i := len(next) - 1; i >= 0; i-- {
		if next[i]++; next[i] < ready[i] {
			return next[:i+1]
		}
	}
	return nil
}

// pickCases reports whether the input's selects matter, and has then settled which cases they take.
func (t *Tree) pickCases(in Input) bool {
	if t.cfg.Races == nil {
		return false
	}
	runs, work := t.runs, t.work
	ways := t.ways(in)
	t.runs, t.work = runs, work // whether chance led the first run to these selects must not show in a report
	if len(ways) < 2 {
		return false
	}
	// Values that cannot be seeded make every run differ.
	if t.rt.LearnNames(ways[0].output, ways[1].output) || !t.cfg.Variant.SelectRaces {
		t.cfg.Races[t.raceAt(in)] = true
		abort.If(process.ErrLearned)
	}
	t.raced[t.raceAt(in)] = true
	// A delay strikes one process. With none, every process may come to this select, and each picks for itself.
	width, first, sharers := bits.Len(uint(len(ways)-1)), int(t.nodes[in.Parent].races), 1
	own := first
	if t.delayAfter(in) == notDelayed && int(in.Process) < t.cfg.Processes {
		sharers, own = t.cfg.Processes, first+width*int(in.Process)
	}
	races := uint8(min(first+width*sharers, math.MaxUint8))
	t.racesAfter[in], t.mostRaces = races, max(t.mostRaces, races)
	t.cases[in] = ways[min(int(t.cfg.Variant.BusyCases)>>own&(1<<width-1), len(ways)-1)].cases
	return true
}
