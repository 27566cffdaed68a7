package world

import (
	"math/bits"
	"slices"

	"github.com/locksim/locksim/internal/fault"
)

// Budget is the most faults in one schedule.
type Budget struct {
	Most  fault.Tally
	Total int
	// Reserved is the part of Total that only a fault of each kind can use.
	Reserved fault.Tally
}

// allowed is a set of kinds of fault.
type allowed uint32

func (a allowed) has(kind fault.Kind) bool { return a&(1<<kind) != 0 }

func (b *Budget) allows(s *State) (set allowed) {
	// No fault strikes while a request is half done: its server would not wait, and any other can as well strike just after.
	if s.faults >= s.cap || slices.ContainsFunc(s.queue, func(it item) bool { return it.started }) {
		return 0
	}
	unreserved := b.Total - int(s.faults)
	for kind, n := range b.Reserved {
		unreserved -= int(n - min(n, s.spent[kind]))
	}
	for kind, spent := range s.spent {
		if spent < b.Most[kind] && (unreserved > 0 || spent < b.Reserved[kind]) {
			set |= 1 << kind
		}
	}
	return set
}

// FaultsSpent packs the counts of a state's faults into its lowest FaultsSpentBits bits.
type FaultsSpent uint64

// FaultsSpentBits is how many bits a FaultsSpent may use.
const FaultsSpentBits = 36

// Spending gives each kind in the budget a field that is wide enough for its count, with a spare bit
// above. Subtracting one FaultsSpent from another borrows a field's spare bit if its count is the greater.
type Spending struct {
	shifts [fault.Kinds]uint8
	spare  FaultsSpent // all the spare bits; 0 if the fields do not fit, so that the counts go in the state's key
	full   FaultsSpent // every field at its greatest
}

func newSpending(b Budget) (l Spending) {
	used := 0
	for kind, most := range b.Most {
		if most == 0 {
			continue
		}
		width := bits.Len8(most)
		if used+width+1 > FaultsSpentBits {
			return Spending{}
		}
		l.shifts[kind], l.spare, l.full = uint8(used), l.spare|1<<(used+width), l.full|(1<<width-1)<<used
		used += width + 1
	}
	return l
}

// Spending returns the way to compare what the world's states have spent.
func (w *World) Spending() *Spending { return &w.spending }

// Of is the greatest there is once no more faults can strike, since their kinds then no longer matter.
func (l *Spending) Of(s *State) (spent FaultsSpent) {
	if s.faults == s.cap || l.spare == 0 {
		return l.full
	}
	for kind, n := range s.spent {
		spent |= FaultsSpent(n) << l.shifts[kind]
	}
	return spent
}

// Within reports whether spent has no more of any kind than other. Of two states with one key, the
// schedules that go on from the one that has spent less then include all those of the other.
func (l *Spending) Within(spent, other FaultsSpent) bool {
	return ((other|l.spare)-spent)&l.spare == l.spare
}
