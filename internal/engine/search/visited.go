package search

import (
	"hash/maphash"
	"math/bits"

	"github.com/locksim/locksim/internal/engine/world"
)

// visited is a set of states. Each is kept as the faults that it has spent and a 91-bit hash of the rest. The chance
// that any two of 20 million states collide is below 1e-13.
type visited struct {
	shards [64]shard // which grow one at a time, so that there are never two copies of everything
	w      *world.World
	count  int
	seeds  [2]maphash.Seed
	key    []byte
}

// shard is a table with linear probing.
type shard struct {
	slots []entry
	count int
}

// entry is zero in an empty slot, which no state's is: the lowest bit of its hash in rest is set.
type entry struct {
	place uint64 // the shard by its lowest bits, and the slot by its highest
	rest  uint64 // more of the hash, and then the faults spent
}

func (e entry) spent() world.FaultsSpent {
	return world.FaultsSpent(e.rest & (1<<world.FaultsSpentBits - 1))
}

func newVisited(w *world.World) *visited {
	return &visited{w: w, seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}}
}

// add reports whether the state is new: whether none was seen that is like it, but for having
// spent no more of any kind of fault.
func (v *visited) add(s *world.State) bool {
	v.key = v.w.AppendKey(v.key[:0], s)
	e := entry{maphash.Bytes(v.seeds[0], v.key), (maphash.Bytes(v.seeds[1], v.key)|1)<<world.FaultsSpentBits | uint64(v.w.Spending().Of(s))}
	t := &v.shards[e.place%uint64(len(v.shards))]
	if t.count >= len(t.slots)/4*3 {
		t.grow()
	}
	at := t.home(e)
	for ; t.slots[at].rest != 0; at = t.next(at) {
		if old := t.slots[at]; old.place == e.place && (old.rest^e.rest)>>world.FaultsSpentBits == 0 && v.w.Spending().Within(old.spent(), e.spent()) {
			return false
		}
	}
	t.slots[at] = e
	t.count++
	v.count++
	return true
}

func (t *shard) home(e entry) int {
	at, _ := bits.Mul64(e.place, uint64(len(t.slots)))
	return int(at)
}

func (t *shard) next(at int) int {
	if at++; at == len(t.slots) {
		return 0
	}
	return at
}

func (t *shard) grow() {
	old := t.slots
	t.slots = make([]entry, max(16, len(old)*11/8))
	for _, e := range old {
		if e.rest == 0 {
			continue
		}
		at := t.home(e)
		for t.slots[at].rest != 0 {
			at = t.next(at)
		}
		t.slots[at] = e
	}
}
