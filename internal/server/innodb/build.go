package innodb

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

func (b *builder) buildSelect(n *sqlparser.Select) {
	b.forbid(clause{"GROUP BY", n.GroupBy != nil}, clause{"HAVING", n.Having != nil}, clause{"WITH", n.With != nil},
		clause{"SELECT INTO", n.Into != nil}, clause{"WINDOW", n.Window != nil}, clause{"DISTINCT", n.QueryOpts.Distinct},
		clause{"SQL_CALC_FOUND_ROWS", n.QueryOpts.SQLCalcFoundRows})
	if len(n.From) > 0 && !b.from(n.From) {
		return
	}
	if n.Lock != nil {
		b.lockingClause(n.Lock.Type)
		b.forbid(clause{"a locking read of " + informationSchema, b.lock != unlocked && b.c.table != nil && b.c.table.isListing})
	}
	list := b.expandStars(n.SelectExprs)
	b.c.inSelectList = true
	for _, item := range list {
		b.names = append(b.names, outputName(item))
		b.outputs = append(b.outputs, b.c.compile(item.Expr))
	}
	b.c.inSelectList = false
	b.aggregate = len(b.c.aggregates) > 0
	b.forbid(clause{"a plain column beside an aggregate", b.aggregate && b.c.bareColumn})
	if b.aggregate && b.c.err == nil {
		b.findExtrema()
	}
	for _, o := range n.OrderBy {
		o.Expr = b.resolveOutput(o.Expr, list)
	}
	b.filter(n.Where, n.OrderBy, n.Limit)
	if b.aggregate {
		b.order = nil
	}
}

func outputName(item *sqlparser.AliasedExpr) string {
	name := cmp.Or(item.InputExpression, sqlparser.String(item.Expr))
	if column, ok := item.Expr.(*sqlparser.ColName); ok {
		name = column.Name.String()
	}
	return cmp.Or(item.As.String(), name)
}

func (b *builder) lockingClause(clause string) {
	switch clause {
	case "":
	case sqlparser.ShareModeStr:
		b.lock = shared
	case sqlparser.ForUpdateStr:
		b.lock = exclusive
	case sqlparser.ForUpdateNowaitStr:
		b.lock, b.contention = exclusive, noWait
	case sqlparser.ForUpdateSkipLockedStr:
		b.lock, b.contention = exclusive, skipLocked
	default:
		b.c.refuse("%s", strings.ToUpper(strings.TrimSpace(clause)))
	}
}

func (b *builder) expandStars(items sqlparser.SelectExprs) []*sqlparser.AliasedExpr {
	var list []*sqlparser.AliasedExpr
	for _, item := range items {
		star, isStar := item.(*sqlparser.StarExpr)
		if plain, ok := item.(*sqlparser.AliasedExpr); ok {
			list = append(list, plain)
		} else if isStar && b.c.table != nil {
			for _, c := range b.c.table.columns {
				name := &sqlparser.ColName{Qualifier: star.TableName, Name: sqlparser.NewColIdent(c.name)}
				list = append(list, &sqlparser.AliasedExpr{Expr: name})
			}
		} else {
			b.c.refuse("selecting %s here", sqlparser.String(item))
		}
	}
	return list
}

// resolveOutput replaces a position or an alias in ORDER BY with what it stands for.
func (b *builder) resolveOutput(node sqlparser.Expr, list []*sqlparser.AliasedExpr) sqlparser.Expr {
	if position, err := strconv.Atoi(sqlparser.String(node)); err == nil {
		if position >= 1 && position <= len(list) {
			return list[position-1].Expr
		}
		b.c.fail(fmt.Errorf("unknown column %d in ORDER BY", position))
	}
	if name, ok := node.(*sqlparser.ColName); ok && name.Qualifier.IsEmpty() {
		for _, item := range list {
			if item.As.Equal(name.Name) {
				return item.Expr
			}
		}
	}
	return node
}

// findExtrema notes each MIN or MAX that the server may answer from one end of an index, which
// locks far less than a scan.
func (b *builder) findExtrema() {
	var ends []ordering
	for _, call := range b.c.aggregates {
		name := call.Name.Lowered()
		if name != "min" && name != "max" {
			return
		}
		column, ok := arguments(call)[0].(*sqlparser.ColName)
		if !ok {
			return
		}
		ends = append(ends, ordering{column: b.c.column(column), descending: name == "max"})
	}
	b.extrema = ends
}

func (b *builder) buildInsert(n *sqlparser.Insert) {
	b.verb, b.lock = inserting, exclusive
	b.ignore, b.replace = n.Ignore != "", n.Action == sqlparser.ReplaceStr
	source, ok := n.Rows.(*sqlparser.AliasedValues)
	b.forbid(clause{"INSERT ... SELECT", !ok}, clause{"WITH", n.With != nil}, clause{"RETURNING", n.Returning != nil},
		clause{"PARTITION", n.Partitions != nil}, clause{"INSERT IGNORE with ON DUPLICATE KEY UPDATE", b.ignore && n.OnDup != nil},
		clause{"a row alias with column names", ok && source.Columns != nil})
	b.forbidOnMariaDB(clause{"a row alias", ok && !source.As.IsEmpty()})
	if !b.from(sqlparser.TableExprs{&sqlparser.AliasedTableExpr{Expr: n.Table}}) {
		return
	}
	t := b.c.table
	b.forbid(clause{"REPLACE on a table with a second unique key", b.replace && len(t.indexes) > 1 && t.indexes[1].unique})
	var columns []int
	for _, name := range n.Columns {
		i := b.c.written(&sqlparser.ColName{Name: name})
		if slices.Contains(columns, i) {
			b.c.fail(fmt.Errorf("column %s is named twice", name.String()))
		}
		columns = append(columns, i)
	}
	if len(columns) == 0 && len(source.Values[0]) > 0 {
		for _, c := range t.columns {
			columns = append(columns, b.c.written(&sqlparser.ColName{Name: sqlparser.NewColIdent(c.name)}))
		}
	}
	for _, tuple := range source.Values {
		if len(tuple) != len(columns) {
			b.c.fail(errors.New("the number of values is not the number of columns"))
			return
		}
		b.tuples = append(b.tuples, b.tuple(columns, tuple))
	}
	b.c.inUpsert, b.c.rowAlias = true, source.As.String()
	b.assignments = b.assign(sqlparser.AssignmentExprs(n.OnDup))
}

// tuple assigns to every column: first those that are left to their defaults, whose absence the
// server notices before anything else.
func (b *builder) tuple(columns []int, values sqlparser.ValTuple) []assignment {
	var assignments []assignment
	for i := range b.c.table.columns {
		if !slices.Contains(columns, i) {
			assignments = append(assignments, assignment{column: i})
		}
	}
	for i, node := range values {
		a := assignment{column: columns[i]}
		if b.c.table.columns[a.column].unusable != nil {
			a.to = constant(value{})
		} else if !isDefault(node) {
			a.to = b.rowless(node, "VALUES")
		}
		assignments = append(assignments, a)
	}
	return assignments
}
