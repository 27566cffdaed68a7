package innodb

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// expr is a compiled expression. It reports failure through the scope.
type expr func(*scope) value

// scope is what an expression can see.
type scope struct {
	host      *execution // nil outside a statement
	args      []value
	row       []value
	inserted  []value // the row that ON DUPLICATE KEY UPDATE could not insert
	group     [][]value
	now       int64
	readClock bool
	lastID    value // what LAST_INSERT_ID() gives
	setID     bool  // LAST_INSERT_ID(expr) was evaluated
	err       error // the first failure
}

func (s *scope) check(v value, err error) value {
	if err != nil {
		s.err = cmp.Or(s.err, err)
		return value{}
	}
	return v
}

func (s *scope) compare(a, b value) int {
	order, err := compare(a, b)
	s.err = cmp.Or(s.err, err)
	return order
}

// truth is three-valued: v is neither true nor false if it is NULL.
func (s *scope) truth(v value) (isTrue, isFalse bool) {
	v = s.check(v.asNumber())
	isTrue = v.n != 0 || v.kind == decimal && v.r.Sign() != 0
	return isTrue, !isTrue && v.kind != null
}

func (s *scope) holds(e expr) bool {
	isTrue, _ := s.truth(e(s))
	return isTrue
}

// compiler turns the expressions of one statement into closures, and notes what they use.
type compiler struct {
	product      Product
	table        *table // nil without FROM
	alias        string
	rowAlias     string // INSERT ... AS alias
	inUpsert     bool
	inSelectList bool
	inWhere      bool
	inScript     bool // the statement is the schema's
	depth        int
	nodes        *int   // compiled so far, also by copies of the compiler
	once         []expr // see statement.once
	placeholders int
	usesClock    bool
	columns      uint64                // one bit for each column read
	bareColumn   bool                  // a column was read outside an aggregate
	sites        []*sqlparser.FuncExpr // the calls of stateful functions
	aggregates   []*sqlparser.FuncExpr
	err          error // the first failure
}

// written is column for one that is given a value. What the schema writes to an unusable one is dropped.
func (c *compiler) written(n *sqlparser.ColName) int {
	if i := c.table.column(n.Name.String()); c.inScript && i >= 0 {
		return i
	}
	return c.column(n)
}

func newCompiler(product Product) compiler { return compiler{product: product, nodes: new(int)} }

func (c *compiler) fail(err error) expr {
	c.err = cmp.Or(c.err, err)
	return constant(value{})
}

func (c *compiler) refuse(format string, args ...any) expr {
	return c.fail(unsupported(format, args...))
}

func constant(v value) expr { return func(*scope) value { return v } }

func (c *compiler) compile(node sqlparser.Expr) expr {
	c.depth++
	defer func() { c.depth-- }()
	switch *c.nodes++; {
	case c.depth > maxDepth:
		return c.fail(errDeep)
	case *c.nodes > maxNodes:
		return c.fail(errLarge)
	case c.err != nil:
		return constant(value{})
	}
	switch n := node.(type) {
	case *sqlparser.NullVal:
		return constant(value{})
	case sqlparser.BoolVal:
		return constant(boolValue(bool(n)))
	case *sqlparser.SQLVal:
		return c.literal(n)
	case *sqlparser.ParenExpr:
		return c.compile(n.Expr)
	case *sqlparser.ColName:
		if n.Name.EqualString("@@version") {
			return constant(textValue(c.product.Version()))
		}
		if c.inUpsert && c.rowAlias != "" && strings.EqualFold(n.Qualifier.Name.String(), c.rowAlias) {
			return c.insertedValue(&sqlparser.ColName{Name: n.Name})
		}
		i := c.column(n)
		c.columns |= 1 << i
		c.bareColumn = true
		return func(s *scope) value { return s.row[i] }
	case *sqlparser.ValuesFuncExpr:
		return c.insertedValue(n.Name)
	case *sqlparser.AndExpr:
		return connective(false, c.compile(n.Left), c.compile(n.Right))
	case *sqlparser.OrExpr:
		return connective(true, c.compile(n.Left), c.compile(n.Right))
	case *sqlparser.NotExpr:
		return not(c.compile(n.Expr))
	case *sqlparser.ComparisonExpr:
		return c.comparison(n)
	case *sqlparser.RangeCond:
		return c.compile(expandBetween(n))
	case *sqlparser.IsExpr:
		return c.is(n)
	case *sqlparser.UnaryExpr:
		return c.unary(n)
	case *sqlparser.BinaryExpr:
		return c.binary(n)
	case *sqlparser.CaseExpr:
		return c.typeOf(n).of(c.caseOf(n))
	case *sqlparser.FuncExpr:
		return c.function(n)
	case *sqlparser.TimestampFuncExpr:
		return c.timestampFunction(n)
	case *sqlparser.ConvertExpr:
		return c.cast(n)
	case *sqlparser.Subquery, *sqlparser.ExistsExpr:
		return c.refuse("a subquery")
	default:
		return c.refuse("the expression %s", sqlparser.String(node))
	}
}

func (c *compiler) compileAll(nodes []sqlparser.Expr) []expr {
	compiled := make([]expr, len(nodes))
	for i, node := range nodes {
		compiled[i] = c.compile(node)
	}
	return compiled
}

func (c *compiler) literal(n *sqlparser.SQLVal) expr {
	s := string(n.Val)
	switch n.Type {
	case sqlparser.StrVal:
		return constant(value{kind: text, s: s, cutsNanoseconds: c.product == MariaDB})
	case sqlparser.IntVal, sqlparser.FloatVal:
		if f, err := strconv.ParseFloat(s, 64); err == nil && strings.ContainsAny(s, "eE") { // as a driver writes a float64
			s = strconv.FormatFloat(f, 'f', -1, 64)
		}
		v, err := parseNumber(s)
		c.fail(err)
		return constant(v)
	case sqlparser.HexNum, sqlparser.HexVal:
		digits := strings.TrimPrefix(s, "0x")
		bytes, err := hex.DecodeString(strings.Repeat("0", len(digits)%2) + digits)
		c.fail(err)
		return constant(value{kind: text, s: string(bytes), collation: rawBytes, hex: true})
	case sqlparser.ValArg:
		i, err := strconv.Atoi(strings.TrimPrefix(s, ":v"))
		if err != nil || i < 1 {
			return c.refuse("the named placeholder %s", s)
		}
		c.placeholders = max(c.placeholders, i)
		return func(s *scope) value { return s.args[i-1] }
	default:
		return c.refuse("the literal %s", sqlparser.String(n))
	}
}

// column returns the position of a column in the table, or fails.
func (c *compiler) column(n *sqlparser.ColName) int {
	if strings.HasPrefix(n.Name.String(), "@") {
		c.refuse("the variable %s", n.Name.String())
	}
	if c.table != nil && (n.Qualifier.IsEmpty() || strings.EqualFold(n.Qualifier.Name.String(), c.alias)) {
		if i := c.table.column(n.Name.String()); i >= 0 {
			c.fail(c.table.columns[i].unusable)
			return i
		}
	}
	if c.table != nil && c.table.isListing {
		c.refuse("the column %s of %s.%s", n.Name.String(), informationSchema, c.table.name)
	}
	c.fail(fmt.Errorf("unknown column %s", strings.ReplaceAll(sqlparser.String(n), "`", "")))
	return 0
}

func (c *compiler) insertedValue(n *sqlparser.ColName) expr {
	if !c.inUpsert {
		return c.refuse("VALUES() outside ON DUPLICATE KEY UPDATE")
	}
	i := c.column(n)
	return func(s *scope) value { return s.inserted[i] }
}

// untilNull is strict2 for a function that does not evaluate b if a is NULL, as comparisons and CONCAT do not.
func untilNull(a, b expr, f func(x, y value) (value, error)) expr {
	return func(s *scope) value {
		if x := a(s); x.kind != null {
			if y := b(s); y.kind != null {
				return s.check(f(x, y))
			}
		}
		return value{}
	}
}

// strict1 and strict2 lift functions that give NULL for any NULL operand.
func strict1(a expr, f func(value) (value, error)) expr {
	return func(s *scope) value {
		if x := a(s); x.kind != null {
			return s.check(f(x))
		}
		return value{}
	}
}

func strict2(a, b expr, f func(x, y value) (value, error)) expr {
	return func(s *scope) value {
		if x, y := a(s), b(s); x.kind != null && y.kind != null {
			return s.check(f(x, y))
		}
		return value{}
	}
}
