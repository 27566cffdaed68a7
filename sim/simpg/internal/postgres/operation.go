package postgres

import (
	"slices"
	"strings"

	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
	"github.com/locksim/locksim/sim/simpg/internal/syntax"
)

func (c *compiler) arguments(f datum.Function, args []expr) []expr {
	converted := make([]expr, len(args))
	for i, x := range args {
		converted[i] = c.convert(x, f.Args[i], false)
	}
	return converted
}

func hasNull(values []datum.Value) bool {
	return slices.ContainsFunc(values, func(v datum.Value) bool { return !v.Valid })
}

func strictly(f datum.Function, values ...datum.Value) datum.Value {
	if hasNull(values) {
		return datum.Value{}
	}
	return f.Apply(values)
}

func (c *compiler) apply(f datum.Function, args ...expr) expr {
	args = c.arguments(f, args)
	return expr{Type: f.Result, eval: func(e *env) datum.Value { return strictly(f, evalAll(args, e)...) }}
}

func (c *compiler) binary(op string, left, right expr) expr {
	return c.apply(datum.Operator(op, left.Type, right.Type), left, right)
}

func (c *compiler) operation(n *syntax.Node) expr {
	op, left, right := n.Names("name")[len(n.List("name"))-1], n.Get("lexpr"), n.Get("rexpr")
	switch kind := strings.TrimPrefix(n.Text("kind"), "AEXPR_"); kind {
	case "OP", "LIKE", "ILIKE":
		if x, ok := c.wasInserted(op, left, right); ok {
			return x
		} else if left != nil && op == "^" {
			return c.function("power", []expr{c.expr(left), c.expr(right)}).named("")
		} else if left != nil {
			return c.compare(op, left, right)
		} else if x := c.expr(right); op == "-" && (x.IsNumber() || x.Type == datum.Interval) {
			return c.binary(op, constant(x.Type, datum.Parse(x.Type, "0")), x)
		}
		panic(pgerr.Refusal("the prefix operator " + op))
	case "IN":
		return c.against(op, left, right.List("items"), op == "=")
	case "OP_ANY", "OP_ALL":
		if right.Kind() == "TypeCast" && right.Get("arg").Kind() == "A_ArrayExpr" { // as pg_dump writes an IN
			right = right.Get("arg")
		}
		if right.Kind() == "A_ArrayExpr" {
			return c.against(op, left, right.List("elements"), kind == "OP_ANY")
		}
		if right.Text("subLinkType") == "ARRAY_SUBLINK" && !isRow(left) {
			return c.againstQuery(op, left, c.sublink(right), kind == "OP_ANY")
		}
		return c.againstArray(op, c.expr(left), right, kind == "OP_ANY")
	case "BETWEEN", "NOT_BETWEEN":
		low, high := c.binary("<", c.repeatable(left), c.expr(right.List("items")[0])), c.binary(">", c.expr(left), c.expr(right.List("items")[1]))
		outside := junction([]expr{low, high}, true)
		if kind == "BETWEEN" {
			return not(outside)
		}
		return outside
	case "DISTINCT", "NOT_DISTINCT", "NULLIF":
		return c.sameness(kind, c.expr(left), c.expr(right))
	}
	panic(pgerr.Refusal("the operator " + strings.TrimPrefix(n.Text("kind"), "AEXPR_")))
}

func (c *compiler) sameness(kind string, left, right expr) expr {
	equal := datum.Operator("=", left.Type, right.Type)
	args := c.arguments(equal, []expr{left, right})
	if kind == "NULLIF" {
		return expr{Type: args[0].Type, name: "nullif", eval: func(e *env) datum.Value {
			if values := evalAll(args, e); !strictly(equal, values...).True() {
				return values[0]
			}
			return datum.Value{}
		}}
	}
	return expr{Type: datum.Bool, eval: func(e *env) datum.Value {
		values := evalAll(args, e)
		same := !values[0].Valid && !values[1].Valid || strictly(equal, values...).True()
		return datum.Truth(same == (kind == "NOT_DISTINCT"))
	}}
}

// decide is OR if the decisive truth is true, and AND if it is false.
func decide[T any](items []T, decisive bool, truth func(T) datum.Value) datum.Value {
	result := datum.Truth(!decisive)
	for _, item := range items {
		if v := truth(item); !v.Valid {
			result = v
		} else if v.True() == decisive {
			return v
		}
	}
	return result
}

func junction(parts []expr, decisive bool) expr {
	return expr{Type: datum.Bool, eval: func(e *env) datum.Value {
		return decide(parts, decisive, func(x expr) datum.Value { return x.eval(e) })
	}}
}

func not(x expr) expr {
	return x.then(datum.Bool, func(v datum.Value) datum.Value { return datum.Truth(!v.True()) }).named("")
}

func (c *compiler) logic(n *syntax.Node) expr {
	var parts []expr
	for _, arg := range n.List("args") {
		parts = append(parts, c.condition(arg))
	}
	if n.Text("boolop") == "NOT_EXPR" {
		return not(parts[0])
	}
	return junction(parts, n.Text("boolop") == "OR_EXPR")
}

func (c *compiler) truthTest(n *syntax.Node) expr {
	x, test := c.condition(n.Get("arg")), n.Text("booltesttype")
	wanted := map[string]datum.Value{"TRUE": datum.Truth(true), "FALSE": datum.Truth(false)}[test[strings.LastIndex(test, "_")+1:]]
	return expr{Type: datum.Bool, eval: func(e *env) datum.Value {
		return datum.Truth((x.eval(e) == wanted) != strings.HasPrefix(test, "IS_NOT_"))
	}}
}

func (c *compiler) against(op string, left *syntax.Node, list []*syntax.Node, some bool) expr {
	var tests []expr
	for _, item := range list {
		if isRow(left) {
			tests = append(tests, c.compare(op, left, item))
		} else {
			tests = append(tests, c.binary(op, c.repeatable(left), c.expr(item)))
		}
	}
	return junction(tests, some)
}

// againstArray takes an array that is a parameter or a literal.
func (c *compiler) againstArray(op string, left expr, array *syntax.Node, some bool) expr {
	element := left.Type
	if array.Kind() == "TypeCast" {
		parts := array.Names("typeName", "names")
		element, array = datum.Named(parts[len(parts)-1]), array.Get("arg")
	}
	text, f := c.expr(array), datum.Operator(op, left.Type, element)
	if element = f.Args[1]; element.Array() == 0 || text.Type != datum.Unknown && text.Type != element.Array() {
		panic(pgerr.Refusal("ANY or ALL with this array"))
	}
	left, text = c.convert(left, f.Args[0], false), c.convert(text, element.Array(), false)
	return expr{Type: datum.Bool, eval: func(e *env) datum.Value {
		v, list := left.eval(e), text.eval(e)
		if !list.Valid {
			return list
		}
		return decide(datum.Elements(element, list.S), some, func(item datum.Value) datum.Value { return strictly(f, v, item) })
	}}
}
