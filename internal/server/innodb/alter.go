package innodb

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// alteration is an ALTER TABLE of the script, under way.
type alteration struct {
	definition
	old     *table
	origins []int // for each column, its place in the old table, or -1
	firstID int64
}

func (l *loader) alterTable(n *sqlparser.AlterTable) error {
	old, err := l.schema.resolveOwn(n.Table)
	if err != nil {
		return err
	}
	var changes []*sqlparser.DDL
	for _, change := range n.Statements {
		if change.Action != sqlparser.RenameStr {
			changes = append(changes, change)
		}
	}
	if len(n.PartitionSpecs) > 0 {
		return unsupported("PARTITION")
	}
	if len(changes) > 0 {
		err = l.rebuild(old, changes)
	}
	for _, change := range n.Statements {
		if change.Action == sqlparser.RenameStr && (err == nil || isDeferrable(err)) {
			if err != nil {
				l.makeUnusable([]string{old.name}, fmt.Errorf("%w (line %d)", err, l.line))
			}
			return cmp.Or(l.renameTables(change), err)
		}
	}
	return err
}

func (l *loader) rebuild(old *table, changes []*sqlparser.DDL) error {
	if old.unusable != nil {
		return old.unusable
	}
	a := alteration{definition: old.definition, old: old}
	for i := range a.columns {
		a.origins = append(a.origins, i)
	}
	for _, change := range changes {
		if err := a.apply(change); err != nil {
			return err
		}
	}
	t, err := a.build(old.number)
	if err != nil {
		return err
	}
	l.readsClock = l.readsClock || t.usesClock
	converted, err := a.convert(t, l.tables[t.number], l.now)
	l.schema.tables[t.number], l.tables[t.number] = t, converted
	return err
}

func (a *alteration) apply(n *sqlparser.DDL) (err error) {
	switch {
	case n.ConstraintAction == sqlparser.DropStr:
		// A CHECK with no name of its own stays, since the name that the server gave it is not known here.
		dropped := n.TableSpec.Constraints[0]
		if !a.dropOmission(dropped.Name, func(o omission) bool { return !o.isTrigger() }) && dropped.Details == nil && a.key(dropped.Name) >= 0 {
			return a.dropKey(dropped.Name)
		}
		return nil
	case n.ConstraintAction == sqlparser.AddStr && n.ColumnAction == "":
		return a.addConstraint(n.TableSpec.Constraints[0])
	case n.ConstraintAction != "" && n.ColumnAction == "":
		return unsupported("renaming a constraint")
	case n.IndexSpec != nil:
		return a.changeKey(n.IndexSpec, n.IfNotExists)
	case n.ColumnAction == sqlparser.AddStr:
		return a.insertColumn(n, len(a.columns), -1)
	case n.ColumnAction != "" && n.NotNullSpec == nil && n.ColumnTypeSpec == nil:
		return a.changeColumn(n)
	case n.DefaultSpec != nil:
		i, err := a.column(n.DefaultSpec.Column)
		if err == nil {
			a.columns[i].Type.Default = n.DefaultSpec.Value
		}
		return err
	case n.AutoIncSpec != nil:
		a.firstID, err = strconv.ParseInt(sqlparser.String(n.AutoIncSpec.Value), 10, 64)
		return err
	case n.AlterCommentSpec != nil:
		return nil
	default:
		// The parser drops the rest, or does not tell CONVERT TO from a new default collation.
		return unsupported("an ALTER TABLE of anything but columns, keys, AUTO_INCREMENT, the comment and the name")
	}
}

func (a *alteration) column(name sqlparser.ColIdent) (int, error) {
	i := slices.IndexFunc(a.columns, func(c columnDefinition) bool { return c.Name.Equal(name) })
	if i < 0 {
		return 0, fmt.Errorf("unknown column %s", name.String())
	}
	return i, nil
}

// insertColumn puts the statement's column at the given place, unless it asks for another.
func (a *alteration) insertColumn(n *sqlparser.DDL, at, origin int) error {
	if order := n.ColumnOrder; order != nil && order.First {
		at = 0
	} else if order != nil {
		i, err := a.column(order.AfterColumn)
		if err != nil {
			return err
		}
		at = i + 1
	}
	a.origins = slices.Insert(a.origins, at, origin)
	err := a.addColumn(n.TableSpec.Columns[0], at)
	for _, def := range n.TableSpec.Constraints {
		err = cmp.Or(err, a.addConstraint(def))
	}
	return err
}

// changeColumn does DROP, RENAME, MODIFY and CHANGE.
func (a *alteration) changeColumn(n *sqlparser.DDL) error {
	i, err := a.column(n.Column)
	if err != nil {
		return err
	}
	if n.ColumnAction == sqlparser.RenameStr {
		a.columns[i].Name = n.ToColumn
		a.renameInKeys(n.Column, n.ToColumn.String())
		return nil
	}
	origin := a.origins[i]
	a.columns, a.origins = slices.Delete(a.columns, i, i+1), slices.Delete(a.origins, i, i+1)
	if n.ColumnAction == sqlparser.DropStr {
		for j := range a.keys {
			a.keys[j].columns = slices.DeleteFunc(a.keys[j].columns, n.Column.EqualString)
		}
		a.keys = slices.DeleteFunc(a.keys, func(k keyDefinition) bool { return len(k.columns) == 0 })
		return nil
	}
	a.renameInKeys(n.Column, n.TableSpec.Columns[0].Name.String())
	return a.insertColumn(n, i, origin)
}

func (a *alteration) renameInKeys(from sqlparser.ColIdent, to string) {
	for _, k := range a.keys {
		if i := slices.IndexFunc(k.columns, from.EqualString); i >= 0 {
			k.columns[i] = to
		}
	}
	for _, o := range a.omissions {
		if i := slices.IndexFunc(o.columns, from.EqualString); i >= 0 {
			o.columns[i] = to
		}
	}
}

func (a *alteration) changeKey(spec *sqlparser.IndexSpec, ifNotExists bool) error {
	name, class := spec.ToName.String(), strings.ToLower(spec.Type)
	switch {
	case !slices.Contains([]string{"", "unique", "primary"}, class):
		a.addSearchKey(name)
		return nil
	case spec.Action == sqlparser.CreateStr && ifNotExists && a.key(name) >= 0:
		return nil
	case spec.Action == sqlparser.CreateStr:
		return a.addKey(name, spec.Fields, class == "unique", class == "primary")
	case spec.Action == sqlparser.DropStr && class == "primary":
		return a.dropKey(primaryName)
	case spec.Action == sqlparser.DropStr:
		return a.dropKey(name)
	case spec.Action == sqlparser.RenameStr && a.key(spec.FromName.String()) >= 0:
		a.keys[a.key(spec.FromName.String())].name = name
		return nil
	case spec.Action == sqlparser.RenameStr:
		return fmt.Errorf("unknown key %s", spec.FromName.String())
	default:
		return unsupported("%s KEYS beside other changes", strings.ToUpper(spec.Action))
	}
}

func (a *alteration) dropKey(name string) error {
	i := a.key(name)
	if i < 0 && slices.Contains(a.searchKeys, strings.ToLower(name)) {
		return nil
	}
	if i < 0 {
		return unsupported("dropping the unknown key %s", name) // the server may have named one so
	}
	a.keys = slices.Delete(a.keys, i, i+1)
	return nil
}

// convert copies the rows of the old table into the new one.
func (a *alteration) convert(t *table, old contents, now time.Time) (contents, error) {
	c := contents{nextID: max(old.nextID, a.firstID)}
	var list []*row
	taken := map[record]bool{}
	for from := range old.rows.all(a.old) {
		s := scope{now: now.UnixMicro()}
		values := make([]value, len(t.columns))
		for i, col := range t.columns {
			var v value
			switch {
			case col.unusable != nil:
			case a.origins[i] >= 0:
				s.check(v, a.old.columns[a.origins[i]].unusable)
				v = from.values[a.origins[i]]
			case i == t.serial:
				v = intValue(c.nextID)
			case col.initial != nil:
				v = col.initial(&s)
			case col.notNull:
				v = s.check(col.zero())
			}
			values[i] = s.check(col.store(v, func() bool { return true }))
		}
		if t.serial >= 0 {
			c.nextID = max(c.nextID, values[t.serial].n+1)
		}
		if t.keyless {
			values = append(values, intValue(int64(len(list)+1)))
		}
		r, err := t.newRow(values)
		if s.check(value{}, err); s.err != nil {
			return c, s.err
		}
		for _, ix := range t.indexes {
			at := record{ix, ix.uniqueKey(r)}
			if at.key != "" && taken[at] {
				return c, duplicate(ix, r)
			}
			taken[at] = true
		}
		list = append(list, r)
	}
	c.rows = newRows(t, list)
	return c, nil
}

// zero is what existing rows get in a new NOT NULL column that has no DEFAULT.
func (c *column) zero() (value, error) {
	switch {
	case c.kind == datetime:
		return value{}, unsupported("the date 0000-00-00 in the new column %s", c.name)
	case c.members != nil:
		return textValue(c.members[0]), nil
	default:
		return value{kind: c.kind}, nil
	}
}
