package postgres

import (
	"slices"

	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
	"github.com/locksim/locksim/sim/simpg/internal/syntax"
)

// fields returns those of a row such as (a, b). Anything else is a row of one.
func fields(n *syntax.Node) []*syntax.Node {
	if n.Kind() == "RowExpr" {
		return n.List("args")
	}
	return []*syntax.Node{n}
}

func isRow(n *syntax.Node) bool { return n.Kind() == "RowExpr" && n.Has("args") }

// compare compiles an operator between two values, or two rows.
func (c *compiler) compare(op string, left, right *syntax.Node) expr {
	switch {
	case isRow(left) && isRow(right):
		return c.compareRows(op, c.repeatables(fields(left)), c.repeatables(fields(right)))
	case isRow(left) && right.Text("subLinkType") == "EXPR_SUBLINK":
		q := c.sublink(right)
		var row []expr
		for i := range q.columns {
			row = append(row, q.only(i))
		}
		return c.compareRows(op, c.repeatables(fields(left)), row)
	}
	return c.binary(op, c.expr(left), c.expr(right))
}

func (c *compiler) repeatables(nodes []*syntax.Node) (list []expr) {
	for _, n := range nodes {
		list = append(list, c.repeatable(n))
	}
	return list
}

// compareRows may evaluate a field twice. An order is decided by the first pair that is not equal.
func (c *compiler) compareRows(op string, left, right []expr) expr {
	if len(left) != len(right) {
		panic(pgerr.New("42601", "unequal number of entries in row expressions"))
	} else if len(left) > 1 && !slices.Contains([]string{"=", "<>", "<", "<=", ">", ">="}, op) {
		panic(pgerr.Refusal("the operator " + op + " between rows"))
	}
	var tests, equal []expr
	for i := range left {
		tests = append(tests, c.binary(op, left[i], right[i]))
	}
	if op == "=" || op == "<>" {
		return junction(tests, op == "<>")
	}
	for i := range len(left) - 1 {
		equal = append(equal, c.binary("=", left[i], right[i]))
	}
	return expr{Type: datum.Bool, eval: func(e *env) datum.Value {
		for i, same := range equal {
			if !same.eval(e).True() {
				return tests[i].eval(e)
			}
		}
		return tests[len(equal)].eval(e)
	}}
}

// only is a column of a subquery that may give one row at most.
func (q *query) only(column int) expr {
	return expr{Type: q.columns[column].Type, name: q.columns[column].Name, eval: func(e *env) datum.Value {
		if rows := q.cached(e); len(rows) > 1 {
			panic(pgerr.New("21000", "more than one row returned by a subquery used as an expression"))
		} else if len(rows) == 1 {
			return rows[0][column]
		}
		return datum.Value{}
	}}
}

// membership compares a value or a row with the rows of a query.
type membership struct {
	given   []expr
	compare expr
}

// againstQuery compiles ANY, if some, or else ALL.
func (c *compiler) againstQuery(op string, left *syntax.Node, q *query, some bool) expr {
	return c.membership(op, left, q).against(q, some)
}

func (c *compiler) membership(op string, left *syntax.Node, q *query) membership {
	given := c.exprs(fields(left))
	// The test sees two rows and nothing else: the left side, and one of the query's.
	field := func(t datum.Type, row, column int) expr {
		return expr{Type: t, eval: func(e *env) datum.Value { return e.rows[row].values[column] }}
	}
	var own, theirs []expr
	for i, column := range q.columns {
		theirs = append(theirs, field(column.Type, 1, i))
	}
	for i, x := range given {
		if x.Type == datum.Unknown && i < len(theirs) {
			given[i] = c.convert(x, datum.Operator(op, x.Type, theirs[i].Type).Args[0], false)
		}
		own = append(own, field(given[i].Type, 0, i))
	}
	return membership{given, c.compareRows(op, own, theirs)}
}

func (m membership) test(e *env, given, row []datum.Value) datum.Value {
	return m.compare.eval(&env{run: e.run, rows: []version{{values: given}, {values: row}}})
}

func (m membership) against(q *query, some bool) expr {
	return expr{Type: datum.Bool, eval: func(e *env) datum.Value {
		given := evalAll(m.given, e)
		return decide(q.cached(e), some, func(row []datum.Value) datum.Value { return m.test(e, given, row) })
	}}
}
