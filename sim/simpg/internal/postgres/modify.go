package postgres

import (
	"slices"

	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
	"github.com/locksim/locksim/sim/simpg/internal/syntax"
)

// assignments is a SET.
type assignments struct {
	columns []int
	values  []expr
}

func (c *compiler) assignments(d *definition, list []*syntax.Node) (a assignments) {
	var nodes []*syntax.Node
	for _, item := range list {
		refuse(item, map[string]string{"indirection": "setting a part of a column"})
		value := item.Get("val")
		if value.Kind() == "MultiAssignRef" {
			row := value.Get("source").List("args")
			if value.Get("source").Kind() != "RowExpr" || len(row) != value.Int("ncolumns") {
				panic(pgerr.Refusal("setting several columns from anything but as many values"))
			}
			value = row[value.Int("colno")-1]
		}
		column := d.mustColumn(item.Text("name"))
		if slices.Contains(a.columns, column) {
			panic(pgerr.New("42601", "multiple assignments to same column %q", item.Text("name")))
		}
		a.columns, nodes = append(a.columns, column), append(nodes, value)
	}
	a.values = c.assigned(d, a.columns, nodes, false)
	return a
}

// apply returns the row of the first source as the SET leaves it.
func (a assignments) apply(t *target, e *env) []datum.Value {
	values := slices.Clone(e.rows[0].values)
	for i, v := range evalAll(a.values, e) {
		values[a.columns[i]] = v
	}
	t.validate(e.run, e.rows[0].values, values)
	return values
}

func (c *compiler) written(rangeVar *syntax.Node, verb string) *target {
	d := c.table(rangeVar)
	d.mustAllow(verb)
	c.plan.tables = append(c.plan.tables, tableUse{d.name, rowExclusive})
	c.plan.actions++
	return c.target(d)
}

// change is an UPDATE or a DELETE. The table is the first source of its scope.
type change struct {
	*target
	*finder
	deletes   bool
	set       assignments
	returning []expr
}

func (c *compiler) change(n *syntax.Node) *query {
	verb := map[string]string{"UpdateStmt": "UPDATE", "DeleteStmt": "DELETE"}[n.Kind()]
	ch, s := &change{target: c.written(n.Get("relation"), verb), deletes: verb == "DELETE"}, c.scope
	c.addTable(ch.definition, aliasOf(n.Get("relation")))
	c.plan.scans++
	c.plan.guarded++
	for _, item := range slices.Concat(n.List("fromClause"), n.List("usingClause")) {
		c.from(item)
	}
	if slices.ContainsFunc(s.sources, func(s *source) bool { return s.leftJoin != nil }) {
		panic(pgerr.Refusal("an outer join in an UPDATE or a DELETE"))
	}
	ch.finder, ch.returning = newFinder(s, c.where(n.Get("whereClause"))), c.targets(n.List("returningList"))
	ch.indexes = c.indexOrders()
	q := &query{verb: verb, columns: c.resolve(ch.returning, nil)}
	ch.set = c.assignments(ch.definition, n.List("targetList"))
	q.each = func(outer *env, yield func([]datum.Value) bool) {
		e := s.enter(outer)
		ch.matches(e, func() bool {
			if after := ch.apply(e); after != nil {
				yield(evalAll(ch.returning, after))
			}
			return true
		})
	}
	return q
}

// apply works out the new row before it waits for the old one. Only if that has changed meanwhile is
// the WHERE checked, and the new row worked out, again. It returns nil if nothing is written.
func (ch *change) apply(e *env) *env {
	row := e.rows[0].row
	values, wanted := ch.successor(e)
	current, changed := e.lockRow(ch.name, row, wanted, waitForRow)
	if current == nil {
		return nil
	}
	if changed {
		newer := e.with(0, current)
		if !ch.where.stillAccepts(e, newer) {
			return nil
		}
		e = newer
		values, wanted = ch.successor(e)
		e.lockRow(ch.name, row, wanted, waitForRow)
	}
	if e.mustWrite(ch.target, row, current, values); ch.deletes {
		return e
	}
	return e.with(0, values)
}

func (ch *change) successor(e *env) ([]datum.Value, strength) {
	if ch.deletes {
		return nil, forUpdate
	}
	values := ch.set.apply(ch.target, e)
	return values, ch.strengthFor(e.rows[0].values, values)
}

func (t *target) strengthFor(old, values []datum.Value) strength {
	if t.keyChanged(old, values) {
		return forUpdate
	}
	return forNoKeyUpdate
}
