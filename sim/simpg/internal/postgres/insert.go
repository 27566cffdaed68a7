package postgres

import (
	"slices"

	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
	"github.com/locksim/locksim/sim/simpg/internal/syntax"
)

type insertion struct {
	*target
	arbiters []*uniqueIndex // those that ON CONFLICT is about
	updates  bool
	set      assignments
	where    expr
}

func (c *compiler) insert(n *syntax.Node) *query {
	ins, s := &insertion{target: c.written(n.Get("relation"), "INSERT")}, c.scope
	proposals := c.proposals(ins.definition, n)
	if i := slices.IndexFunc(ins.unchecked, func(u unchecked) bool { return u.unique }); i >= 0 && n.Has("onConflictClause") {
		panic(ins.unchecked[i].why)
	}
	c.addTable(ins.definition, aliasOf(n.Get("relation")))
	if clause := n.Get("onConflictClause"); clause != nil {
		ins.arbiters, ins.updates = ins.infer(clause.Get("infer")), clause.Text("action") == "ONCONFLICT_UPDATE"
		if ins.updates && !clause.Has("infer") {
			panic(pgerr.New("42601", "ON CONFLICT DO UPDATE requires inference specification or constraint name"))
		}
		if ins.updates {
			ins.mustAllow("UPDATE")
		}
		c.addTable(ins.definition, "excluded")
		ins.set, ins.where = c.assignments(ins.definition, clause.List("targetList")), c.condition(clause.Get("whereClause"))
		s.sources = s.sources[:1]
	}
	s.inserted = true
	returning := c.targets(n.List("returningList"))
	return &query{verb: "INSERT", columns: c.resolve(returning, nil), each: func(outer *env, yield func([]datum.Value) bool) {
		e := s.enter(outer)
		e.rows = make([]version, 2)
		proposed := lockTarget{table: ins.name, pair: true} // a new row has no number yet
		proposals(e, func(values []datum.Value) {
			if proposed.key++; ins.unique != nil {
				e.beforeLock(proposed)
			}
			if after := ins.apply(e, values); after != nil {
				e.afterLock(proposed)
				yield(evalAll(returning, after))
			}
		})
	}}
}

// wasInserted compiles xmax = 0 and xmax <> 0 in the RETURNING of an INSERT. A row that ON CONFLICT
// has updated keeps its lock in xmax, and a new one has none. No other use of it is simulated.
func (c *compiler) wasInserted(op string, left, right *syntax.Node) (x expr, ok bool) {
	name := left.Names("fields")
	if !c.scope.inserted || op != "=" && op != "<>" || !right.Has("ival") || right.Constant() != "0" ||
		!slices.Equal(name, []string{"xmax"}) && !slices.Equal(name, []string{c.scope.sources[0].name, "xmax"}) {
		return x, false
	}
	return expr{Type: datum.Bool, eval: func(e *env) datum.Value { return datum.Truth((e.rows[1].values == nil) == (op == "=")) }}, true
}

// proposals compiles the rows that an INSERT offers, with their defaults.
func (c *compiler) proposals(d *definition, n *syntax.Node) func(*env, func([]datum.Value)) {
	var named []int
	for _, item := range n.List("cols") {
		refuse(item, map[string]string{"indirection": "setting a part of a column"})
		named = append(named, d.mustColumn(item.Text("name")))
	}
	columns := named
	for i := 0; named == nil && i < len(d.columns); i++ {
		columns = append(columns, i)
	}
	if n.Text("override") == "OVERRIDING_USER_VALUE" {
		panic(pgerr.Refusal("OVERRIDING USER VALUE"))
	}
	complete := func(count int, compile func() []expr) []expr {
		if count > len(columns) || count < len(named) {
			panic(pgerr.New("42601", "INSERT has %d expressions for %d target columns", count, len(columns)))
		}
		given, row := compile(), make([]expr, len(d.columns))
		for i := range row {
			if j := slices.Index(columns[:count], i); j >= 0 {
				row[i] = given[j]
			} else {
				row[i] = c.fallback(d, i)
			}
		}
		return row
	}
	from := n.Get("selectStmt")
	if from != nil && (!from.Has("valuesLists") || from.Has("limitCount") || from.Has("sortClause") || from.Has("withClause")) {
		return c.selected(d, columns, from, complete)
	}
	var rows [][]expr
	lists := from.List("valuesLists")
	if from == nil { // DEFAULT VALUES
		lists = []*syntax.Node{nil}
	}
	for _, list := range lists {
		items := list.List("items")
		rows = append(rows, complete(len(items), func() []expr {
			return c.assigned(d, columns, items, n.Text("override") == "OVERRIDING_SYSTEM_VALUE")
		}))
	}
	return func(e *env, offer func([]datum.Value)) {
		for _, row := range rows {
			offer(evalAll(row, e))
		}
	}
}

func (c *compiler) selected(d *definition, columns []int, from *syntax.Node, complete func(int, func() []expr) []expr) func(*env, func([]datum.Value)) {
	var wanted []datum.Type
	for _, i := range columns {
		wanted = append(wanted, d.columns[i].Type)
	}
	q := c.query(from, wanted)
	row := complete(len(q.columns), func() (given []expr) {
		for i, column := range q.columns {
			x := expr{Type: column.Type, eval: func(e *env) datum.Value { return e.rows[0].values[i] }}
			given = append(given, c.fit(x, d.columns[columns[i]].Spec, false))
		}
		return given
	})
	return func(e *env, offer func([]datum.Value)) {
		q.each(e, func(values []datum.Value) bool {
			offer(evalAll(row, e.on(values)))
			return true
		})
	}
}

func elementOf(n *syntax.Node) *syntax.Node {
	if n.Has("expr") {
		return n.Get("expr")
	}
	return syntax.Column(n.Text("name"))
}

func spellings(nodes []*syntax.Node, of func(*syntax.Node) *syntax.Node) (list []string) {
	for _, n := range nodes {
		list = append(list, of(n).String())
	}
	slices.Sort(list)
	return list
}

func (t *target) infer(n *syntax.Node) (arbiters []*uniqueIndex) {
	unproved := false
	for _, u := range t.unique {
		same := slices.Equal(spellings(n.List("indexElems"), elementOf), spellings(u.expressions, func(n *syntax.Node) *syntax.Node { return n }))
		if n == nil || n.Text("conname") == u.name || same && (u.where == nil || u.where.String() == n.Get("whereClause").String()) {
			arbiters = append(arbiters, u)
		}
		unproved = unproved || slices.Contains(u.columns, "") || same && n.Has("whereClause")
	}
	switch {
	case n == nil || arbiters != nil:
		return arbiters
	case unproved:
		panic(pgerr.Refusal("an ON CONFLICT whose expressions are not spelled as those of the index are"))
	case n.Has("conname"):
		panic(pgerr.New("42704", "constraint %q for table %q does not exist", n.Text("conname"), bare(t.name)))
	}
	panic(pgerr.New("42P10", "there is no unique or exclusion constraint matching the ON CONFLICT specification"))
}

// apply returns nil if nothing is written. Otherwise the first source has the row as it was written,
// and the second has the excluded one if there was a conflict.
func (ins *insertion) apply(e *env, values []datum.Value) *env {
	ins.validate(e.run, nil, values)
	if e.loading {
		e.relation(e.me, ins.name).share()
	}
	for {
		row := noRow
		if ins.arbiters != nil {
			row = e.conflict(ins.target, ins.arbiters, values, ins.updates)
		}
		if row == noRow {
			if violated := e.write(ins.target, noRow, nil, values); violated == nil {
				return e.with(0, values)
			} else if !slices.Contains(ins.arbiters, violated) {
				panic(ins.violation(violated))
			}
			continue
		} else if !ins.updates {
			return nil
		}
		wanted := forNoKeyUpdate
		if slices.ContainsFunc(ins.set.columns, ins.isKey) {
			wanted = forUpdate
		}
		if old := e.lockConflict(ins.target, ins.arbiters, values, row, wanted); old != nil {
			return ins.update(e.with(0, old).with(1, values), row)
		}
	}
}

func (ins *insertion) update(e *env, row int) *env {
	if !ins.where.eval(e).True() {
		return nil
	}
	values := ins.set.apply(ins.target, e)
	e.mustWrite(ins.target, row, e.rows[0].values, values)
	return e.with(0, values)
}
