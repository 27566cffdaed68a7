package postgres

import (
	"cmp"
	"math"
	"slices"

	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
)

func (s *selection) each(outer *env, yield func([]datum.Value) bool) {
	e := s.enter(outer)
	skip, left := s.offset.eval(e).N, cmp.Or(s.limit.eval(e), datum.Int(math.MaxInt64)).N
	if skip < 0 || left < 0 {
		panic(pgerr.New("2201W", "LIMIT and OFFSET must not be negative"))
	}
	emit := func() bool {
		row, ok := s.output(e)
		if skip -= datum.Truth(ok).N; !ok || skip >= 0 {
			return true
		}
		left--
		return yield(row) && left > 0
	}
	switch {
	case left == 0:
	case s.presorted != nil && e.goesOtherWay(s.presorted):
		var all [][]version
		for v := range s.read(e, 0) {
			all = append(all, []version{v})
		}
		for _, e.rows = range sorted(e, all, s.order) {
			if s.where.accepts(e) && !emit() {
				break
			}
		}
	case len(s.aggregates) > 0:
		s.total(e)
		emit()
	case len(s.order) > 0:
		var all [][]version
		s.matches(e, func() bool {
			all = append(all, slices.Clone(e.rows))
			return true
		})
		for _, e.rows = range sorted(e, all, s.order) {
			if !emit() {
				break
			}
		}
	default:
		s.matches(e, emit)
	}
}

// output locks the rows at hand. If one has changed meanwhile, the WHERE is checked again.
func (s *selection) output(e *env) (row []datum.Value, ok bool) {
	row = evalAll(s.targets, e)
	newer := e
	for _, l := range s.locks {
		values, changed := e.lockRow(s.sources[l.source].table.name, e.rows[l.source].row, l.strength, l.policy)
		if values == nil {
			return nil, false
		} else if changed {
			newer = newer.with(l.source, values)
		}
	}
	if newer == e {
		return row, true
	} else if !s.where.stillAccepts(e, newer) {
		return nil, false
	}
	return evalAll(s.targets, newer), true
}

// with returns a copy that has other values for one source.
func (e *env) with(source int, values []datum.Value) *env {
	c := *e
	c.rows = slices.Clone(e.rows)
	c.rows[source].values = values
	return &c
}

func (s *selection) total(e *env) {
	var totals []datum.Value
	for _, a := range s.aggregates {
		totals = append(totals, a.start)
	}
	s.matches(e, func() bool {
		for i, a := range s.aggregates {
			if v := a.arg.eval(e); v.Valid {
				totals[i] = a.add(totals[i], v)
			}
		}
		return true
	})
	e.totals = totals
}
