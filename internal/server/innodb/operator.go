package innodb

import (
	"strings"
	"time"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// connective is OR if a true operand decides it, and AND if a false one does.
func connective(decisive bool, operands ...expr) expr {
	return func(s *scope) value {
		result := boolValue(!decisive)
		for _, operand := range operands {
			switch isTrue, isFalse := s.truth(operand(s)); {
			case !isTrue && !isFalse:
				result = value{}
			case isTrue == decisive:
				return boolValue(decisive)
			}
		}
		return result
	}
}

func not(e expr) expr {
	return func(s *scope) value {
		if isTrue, isFalse := s.truth(e(s)); isTrue || isFalse {
			return boolValue(isFalse)
		}
		return value{}
	}
}

// relation says which orders of two operands satisfy a comparison.
type relation struct{ less, equal, greater bool }

var relations = map[string]relation{
	"=": {equal: true}, "<=>": {equal: true}, "!=": {less: true, greater: true},
	"<": {less: true}, "<=": {less: true, equal: true},
	">": {greater: true}, ">=": {greater: true, equal: true},
}

func (r relation) between(a, b expr) expr {
	return untilNull(a, b, func(x, y value) (value, error) {
		order, err := compare(x, y)
		return boolValue(order < 0 && r.less || order == 0 && r.equal || order > 0 && r.greater), err
	})
}

func (c *compiler) comparison(n *sqlparser.ComparisonExpr) expr {
	if expanded := expandIn(n); expanded != nil {
		return c.compile(expanded)
	}
	if n.Operator == sqlparser.LikeStr || n.Operator == sqlparser.NotLikeStr {
		return c.like(n)
	}
	a, b := c.comparand(n.Left, n.Right), c.comparand(n.Right, n.Left)
	if n.Operator == sqlparser.NullSafeEqualStr {
		return func(s *scope) value { return boolValue(s.compare(a(s), b(s)) == 0) }
	}
	if r, ok := relations[n.Operator]; ok {
		return r.between(a, b)
	}
	return c.refuse("the operator %s", strings.ToUpper(n.Operator))
}

// expandIn rewrites IN with a list as ORs. It returns nil for any other comparison.
func expandIn(n *sqlparser.ComparisonExpr) sqlparser.Expr {
	list, ok := n.Right.(sqlparser.ValTuple)
	if !ok || len(list) == 0 || n.Operator != sqlparser.InStr && n.Operator != sqlparser.NotInStr {
		return nil
	}
	either := equalsAny(n.Left, list)
	if n.Operator == sqlparser.NotInStr {
		return &sqlparser.NotExpr{Expr: either}
	}
	return either
}

// equalsAny halves the list, so that a long one does not nest deeply.
func equalsAny(left sqlparser.Expr, list sqlparser.ValTuple) sqlparser.Expr {
	if half := len(list) / 2; half > 0 {
		return &sqlparser.OrExpr{Left: equalsAny(left, list[:half]), Right: equalsAny(left, list[half:])}
	}
	return &sqlparser.ComparisonExpr{Left: left, Operator: "=", Right: list[0]}
}

func expandBetween(n *sqlparser.RangeCond) sqlparser.Expr {
	both := &sqlparser.AndExpr{
		Left:  &sqlparser.ComparisonExpr{Left: n.Left, Operator: ">=", Right: n.From},
		Right: &sqlparser.ComparisonExpr{Left: n.Left, Operator: "<=", Right: n.To},
	}
	if n.Operator == sqlparser.NotBetweenStr {
		return &sqlparser.NotExpr{Expr: both}
	}
	return both
}

func (c *compiler) is(n *sqlparser.IsExpr) expr {
	e := c.compile(n.Expr)
	negated := strings.Contains(n.Operator, " not ")
	switch n.Operator {
	case sqlparser.IsNullStr, sqlparser.IsNotNullStr:
		return func(s *scope) value { return boolValue((e(s).kind == null) != negated) }
	case sqlparser.IsFalseStr, sqlparser.IsNotFalseStr:
		e = not(e)
	case sqlparser.IsTrueStr, sqlparser.IsNotTrueStr:
	default:
		return c.refuse("the operator %s", strings.ToUpper(n.Operator))
	}
	return func(s *scope) value { return boolValue(s.holds(e) != negated) }
}

func (c *compiler) unary(n *sqlparser.UnaryExpr) expr {
	e := c.compile(n.Expr)
	switch n.Operator {
	case sqlparser.UPlusStr:
		return e
	case sqlparser.UBinaryStr:
		return strict1(e, func(v value) (value, error) { return value{kind: text, s: v.String(), collation: rawBytes}, nil })
	case sqlparser.BangStr:
		return not(e)
	case sqlparser.UMinusStr:
		return strict1(e, negate)
	default:
		return c.refuse("the operator %s", strings.ToUpper(strings.TrimSpace(n.Operator)))
	}
}

func negate(v value) (value, error) {
	v.unsigned = false
	return arithmetic("-", intValue(0), v)
}

func (c *compiler) binary(n *sqlparser.BinaryExpr) expr {
	if interval, ok := n.Right.(*sqlparser.IntervalExpr); ok && (n.Operator == "+" || n.Operator == "-") {
		return c.shift(n.Left, interval, n.Operator == "-")
	}
	if interval, ok := n.Left.(*sqlparser.IntervalExpr); ok && n.Operator == "+" {
		return c.shift(n.Right, interval, false)
	}
	switch n.Operator {
	case "+", "-", "*", "/", "div", "%":
		return strict2(c.term(n.Left), c.term(n.Right), func(x, y value) (value, error) {
			return arithmetic(n.Operator, x, y)
		})
	default:
		return c.refuse("the operator %s", n.Operator)
	}
}

func (c *compiler) shift(t sqlparser.Expr, by *sqlparser.IntervalExpr, back bool) expr {
	unit, err := unitLength(by.Unit)
	if err != nil {
		return c.fail(err)
	}
	if back {
		unit = -unit
	}
	from := c.compile(t)
	if c.err != nil {
		return from
	}
	result, product := c.shiftedType(t, by), c.product
	isConstant := len(columnsIn(t)) == 0
	return result.of(strict2(from, c.compile(by.Expr), func(t, count value) (value, error) {
		sum, err := addInterval(t, count, unit)
		if result.kind == text {
			sum = product.shiftedText(sum, len(t.s) == len(time.DateOnly) && unit%units["day"] == 0, isConstant)
		}
		return sum, err
	}))
}

func (c *compiler) caseOf(n *sqlparser.CaseExpr) expr {
	result := constant(value{})
	if n.Else != nil {
		result = c.compile(n.Else)
	}
	for i := len(n.Whens) - 1; i >= 0; i-- {
		condition := c.compile(n.Whens[i].Cond)
		if n.Expr != nil {
			condition = relations["="].between(c.compile(n.Expr), condition)
		}
		result = branch(condition, c.compile(n.Whens[i].Val), result)
	}
	return result
}

func branch(condition, then, otherwise expr) expr {
	return func(s *scope) value {
		if s.holds(condition) {
			return then(s)
		}
		return otherwise(s)
	}
}
