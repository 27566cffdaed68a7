package innodb

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// builtin is a function that takes from least to most arguments.
type builtin struct {
	least, most int
	build       func(args []expr) expr
}

var builtins = map[string]builtin{
	"if":       {3, 3, func(a []expr) expr { return branch(a[0], a[1], a[2]) }},
	"ifnull":   {2, 2, coalesce},
	"coalesce": {1, math.MaxInt, coalesce},
	"nullif": {2, 2, func(a []expr) expr {
		return branch(relations["="].between(a[0], a[1]), constant(value{}), a[0])
	}},
	"greatest": folding(extreme(1)),
	"least":    folding(extreme(-1)),
	"concat": folding(func(x, y value) (value, error) {
		return value{kind: text, s: x.String() + y.String(), collation: max(x.collation, y.collation)}, nil
	}),
	"mod": {2, 2, func(a []expr) expr {
		return strict2(a[0], a[1], func(x, y value) (value, error) { return arithmetic("%", x, y) })
	}},
	"floor":          rounder(floor),
	"ceil":           rounder(ceiling),
	"ceiling":        rounder(ceiling),
	"round":          rounder(nearest),
	"abs":            {1, 1, func(a []expr) expr { return strict1(a[0], absolute) }},
	"from_unixtime":  {1, 1, func(a []expr) expr { return strict1(a[0], fromUnixTime) }},
	"unix_timestamp": {1, 1, func(a []expr) expr { return strict1(a[0], unixTimestamp) }},
	"last_insert_id": {0, 1, lastInsertID},
}

func (c *compiler) function(n *sqlparser.FuncExpr) expr {
	name := n.Name.Lowered()
	if n.Over != nil || n.Distinct || !n.Qualifier.IsEmpty() {
		return c.refuse("the call %s", sqlparser.String(n))
	}
	args := arguments(n)
	switch name {
	case "count", "min", "max", "sum":
		return c.aggregate(n, args)
	case "now", "current_timestamp", "utc_timestamp", "localtime", "localtimestamp":
		return c.clock(args)
	case "version":
		return constant(textValue(c.product.Version()))
	case "unix_timestamp":
		if len(args) == 0 {
			return strict1(c.clock(nil), unixTimestamp)
		}
	case "date_add", "adddate", "date_sub", "subdate":
		if len(args) == 2 {
			if interval, ok := args[1].(*sqlparser.IntervalExpr); ok {
				return c.shift(args[0], interval, strings.Contains(name, "sub"))
			}
		}
		return c.refuse("%s without INTERVAL", strings.ToUpper(name))
	}
	if f, ok := statefuls[name]; ok {
		return c.statefulFunction(n, f, args)
	}
	f, ok := builtins[name]
	if !ok {
		return c.refuse("the function %s", strings.ToUpper(name))
	}
	if len(args) < f.least || len(args) > f.most || len(args) != len(n.Exprs) {
		return c.refuse("%s with %d arguments", strings.ToUpper(name), len(n.Exprs))
	}
	if name == "last_insert_id" && len(args) > 0 && c.inWhere {
		return c.fail(errEffectInWhere)
	}
	compiled, result := c.compileAll(args), c.typeOf(n)
	if name == "nullif" && slices.ContainsFunc(c.sites, func(call *sqlparser.FuncExpr) bool { return changesLocks(call) && isWithin(call, args[0]) }) {
		return c.refuse("taking or releasing a lock inside NULLIF, which the server evaluates twice,")
	}
	isTime := func(arg sqlparser.Expr) bool { return c.typeOf(arg).kind == datetime }
	if (name == "greatest" || name == "least") && !slices.ContainsFunc(args, isTime) {
		for i, e := range compiled {
			compiled[i] = result.of(e) // numbers beside text compare as text
		}
	}
	return result.of(f.build(compiled))
}

// arguments leaves out a star.
func arguments(n *sqlparser.FuncExpr) []sqlparser.Expr {
	var args []sqlparser.Expr
	for _, arg := range n.Exprs {
		if arg, ok := arg.(*sqlparser.AliasedExpr); ok {
			args = append(args, arg.Expr)
		}
	}
	return args
}

func clockPrecision(args []sqlparser.Expr) (precision uint8, ok bool) {
	if len(args) == 0 {
		return 0, true
	}
	digit, err := strconv.ParseUint(sqlparser.String(args[0]), 10, 8)
	return uint8(min(digit, maxPrecision)), err == nil && digit <= maxPrecision && len(args) == 1
}

func (c *compiler) clock(args []sqlparser.Expr) expr {
	precision, ok := clockPrecision(args)
	if !ok {
		return c.refuse("a precision other than a digit from 0 to 6")
	}
	c.usesClock = true
	return func(s *scope) value {
		s.readClock = true
		return timeValue(s.now, precision)
	}
}

func (c *compiler) timestampFunction(n *sqlparser.TimestampFuncExpr) expr {
	if strings.EqualFold(n.Name, "timestampadd") {
		return c.shift(n.Expr2, &sqlparser.IntervalExpr{Expr: n.Expr1, Unit: n.Unit}, false)
	}
	unit, err := unitLength(n.Unit)
	if err != nil {
		return c.fail(err)
	}
	return strict2(c.compile(n.Expr1), c.compile(n.Expr2), func(from, to value) (value, error) {
		return timeDifference(from, to, unit)
	})
}

func (c *compiler) cast(n *sqlparser.ConvertExpr) expr {
	target := strings.ToLower(n.Type.Type)
	if target != "signed" && target != "unsigned" {
		return c.refuse("CAST to %s", strings.ToUpper(target))
	}
	return strict1(c.compile(n.Expr), func(v value) (value, error) {
		v, err := v.asSigned()
		if v.unsigned = target == "unsigned"; v.unsigned && v.n < 0 {
			return value{}, unsupported("CAST of a negative number to UNSIGNED")
		}
		return v, err
	})
}

func (c *compiler) aggregate(n *sqlparser.FuncExpr, args []sqlparser.Expr) expr {
	name := n.Name.Lowered()
	if !c.inSelectList || len(n.Exprs) != 1 || len(args) == 0 && name != "count" {
		return c.refuse("%s in this place", sqlparser.String(n))
	}
	c.aggregates = append(c.aggregates, n)
	arg := constant(intValue(1))
	if len(args) == 1 {
		bare := c.bareColumn
		c.inSelectList = false
		arg = c.compile(args[0])
		c.inSelectList, c.bareColumn = true, bare
	}
	var start value
	combine := func(total, v value) (value, error) { return arithmetic("+", total, v) }
	switch name {
	case "count":
		start = intValue(0)
		arg = strict1(arg, func(value) (value, error) { return intValue(1), nil })
	case "min":
		combine = extreme(-1)
	case "max":
		combine = extreme(1)
	}
	return func(s *scope) value {
		total := start
		for _, s.row = range s.group {
			if v := arg(s); total.kind == null {
				total = v
			} else if v.kind != null {
				total = s.check(combine(total, v))
			}
		}
		return total
	}
}

func extreme(sign int) func(x, y value) (value, error) {
	return func(x, y value) (value, error) {
		order, err := compare(x, y)
		isTime := x.kind == datetime || y.kind == datetime
		if order*sign < 0 {
			x = y
		}
		if isTime && err == nil {
			return x.asTime()
		}
		return x, err
	}
}

func folding(f func(x, y value) (value, error)) builtin {
	return builtin{2, math.MaxInt, func(args []expr) expr {
		result := args[0]
		for _, arg := range args[1:] {
			result = untilNull(result, arg, f)
		}
		return result
	}}
}

func rounder(round rounding) builtin {
	return builtin{1, 1, func(a []expr) expr {
		return strict1(a[0], func(v value) (value, error) { return v.asInteger(round) })
	}}
}

func absolute(v value) (value, error) {
	v, err := v.asNumber()
	if err != nil || v.rat().Sign() >= 0 {
		return v, err
	}
	return negate(v)
}

func coalesce(args []expr) expr {
	return func(s *scope) value {
		for _, arg := range args {
			if v := arg(s); v.kind != null {
				return v
			}
		}
		return value{}
	}
}

func lastInsertID(args []expr) expr {
	if len(args) == 0 {
		return func(s *scope) value {
			if s.lastID.kind == null {
				// What it gives depends on what the pool last used the connection for.
				return s.check(value{}, unsupported("LAST_INSERT_ID() on a connection that has not set it"))
			}
			return s.lastID
		}
	}
	return func(s *scope) value {
		v := s.check(args[0](s).asInteger(nearest))
		s.lastID, s.setID = intValue(v.n), true
		return v
	}
}

var errEffectInWhere = fmt.Errorf("%w: the optimizer decides for which rows it runs, so call it in SET",
	unsupported("LAST_INSERT_ID with an argument in WHERE"))

func isWithin(part *sqlparser.FuncExpr, whole sqlparser.Expr) (found bool) {
	_ = sqlparser.Walk(func(node sqlparser.SQLNode) (bool, error) { // it fails only if this function does
		call, ok := node.(*sqlparser.FuncExpr)
		found = found || ok && call == part
		return !found, nil
	}, whole)
	return found
}
