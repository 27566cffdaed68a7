package innodb

import (
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// sqlType is the type that MySQL gives an expression before it has seen a row. It decides what a
// driver can scan the result into: COALESCE of a DATETIME and a string is text, whichever is taken.
type sqlType struct {
	kind  kind
	scale uint8
	open  bool // a placeholder, which takes its type from where it stands
}

var preciseTime = sqlType{kind: datetime, scale: maxPrecision}

func (t sqlType) numeric() bool { return t.kind == integer || t.kind == decimal }

func numberType(scale uint8) sqlType {
	if scale == 0 {
		return sqlType{kind: integer}
	}
	return sqlType{kind: decimal, scale: min(scale, maxScale)}
}

// typeOf gives integer for whatever is not listed: comparisons, counts and the like.
func (c *compiler) typeOf(node sqlparser.Expr) sqlType {
	switch n := node.(type) {
	case nil, *sqlparser.NullVal:
		return sqlType{}
	case *sqlparser.SQLVal:
		if n.Type == sqlparser.ValArg {
			return sqlType{open: true}
		}
		v := c.literal(n)(nil)
		return sqlType{kind: v.kind, scale: v.scale}
	case *sqlparser.ParenExpr:
		return c.typeOf(n.Expr)
	case *sqlparser.ColName:
		if c.table != nil && c.table.column(n.Name.String()) >= 0 {
			col := c.table.columns[c.table.column(n.Name.String())]
			return sqlType{kind: col.kind, scale: col.precision}
		}
		return sqlType{kind: text}
	case *sqlparser.ValuesFuncExpr:
		return c.typeOf(n.Name)
	case *sqlparser.UnaryExpr:
		if n.Operator != sqlparser.BangStr {
			return c.typeOf(n.Expr)
		}
	case *sqlparser.BinaryExpr:
		return c.binaryType(n)
	case *sqlparser.CaseExpr:
		return c.commonType(caseResults(n)...)
	case *sqlparser.TimestampFuncExpr:
		if strings.EqualFold(n.Name, "timestampadd") {
			return c.shiftedType(n.Expr2, &sqlparser.IntervalExpr{Expr: n.Expr1, Unit: n.Unit})
		}
	case *sqlparser.FuncExpr:
		return c.functionType(n.Name.Lowered(), arguments(n))
	}
	return sqlType{kind: integer}
}

func (c *compiler) binaryType(n *sqlparser.BinaryExpr) sqlType {
	if interval, ok := n.Right.(*sqlparser.IntervalExpr); ok {
		return c.shiftedType(n.Left, interval)
	}
	if interval, ok := n.Left.(*sqlparser.IntervalExpr); ok {
		return c.shiftedType(n.Right, interval)
	}
	a, b := c.typeOf(n.Left).scale, c.typeOf(n.Right).scale
	switch n.Operator {
	case "*":
		return numberType(a + b)
	case "/":
		return numberType(a + divisionScale)
	case "div":
		return numberType(0)
	default:
		return numberType(max(a, b))
	}
}

func (c *compiler) shiftedType(t sqlparser.Expr, by *sqlparser.IntervalExpr) sqlType {
	from := c.typeOf(t)
	switch unit := strings.ToLower(by.Unit); {
	case from.open:
		return preciseTime
	case from.kind != datetime:
		return sqlType{kind: text}
	case unit == "microsecond":
		return preciseTime
	case unit == "second":
		from.scale = max(from.scale, c.fractionOf(by.Expr))
	}
	return from
}

// fractionOf gives the digits that MySQL sets aside for the fraction of a second in an operand. It
// takes all six where it cannot know.
func (c *compiler) fractionOf(node sqlparser.Expr) uint8 {
	t := c.typeOf(node)
	if _, constant := c.fixed(node); t.open || t.kind == text && !constant {
		return maxPrecision
	}
	return min(t.scale, maxPrecision)
}

func (c *compiler) functionType(name string, args []sqlparser.Expr) sqlType {
	switch name {
	case "concat", "version", "database", "schema":
		return sqlType{kind: text}
	case "now", "current_timestamp", "utc_timestamp", "localtime", "localtimestamp":
		precision, _ := clockPrecision(args)
		return sqlType{kind: datetime, scale: precision}
	}
	if len(args) == 0 {
		return sqlType{kind: integer}
	}
	switch name {
	case "if":
		return c.commonType(args[1:]...)
	case "greatest", "least":
		return c.extremeType(args)
	case "ifnull", "coalesce", "min", "max", "sum", "abs", "mod":
		return c.commonType(args...)
	case "nullif":
		if t := c.typeOf(args[0]); t.kind != datetime || c.product == MariaDB {
			return t
		}
		return sqlType{kind: text}
	case "from_unixtime":
		return sqlType{kind: datetime, scale: c.fractionOf(args[0])}
	case "unix_timestamp":
		return numberType(c.fractionOf(args[0]))
	case "date_add", "adddate", "date_sub", "subdate":
		if interval, ok := args[len(args)-1].(*sqlparser.IntervalExpr); ok {
			return c.shiftedType(args[0], interval)
		}
	}
	return sqlType{kind: integer}
}

// extremeType is that of GREATEST and LEAST. MariaDB reads a text as the times or numbers beside it.
func (c *compiler) extremeType(args []sqlparser.Expr) sqlType {
	others := slices.DeleteFunc(slices.Clone(args), func(arg sqlparser.Expr) bool { return c.typeOf(arg).kind == text })
	if c.product == MariaDB && len(others) > 0 {
		return c.commonType(others...)
	}
	return c.commonType(args...)
}

func caseResults(n *sqlparser.CaseExpr) []sqlparser.Expr {
	results := []sqlparser.Expr{n.Else}
	for _, when := range n.Whens {
		results = append(results, when.Val)
	}
	return results
}

// commonType is that of an expression whose value is one of several.
func (c *compiler) commonType(nodes ...sqlparser.Expr) sqlType {
	var common sqlType
	open := false
	for _, node := range nodes {
		switch t := c.typeOf(node); {
		case t.kind == null:
			open = open || t.open
		case common.numeric() && t.numeric():
			common = numberType(max(common.scale, t.scale))
		case common.kind == null || common.kind == t.kind:
			common = sqlType{kind: t.kind, scale: max(common.scale, t.scale)}
		default:
			common = sqlType{kind: text}
		}
	}
	if open && common.kind == datetime {
		return preciseTime
	}
	common.open = open && common.kind == null
	return common
}

// of converts an expression's values to the type.
func (t sqlType) of(e expr) expr {
	if t.kind == null || t.kind == integer {
		return e
	}
	return strict1(e, func(v value) (value, error) {
		var err error
		switch {
		case t.kind == datetime:
			v, err = v.asTime()
			v.scale = max(v.scale, t.scale)
		case t.kind == text && v.kind != text:
			v = textValue(v.String())
		case t.kind == decimal && v.kind != text:
			v = decimalValue(v.rat(), int(max(v.scale, t.scale)))
		}
		return v, err
	})
}

// comparand compiles one side of a comparison. Text and a number compare as floating point, except
// that a placeholder beside a number, and a constant beside an integer column, are read exactly.
// MariaDB reads any text beside a number exactly.
func (c *compiler) comparand(node, other sqlparser.Expr) expr {
	e, constant := c.compile(node), false
	t := c.typeOf(node)
	if _, isColumn := other.(*sqlparser.ColName); isColumn && t.kind == text {
		_, constant = c.fixed(node)
	}
	if (t.open || constant || t.kind == text && c.product == MariaDB) && c.typeOf(other).numeric() {
		return strict1(e, value.asNumber)
	}
	return e
}

// term compiles an operand of arithmetic, where a placeholder is a number even if it was sent as text.
func (c *compiler) term(node sqlparser.Expr) expr {
	e := c.compile(node)
	if c.err == nil && c.typeOf(node).open {
		return strict1(e, value.asNumber)
	}
	return e
}
