package leader

import (
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/key"
	"github.com/locksim/locksim/internal/engine/process"
)

// candidates says of each process whether it is up and whether it leads. Every checker reads it.
type candidates []candidate

type candidate struct {
	up, crashed bool
	terms       int8          // calls of lead that are under way
	afterPause  time.Duration // how much longer it has to notice that it lost its lease in a pause
	afterDrop   time.Duration // the same for a lease that ended with its session
}

// excusedFor is how much longer the process is not counted as a leader.
func (c candidate) excusedFor() time.Duration { return max(c.afterPause, c.afterDrop) }

func (all candidates) after(e event, r rules) candidates {
	all = slices.Clone(all)
	switch e := e.(type) {
	case joined:
		all[e.process].up = true
	case termBegan:
		all[e.process].terms++
	case termEnded:
		all[e.process].terms--
		if all[e.process].terms == 0 {
			all[e.process].afterDrop = 0 // a later term is not excused
		}
	case crashed:
		all[e.process] = candidate{crashed: true}
	case paused:
		all[e.process].afterPause = e.length + r.ttl
	case faultStruck:
		// If nobody leads, the process may have won without having called lead yet.
		if e.endsSessions && (all[e.process].terms > 0 || !all.hasLeader()) {
			all[e.process].afterDrop = r.timeToNotice
		}
	case timePassed:
		for i := range all {
			all[i].afterPause, all[i].afterDrop = max(0, all[i].afterPause-e.length), max(0, all[i].afterDrop-e.length)
		}
	}
	return all
}

func (all candidates) addTo(b *key.Builder) {
	for _, c := range all {
		key.Ints(b, int64(c.terms), int64(c.afterPause), int64(c.afterDrop))
		b.Bools(c.up, c.crashed)
	}
}

// leaders names the processes that lead, and whose excuse is over once this much time has passed.
func (all candidates) leaders(after time.Duration) (names []string) {
	for i, c := range all {
		if c.terms > 0 && c.excusedFor() <= after {
			names = append(names, process.Name(i))
		}
	}
	return names
}

func (all candidates) hasLeader() bool { return len(all.leaders(0)) > 0 }

func (all candidates) someYetToJoin() bool {
	return slices.ContainsFunc(all, func(c candidate) bool { return !c.up && !c.crashed })
}

// contend reports whether one process leads while another is up.
func (all candidates) contend() bool {
	up, leading := 0, false
	for _, c := range all {
		if c.up {
			up++
		}
		leading = leading || c.terms > 0
	}
	return leading && up > 1
}
