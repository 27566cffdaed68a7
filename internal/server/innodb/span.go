package innodb

import (
	"errors"
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// span is the keys from lo up to, but not including, hi.
type span struct{ lo, hi string }

var everything = []span{{"", top}}

// prefixed is the keys that begin with the given values.
func prefixed(key string) span { return span{key, key + top} }

func (a span) empty() bool          { return a.lo >= a.hi }
func (a span) point() bool          { return a.lo != "" && a.hi == a.lo+top }
func (a span) has(key string) bool  { return a.lo <= key && key < a.hi }
func (a span) overlaps(b span) bool { return !a.within(b).empty() }
func (a span) includes(b span) bool { return b.empty() || a.lo <= b.lo && b.hi <= a.hi }
func (a span) within(b span) span   { return span{max(a.lo, b.lo), min(a.hi, b.hi)} }
func unbounded(spans []span) bool   { return slices.Equal(spans, everything) }
func points(spans []span) (all bool) {
	return !slices.ContainsFunc(spans, func(s span) bool { return !s.point() })
}

// union and intersection take and give spans that are sorted and apart.
func union(a, b []span) []span {
	all := slices.Concat(a, b)
	slices.SortFunc(all, func(x, y span) int { return strings.Compare(x.lo, y.lo) })
	var merged []span
	for _, s := range all {
		if last := len(merged) - 1; last >= 0 && s.lo <= merged[last].hi {
			merged[last].hi = max(merged[last].hi, s.hi)
		} else if !s.empty() {
			merged = append(merged, s)
		}
	}
	return merged
}

func intersection(a, b []span) []span {
	var common []span
	for _, x := range a {
		for _, y := range b {
			if x.overlaps(y) {
				common = append(common, x.within(y))
			}
		}
	}
	return common
}

// bound gives the keys of one column outside which a condition cannot hold. A nil bound allows all.
type bound func(*scope) []span

// bound finds what a range optimizer would. Finding less would lock more than InnoDB does.
func (c *compiler) bound(node sqlparser.Expr, column int, negated bool) bound {
	switch n := node.(type) {
	case *sqlparser.ParenExpr:
		return c.bound(n.Expr, column, negated)
	case *sqlparser.NotExpr:
		return c.bound(n.Expr, column, !negated)
	case *sqlparser.AndExpr:
		return combine(c.bound(n.Left, column, negated), c.bound(n.Right, column, negated), negated)
	case *sqlparser.OrExpr:
		return combine(c.bound(n.Left, column, negated), c.bound(n.Right, column, negated), !negated)
	}
	if e, ok := c.fixed(node); ok {
		if negated {
			e = not(e)
		}
		return func(s *scope) []span {
			if s.holds(e) {
				return everything
			}
			return nil
		}
	}
	switch n := node.(type) {
	case *sqlparser.RangeCond:
		return c.bound(expandBetween(n), column, negated)
	case *sqlparser.IsExpr:
		if c.names(n.Expr, column) && (n.Operator == sqlparser.IsNullStr || n.Operator == sqlparser.IsNotNullStr) {
			return nullBound(c.table.columns[column], (n.Operator == sqlparser.IsNullStr) != negated)
		}
	case *sqlparser.ComparisonExpr:
		if expanded := expandIn(n); expanded != nil {
			return c.bound(expanded, column, negated)
		}
		return c.comparisonBound(n, column, negated)
	}
	return nil
}

func combine(a, b bound, either bool) bound {
	switch {
	case a != nil && b != nil && either:
		return func(s *scope) []span { return union(a(s), b(s)) }
	case a != nil && b != nil:
		return func(s *scope) []span { return intersection(a(s), b(s)) }
	case either:
		return nil
	case a != nil:
		return a
	default:
		return b
	}
}

func nullBound(col *column, isNull bool) bound {
	var spans []span
	switch {
	case isNull && !col.notNull:
		spans = []span{prefixed(nullTag)}
	case !isNull && col.notNull:
		return nil
	case !isNull:
		spans = []span{{valueTag, top}}
	}
	return func(*scope) []span { return spans }
}

func (c *compiler) comparisonBound(n *sqlparser.ComparisonExpr, column int, negated bool) bound {
	r, isRelation := relations[n.Operator]
	if !isRelation {
		return nil
	}
	other := n.Right
	if !c.names(n.Left, column) {
		if !c.names(n.Right, column) {
			return nil
		}
		r.less, r.greater, other = r.greater, r.less, n.Left
	}
	nullSafe := n.Operator == sqlparser.NullSafeEqualStr
	e, ok := c.fixed(other)
	if !ok || nullSafe && negated {
		return nil
	}
	if negated {
		r = relation{!r.less, !r.equal, !r.greater}
	}
	col := c.table.columns[column]
	return func(s *scope) []span {
		v := e(s)
		switch {
		case v.kind == null && nullSafe:
			return nullBound(col, true)(s)
		case v.kind == null:
			return nil
		}
		return r.spans(s.check(col.comparable(v)))
	}
}

// spans gives the keys that stand in the relation to v, or all keys if v has none.
func (r relation) spans(v value) []span {
	whole, err := v, error(nil)
	if v.kind == decimal {
		whole, err = v.asInteger(floor)
	}
	key, errKey := whole.appendKey(nil)
	if v.kind == null || err != nil || errKey != nil {
		return everything
	}
	at := prefixed(string(key))
	if v.kind == decimal && !v.r.IsInt() {
		at.lo = at.hi
	}
	var spans []span
	if r.less {
		spans = append(spans, span{valueTag, at.lo})
	}
	if r.equal {
		spans = append(spans, at)
	}
	if r.greater {
		spans = append(spans, span{at.hi, top})
	}
	return union(spans, nil)
}

// equates reports whether a condition is, or is an AND of, an equality on the column.
func (c *compiler) equates(node sqlparser.Expr, column int) bool {
	switch n := node.(type) {
	case *sqlparser.ParenExpr:
		return c.equates(n.Expr, column)
	case *sqlparser.AndExpr:
		return c.equates(n.Left, column) || c.equates(n.Right, column)
	case *sqlparser.ComparisonExpr:
		list, _ := n.Right.(sqlparser.ValTuple)
		equality := relations[n.Operator] == relation{equal: true} || n.Operator == sqlparser.InStr && len(list) == 1
		return equality && (c.names(n.Left, column) || c.names(n.Right, column))
	default:
		return false
	}
}

func (c *compiler) names(node sqlparser.Expr, column int) bool {
	if paren, ok := node.(*sqlparser.ParenExpr); ok {
		return c.names(paren.Expr, column)
	}
	name, ok := node.(*sqlparser.ColName)
	return ok && c.column(name) == column
}

// fixed compiles an expression, and reports whether it is the same for every row.
func (c *compiler) fixed(node sqlparser.Expr) (expr, bool) {
	trial := *c
	trial.columns = 0
	e := trial.compile(node)
	if errors.Is(trial.err, errLarge) {
		c.fail(errLarge)
	}
	return e, trial.columns == 0 && trial.err == nil
}
