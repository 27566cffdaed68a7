package postgres

import (
	"cmp"
	"slices"
	"strings"

	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
	"github.com/locksim/locksim/sim/simpg/internal/syntax"
)

// scope is what one level of a query can see.
type scope struct {
	outer      *scope
	depth      int
	sources    []*source
	joins      []conjunct  // the conditions of inner joins, which count as part of the WHERE
	used       []columnUse // each use of one of its columns so far
	calls      []string    // each call so far of a function whose effect other sessions feel
	aggregates []aggregate
	plain      int  // counts the uses of its columns outside aggregates
	inserted   bool // the RETURNING of an INSERT is being compiled
}

func (s *scope) inner() *scope {
	if s == nil {
		return &scope{depth: 1}
	}
	return &scope{outer: s, depth: s.depth + 1}
}

// env is a scope at run time: a row of each of its sources.
type env struct {
	*run
	outer  *env
	depth  int
	rows   []version
	totals []datum.Value
	before *env // when rows are checked again after a wait, what they were at first
}

func (s *scope) enter(outer *env) *env {
	return &env{run: outer.run, outer: outer, depth: s.depth, rows: make([]version, len(s.sources))}
}

// source is an item of a FROM.
type source struct {
	name     string
	columns  []Column
	table    *definition       // nil for anything else
	filter   []filterPart      // of a table: the equalities with constants, for SERIALIZABLE's records
	lookups  []filterPart      // of a table: all that can find its rows
	rows     func(*env) rowSeq // of anything else
	query    *query            // of a subquery or a WITH
	with     *namedQuery
	leftJoin *expr // the condition, if it is the right side of one
	derived  bool  // it is a subquery
}

type filterPart struct {
	column int
	value  expr
}

func aliasOf(n *syntax.Node) string { return cmp.Or(n.Text("alias", "aliasname"), n.Text("relname")) }

func (c *compiler) addTable(d *definition, name string) {
	s := &source{name: name, table: d}
	for _, column := range d.columns {
		s.columns = append(s.columns, Column{column.name, column.Type})
	}
	c.scope.sources = append(c.scope.sources, s)
}

func (c *compiler) addRows(n *syntax.Node, columns []Column, rows func(*env) rowSeq) *source {
	s := &source{name: aliasOf(n), columns: slices.Clone(columns), derived: n.Kind() == "RangeSubselect", rows: rows}
	c.scope.sources = append(c.scope.sources, s)
	return s
}

func (c *compiler) from(n *syntax.Node) {
	switch n.Kind() {
	case "JoinExpr":
		c.join(n)
		return
	case "RangeVar":
		c.fromName(n)
	case "RangeSubselect":
		refuse(n, map[string]string{"lateral": "LATERAL"})
		q := c.beside(c.scope.outer, n.Get("subquery"))
		c.addRows(n, q.columns, func(e *env) rowSeq { return q.rows(e.outer) }).query = q
	default:
		panic(pgerr.Refusal(formOf(n)))
	}
	rename(c.scope.sources[len(c.scope.sources)-1].columns, n.Names("alias", "colnames"))
}

// fromFunction compiles a function that gives one row, and is all that a SELECT reads. Beside a table,
// or under a condition that does not need its result, it is up to the plan whether it is called.
func (c *compiler) fromFunction(n, where *syntax.Node) {
	refuse(n, map[string]string{"ordinality": "WITH ORDINALITY", "is_rowsfrom": "ROWS FROM", "coldeflist": "a column definition list"})
	x := c.expr(n.List("functions")[0].List("items")[0])
	name := cmp.Or(aliasOf(n), x.name)
	columns := []Column{{name, x.Type}}
	rename(columns, n.Names("alias", "colnames"))
	if c.scope.outer != nil && c.reach < c.scope.depth {
		panic(pgerr.Refusal("a function in FROM that reads the columns of an outer query"))
	} else if slices.ContainsFunc(conjuncts(where), func(part *syntax.Node) bool { return !part.Mentions(columns[0].Name) }) {
		panic(pgerr.Refusal("a function in FROM with a condition that is not about its result"))
	}
	q := &query{each: func(e *env, yield func([]datum.Value) bool) { yield([]datum.Value{x.eval(e)}) }}
	c.addRows(n, columns, q.rows).name = name
}

func (c *compiler) fromName(n *syntax.Node) {
	for _, q := range slices.Backward(c.with) {
		if q.name == n.Text("relname") && !n.Has("schemaname") {
			src := c.addRows(n, q.columns, q.rows)
			src.query, src.with = q.query, q
			if q.readers++; q.effects {
				c.effects++
			}
			return
		}
	}
	c.plan.scans++
	if v, ok := views[strings.TrimPrefix(strings.Join(nameOf(n), "."), "pg_catalog.")]; ok {
		p := c.plan
		c.addRows(n, v.columns, func(e *env) rowSeq {
			rows := v.read(e)
			if p.races() {
				e.pauseOnce()
			}
			return slices.Values(rows)
		})
		return
	}
	d := c.table(n)
	c.plan.tables = append(c.plan.tables, tableUse{d.name, accessShare})
	c.addTable(d, aliasOf(n))
}

func (c *compiler) join(n *syntax.Node) {
	refuse(n, map[string]string{"isNatural": "NATURAL JOIN", "usingClause": "JOIN … USING", "alias": "an alias for a join"})
	c.from(n.Get("larg"))
	c.from(n.Get("rarg"))
	switch kind := n.Text("jointype"); {
	case kind == "JOIN_INNER":
		for _, part := range conjuncts(n.Get("quals")) {
			c.scope.joins = append(c.scope.joins, c.conjunct(part, false))
		}
	case kind == "JOIN_LEFT" && n.Get("rarg").Kind() != "JoinExpr":
		calls := len(c.scope.calls)
		on := c.condition(n.Get("quals"))
		if len(c.scope.calls) > calls {
			panic(callInJoin(c.scope.calls[calls]))
		}
		c.scope.sources[len(c.scope.sources)-1].leftJoin = &on
	default:
		panic(pgerr.Refusal("this kind of outer join"))
	}
}

// locate returns the scope, the source and the column that a name stands for.
func (c *compiler) locate(parts []string) (s *scope, src, column int) {
	name, table := parts[len(parts)-1], ""
	if len(parts) > 1 {
		table = parts[len(parts)-2]
	}
	for s = c.scope; s != nil; s = s.outer {
		src = -1
		for i, candidate := range s.sources {
			j := slices.IndexFunc(candidate.columns, func(c Column) bool { return c.Name == name })
			switch named := table == "" || table == candidate.name; {
			case named && j >= 0 && src >= 0:
				panic(pgerr.New("42702", "column reference %q is ambiguous", name))
			case named && j >= 0:
				src, column = i, j
			}
		}
		if src >= 0 {
			return s, src, column
		}
	}
	// A system catalog has more columns than are simulated, and a whole row may be used as a value.
	for s = c.scope; s != nil; s = s.outer {
		if slices.Contains([]string{"*", "ctid", "xmin", "xmax", "cmin", "cmax", "tableoid"}, name) ||
			slices.ContainsFunc(s.sources, func(src *source) bool { return src.table == nil || src.name == name }) {
			panic(pgerr.Refusal("the column " + strings.Join(parts, ".")))
		}
	}
	panic(pgerr.New("42703", "column %q does not exist", strings.Join(parts, ".")))
}

func (c *compiler) columnOf(s *scope, src, column int) expr {
	c.reach = min(c.reach, s.depth)
	s.plain++
	s.used = append(s.used, columnUse{src, column})
	about := s.sources[src].columns[column]
	c.plan.usesTimes = c.plan.usesTimes || about.Type.IsTime()
	if t := s.sources[src].table; t != nil && t.columns[column].generated {
		panic(pgerr.Refusal("generated columns (" + t.name + "." + about.Name + ")"))
	} else if t != nil && about.Type == datum.Other {
		c.stored = append(c.stored, t.name+"."+about.Name+" is of type "+t.columns[column].Written)
	}
	return expr{Type: about.Type, name: about.Name, eval: func(e *env) datum.Value {
		for e.depth > s.depth {
			e = e.outer
		}
		return e.rows[src].values[column]
	}}
}
