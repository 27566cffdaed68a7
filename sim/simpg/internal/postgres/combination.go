package postgres

import (
	"slices"
	"strconv"
	"strings"

	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
	"github.com/locksim/locksim/sim/simpg/internal/syntax"
)

// combination compiles a VALUES or a UNION, as a source of the present scope.
func (c *compiler) combination(n *syntax.Node) *query {
	if n.Has("valuesLists") {
		return c.values(n.List("valuesLists"))
	} else if op := n.Text("op"); op != "SETOP_UNION" {
		panic(pgerr.Refusal(strings.TrimPrefix(op, "SETOP_")))
	}
	left := c.query(n.Get("larg"), nil)
	var types []datum.Type
	for _, column := range left.columns {
		types = append(types, column.Type)
	}
	right := c.query(n.Get("rarg"), types)
	if len(left.columns) != len(right.columns) {
		panic(pgerr.New("42601", "each UNION query must have the same number of columns"))
	}
	columns := slices.Clone(left.columns)
	for i, t := range types {
		if columns[i].Type = datum.Common(t, right.columns[i].Type); columns[i].Type == 0 {
			panic(pgerr.Refusal("a UNION of " + t.String() + " and " + right.columns[i].Type.String()))
		}
	}
	return &query{columns: columns, each: func(outer *env, yield func([]datum.Value) bool) {
		var seen [][]datum.Value
		for _, side := range []*query{left, right} {
			for row := range side.afresh(outer) {
				row = slices.Clone(row)
				for i, v := range row {
					if v.Valid {
						row[i] = datum.Caster(side.columns[i].Type, columns[i].Type, false)(v)
					}
				}
				if n.Has("all") || !slices.ContainsFunc(seen, func(old []datum.Value) bool { return slices.Equal(old, row) }) {
					if seen = append(seen, row); !yield(row) {
						return
					}
				}
			}
		}
	}}
}

func (c *compiler) values(lists []*syntax.Node) *query {
	q, byColumn := &query{}, make([][]expr, len(lists[0].List("items")))
	for _, list := range lists {
		if len(list.List("items")) != len(byColumn) {
			panic(pgerr.New("42601", "VALUES lists must all be the same length"))
		}
		for i, x := range c.exprs(list.List("items")) {
			byColumn[i] = append(byColumn[i], x)
		}
	}
	for i := range byColumn {
		byColumn[i] = c.unify(byColumn[i])
		q.columns = append(q.columns, Column{"column" + strconv.Itoa(i+1), byColumn[i][0].Type})
	}
	q.each = func(outer *env, yield func([]datum.Value) bool) {
		for i := range lists {
			var row []datum.Value
			for _, column := range byColumn {
				row = append(row, column[i].eval(outer))
			}
			if !yield(row) {
				return
			}
		}
	}
	return q
}
