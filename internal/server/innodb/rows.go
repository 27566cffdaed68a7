package innodb

import (
	"iter"
	"slices"
	"strings"
)

// rows is one version of a table's contents. All states share the rows that the schema loaded, and each
// keeps only how it differs from them. So a row that the code never touches costs the search nothing.
type rows struct {
	loaded  [][]*row     // for each index, in its order; nil if there are none
	changed []rowVersion // in the order of their keys, and each unlike the loaded row
}

// rowVersion is what stands at a key of an index.
type rowVersion struct {
	key string
	row *row // nil for nothing
}

func compareVersions(a, b rowVersion) int { return strings.Compare(a.key, b.key) }

// newRows returns the contents of a table that has these rows from the start.
func newRows(t *table, list []*row) rows {
	loaded := make([][]*row, len(t.indexes))
	for n := range loaded {
		loaded[n] = slices.Clone(list)
		slices.SortFunc(loaded[n], func(a, b *row) int { return strings.Compare(a.keys[n], b.keys[n]) })
	}
	return rows{loaded: loaded}
}

// loadedAround splits the loaded rows of an index into those below a key and the rest.
func (rs rows) loadedAround(index int, key string) (below, rest []*row) {
	if rs.loaded == nil {
		return nil, nil
	}
	return splitAt(rs.loaded[index], index, key)
}

func splitAt(sorted []*row, index int, key string) (below, rest []*row) {
	i, _ := slices.BinarySearchFunc(sorted, key, func(r *row, key string) int { return strings.Compare(r.keys[index], key) })
	return sorted[:i], sorted[i:]
}

func (rs rows) loadedAt(index int, key string) *row {
	if _, rest := rs.loadedAround(index, key); len(rest) > 0 && rest[0].keys[index] == key {
		return rest[0]
	}
	return nil
}

func (rs rows) loadedCount() int {
	all, _ := rs.loadedAround(0, top)
	return len(all)
}

func (rs rows) isReplaced(loaded *row) bool {
	_, found := slices.BinarySearchFunc(rs.changed, rowVersion{key: loaded.keys[0]}, compareVersions)
	return found
}

// with sets the row at a clustered key, or removes it if r is nil.
func (rs rows) with(key string, r *row) rows {
	middle := []rowVersion{{key, r}}
	i, found := slices.BinarySearchFunc(rs.changed, middle[0], compareVersions)
	rest := rs.changed[i:]
	if found {
		rest = rest[1:]
	}
	if r.sameAs(rs.loadedAt(0, key)) {
		middle = nil
	}
	return rows{rs.loaded, slices.Concat(rs.changed[:i], middle, rest)}
}

// find returns the row that has the given record, or nil.
func (rs rows) find(ix *index, key string) *row {
	for _, v := range rs.changed {
		if v.row != nil && v.row.keys[ix.number] == key {
			return v.row
		}
	}
	if r := rs.loadedAt(ix.number, key); r != nil && !rs.isReplaced(r) {
		return r
	}
	return nil
}

// next returns the least record that is not below key, or top if there is none.
func (rs rows) next(ix *index, key string) string {
	least := top
	_, rest := rs.loadedAround(ix.number, key)
	if i := slices.IndexFunc(rest, func(r *row) bool { return !rs.isReplaced(r) }); i >= 0 {
		least = rest[i].keys[ix.number]
	}
	for _, v := range rs.changed {
		if v.row != nil && v.row.keys[ix.number] >= key {
			least = min(least, v.row.keys[ix.number])
		}
	}
	return least
}

// previous returns the greatest record below key, or "" if there is none.
func (rs rows) previous(ix *index, key string) (greatest string) {
	below, _ := rs.loadedAround(ix.number, key)
	for _, r := range slices.Backward(below) {
		if !rs.isReplaced(r) {
			greatest = r.keys[ix.number]
			break
		}
	}
	for _, v := range rs.changed {
		if v.row != nil && v.row.keys[ix.number] < key {
			greatest = max(greatest, v.row.keys[ix.number])
		}
	}
	return greatest
}

func (rs rows) loadedIn(ix *index, s span) []*row {
	_, rest := rs.loadedAround(ix.number, s.lo)
	inside, _ := splitAt(rest, ix.number, s.hi)
	return inside
}

// in yields the rows whose records lie in a span of an index, in its order or against it.
func (rs rows) in(ix *index, s span, descending bool) iter.Seq[*row] {
	order := func(a, b *row) int {
		if descending {
			a, b = b, a
		}
		return strings.Compare(a.keys[ix.number], b.keys[ix.number])
	}
	return func(yield func(*row) bool) {
		var changed []*row
		for _, v := range rs.changed {
			if v.row != nil && s.has(v.row.keys[ix.number]) {
				changed = append(changed, v.row)
			}
		}
		slices.SortFunc(changed, order)
		loaded := slices.All(rs.loadedIn(ix, s))
		if descending {
			loaded = slices.Backward(rs.loadedIn(ix, s))
		}
		for _, r := range loaded {
			for ; len(changed) > 0 && order(changed[0], r) < 0; changed = changed[1:] {
				if !yield(changed[0]) {
					return
				}
			}
			if !rs.isReplaced(r) && !yield(r) {
				return
			}
		}
		slices.Values(changed)(yield)
	}
}

func (rs rows) all(t *table) iter.Seq[*row] { return rs.in(t.indexes[0], everything[0], false) }

// asLoaded returns the same contents, with every row among the loaded ones.
func (rs rows) asLoaded(t *table) rows {
	if len(rs.changed) == 0 {
		return rs
	}
	loaded := make([][]*row, len(t.indexes))
	for n := range loaded {
		var edits []rowVersion
		for _, v := range rs.changed {
			if old := rs.loadedAt(0, v.key); old != nil && (v.row == nil || v.row.keys[n] != old.keys[n]) {
				edits = append(edits, rowVersion{key: old.keys[n]})
			}
			if v.row != nil {
				edits = append(edits, rowVersion{v.row.keys[n], v.row})
			}
		}
		slices.SortFunc(edits, compareVersions)
		_, rest := rs.loadedAround(n, "")
		merged := make([]*row, 0, len(rest)+len(rs.changed))
		for _, edit := range edits {
			var below []*row
			if below, rest = splitAt(rest, n, edit.key); len(rest) > 0 && rest[0].keys[n] == edit.key {
				rest = rest[1:]
			}
			if merged = append(merged, below...); edit.row != nil {
				merged = append(merged, edit.row)
			}
		}
		loaded[n] = append(merged, rest...)
	}
	return rows{loaded: loaded}
}

// hiddenNumber is that by which a table without a key orders the row.
func (t *table) hiddenNumber(r *row) int64 { return r.values[len(t.columns)].n }

func (rs rows) lastLoadedNumber(t *table) int64 {
	if all, _ := rs.loadedAround(0, top); len(all) > 0 {
		return t.hiddenNumber(all[len(all)-1])
	}
	return 0
}

// renumbered closes the gaps in the hidden numbers of the rows that were added to a table without a key.
func (rs rows) renumbered(t *table) (rows, error) {
	last := rs.lastLoadedNumber(t)
	rs.changed = slices.Clone(rs.changed)
	for i, v := range rs.changed {
		if v.row == nil || t.hiddenNumber(v.row) <= last {
			continue
		}
		if last++; t.hiddenNumber(v.row) != last {
			r, err := t.newRow(plus(v.row.values[:len(t.columns)], intValue(last)))
			if err != nil {
				return rs, err
			}
			rs.changed[i] = rowVersion{r.keys[0], r}
		}
	}
	return rs, nil
}
