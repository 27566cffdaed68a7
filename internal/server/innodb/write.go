package innodb

import (
	"fmt"
	"slices"
	"strings"
)

// write replaces one row by another, index by index. Either may be nil.
type write struct {
	from, to *row
	index    int  // the next to be changed
	placed   int  // how many records the transaction had placed before
	clash    *row // the row whose unique key is in the way
}

func (w write) pending() bool { return w.from != nil || w.to != nil }

func (x *execution) beginWrite(from, to *row) {
	x.write = write{from: from, to: to, placed: len(x.tx.placed)}
}

func (st *statement) assigns(column int) bool {
	return slices.ContainsFunc(st.assignments, func(a assignment) bool { return a.column == column })
}

// beginUpdate applies the assignments from left to right, each seeing the ones before. A row that
// they leave as it was is not written.
func (x *execution) beginUpdate(old *row) error {
	x.write = write{}
	x.row = slices.Clone(old.values)
	for _, a := range x.assignments {
		if err := x.set(a); err != nil {
			return err
		}
	}
	if slices.EqualFunc(x.row, old.values, value.same) {
		if x.client.foundRows {
			x.affected++
		}
		x.mayRewrite(old)
		return nil
	}
	for i, c := range x.table.columns {
		if c.onUpdate != nil && !x.assigns(i) {
			if err := x.set(assignment{i, c.onUpdate}); err != nil {
				return err
			}
		}
	}
	updated, err := x.table.newRow(x.row)
	x.beginWrite(old, updated)
	return err
}

// mayRewrite is for a row that an UPDATE leaves as it was. MySQL writes it all the same if it has not
// read the assigned columns, and the transaction then sees it although its snapshot is older.
func (x *execution) mayRewrite(r *row) {
	if x.verb != updating || x.schema.product == MariaDB || x.table.number >= len(x.tx.snapshot) || x.tx.level != repeatableRead {
		return
	}
	at := record{x.table.indexes[0], r.keys[0]}
	if r.sameAs(x.visible(x.tx, x.table).find(at.index, at.key)) {
		return
	}
	if x.choose("does not write the unchanged row", "writes the unchanged row, which its transaction then sees") == 1 {
		x.tx.put(at, r)
	}
}

func (x *execution) set(a assignment) error {
	c := x.table.columns[a.column]
	var v value
	switch {
	case a.to != nil:
		v = a.to(&x.scope)
	case c.initial != nil:
		v = c.initial(&x.scope)
	case c.notNull:
		return &Error{codeNoDefault, "HY000", fmt.Sprintf("Field '%s' doesn't have a default value", c.name)}
	}
	return x.store(a.column, v)
}

func (x *execution) store(column int, v value) (err error) {
	x.row[column], err = x.table.columns[column].store(v, func() bool {
		return x.actsAsMySQL("rounds fractions of a second", "drops fractions of a second")
	})
	return err
}

func (x *execution) finishWrite() error {
	w := &x.write
	for ; w.index < len(x.table.indexes); w.index++ {
		ix := x.table.indexes[w.index]
		if w.from != nil && w.to != nil && w.from.keys[w.index] == w.to.keys[w.index] {
			continue
		}
		if w.from != nil {
			at := record{ix, w.from.keys[w.index]}
			if err := x.acquire(request{recordLock: recordLock{at, exclusive, surely}, implicit: true}); err != nil {
				return err
			}
			if !slices.Contains(x.tx.placed, at) {
				x.tx.placed = plus(x.tx.placed, at)
			}
		}
		if w.to != nil {
			if err := x.place(ix, w.to); err != nil {
				return err
			}
		}
	}
	clustered := x.table.indexes[0]
	if w.from != nil {
		x.tx.put(record{clustered, w.from.keys[0]}, nil)
	}
	if w.to != nil {
		x.tx.put(record{clustered, w.to.keys[0]}, w.to)
		if serial := x.table.serial; serial >= 0 {
			x.raiseNextID(w.to.values[serial].n + 1)
		}
	}
	x.write = write{}
	return x.checkTouched()
}

// raiseNextID acts outside the transaction: a value is never handed out twice.
func (x *execution) raiseNextID(next int64) {
	if next > x.tables[x.table.number].nextID {
		x.tables = slices.Clone(x.tables)
		x.tables[x.table.number].nextID = next
	}
}

// place adds a row's record to an index.
func (x *execution) place(ix *index, r *row) error {
	at := record{ix, r.keys[ix.number]}
	if err := x.checkUnique(ix, r); err != nil {
		return err
	}
	if slices.Contains(x.tx.placed, at) {
		return nil // the transaction deleted this record itself, and takes it back
	}
	if !x.alone {
		if err := x.acquire(request{recordLock: recordLock{at, exclusive, surely}, gap: x.gapAround(at, exclusive), insert: true}); err != nil {
			return err
		}
	}
	x.tx.placed = plus(x.tx.placed, at)
	return nil
}

// checkUnique locks every record with r's unique key, and fails if one belongs to a row. In a
// secondary index these are next-key locks at every isolation level.
func (x *execution) checkUnique(ix *index, r *row) error {
	unique := ix.uniqueKey(r)
	if unique == "" {
		return nil
	}
	m := shared
	if x.verb == inserting && (x.replace || len(x.assignments) > 0) {
		m = exclusive
	}
	lock := func(key string, held certainty) error {
		req := request{keepGap: true}
		if key != top {
			req.recordLock = recordLock{record{ix, key}, m, held}
		}
		if !ix.clustered() {
			if req.gap = x.gapAt(ix, key, prefixed(unique), m); held == possibly {
				req.gap = req.gap.doubtful()
			}
		}
		return x.acquire(req)
	}
	first := x.nextRecord(ix, unique)
	key := first
	for ; strings.HasPrefix(key, unique); key = x.nextRecord(ix, after(key)) {
		if err := lock(key, surely); err != nil {
			return err
		}
		if other := x.latest(ix, key); other != nil && (x.write.from == nil || other.keys[0] != x.write.from.keys[0]) {
			x.write.clash = other
			return duplicate(ix, r)
		}
	}
	switch {
	case !ix.clustered() && (key != first || x.hasUnpurged(ix)):
		return lock(key, possibly)
	case key == first && x.hasUnpurged(ix):
		return x.acquire(request{recordLock: recordLock{record{ix, unique}, m, possibly}})
	default:
		return nil
	}
}

func duplicate(ix *index, r *row) error {
	parts := make([]string, len(ix.columns))
	for i, c := range ix.columns {
		parts[i] = r.values[c].String()
	}
	name := ix.name
	if ix.table.definition.product != MariaDB {
		name = ix.table.name + "." + name
	}
	return &Error{codeDuplicate, "23000", fmt.Sprintf("Duplicate entry '%s' for key '%s'", strings.Join(parts, "-"), name)}
}

// unplace takes back all but the first n records that the transaction placed. Its lock on one that
// goes may pass to the gap.
func (w *step) unplace(tx *transaction, n int) {
	removed := tx.placed[n:]
	tx.placed = tx.placed[:n]
	for _, r := range removed {
		if (tx.level >= repeatableRead || r.index.unique || r.index.clustered()) && !w.hasRecord(r) {
			tx.addGap(w.gapAround(r, exclusive).doubtful())
		}
	}
}
