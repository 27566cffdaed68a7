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
	excusedFor  time.Duration // how much longer it is not counted as a leader, because it was paused
}

func (all candidates) after(e event, r rules) candidates {
	all = slices.Clone(all)
	switch e := e.(type) {
	case joined:
		all[e.process].up = true
	case termBegan:
		all[e.process].terms++
	case termEnded:
		all[e.process].terms--
	case crashed:
		all[e.process] = candidate{crashed: true}
	case paused:
		all[e.process].excusedFor = e.length + r.ttl
	case timePassed:
		for i := range all {
			all[i].excusedFor = max(0, all[i].excusedFor-e.length)
		}
	}
	return all
}

func (all candidates) addTo(b *key.Builder) {
	for _, c := range all {
		key.Ints(b, int64(c.terms), int64(c.excusedFor))
		b.Bools(c.up, c.crashed)
	}
}

// leaders names the processes that lead, and whose excuse is over once this much time has passed.
func (all candidates) leaders(after time.Duration) (names []string) {
	for i, c := range all {
		if c.terms > 0 && c.excusedFor <= after {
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
