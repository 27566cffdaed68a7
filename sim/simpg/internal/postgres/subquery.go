package postgres

import (
	"iter"
	"slices"

	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
	"github.com/locksim/locksim/sim/simpg/internal/syntax"
)

type rowSeq = iter.Seq[[]datum.Value]

// progress is how far a query has got that runs only once in a statement.
type progress struct {
	rows [][]datum.Value
	next func() ([]datum.Value, bool) // nil once it has ended
	stop func()
}

// afresh runs the query each time that its rows are read.
func (q *query) afresh(outer *env) rowSeq {
	return func(yield func([]datum.Value) bool) { q.each(outer, yield) }
}

// rows runs a query that is not correlated only once, even when a row is checked again after a wait.
// A SELECT with effects goes only as far as its rows are read, as on the real server.
func (q *query) rows(outer *env) rowSeq {
	run := q.afresh(outer)
	if q.correlated {
		return run
	}
	p := outer.started[q]
	if p == nil {
		if p = new(progress); q.effects {
			p.next, p.stop = iter.Pull(run)
		} else {
			p.rows = slices.Collect(run)
		}
		outer.started[q] = p
	}
	return func(yield func([]datum.Value) bool) {
		for i := 0; i < len(p.rows) || p.advance(); i++ {
			if !yield(p.rows[i]) {
				return
			}
		}
	}
}

func (p *progress) advance() bool {
	if p.next == nil {
		return false
	}
	row, ok := p.next()
	if ok {
		p.rows = append(p.rows, row)
	} else {
		p.next = nil
	}
	return ok
}

// cached returns all of those rows.
func (q *query) cached(outer *env) [][]datum.Value {
	if p := outer.started[q]; p != nil && p.next == nil {
		return p.rows
	}
	return slices.Collect(q.rows(outer))
}

// stopQueries must be called when an attempt at a statement ends, in whatever way.
func (r *run) stopQueries() {
	for _, p := range r.started {
		if p.stop != nil {
			p.stop()
		}
	}
}

// sublink compiles the query of a node such as EXISTS (…) or IN (…).
func (c *compiler) sublink(n *syntax.Node) *query {
	q := c.query(n.Get("subselect"), nil)
	c.subqueries[n] = q
	return q
}

func (c *compiler) subquery(n *syntax.Node) expr {
	switch n.Text("subLinkType") {
	case "EXISTS_SUBLINK":
		x, _ := c.exists(n)
		return x
	case "ARRAY_SUBLINK":
		panic(pgerr.Refusal("an array outside ANY"))
	case "EXPR_SUBLINK":
		q := c.sublink(n)
		if len(q.columns) != 1 {
			panic(pgerr.Refusal("a subquery that gives a row"))
		}
		return q.only(0)
	}
	return c.againstQuery(append(n.Names("operName"), "=")[0], n.Get("testexpr"), c.sublink(n), n.Text("subLinkType") == "ANY_SUBLINK")
}

// exists also returns the SELECT if it is simple. The real server then ignores its list, calls included, and its order.
func (c *compiler) exists(n *syntax.Node) (x expr, simple *selection) {
	q, tree := c.sublink(n), n.Get("subselect")
	limit := tree.Get("limitCount")
	if s := q.selection; s != nil && s.aggregates == nil && s.locks == nil && !tree.Has("limitOffset") && (limit == nil || limit.Int("ival", "ival") > 0) {
		if simple = s; len(s.where.calls) == 0 {
			s.indexes = nil
		}
	}
	first := &query{correlated: q.correlated, effects: q.effects, each: func(outer *env, yield func([]datum.Value) bool) {
		if simple != nil {
			simple.matches(simple.enter(outer), func() bool { yield(nil); return false })
		} else {
			q.each(outer, func([]datum.Value) bool { yield(nil); return false })
		}
	}}
	c.subqueries[n] = first
	return expr{Type: datum.Bool, name: "exists", eval: func(e *env) datum.Value { return datum.Truth(len(first.cached(e)) > 0) }}, simple
}

// The planner turns EXISTS, NOT EXISTS and IN into joins, if they are parts of a WHERE and not under OR.
// When a row has changed during a wait, a join is checked again only against the rows that it was
// joined to before. So NOT EXISTS stays true, and the other two are true only if that very row still fits.

func recheck(form, instead string) *question {
	return planned("runs {P}'s "+form+" subquery again for the row that has changed",
		"has planned {P}'s "+form+" as a join, which "+instead,
		"test the row's own columns, or use NOT IN")
}

const keepsItsRow = "after the wait sees only the row that it had matched before"

func (c *compiler) existsAsJoin(n *syntax.Node, negated bool) expr {
	columns := len(c.scope.used)
	x, s := c.exists(n)
	if negated {
		x = not(x)
	}
	if s == nil || len(c.scope.used) == columns || n.Get("subselect").Has("withClause") ||
		slices.ContainsFunc(s.where.parts, func(part conjunct) bool { return part.volatile }) {
		return x
	}
	matched := func(outer *env) (rows [][]datum.Value) {
		e := s.enter(outer)
		s.matches(e, func() bool {
			var row []datum.Value
			for _, v := range e.rows {
				row = append(row, v.values...)
			}
			rows = append(rows, row)
			return true
		})
		return rows
	}
	joined := recheck("EXISTS", keepsItsRow)
	if negated {
		joined = recheck("NOT EXISTS", "after the wait does not look for a match again")
	}
	// A subquery of its own may be joined in too, and can then keep or lose a match in the same ways.
	nested := slices.ContainsFunc(s.where.parts, func(part conjunct) bool { return part.subquery != nil && part.subquery.correlated })
	return expr{Type: datum.Bool, eval: func(e *env) datum.Value {
		holds := x.eval(e).True()
		if e.before != nil && (!holds && (negated || nested) || holds && !negated && losesAny(matched(e.before), matched(e))) && e.goesOtherWay(joined) {
			return datum.Truth(!holds)
		}
		return datum.Truth(holds)
	}}
}

func losesAny(before, after [][]datum.Value) bool {
	return slices.ContainsFunc(before, func(old []datum.Value) bool {
		return !slices.ContainsFunc(after, func(row []datum.Value) bool { return slices.Equal(old, row) })
	})
}

// runsAgain is about a subquery with effects on the inner side of a nested loop. Each run skips the rows
// that the statement has changed so far, so LIMIT 1 FOR UPDATE can give a new row every time.
func runsAgain() *question {
	return planned("runs {P}'s subquery once", "runs {P}'s subquery again for each row", "put it after = or in a WITH")
}

func (c *compiler) inAsJoin(n *syntax.Node) expr {
	q := c.sublink(n)
	columns, volatiles := len(c.scope.used), c.volatiles
	m := c.membership(append(n.Names("operName"), "=")[0], n.Get("testexpr"), q)
	x := m.against(q, true)
	if len(c.scope.used) == columns || c.volatiles > volatiles {
		return x
	}
	joined, again := recheck("IN", keepsItsRow), runsAgain()
	matched := func(e *env) [][]datum.Value {
		values := evalAll(m.given, e)
		return slices.DeleteFunc(slices.Clone(q.cached(e)), func(row []datum.Value) bool { return !m.test(e, values, row).True() })
	}
	return expr{Type: datum.Bool, eval: func(e *env) datum.Value {
		if e.before == nil && q.effects && !q.correlated && e.goesOtherWay(again) {
			values, latest := evalAll(m.given, e), &progress{}
			e.started[q] = latest
			q.each(e, func(row []datum.Value) bool {
				latest.rows = append(latest.rows, row)
				return !m.test(e, values, row).True()
			})
		}
		holds := x.eval(e).True()
		if e.before != nil && holds && (!q.effects || !q.correlated) && losesAny(matched(e.before), matched(e)) {
			holds = !e.goesOtherWay(joined)
		}
		return datum.Truth(holds)
	}}
}
