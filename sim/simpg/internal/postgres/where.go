package postgres

import (
	"slices"
	"strings"

	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
	"github.com/locksim/locksim/sim/simpg/internal/syntax"
)

// The real server checks the parts of a WHERE in an order of its own, by their cost and by the indexes
// that it uses. That can be noticed only if a part calls a function whose effect other sessions feel,
// such as pg_try_advisory_lock: the call is made for each row that no earlier part has turned away.
// So for each other part, the search chooses whether it comes before the call or after it.

// conjunct is one of the parts of a WHERE that are joined by AND.
type conjunct struct {
	expr
	call     string // a function with an effect that it calls itself, not in a subquery
	first    bool   // it costs nothing or reads no row, so every plan checks it before any call
	subquery *query // an operand that is a subquery, if any
}

type columnUse struct{ source, column int }

// filter is a WHERE.
type filter struct {
	parts   []conjunct
	plain   []conjunct
	calls   []conjunct
	last    []conjunct    // the other volatile ones, which cost more than the rest
	later   [][]*question // by call and plain part: whether the part comes after the call
	swapped *question     // whether two calls are made in the other order
}

func conjuncts(n *syntax.Node) (parts []*syntax.Node) {
	if n != nil && n.Text("boolop") != "AND_EXPR" {
		return []*syntax.Node{n}
	}
	for _, arg := range n.List("args") {
		parts = append(parts, conjuncts(arg)...)
	}
	return parts
}

// where compiles a WHERE, together with the conditions of the scope's inner joins.
func (c *compiler) where(n *syntax.Node) *filter {
	parts, nodes := slices.Clone(c.scope.joins), conjuncts(n)
	for _, part := range nodes {
		parts = append(parts, c.conjunct(part, len(nodes) == 1))
		if isEquality(part) {
			left, right := fields(part.Get("lexpr")), fields(part.Get("rexpr"))
			for i := range min(len(left), len(right)) {
				c.noteEquality(left[i], right[i])
				c.noteEquality(right[i], left[i])
			}
		}
	}
	return c.scope.filter(parts)
}

func isEquality(n *syntax.Node) bool {
	return n.Text("kind") == "AEXPR_OP" && n.Names("name")[0] == "="
}

func (c *compiler) conjunct(n *syntax.Node, alone bool) (part conjunct) {
	s, calls, inner := c.scope, len(c.scope.calls), n
	if n.Text("boolop") == "NOT_EXPR" {
		inner = n.List("args")[0]
	}
	part.expr = c.traced(func() expr {
		switch kind := inner.Text("subLinkType"); {
		case kind == "EXISTS_SUBLINK":
			return c.existsAsJoin(inner, inner != n)
		case kind == "ANY_SUBLINK" && inner == n:
			return c.inAsJoin(n)
		case isEquality(n) && !isRow(n.Get("lexpr")) && !isRow(n.Get("rexpr")):
			return c.equality(n, alone)
		case n.Text("nulltesttype") == "IS_NULL" && n.Get("arg").Kind() == "ColumnRef":
			c.noteLookup(n.Get("arg"), constant(datum.Unknown, datum.Value{}), nil)
		}
		return c.condition(n)
	})
	if len(s.calls) > calls {
		part.call = s.calls[calls]
	}
	for _, operand := range []*syntax.Node{inner, inner.Get("lexpr"), inner.Get("rexpr"), inner.Get("rexpr", "arg")} {
		if q := c.subqueries[operand]; q != nil {
			part.subquery = q
		}
	}
	part.first = len(part.reads) == 0 || inner.Kind() == "ColumnRef" || inner.Kind() != "TypeCast" && inner.Get("arg").Kind() == "ColumnRef"
	return part
}

func (s *scope) filter(parts []conjunct) *filter {
	f := &filter{parts: parts}
	for _, part := range parts {
		switch {
		case part.call != "":
			f.calls = append(f.calls, part)
		case part.volatile:
			f.last = append(f.last, part)
		default:
			f.plain = append(f.plain, part)
		}
	}
	const safe = "write CASE WHEN the condition THEN the call END"
	switch {
	case len(f.calls) > 0 && len(s.sources) > 1:
		panic(callInJoin(f.calls[0].call))
	case len(f.calls) > 2:
		panic(pgerr.Refusal("three conditions with side effects in one WHERE, whose order is up to the planner (" + safe + ")"))
	case len(f.calls) == 2:
		f.swapped = planned("makes {P}'s two calls in the order in which they are written", "makes {P}'s second call before the first", safe)
	}
	for _, call := range f.calls {
		var questions []*question
		for _, part := range f.plain {
			about := "{P}'s condition on " + s.namesOf(part.reads)
			questions = append(questions, planned("checks "+about+" before it calls "+call.call, "calls "+call.call+" before it checks "+about, safe))
		}
		f.later = append(f.later, questions)
	}
	return f
}

func callInJoin(call string) pgerr.Refusal {
	return pgerr.Refusal(call + " in a condition on a join or a UNION, where the planner decides for which rows it is called" +
		" (select the rows in a MATERIALIZED WITH first)")
}

func (s *scope) namesOf(columns []columnUse) string {
	var names []string
	for _, use := range columns {
		if name := s.sources[use.source].columns[use.column].Name; !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return strings.Join(names, " and ")
}

func allHold(parts []conjunct, e *env) bool {
	for i := range parts {
		if !parts[i].eval(e).True() {
			return false
		}
	}
	return true
}

// accepts checks the rows at hand.
func (f *filter) accepts(e *env) bool {
	for i := range f.calls {
		if f.swapped != nil && e.goesOtherWay(f.swapped) {
			i = 1 - i
		}
		for j, part := range f.plain {
			if !part.eval(e).True() && (part.first || !e.goesOtherWay(f.later[i][j])) {
				return false
			}
		}
		if !f.calls[i].eval(e).True() {
			return false
		}
	}
	return allHold(f.plain, e) && allHold(f.last, e)
}

// stillAccepts checks the rows again, after a wait has shown that one of them has changed.
func (f *filter) stillAccepts(before, after *env) bool {
	again := *after
	again.before = before
	return f.accepts(&again)
}

// equality compiles a = b. If one side is a column, the other can find its rows without reading them all.
func (c *compiler) equality(n *syntax.Node, alone bool) expr {
	nodes := []*syntax.Node{n.Get("lexpr"), n.Get("rexpr")}
	var sides []expr
	for _, node := range nodes {
		sides = append(sides, c.traced(func() expr { return c.expr(node) }))
	}
	equal := datum.Operator("=", sides[0].Type, sides[1].Type)
	args := c.arguments(equal, sides)
	for i, node := range nodes {
		// A subquery with effects runs only once, and with no other condition it is sure to run.
		q := c.subqueries[nodes[1-i]]
		steady := !sides[1-i].volatile || alone && q != nil && !q.correlated
		if node.Kind() == "ColumnRef" && steady && datum.KeepsValues(sides[i].Type, equal.Args[i]) {
			c.noteLookup(node, args[1-i], sides[1-i].reads)
		}
	}
	return c.apply(equal, args...)
}

// noteLookup notes that a column must equal a value, which reads those columns.
func (c *compiler) noteLookup(name *syntax.Node, value expr, reads []columnUse) {
	s, src, column := c.locate(name.Names("fields"))
	if s == c.scope && s.sources[src].leftJoin == nil && !slices.ContainsFunc(reads, func(use columnUse) bool {
		return use.source >= src || s.sources[use.source].hasEffects()
	}) {
		s.sources[src].lookups = append(s.sources[src].lookups, filterPart{column, value})
	}
}

func (c *compiler) noteEquality(name, value *syntax.Node) {
	if name.Kind() != "ColumnRef" || value.Kind() != "A_Const" && value.Kind() != "ParamRef" {
		return
	}
	s, src, column := c.locate(name.Names("fields"))
	t, x := s.sources[src].columns[column].Type, c.expr(value)
	if common := datum.Common(t, x.Type); s == c.scope && (common == t || common.IsInteger() || common.IsText()) {
		s.sources[src].filter = append(s.sources[src].filter, filterPart{column, c.convert(x, common, false)})
	}
}
