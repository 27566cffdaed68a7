package postgres

import (
	"iter"
	"slices"

	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
)

// A table can be read in the order of an index instead of that in which its rows were written. Without ORDER BY,
// that decides which rows a LIMIT gets, and in what order they are locked. With ORDER BY it makes the sort
// needless, so that a call in the WHERE is made only until there are enough rows.

// indexOrder is an order in which the planner may read the first table of a statement.
type indexOrder struct {
	keys []sortKey
	used *question
}

func readsBy(i index) string { return "reads the rows for {P} in the order of the index " + i.name }

func (d *definition) usesAny(uses []columnUse, names []string) bool {
	return slices.ContainsFunc(uses, func(use columnUse) bool { return use.source == 0 && slices.Contains(names, d.columns[use.column].name) })
}

// indexOrders lists those of the indexes that the statement could use. It is for one with no ORDER BY, in which the order matters.
func (c *compiler) indexOrders() (orders []indexOrder) {
	s := c.scope
	if len(s.sources) == 0 || s.sources[0].table == nil {
		return nil
	}
	table, used := s.sources[0].table, s.used
	for _, index := range table.indexes {
		if slices.Contains(index.columns, "") || index.where == nil && !table.usesAny(used, index.columns[:1]) {
			continue
		}
		order := indexOrder{used: planned("reads the rows for {P} in the order in which they were written", readsBy(index), "select them with ORDER BY")}
		if pgerr.Catch(func() {
			for _, i := range table.positions(index.columns) {
				column := expr{Type: table.columns[i].Type, eval: func(e *env) datum.Value { return e.rows[0].values[i] }}
				order.keys = append(order.keys, ordering(column, 1, 1))
			}
		}) == nil { // the order of a type that is only stored is not known
			orders = append(orders, order)
		}
	}
	return orders
}

// inChosenOrder asks about each index that would put the rows that may match in another order.
func (f *finder) inChosenOrder(e *env, rows iter.Seq[version]) iter.Seq[version] {
	var kept, plausible [][]version
	for e.rows[0] = range rows {
		row := []version{e.rows[0]}
		if f.mayMatch(e, []int{0}) {
			kept, plausible = append(kept, row), append(plausible, row)
		} else if len(f.where.calls) > 0 { // it may be called for this row too
			kept = append(kept, row)
		}
	}
	sameRow := func(a, b []version) bool { return a[0].row == b[0].row }
	for _, index := range f.indexes {
		if !slices.EqualFunc(plausible, sorted(e, plausible, index.keys), sameRow) && e.goesOtherWay(index.used) {
			kept = sorted(e, kept, index.keys)
			break
		}
	}
	return slices.Values(slices.Concat(kept...))
}

// sortedByIndex returns the question whether an index stands in for the sort, or nil if none can or it makes no difference.
func (s *selection) sortedByIndex() *question {
	if s.order == nil || len(s.where.calls) == 0 || len(s.sources) != 1 || s.sources[0].table == nil || s.aggregates != nil {
		return nil
	}
	for _, index := range s.sources[0].table.indexes {
		if s.sources[0].table.usesAny(s.order[0].reads, index.columns) {
			return planned("calls "+s.where.calls[0].call+" for all of {P}'s rows, and sorts them afterwards", readsBy(index),
				"sort in a MATERIALIZED WITH, and make the call outside it")
		}
	}
	return nil
}

type sortKey struct {
	expr
	compare func(a, b datum.Value) int
}

// ordering is ascending if sign is 1, and has NULL last if nulls is 1.
func ordering(x expr, sign, nulls int) sortKey {
	compare := datum.Comparer(x.Type, true)
	return sortKey{x, func(a, b datum.Value) int {
		if a.Valid && b.Valid {
			return sign * compare(a, b)
		}
		return nulls * int(datum.Truth(b.Valid).N-datum.Truth(a.Valid).N)
	}}
}

func sorted(e *env, combinations [][]version, keys []sortKey) (result [][]version) {
	type keyed struct {
		rows   []version
		values []datum.Value
	}
	all, at := make([]keyed, len(combinations)), *e
	for i, rows := range combinations {
		all[i].rows, at.rows = rows, rows
		for _, key := range keys {
			all[i].values = append(all[i].values, key.eval(&at))
		}
	}
	slices.SortStableFunc(all, func(a, b keyed) (order int) {
		for i := 0; i < len(keys) && order == 0; i++ {
			order = keys[i].compare(a.values[i], b.values[i])
		}
		return order
	})
	for _, k := range all {
		result = append(result, k.rows)
	}
	return result
}
