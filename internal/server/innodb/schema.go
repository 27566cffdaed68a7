package innodb

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// schema is shared by all the states that have the same tables. It changes only while the script loads.
type schema struct {
	product     Product
	database    *database
	collations  map[string]string // the default one of each database, by its name in lower case
	day         string            // the date of the start, which descriptions leave out
	keepsZeroID bool              // a dump has asked that 0 in an AUTO_INCREMENT column stay 0
	tables      []*table
	created     []string // the CREATE TABLE statements that processes have run
	statements  map[string]*statement
	either      *schema // the same for the product Either, once it has been needed
}

func (s *schema) table(name string) *table {
	for _, t := range s.tables {
		if strings.EqualFold(t.name, name) {
			return t
		}
	}
	return nil
}

// resolve finds the table that a statement names.
func (s *schema) resolve(name sqlparser.TableName) (*table, error) {
	if strings.EqualFold(name.DbQualifier.String(), informationSchema) {
		return s.listing(name.Name.String())
	}
	t, err := s.resolveOwn(name)
	if err != nil {
		return nil, err
	}
	return t, cmp.Or(t.unusable, s.database.check(name.DbQualifier.String()))
}

func isPlainCreate(n *sqlparser.DDL) bool {
	return n.Action == sqlparser.CreateStr && n.TableSpec != nil && !n.Temporary && n.OptSelect == nil
}

func (l *loader) defineTables(n *sqlparser.DDL) error {
	switch {
	case isPlainCreate(n):
		in := cmp.Or(n.Table.DbQualifier.String(), l.schema.database.current)
		if l.nameDatabase(in); l.schema.database.isOther(in) {
			return l.schema.database.refuseSecond(in)
		}
		return l.createTable(n)
	case n.Action == sqlparser.DropStr && len(n.FromTables) > 0:
		return l.dropTables(n)
	case n.Action == sqlparser.RenameStr:
		return l.renameTables(n)
	case n.Action == sqlparser.TruncateStr:
		t, err := l.schema.resolveOwn(n.Table)
		if err == nil {
			l.tables[t.number] = contents{nextID: 1}
		}
		return err
	default:
		return unsupported("DDL other than that of plain tables and their keys")
	}
}

// resolveOwn finds a table that is not one of information_schema. It may be unusable.
func (s *schema) resolveOwn(name sqlparser.TableName) (*table, error) {
	if t := s.table(s.database.tableName(name)); t != nil {
		return t, nil
	}
	if s.database.isOther(name.DbQualifier.String()) {
		return nil, s.database.check(name.DbQualifier.String())
	}
	return nil, fmt.Errorf("unknown table %s", strings.ReplaceAll(sqlparser.String(name), "`", ""))
}

// createTable changes the step's schema in place.
func (w *step) createTable(n *sqlparser.DDL) error {
	name := n.Table.Name.String()
	switch exists := w.schema.table(name) != nil; {
	case exists && n.IfNotExists:
		return nil
	case exists:
		return tableExists(name)
	}
	d := definition{name: name, product: w.schema.product, collation: w.schema.collations[strings.ToLower(w.schema.database.named)]}
	firstID, err := d.read(n.TableSpec)
	if err != nil {
		return err
	}
	t, err := d.build(len(w.tables))
	if err != nil {
		return err
	}
	w.schema.tables, w.tables = plus(w.schema.tables, t), plus(w.tables, contents{nextID: firstID})
	return nil
}

func tableExists(name string) error {
	return &Error{codeTableExists, "42S01", fmt.Sprintf("Table '%s' already exists", name)}
}

// buildCreate compiles the CREATE TABLE of a process. The states that follow it have a schema of their own.
func (b *builder) buildCreate(n *sqlparser.DDL, sql string) {
	b.c.fail(b.schema.database.check(n.Table.DbQualifier.String()))
	b.defines = true
	var extended *schema
	var added contents
	b.control = func(w *step, s *session) error {
		w.commit(s)
		if w.schema.table(n.Table.Name.String()) != nil {
			return w.createTable(n)
		}
		w.wrote = true
		if extended != nil {
			w.schema, w.tables = extended, plus(w.tables, added)
			return nil
		}
		w.schema = new(*w.schema)
		w.schema.created, w.schema.statements, w.schema.either = plus(w.schema.created, sql), map[string]*statement{}, nil
		if err := w.createTable(n); err != nil {
			return err
		}
		extended, added = w.schema, w.tables[len(w.tables)-1]
		return nil
	}
}

func (l *loader) dropTables(n *sqlparser.DDL) error {
	for _, name := range n.FromTables {
		t, err := l.schema.resolveOwn(name)
		if err == nil {
			l.dropTable(t)
		} else if !n.IfExists {
			return err
		}
	}
	return nil
}

func (l *loader) dropTable(t *table) {
	l.tables = slices.Delete(l.tables, t.number, t.number+1)
	l.schema.tables = slices.Delete(l.schema.tables, t.number, t.number+1)
	for i, other := range l.schema.tables {
		other.number = i
	}
}

func (l *loader) renameTables(n *sqlparser.DDL) error {
	for i, from := range n.FromTables {
		t, err := l.schema.resolveOwn(from)
		if err != nil {
			return err
		}
		to := l.schema.database.tableName(n.ToTables[i])
		if other := l.schema.table(to); other != nil && other != t {
			return tableExists(to)
		}
		for _, child := range l.schema.tables {
			for j, o := range child.definition.omissions {
				if strings.EqualFold(o.parent, t.name) {
					child.definition.omissions[j].parent = to
				}
			}
		}
		t.name, t.definition.name = to, to
	}
	return nil
}
