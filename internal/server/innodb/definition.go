package innodb

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// definition is a table as its CREATE TABLE would state it. ALTER TABLE edits that, and builds anew.
type definition struct {
	name       string
	product    Product
	collation  string // "" for the server's default
	columns    []columnDefinition
	keys       []keyDefinition
	searchKeys []string   // their names, in lower case
	omissions  []omission // other than keys
}

type columnDefinition struct {
	sqlparser.ColumnDefinition
	inherited string // the table's collation, at the time when the column was defined
}

type keyDefinition struct {
	name    string // primaryName for the primary key
	columns []string
	unique  bool
	partial bool // it is on an expression or a prefix, or in descending order
}

const (
	primaryName = "PRIMARY"
	hiddenName  = "GEN_CLUST_INDEX"
)

// read fills the definition in from a CREATE TABLE, and returns the first AUTO_INCREMENT value.
func (d *definition) read(spec *sqlparser.TableSpec) (firstID int64, err error) {
	if spec.PartitionOpt != nil {
		return 0, unsupported("PARTITION BY")
	}
	if firstID, err = d.readOptions(spec.TableOpts); err != nil {
		return 0, err
	}
	for _, def := range spec.Columns {
		if err := d.addColumn(def, len(d.columns)); err != nil {
			return 0, err
		}
	}
	for _, def := range spec.Indexes {
		if def.Info.Spatial || def.Info.Fulltext || def.Info.Vector {
			d.addSearchKey(def.Info.Name.String())
			continue
		}
		if err := d.addKey(def.Info.Name.String(), def.Fields, def.Info.Unique, def.Info.Primary); err != nil {
			return 0, err
		}
	}
	for _, def := range spec.Constraints {
		if err := d.addConstraint(def); err != nil {
			return 0, err
		}
	}
	return firstID, nil
}

// readOptions passes over those that only say how the table is stored.
func (d *definition) readOptions(options []*sqlparser.TableOption) (firstID int64, err error) {
	var charset, collate string
	for _, o := range options {
		switch strings.ToLower(o.Name) {
		case "engine":
			if !strings.EqualFold(o.Value, "InnoDB") {
				return 0, unsupported("ENGINE=%s", o.Value)
			}
		case "character set":
			charset = o.Value
		case "collate":
			collate = o.Value
		case "auto_increment":
			if firstID, err = strconv.ParseInt(o.Value, 10, 64); err != nil {
				return 0, unsupported("AUTO_INCREMENT=%s", o.Value)
			}
		}
	}
	d.collation = collationName(charset, collate, d.collation)
	return max(firstID, 1), nil
}

func (d *definition) addColumn(def *sqlparser.ColumnDefinition, at int) error {
	d.columns = slices.Insert(d.columns, at, columnDefinition{*def, d.collation})
	if def.Type.ForeignKeyDef != nil {
		d.addForeignKey("", sqlparser.Columns{def.Name}, def.Type.ForeignKeyDef)
	}
	if def.Type.Constraint != nil {
		if err := d.addConstraint(def.Type.Constraint); err != nil {
			return err
		}
	}
	// The parser does not export the names of its key options, but it can print them.
	switch key := strings.TrimSpace(sqlparser.String(&sqlparser.ColumnType{KeyOpt: def.Type.KeyOpt})); key {
	case "":
		return nil
	case "primary key", "key", "unique", "unique key":
		return d.addKey("", []*sqlparser.IndexField{{Column: def.Name}}, true, !strings.HasPrefix(key, "unique"))
	default:
		return unsupported("a %s", strings.ToUpper(key))
	}
}

// addSearchKey is for a FULLTEXT, SPATIAL or VECTOR key. Only functions that are refused can search it.
func (d *definition) addSearchKey(name string) {
	d.searchKeys = plus(d.searchKeys, strings.ToLower(name))
}

func (d *definition) key(name string) int {
	return slices.IndexFunc(d.keys, func(k keyDefinition) bool { return strings.EqualFold(k.name, name) })
}

func (d *definition) addKey(name string, fields []*sqlparser.IndexField, unique, primary bool) error {
	k := keyDefinition{name: name, unique: unique || primary}
	for _, f := range fields {
		k.partial = k.partial || f.Expression != nil || f.Length != nil || strings.EqualFold(f.Order, sqlparser.DescScr)
		if f.Expression != nil {
			k.columns = append(k.columns, columnsIn(f.Expression)...)
		} else {
			k.columns = append(k.columns, f.Column.String())
		}
	}
	switch {
	case len(k.columns) == 0:
		return errors.New("a key has no columns")
	case primary && d.key(primaryName) >= 0:
		return errors.New("there are two primary keys")
	case primary:
		k.name = primaryName
	case name == "":
		k.name = k.columns[0]
		for n := 2; d.key(k.name) >= 0; n++ {
			k.name = fmt.Sprint(k.columns[0], "_", n)
		}
	case d.key(name) >= 0:
		return fmt.Errorf("there are two keys named %s", name)
	}
	d.keys = append(d.keys, k)
	return nil
}

func (d definition) build(number int) (*table, error) {
	if len(d.columns) > maxColumns || len(d.keys) > maxColumns {
		return nil, unsupported("a table of more than %d columns or keys", maxColumns)
	}
	t := &table{number: number, name: d.name, definition: d, serial: -1}
	for _, def := range d.columns {
		if err := t.addColumn(&def.ColumnDefinition, def.inherited); err != nil {
			return nil, fmt.Errorf("column %s: %w", def.Name.String(), err)
		}
	}
	for _, k := range d.keys {
		if err := t.addIndex(k); err != nil {
			return nil, err
		}
	}
	if t.serial >= 0 && !slices.ContainsFunc(d.keys, func(k keyDefinition) bool { return t.column(k.columns[0]) == t.serial }) {
		return nil, errors.New("the AUTO_INCREMENT column must begin a key")
	}
	t.arrangeIndexes()
	if i := slices.IndexFunc(t.omittedKeys, func(o omission) bool { return o.kind == uniqueKey && (t.keyless || o.name == primaryName) }); i >= 0 {
		return nil, t.omittedKeys[i].explain(t) // InnoDB may order the rows by it
	}
	return t, nil
}

func (t *table) addColumn(def *sqlparser.ColumnDefinition, inherited string) error {
	col, err := newColumn(def, t.definition.product, inherited)
	if isDeferrable(err) {
		col = unusableColumn(def, t.name, err)
	} else if err != nil {
		return err
	}
	if t.column(col.name) >= 0 {
		return errors.New("it is defined twice")
	}
	if col.unusable != nil {
		t.columns = append(t.columns, col)
		return nil
	}
	if def.Type.Autoincrement {
		if t.serial >= 0 || col.kind != integer {
			return errors.New("only one column, an integer, can be AUTO_INCREMENT")
		}
		t.serial, col.notNull = len(t.columns), true
	}
	t.columns = append(t.columns, col)
	if col.initial, err = t.compileDefault(col, def.Type.Default); err != nil {
		return err
	}
	col.onUpdate, err = t.compileDefault(col, def.Type.OnUpdate)
	return err
}

// compileDefault compiles DEFAULT or ON UPDATE. One that is not simulated fails when a statement needs it.
func (t *table) compileDefault(col *column, node sqlparser.Expr) (expr, error) {
	if node == nil {
		return nil, nil
	}
	c := newCompiler(t.definition.product)
	e := c.compile(node)
	if c.placeholders > 0 || len(c.sites) > 0 || len(columnsIn(node)) > 0 {
		c.err = unsupported("a value that depends on the row or on the session")
	}
	if c.err == nil && !c.usesClock {
		var s scope
		s.check(col.store(e(&s), func() bool { return false }))
		c.fail(s.err)
	}
	switch {
	case isDeferrable(c.err):
		err := fmt.Errorf("the DEFAULT of column %s: %w", col.name, c.err)
		return func(s *scope) value { return s.check(value{}, err) }, nil
	case c.err != nil:
		return nil, fmt.Errorf("invalid DEFAULT: %w", c.err)
	}
	t.usesClock = t.usesClock || c.usesClock
	return e, nil
}

func (t *table) addIndex(k keyDefinition) error {
	ix := &index{table: t, name: k.name, unique: k.unique}
	simulated := !k.partial
	for _, name := range k.columns {
		i := t.column(name)
		if i < 0 {
			return fmt.Errorf("a key names the unknown column %s", name)
		}
		col := t.columns[i]
		if col.unusable != nil || col.members != nil || strings.HasSuffix(col.typeName, "text") || strings.HasSuffix(col.typeName, "blob") {
			simulated = false
		}
		col.notNull = col.notNull || k.name == primaryName
		ix.columns = append(ix.columns, i)
	}
	switch {
	case simulated:
		t.indexes = append(t.indexes, ix)
	case k.unique:
		t.omittedKeys = append(t.omittedKeys, omission{kind: uniqueKey, name: k.name, columns: k.columns})
	default:
		t.omittedKeys = append(t.omittedKeys, omission{kind: plainKey, name: k.name, columns: k.columns})
	}
	return nil
}

// arrangeIndexes puts the indexes in the order in which InnoDB writes them. Without a primary key
// it clusters by the first unique key that cannot be NULL, or else by a hidden number.
func (t *table) arrangeIndexes() {
	const primary, uniqueNotNull, unique, other = 0, 1, 2, 3
	rank := func(ix *index) int {
		switch {
		case ix.name == primaryName:
			return primary
		case !ix.unique:
			return other
		case slices.ContainsFunc(ix.columns, func(c int) bool { return !t.columns[c].notNull }):
			return unique
		default:
			return uniqueNotNull
		}
	}
	slices.SortStableFunc(t.indexes, func(a, b *index) int { return rank(a) - rank(b) })
	if t.keyless = len(t.indexes) == 0 || rank(t.indexes[0]) > uniqueNotNull; t.keyless {
		t.indexes = slices.Insert(t.indexes, 0, &index{table: t, name: hiddenName, columns: []int{len(t.columns)}})
	}
	for i, ix := range t.indexes {
		ix.number = i
	}
}
