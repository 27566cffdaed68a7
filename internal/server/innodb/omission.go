package innodb

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// omission is a key, a constraint or a trigger that is not simulated. Its table loads without it, and
// the statements that it could affect are refused.
type omission struct {
	kind    omissionKind
	name    string
	columns []string // of its own table

	parent        string   // the table to which a foreign key refers
	parentColumns []string // nil if they are not known
	reaches       []string // the names in a trigger's body
}

type omissionKind uint8

const (
	plainKey omissionKind = iota
	uniqueKey
	foreignKey
	check
	jsonCheck // with which MariaDB makes a text column a JSON one
	insertTrigger
	updateTrigger
	deleteTrigger
)

func (o omission) isKey() bool     { return o.kind <= uniqueKey }
func (o omission) isTrigger() bool { return o.kind >= insertTrigger }

func (o omission) explain(owner *table) error {
	what := "the CHECK constraint"
	switch {
	case o.isKey():
		return unsupported("the key %s of %s, which is on an expression, a prefix or a type that keys may not have here, or is in descending order,", o.name, owner.name)
	case o.isTrigger():
		what = "the trigger"
	case o.kind == foreignKey:
		return unsupported("the FOREIGN KEY from %s to %s, which bears on this statement,", owner.name, o.parent)
	}
	return unsupported("%s of %s, which bears on this statement,", strings.TrimSpace(what+" "+o.name), owner.name)
}

// usage is what a statement does to its table. The sets have one bit for each column.
type usage struct {
	inserts, updates, deletes bool
	updated, inserted         uint64 // the columns that it may change, and that may not be NULL in a new row
	searched                  uint64 // the columns by which an index could find or order its rows
}

func (st *statement) usage() usage {
	u := usage{
		inserts: st.verb == inserting, updates: len(st.assignments) > 0, deletes: st.verb == deleting || st.replace,
		searched: st.filtered,
	}
	for _, a := range st.assignments {
		u.updated |= 1 << a.column
	}
	for i, c := range st.table.columns {
		if u.updates && (c.onUpdate != nil || c.changesByItself) {
			u.updated |= 1 << i
		}
		if u.inserts && (st.insertsInto(i) || !st.table.defaultsToNull(i)) {
			u.inserted |= 1 << i
		}
	}
	for _, o := range slices.Concat(st.order, st.extrema) {
		if o.column >= 0 {
			u.searched |= 1 << o.column
		}
	}
	if st.equates(st.table.indexes[0]) {
		u.searched = 0 // no other key can do better
	}
	return u
}

func (st *statement) insertsInto(column int) bool {
	return slices.ContainsFunc(st.tuples, func(tuple []assignment) bool {
		return slices.ContainsFunc(tuple, func(a assignment) bool { return a.column == column && a.to != nil })
	})
}

func (t *table) defaultsToNull(column int) bool {
	def := t.definition.columns[column].Type
	_, isNull := def.Default.(*sqlparser.NullVal)
	return (isNull || def.Default == nil) && def.GeneratedExpr == nil && !bool(def.Autoincrement)
}

// namedColumns is the set of the named columns. A name that the table lacks may stand for any of them.
func (t *table) namedColumns(names []string) uint64 {
	const all = 1<<maxColumns - 1
	var set uint64
	for _, name := range names {
		if t.column(name) < 0 {
			return all
		}
		set |= 1 << t.column(name)
	}
	if set == 0 {
		return all
	}
	return set
}

// affects reports whether a statement on the omission's own table could go otherwise if it were simulated.
func (o omission) affects(t *table, u usage) bool {
	columns := t.namedColumns(o.columns)
	leading := t.namedColumns(o.columns[:min(1, len(o.columns))])
	switch o.kind {
	case plainKey:
		return u.searched&leading != 0
	case uniqueKey:
		return u.searched&leading != 0 || u.inserts || u.updated&columns != 0
	case check:
		return u.inserts || u.updated&columns != 0
	case foreignKey, jsonCheck: // NULL passes these
		return (u.inserted|u.updated)&columns != 0
	case insertTrigger:
		return u.inserts
	case updateTrigger:
		return u.updates
	default:
		return u.deletes
	}
}

// checkOmissions refuses a statement that something left out of the schema could affect. The schema's own
// plain inserts are taken to satisfy its keys and constraints.
func (s *schema) checkOmissions(st *statement, inScript bool) error {
	t, u := st.table, st.usage()
	if inScript {
		u.searched = 0
	}
	isTrusted := inScript && u.inserts && !u.updates && !u.deletes && !st.ignore
	for _, o := range slices.Concat(t.omittedKeys, t.definition.omissions) {
		if o.affects(t, u) && (o.isTrigger() || !isTrusted) {
			return o.explain(t)
		}
	}
	if !u.deletes && !u.updates {
		return nil
	}
	for _, child := range s.tables {
		for _, o := range child.definition.omissions {
			if strings.EqualFold(o.parent, t.name) && (u.deletes || u.updated&t.namedColumns(o.parentColumns) != 0) {
				return o.explain(child)
			}
		}
	}
	return nil
}

// addConstraint takes note of a FOREIGN KEY or a CHECK.
func (d *definition) addConstraint(def *sqlparser.ConstraintDefinition) error {
	switch details := def.Details.(type) {
	case *sqlparser.ForeignKeyDefinition:
		d.addForeignKey(def.Name, details.Source, details)
		// InnoDB makes an index for it, unless there is one.
		var fields []*sqlparser.IndexField
		for _, c := range details.Source {
			fields = append(fields, &sqlparser.IndexField{Column: c})
		}
		if slices.ContainsFunc(d.keys, func(k keyDefinition) bool { return details.Source[0].EqualString(k.columns[0]) }) {
			return nil
		}
		return d.addKey(def.Name, fields, false, false)
	case *sqlparser.CheckConstraintDefinition:
		o := omission{kind: check, name: def.Name, columns: columnsIn(details.Expr)}
		if call, ok := details.Expr.(*sqlparser.FuncExpr); ok && call.Name.EqualString("json_valid") {
			o.kind = jsonCheck
		}
		if details.Enforced {
			d.omissions = plus(d.omissions, o)
		}
		return nil
	default:
		return unsupported("the constraint %s", sqlparser.String(def))
	}
}

func (d *definition) addForeignKey(name string, source sqlparser.Columns, def *sqlparser.ForeignKeyDefinition) {
	names := func(columns sqlparser.Columns) (list []string) {
		for _, c := range columns {
			list = append(list, c.String())
		}
		return list
	}
	for n := 1; name == ""; n++ {
		given := fmt.Sprint(d.name, "_ibfk_", n) // as InnoDB names it
		if !slices.ContainsFunc(d.omissions, func(o omission) bool { return o.name == given }) {
			name = given
		}
	}
	d.omissions = plus(d.omissions, omission{kind: foreignKey, name: name, columns: names(source),
		parent: def.ReferencedTable.Name.String(), parentColumns: names(def.ReferencedColumns)})
}

// dropOmission removes the named one, among those that match, and reports whether it was there.
func (d *definition) dropOmission(name string, matches func(omission) bool) bool {
	before := len(d.omissions)
	d.omissions = slices.DeleteFunc(slices.Clone(d.omissions), func(o omission) bool { return strings.EqualFold(o.name, name) && matches(o) })
	return len(d.omissions) < before
}

func columnsIn(e sqlparser.Expr) (names []string) {
	_ = sqlparser.Walk(func(node sqlparser.SQLNode) (bool, error) { // it fails only if this function does
		if column, ok := node.(*sqlparser.ColName); ok {
			names = append(names, column.Name.String())
		}
		return true, nil
	}, e)
	return names
}

// unusableColumn stands in for a column that is not simulated. It holds no values, and a statement that names it is refused.
func unusableColumn(def *sqlparser.ColumnDefinition, table string, cause error) *column {
	t := def.Type
	c := &column{name: def.Name.String(), typeName: strings.ToLower(t.Type), notNull: bool(t.NotNull),
		unusable: fmt.Errorf("column %s of %s: %w", def.Name.String(), table, cause), changesByItself: t.GeneratedExpr != nil || t.OnUpdate != nil}
	if t.Default != nil || t.GeneratedExpr != nil || t.Autoincrement {
		c.initial = constant(value{})
	}
	return c
}
