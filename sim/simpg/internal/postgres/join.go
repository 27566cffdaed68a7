package postgres

import (
	"iter"
	"slices"

	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
)

// finder finds the combinations of rows that a WHERE accepts.
//
// The order of a join can be noticed only through a source with effects, such as a WITH that takes a lock.
// Those are read last, and only for rows that pass the conditions on the other sources, which is the
// least that any plan does. The search then chooses among what a plan may do besides: run such a
// subquery again for each row, take two of them in the other order, or run one that no row needed.
type finder struct {
	*scope
	where   *filter
	orders  [][]int // of the sources: the usual one, and perhaps another
	swapped *question
	indexes []indexOrder // of the first source, if its order matters
	again   []*question  // by source; nil if it runs only once
	spare   []spareQuery
}

// spareQuery has effects, and runs only when a row needs it, unless the plan begins with it.
type spareQuery struct {
	*query
	anyway *question
}

func (s *source) hasEffects() bool { return s.query != nil && s.query.effects }

func newFinder(s *scope, where *filter) *finder {
	f := &finder{scope: s, where: where, again: make([]*question, len(s.sources))}
	var order, late []int
	outerJoin := slices.ContainsFunc(s.sources, func(src *source) bool { return src.leftJoin != nil })
	for i, src := range s.sources {
		if !src.hasEffects() || len(s.sources) == 1 {
			order = append(order, i)
			continue
		}
		if f.addSpare(src.query); src.derived && !src.query.correlated {
			f.again[i] = runsAgain()
		}
		if outerJoin {
			order = append(order, i)
		} else {
			late = append(late, i)
		}
	}
	f.orders = [][]int{slices.Concat(order, late)}
	if len(late) > 2 {
		panic(pgerr.Refusal("a join of three subqueries that take locks, whose order is up to the planner"))
	} else if len(late) == 2 {
		f.orders = append(f.orders, slices.Concat(order, []int{late[1], late[0]}))
		f.swapped = planned("runs {P}'s two subqueries in the order in which they are written", "runs {P}'s second subquery before the first",
			"make them two statements")
	}
	for _, part := range where.last {
		f.addSpare(part.subquery)
	}
	return f
}

func (f *finder) addSpare(q *query) {
	if q != nil && q.effects && !q.correlated {
		f.spare = append(f.spare, spareQuery{q, planned("leaves out {P}'s subquery, which no row needs, and so takes none of its locks",
			"runs {P}'s subquery, though no row needs it", "make it a statement of its own")})
	}
}

// matches visits the combinations that the WHERE accepts, until visit returns false.
func (f *finder) matches(e *env, visit func() bool) {
	order := f.orders[0]
	if f.swapped != nil && e.goesOtherWay(f.swapped) {
		order = f.orders[1]
	}
	if !f.combine(e, order, 0, func() bool { return !f.where.accepts(e) || visit() }) {
		return
	}
	for _, q := range f.spare {
		if e.started[q.query] == nil && e.goesOtherWay(q.anyway) {
			q.cached(e)
		}
	}
}

// combine visits every combination of rows from the source at order[at] on, until visit returns false.
func (f *finder) combine(e *env, order []int, at int, visit func() bool) bool {
	if at == len(order) {
		return visit()
	}
	i := order[at]
	src, matched := f.sources[i], false
	if at > 0 && src.hasEffects() && !f.mayMatch(e, order[:at]) {
		return true
	}
	for e.rows[i] = range f.read(e, i) {
		if src.leftJoin == nil || src.leftJoin.eval(e).True() {
			if matched = true; !f.combine(e, order, at+1, visit) {
				return false
			}
		}
	}
	if src.leftJoin != nil && !matched {
		e.rows[i] = version{values: make([]datum.Value, len(src.columns))}
		return f.combine(e, order, at+1, visit)
	}
	return true
}

// mayMatch checks the conditions that read only those sources.
func (f *finder) mayMatch(e *env, sources []int) bool {
	return !slices.ContainsFunc(f.where.plain, func(part conjunct) bool {
		return !slices.ContainsFunc(part.reads, func(use columnUse) bool { return !slices.Contains(sources, use.source) }) && !part.eval(e).True()
	})
}

func (f *finder) read(e *env, i int) iter.Seq[version] {
	switch src := f.sources[i]; {
	case src.table != nil:
		rows := e.scan(src, len(f.where.calls) == 0) // a call may be made for rows that an index would skip
		if i == 0 && f.indexes != nil {
			return f.inChosenOrder(e, rows)
		}
		return rows
	case f.again[i] != nil && e.goesOtherWay(f.again[i]):
		if e.started[src.query] == nil {
			e.started[src.query] = &progress{}
		}
		return asVersions(src.query.afresh(e.outer))
	case src.hasEffects() && len(f.sources) > 1: // a hash join reads all of it first
		return asVersions(slices.Values(slices.Collect(src.rows(e))))
	default:
		return asVersions(src.rows(e))
	}
}

func asVersions(rows rowSeq) iter.Seq[version] {
	return func(yield func(version) bool) {
		rows(func(values []datum.Value) bool { return yield(version{values: values}) })
	}
}
