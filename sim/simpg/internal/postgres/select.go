package postgres

import (
	"cmp"
	"slices"

	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
	"github.com/locksim/locksim/sim/simpg/internal/syntax"
)

type selection struct {
	*finder
	targets       []expr
	order         []sortKey
	presorted     *question // whether an index gives the rows in that order
	limit, offset expr
	limited       bool // it has either
	locks         []locking
}

type locking struct {
	source   int
	strength strength
	policy   string
}

func (c *compiler) selection(n *syntax.Node, wanted []datum.Type) *query {
	refuse(n, map[string]string{
		"distinctClause": "DISTINCT", "groupClause": "GROUP BY", "havingClause": "HAVING",
		"windowClause": "window functions", "intoClause": "SELECT INTO",
	})
	if n.Text("limitOption") == "LIMIT_OPTION_WITH_TIES" {
		panic(pgerr.Refusal("WITH TIES"))
	}
	s := &selection{finder: &finder{scope: c.scope}, limited: n.Has("limitCount") || n.Has("limitOffset")}
	combined := n.Has("valuesLists") || n.Has("larg")
	if combined {
		q := c.combination(n)
		c.addRows(nil, q.columns, q.afresh)
		s.targets = c.star("")
	} else {
		for _, item := range n.List("fromClause") {
			if item.Kind() == "RangeFunction" && len(n.List("fromClause")) == 1 {
				c.fromFunction(item, n.Get("whereClause"))
			} else {
				c.from(item)
			}
		}
		s.plain = 0
		s.targets = c.targets(n.List("targetList"))
	}
	if len(s.aggregates) > 0 && s.plain > 0 {
		panic(pgerr.New("42803", "a column must appear in the GROUP BY clause or be used in an aggregate function"))
	}
	s.finder = newFinder(c.scope, c.where(n.Get("whereClause")))
	columns := c.resolve(s.targets, wanted)
	for _, item := range n.List("sortClause") {
		s.order = append(s.order, c.sortKey(item, s.targets))
	}
	s.offset, s.limit = c.count(n.Get("limitOffset")), c.count(n.Get("limitCount"))
	for _, item := range n.List("lockingClause") {
		s.locks = append(s.locks, c.locking(item)...)
	}
	if len(s.aggregates) > 0 && s.locks != nil {
		panic(pgerr.New("0A000", "FOR UPDATE is not allowed with aggregate functions"))
	}
	if s.presorted = s.sortedByIndex(); s.order == nil && (s.limited && s.aggregates == nil || s.locks != nil || s.calls != nil) {
		s.indexes = c.indexOrders()
	}
	q := &query{verb: "SELECT", columns: columns, each: s.planned(), union: n.Has("larg") && !s.limited}
	if !combined {
		q.selection = s
	}
	return q
}

func (c *compiler) star(table string) (list []expr) {
	for i, src := range c.scope.sources {
		for j := range src.columns {
			if table == "" || table == src.name {
				list = append(list, c.traced(func() expr { return c.columnOf(c.scope, i, j) }))
			}
		}
	}
	return list
}

func (c *compiler) targets(nodes []*syntax.Node) (list []expr) {
	for _, n := range nodes {
		if parts := n.Names("val", "fields"); slices.Contains(parts, "*") {
			list = append(list, c.star(append([]string{""}, parts...)[len(parts)-1])...)
		} else {
			x := c.traced(func() expr { return c.expr(n.Get("val")) })
			list = append(list, x.named(cmp.Or(n.Text("name"), x.name, "?column?")))
		}
	}
	return list
}

// resolve gives a type to each target that has none yet.
func (c *compiler) resolve(targets []expr, wanted []datum.Type) (columns []Column) {
	for i, x := range targets {
		if x.Type == datum.Unknown && i < len(wanted) {
			targets[i] = c.convert(x, wanted[i], false).named(x.name)
		} else if x.Type == datum.Unknown {
			targets[i] = c.convert(x, datum.Text, false).named(x.name)
		}
		columns = append(columns, Column{x.name, targets[i].Type})
	}
	return columns
}

func (c *compiler) sortKey(n *syntax.Node, targets []expr) sortKey {
	refuse(n, map[string]string{"useOp": "ORDER BY … USING"})
	by := n.Get("node")
	i := slices.IndexFunc(targets, func(x expr) bool { return slices.Equal(by.Names("fields"), []string{x.name}) })
	if by.Has("ival") {
		if i = by.Int("ival", "ival") - 1; i < 0 || i >= len(targets) {
			panic(pgerr.New("42P10", "ORDER BY position %d is not in select list", i+1))
		}
	}
	var x expr
	if i >= 0 && targets[i].volatile && len(c.scope.calls) > 0 {
		panic(pgerr.Refusal("a call with effects in ORDER BY"))
	} else if i >= 0 {
		x = targets[i]
	} else {
		x = c.traced(func() expr { return c.repeatable(by) })
	}
	sign := 1
	if n.Text("sortby_dir") == "SORTBY_DESC" {
		sign = -1
	}
	return ordering(x, sign, cmp.Or(map[string]int{"SORTBY_NULLS_FIRST": -1, "SORTBY_NULLS_LAST": 1}[n.Text("sortby_nulls")], sign))
}

func (c *compiler) count(n *syntax.Node) expr {
	if n == nil {
		return constant(datum.Int8, datum.Value{})
	}
	return c.convert(c.expr(n), datum.Int8, false)
}

func (c *compiler) locking(n *syntax.Node) (locks []locking) {
	wanted := map[string]strength{
		"LCS_FORKEYSHARE": forKeyShare, "LCS_FORSHARE": forShare, "LCS_FORNOKEYUPDATE": forNoKeyUpdate, "LCS_FORUPDATE": forUpdate,
	}[n.Text("strength")]
	for i, src := range c.scope.sources {
		named := slices.ContainsFunc(n.List("lockedRels"), func(of *syntax.Node) bool { return of.Text("relname") == src.name })
		switch {
		case n.Has("lockedRels") && !named:
		case src.derived || slices.ContainsFunc(c.scope.sources, func(s *source) bool { return s.leftJoin != nil }):
			panic(pgerr.Refusal("FOR UPDATE or FOR SHARE with an outer join, or with a subquery in FROM"))
		case src.table != nil:
			if at := slices.Index(c.plan.tables, tableUse{src.table.name, accessShare}); at >= 0 {
				c.plan.tables[at].mode = rowShare
			}
			c.plan.actions++
			c.plan.guarded++
			c.effects++
			locks = append(locks, locking{i, wanted, n.Text("waitPolicy")})
		}
	}
	return locks
}
