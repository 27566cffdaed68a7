package key

import "hash/maphash"

// About how many bytes each of these takes, with the spare room of its slice or map.
const (
	rowBytes   = 400 // a row of a Table, apart from the contents that its key spells out
	EntryBytes = 100 // an entry of a map from a few numbers to a few others
)

// Table numbers values by their keys, from 0 in the order in which they turn up. It keeps only 128-bit hashes
// of the keys. The chance that any two of a hundred million collide is below 1e-22.
type Table[ID ~int32, T any] struct {
	ids  map[hash]ID
	Rows []T
	// Held estimates how many bytes the table takes.
	Held int
}

type hash [2]uint64

var seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

// Add returns the number of the value with this key. If the key is new, create makes the value.
func (t *Table[ID, T]) Add(key Builder, create func() T) ID {
	h := hash{maphash.Bytes(seeds[0], key), maphash.Bytes(seeds[1], key)}
	id, ok := t.ids[h]
	if !ok {
		if t.ids == nil {
			t.ids = map[hash]ID{}
		}
		row := create()
		id = ID(len(t.Rows))
		t.ids[h], t.Rows = id, append(t.Rows, row)
		t.Held += rowBytes + 2*len(key) // the same contents in the row, and often a key that the row keeps
	}
	return id
}
