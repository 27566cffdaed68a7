package postgres

import (
	"slices"

	"github.com/locksim/locksim/sim/simpg/internal/datum"
)

// The planner moves the conditions of a query into the subquery that it reads, below that one's ORDER BY
// and FOR UPDATE. LIMIT, OFFSET and an aggregate stop it, and so does a WITH that is MATERIALIZED, has
// effects or is read twice. A condition on a column that has an effect stays where it is.

// rowsFunc is the type of query.each.
type rowsFunc = func(outer *env, yield func([]datum.Value) bool)

// planned returns the function that runs the SELECT, with its conditions wherever the planner puts them.
func (s *selection) planned() rowsFunc {
	if len(s.sources) != 1 || s.sources[0].query == nil {
		return s.each
	}
	src := s.sources[0]
	inner := src.query.selection
	calls := s.where.calls
	if !src.derived && (src.with == nil || src.with.materialized) || len(calls) == 0 && !src.query.effects {
		return s.each
	} else if inner == nil && len(calls) > 0 && src.query.union {
		panic(callInJoin(calls[0].call))
	} else if inner == nil || inner.limited || inner.aggregates != nil {
		return s.each
	}
	movable := func(part conjunct) bool {
		return (part.call != "" || !part.volatile && part.subquery == nil) &&
			!slices.ContainsFunc(part.reads, func(use columnUse) bool { return inner.targets[use.column].volatile })
	}
	usual := s.moving(inner, func(part conjunct) bool { return src.query.effects && part.call == "" && movable(part) })
	if !slices.ContainsFunc(calls, movable) {
		return usual
	}
	other := s.moving(inner, movable)
	moved := planned("calls "+calls[0].call+" on the rows that {P}'s subquery returns, one by one",
		"moves {P}'s call of "+calls[0].call+" into the subquery, where it runs for rows that are never returned",
		"end the subquery with OFFSET 0, or make it a MATERIALIZED WITH")
	return func(outer *env, yield func([]datum.Value) bool) {
		if (src.with == nil || src.with.inlined()) && outer.goesOtherWay(moved) {
			other(outer, yield)
		} else {
			usual(outer, yield)
		}
	}
}

// moving runs the SELECT with some of its conditions inside its subquery.
func (s *selection) moving(inner *selection, moves func(conjunct) bool) rowsFunc {
	var stay []conjunct
	inside := slices.Clone(inner.where.parts)
	for _, part := range s.where.parts {
		if moves(part) {
			inside = append(inside, s.translate(part, inner))
		} else {
			stay = append(stay, part)
		}
	}
	if len(stay) == len(s.where.parts) {
		return s.each
	}
	changed := &query{each: inner.with(inner.scope, inside).planned()}
	own := *s.scope
	own.sources = []*source{{columns: s.sources[0].columns, rows: func(e *env) rowSeq { return changed.afresh(e.outer) }}}
	return s.with(&own, stay).each
}

func (s *selection) with(in *scope, parts []conjunct) *selection {
	changed := *s
	changed.finder = newFinder(in, in.filter(parts))
	changed.indexes, changed.presorted = s.indexes, changed.sortedByIndex()
	return &changed
}

// translate makes a condition on the columns of a subquery into one on the rows that the subquery reads.
func (s *selection) translate(part conjunct, inner *selection) conjunct {
	moved := part
	moved.reads = nil
	for _, use := range part.reads {
		moved.reads = append(moved.reads, inner.targets[use.column].reads...)
	}
	moved.eval = func(e *env) datum.Value {
		values := make([]datum.Value, len(inner.targets))
		for _, use := range part.reads {
			values[use.column] = inner.targets[use.column].eval(e)
		}
		return part.eval(&env{run: e.run, outer: e.outer, depth: s.depth, rows: []version{{values: values}}})
	}
	return moved
}
