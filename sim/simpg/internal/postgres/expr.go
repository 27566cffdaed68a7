package postgres

import (
	"slices"
	"strconv"

	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
	"github.com/locksim/locksim/sim/simpg/internal/syntax"
)

// expr is a compiled expression. One of the type Unknown is a parameter, or else a literal.
type expr struct {
	datum.Type
	eval      func(*env) datum.Value
	name      string // of a result's column
	parameter int    // counted from 1

	// These are known only of one that is traced.
	reads    []columnUse // the columns of its own scope
	volatile bool        // it has an effect, or may differ each time, in a subquery too
}

func constant(t datum.Type, v datum.Value) expr {
	return expr{Type: t, eval: func(*env) datum.Value { return v }}
}

func (x expr) named(name string) expr {
	x.name = name
	return x
}

// then applies a function to values that are not NULL.
func (x expr) then(t datum.Type, f func(datum.Value) datum.Value) expr {
	return expr{Type: t, name: x.name, eval: func(e *env) datum.Value {
		if v := x.eval(e); v.Valid {
			return f(v)
		}
		return datum.Value{}
	}}
}

func evalAll(list []expr, e *env) []datum.Value {
	values := make([]datum.Value, len(list))
	for i, x := range list {
		values[i] = x.eval(e)
	}
	return values
}

func (c *compiler) exprs(nodes []*syntax.Node) (list []expr) {
	for _, n := range nodes {
		list = append(list, c.expr(n))
	}
	return list
}

// traced compiles an expression, and notes what it reads and whether it is volatile.
func (c *compiler) traced(compile func() expr) expr {
	columns, volatiles, effects := len(c.scope.used), c.volatiles, c.effects
	x := compile()
	x.reads, x.volatile = slices.Clip(c.scope.used[columns:]), c.volatiles > volatiles || c.effects > effects
	return x
}

func (c *compiler) expr(n *syntax.Node) expr {
	x := c.anyExpr(n)
	c.plan.usesTimes = c.plan.usesTimes || x.IsTime()
	return x
}

func (c *compiler) anyExpr(n *syntax.Node) expr {
	switch n.Kind() {
	case "A_Const":
		return literal(n)
	case "ParamRef":
		return c.parameter(n.Int("number"))
	case "ColumnRef":
		return c.columnOf(c.locate(n.Names("fields")))
	case "TypeCast":
		return c.cast(n)
	case "A_Expr":
		return c.operation(n)
	case "BoolExpr":
		return c.logic(n)
	case "NullTest":
		x, wanted := c.expr(n.Get("arg")), n.Text("nulltesttype") == "IS_NOT_NULL"
		return expr{Type: datum.Bool, eval: func(e *env) datum.Value { return datum.Truth(x.eval(e).Valid == wanted) }}
	case "BooleanTest":
		return c.truthTest(n)
	case "CaseExpr":
		return c.choice(n)
	case "CoalesceExpr":
		return coalesce(c.unify(c.exprs(n.List("args"))))
	case "MinMaxExpr":
		return c.extreme(n)
	case "SubLink":
		return c.subquery(n)
	case "FuncCall":
		return c.call(n)
	case "SQLValueFunction":
		return c.keyword(n)
	}
	panic(pgerr.Refusal(formOf(n)))
}

func literal(n *syntax.Node) expr {
	t := datum.Unknown
	switch text := n.Constant(); {
	case n.Has("isnull"):
		return constant(t, datum.Value{})
	case n.Has("bsval"):
		panic(pgerr.Refusal("a bit string"))
	case n.Has("boolval"):
		t = datum.Bool
	case n.Has("ival"):
		t = datum.Int4
	case n.Has("fval"):
		if _, err := strconv.ParseInt(text, 10, 64); err == nil {
			t = datum.Int8
		} else {
			t = datum.Numeric
		}
	}
	return constant(t, datum.Parse(t, n.Constant()))
}

func (c *compiler) parameter(number int) expr {
	if number < 1 || number > 65535 {
		panic(pgerr.New("42P02", "there is no parameter $%d", number))
	}
	for len(c.plan.Parameters) < number {
		c.plan.Parameters = append(c.plan.Parameters, datum.Unknown)
	}
	return expr{Type: c.plan.Parameters[number-1], parameter: number, eval: func(e *env) datum.Value { return e.args[number-1] }}
}

// convert gives an expression a type. The first use of a parameter decides its type.
func (c *compiler) convert(x expr, to datum.Type, explicit bool) expr {
	c.plan.usesTimes = c.plan.usesTimes || to.IsTime()
	if x.parameter > 0 && x.Type == datum.Unknown {
		known := &c.plan.Parameters[x.parameter-1]
		if *known == datum.Unknown {
			if *known = to; to == datum.Regclass {
				*known = datum.Text
			}
		}
		x.Type = *known
	}
	switch {
	case x.Type == to:
		return x
	case to == datum.Regclass && (x.IsText() || x.Type == datum.Unknown):
		return expr{Type: to, name: x.name, eval: func(e *env) datum.Value { return e.regclass(x.eval(e), true) }}
	case x.Type == datum.Unknown:
		return constant(to, x.then(to, datum.Caster(x.Type, to, explicit)).eval(nil))
	}
	return x.then(to, datum.Caster(x.Type, to, explicit))
}

func (c *compiler) fit(x expr, to datum.Spec, explicit bool) expr {
	return c.convert(x, to.Type, explicit).then(to.Type, func(v datum.Value) datum.Value { return to.Fit(v, explicit) })
}

func (c *compiler) cast(n *syntax.Node) expr {
	x, to, parts := c.expr(n.Get("arg")), c.spec(n.Get("typeName")), n.Names("typeName", "names")
	if to.Type == datum.Interval && len(to.Modifiers) > 0 { // as in INTERVAL '5' MINUTE
		unit := map[int]string{1 << 3: " day", 1 << 10: " hour", 1 << 11: " minute", 1 << 12: " second"}[to.Modifiers[0]]
		number := n.Get("arg").Constant()
		if _, err := strconv.Atoi(number); err != nil || unit == "" || !n.Get("arg").Has("sval") {
			panic(pgerr.Refusal("an interval that is limited to some fields"))
		}
		return constant(to.Type, datum.Parse(to.Type, number+unit)).named("interval")
	}
	inner := n
	for inner.Kind() == "TypeCast" {
		inner = inner.Get("arg")
	}
	if !slices.Contains([]string{"ColumnRef", "FuncCall", "SubLink", "CoalesceExpr"}, inner.Kind()) {
		x.name = parts[len(parts)-1]
	}
	return c.fit(x, to, true).named(x.name)
}

// unify gives expressions their common type.
func (c *compiler) unify(list []expr) []expr {
	common := datum.Unknown
	for _, x := range list {
		before := common
		if common = datum.Common(common, x.Type); common == 0 {
			panic(pgerr.New("42804", "types %v and %v cannot be matched", before, x.Type))
		}
	}
	if common == datum.Unknown {
		common = datum.Text
	}
	unified := slices.Clone(list)
	for i, x := range list {
		unified[i] = c.convert(x, common, false)
	}
	return unified
}

// condition is true if it is absent.
func (c *compiler) condition(n *syntax.Node) expr {
	if n == nil {
		return constant(datum.Bool, datum.Truth(true))
	}
	return c.convert(c.expr(n), datum.Bool, false)
}
