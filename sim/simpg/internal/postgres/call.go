package postgres

import (
	"cmp"
	"slices"
	"strings"

	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
	"github.com/locksim/locksim/sim/simpg/internal/syntax"
)

type aggregate struct {
	arg   expr
	start datum.Value
	add   func(total, v datum.Value) datum.Value // v is not NULL
}

func (c *compiler) call(n *syntax.Node) expr {
	refuse(n, map[string]string{
		"over": "window functions", "agg_distinct": "DISTINCT in an aggregate", "agg_filter": "FILTER",
		"agg_order": "ORDER BY in an aggregate", "func_variadic": "VARIADIC",
	})
	name := strings.TrimPrefix(strings.Join(n.Names("funcname"), "."), "pg_catalog.")
	switch name {
	case "count", "min", "max", "sum", "bool_or", "bool_and":
		return c.aggregate(name, n).named(name)
	case "make_interval":
		return c.function(name, c.intervalArguments(n.List("args")))
	case "concat":
		joined := constant(datum.Text, datum.String(""))
		for _, x := range c.exprs(n.List("args")) {
			if x.Type == datum.Bool || x.Type == datum.Char { // it spells them otherwise than a cast does
				panic(pgerr.Refusal("concat of a " + x.String()))
			}
			joined = c.binary("||", joined, coalesce([]expr{c.convert(x, datum.Text, true), constant(datum.Text, datum.String(""))}))
		}
		return joined.named(name)
	}
	return c.function(name, c.exprs(n.List("args")))
}

func (c *compiler) intervalArguments(given []*syntax.Node) []expr {
	args := slices.Repeat([]expr{constant(datum.Int4, datum.Int(0))}, len(datum.IntervalFields))
	for i, arg := range given {
		if arg.Kind() == "NamedArgExpr" {
			i, arg = slices.Index(datum.IntervalFields, arg.Text("name")), arg.Get("arg")
		}
		if i < 0 || i >= len(args) {
			panic(pgerr.New("42883", "function make_interval has no such argument"))
		}
		args[i] = c.expr(arg)
	}
	return args
}

// fits counts the arguments that have just the wanted type, or is -1 if one cannot become it.
func fits(args []expr, wanted []datum.Type) (exact int) {
	if len(args) != len(wanted) {
		return -1
	}
	for i, x := range args {
		switch common := datum.Common(x.Type, wanted[i]); {
		case x.Type == wanted[i]:
			exact++
		case common != wanted[i] && (!x.IsText() || wanted[i] != datum.Regclass):
			return -1
		}
	}
	return exact
}

// best returns the index of the form that fits best, or -1.
func best[F any](forms []F, args []expr, wanted func(F) []datum.Type) int {
	found, most := -1, -1
	for i, form := range forms {
		if exact := fits(args, wanted(form)); exact > most {
			found, most = i, exact
		}
	}
	return found
}

func (c *compiler) function(name string, args []expr) expr {
	if i := best(datum.Functions[name], args, func(f datum.Function) []datum.Type { return f.Args }); i >= 0 {
		return c.apply(datum.Functions[name][i], args...).named(name)
	}
	i := best(builtins[name], args, func(b builtin) []datum.Type { return b.args })
	if i < 0 {
		var types []string
		for _, x := range args {
			types = append(types, x.String())
		}
		panic(pgerr.Refusal("the function " + name + "(" + strings.Join(types, ", ") + ")"))
	}
	b := builtins[name][i]
	args = c.arguments(datum.Function{Args: b.args}, args)
	if c.plan.usesClock = c.plan.usesClock || b.kind == stamped; b.kind >= volatile {
		c.volatiles++
	}
	if b.kind >= draws {
		c.effects++
		c.scope.calls = append(c.scope.calls, name)
	}
	switch b.kind {
	case draws:
		c.plan.draws = true
	case locks, unlocks:
		c.plan.actions++
		c.plan.takesLocks, c.plan.unlocks = c.plan.takesLocks || b.kind == locks, c.plan.unlocks || b.kind == unlocks
	}
	return expr{Type: b.result, name: name, eval: func(e *env) datum.Value {
		switch values := evalAll(args, e); {
		case hasNull(values):
			return datum.Value{}
		case b.kind == stamped:
			return b.apply(e.run, values)
		case b.kind == locks:
			e.beforeLock(advisoryTarget(values))
			defer e.afterLock(advisoryTarget(values))
			fallthrough
		default:
			return e.onceValue(func() datum.Value { return b.apply(e.run, values) })
		}
	}}
}

// keyword compiles a function that is written without brackets.
func (c *compiler) keyword(n *syntax.Node) expr {
	name := strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(n.Text("op"), "SVFOP_"), "_N"))
	t, isTime := map[string]datum.Type{"current_timestamp": datum.Timestamptz, "localtimestamp": datum.Timestamp, "current_date": datum.Date}[name]
	if !isTime {
		return c.function(name, nil)
	}
	to := datum.Spec{Type: t}
	if digits := n.Int("typmod"); digits >= 0 {
		to.Modifiers = []int{digits}
	}
	return c.fit(c.function("now", nil), to, true).named(name)
}

func (c *compiler) aggregate(name string, n *syntax.Node) expr {
	s, plain, reach := c.scope, c.scope.plain, c.reach
	a := aggregate{arg: constant(datum.Bool, datum.Truth(true))}
	if !n.Has("agg_star") {
		if len(n.List("args")) != 1 {
			panic(pgerr.New("42883", "function %s takes one argument", name))
		}
		c.reach = s.depth
		if a.arg = c.expr(n.List("args")[0]); c.reach < s.depth {
			panic(pgerr.Refusal("an aggregate of an outer query's column"))
		}
	}
	s.plain, c.reach = plain, reach
	t := a.arg.Type
	switch name {
	case "count":
		t, a.start, a.add = datum.Int8, datum.Int(0), func(total, _ datum.Value) datum.Value { return datum.Int(total.N + 1) }
	case "max", "bool_or":
		a.add = keeper(t, 1)
	case "min", "bool_and":
		a.add = keeper(t, -1)
	default:
		t = cmp.Or(map[datum.Type]datum.Type{datum.Int2: datum.Int8, datum.Int4: datum.Int8, datum.Int8: datum.Numeric}[t], t)
		plus := datum.Operator("+", t, t)
		a.arg, a.add = c.convert(a.arg, t, false), func(total, v datum.Value) datum.Value {
			return cmp.Or(strictly(plus, total, v), v)
		}
	}
	i := len(s.aggregates)
	s.aggregates = append(s.aggregates, a)
	return expr{Type: t, eval: func(e *env) datum.Value {
		if e.totals == nil {
			panic(pgerr.New("42803", "aggregate functions are not allowed here"))
		}
		return e.totals[i]
	}}
}
