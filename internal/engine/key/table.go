package key

// About how many bytes each of these takes, with the spare room of its slice or map.
const (
	rowBytes   = 400 // a row of a Table, apart from the contents that its key spells out
	EntryBytes = 100 // an entry of a map from a few numbers to a few others
)

// Table numbers values by their keys, from 0 in the order in which they turn up.
type Table[ID ~int32, T any] struct {
	ids  map[string]ID
	Rows []T
	// Held estimates how many bytes the table takes.
	Held int
}

// Add returns the number of the value with this key. If the key is new, create makes the value.
func (t *Table[ID, T]) Add(key Builder, create func() T) ID {
	id, ok := t.ids[string(key)]
	if !ok {
		if t.ids == nil {
			t.ids = map[string]ID{}
		}
		text := string(key) // create may reuse the key's memory
		row := create()
		id = ID(len(t.Rows))
		t.ids[text], t.Rows = id, append(t.Rows, row)
		t.Held += rowBytes + 3*len(text) // the key, the same contents in the row, and often a second key that the row keeps
	}
	return id
}
