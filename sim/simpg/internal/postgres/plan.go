package postgres

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
	"github.com/locksim/locksim/sim/simpg/internal/syntax"
)

// plan is a compiled statement: a query, or else a utility.
type plan struct {
	Description
	footprint
	utility   func(*run) wire.Value
	root      *query
	changes   []*query // the parts of a WITH that write
	tables    []tableUse
	usesClock bool // it needs the time at which its request or its transaction began
	usesTimes bool // it has a date or a time, on which the time zone bears
}

type tableUse struct {
	name string
	mode lockMode
}

// query yields rows. One that writes yields a row, which may be empty, for each that it writes.
type query struct {
	verb       string
	columns    []Column
	each       rowsFunc
	correlated bool       // it reads columns of a query around it
	effects    bool       // it is a SELECT that takes or gives up locks, or moves a sequence
	union      bool       // it is a UNION with no LIMIT or OFFSET
	selection  *selection // nil unless it is a SELECT other than a UNION or VALUES
}

func (q *query) all(outer *env) [][]datum.Value { return slices.Collect(q.afresh(outer)) }

type compiler struct {
	names
	plan       *plan
	scope      *scope
	with       []*namedQuery
	reach      int                     // the least depth of a scope whose column was used
	volatiles  int                     // counts the calls that have effects, or differ each time
	effects    int                     // counts the calls and the locking clauses that other sessions feel
	stored     []string                // describes each use of a column whose type is only stored
	subqueries map[*syntax.Node]*query // those in expressions, by their node
}

func newCompiler(n names) *compiler {
	return &compiler{names: n, plan: &plan{}, subqueries: map[*syntax.Node]*query{}}
}

// namedQuery is a part of a WITH.
type namedQuery struct {
	*query
	name          string
	materialized  bool // it is written so, or has effects
	alwaysInlined bool // it is written NOT MATERIALIZED
	readers       int
}

// inlined reports whether the planner treats it as a subquery in FROM. That is known only once the statement is compiled.
func (q *namedQuery) inlined() bool { return !q.materialized && (q.alwaysInlined || q.readers == 1) }

func isQuery(s syntax.Statement) bool {
	return slices.Contains([]string{"SelectStmt", "InsertStmt", "UpdateStmt", "DeleteStmt"}, s.Kind())
}

func compile(n names, statement syntax.Statement) *plan {
	c := newCompiler(n)
	if !isQuery(statement) {
		return utility(statement)
	}
	if err := pgerr.Catch(func() { c.plan.root = c.query(statement.Node, nil) }); err != nil {
		panic(c.explain(err))
	}
	c.plan.Columns = c.plan.root.columns
	if i := slices.Index(c.plan.Parameters, datum.Unknown); i >= 0 {
		panic(pgerr.New("42P18", "could not determine data type of parameter $%d", i+1))
	}
	return c.plan
}

// explain names the columns behind a refusal of their type. The statement may not even mention them,
// as when one has a unique index.
func (c *compiler) explain(err error) error {
	if refusal := string(refusalOf(err)); c.stored != nil && strings.Contains(refusal, datum.Other.String()) {
		slices.Sort(c.stored)
		return pgerr.Refusal(refusal + " (" + strings.Join(slices.Compact(c.stored), ", ") + ")")
	}
	return err
}

// query compiles a statement or a subquery. Wanted gives types to the literals and parameters of a SELECT.
func (c *compiler) query(n *syntax.Node, wanted []datum.Type) (q *query) {
	outer, with, reach, effects := c.scope, c.with, c.reach, c.effects
	c.scope, c.reach = outer.inner(), math.MaxInt
	c.withClause(n.Get("withClause"), outer)
	switch n.Kind() {
	case "InsertStmt":
		q = c.insert(n)
	case "UpdateStmt", "DeleteStmt":
		q = c.change(n)
	case "SelectStmt", "":
		q = c.selection(n, wanted)
	default:
		panic(pgerr.Refusal(formOf(n)))
	}
	q.correlated, q.effects = c.reach < c.scope.depth, q.verb == "SELECT" && c.effects > effects
	c.scope, c.with, c.reach = outer, with, min(reach, c.reach)
	return q
}

func (c *compiler) withClause(n *syntax.Node, outer *scope) {
	refuse(n, map[string]string{"recursive": "WITH RECURSIVE"})
	for _, item := range n.List("ctes") {
		volatiles := c.volatiles
		q := c.beside(outer, item.Get("ctequery"))
		if q.correlated {
			panic(pgerr.Refusal("a WITH that reads the columns of an outer query"))
		}
		rename(q.columns, item.Names("aliascolnames"))
		how := item.Text("ctematerialized")
		c.with = append(slices.Clip(c.with), &namedQuery{
			query: q, name: item.Text("ctename"), alwaysInlined: how == "CTEMaterializeNever",
			materialized: how == "CTEMaterializeAlways" || q.effects || c.volatiles > volatiles,
		})
		if q.verb != "SELECT" {
			c.plan.changes = append(c.plan.changes, q)
		}
	}
}

// beside compiles a query that cannot see the tables of the present one.
func (c *compiler) beside(outer *scope, n *syntax.Node) *query {
	own := c.scope
	c.scope = outer
	defer func() { c.scope = own }()
	return c.query(n, nil)
}

func rename(columns []Column, names []string) {
	for i := range min(len(columns), len(names)) {
		columns[i].Name = names[i]
	}
}

// refuse is given the fields that are not simulated, and their names in SQL.
func refuse(n *syntax.Node, forms map[string]string) {
	for _, field := range slices.Sorted(maps.Keys(forms)) {
		if n.Has(field) {
			panic(pgerr.Refusal(forms[field]))
		}
	}
}

// formOf names a kind of node in the words of SQL.
func formOf(n *syntax.Node) string {
	if form, ok := map[string]string{
		"A_ArrayExpr": "an array outside ANY", "A_Indirection": "subscripts and fields", "RowExpr": "a row as a value",
		"RangeFunction": "a function in FROM beside anything else", "CollateClause": "COLLATE", "MergeStmt": "MERGE",
		"CurrentOfExpr": "cursors", "RangeTableSample": "TABLESAMPLE", "SetToDefault": "DEFAULT in this place",
	}[n.Kind()]; ok {
		return form
	}
	return "the form " + strings.TrimSuffix(n.Kind(), "Expr")
}
