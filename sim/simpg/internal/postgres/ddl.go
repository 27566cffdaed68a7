package postgres

import (
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
	"github.com/locksim/locksim/sim/simpg/internal/syntax"
)

// ddl is a statement that changes the catalog. It works on copies that only its transaction sees,
// and if it must wait, it puts those back as they were and later starts afresh.
type ddl struct {
	*run
	sql string
}

const aView = "views"

var definers map[string]func(*ddl, *syntax.Node)

func init() {
	definers = map[string]func(*ddl, *syntax.Node){
		"CreateStmt": (*ddl).createTable, "IndexStmt": (*ddl).createIndex, "AlterTableStmt": (*ddl).alterTable,
		"RenameStmt": (*ddl).rename, "DropStmt": (*ddl).drop, "TruncateStmt": (*ddl).truncate, "AlterSeqStmt": (*ddl).alterSequence,
		"CreateSeqStmt": func(d *ddl, n *syntax.Node) {
			if name := d.newName(nameOf(n.Get("sequence"))); d.isNew(name, n) {
				d.createSequence(name, "", datum.Int8, n.List("options"))
			}
		},
		"CreateSchemaStmt": func(d *ddl, n *syntax.Node) {
			refuse(n, map[string]string{"schemaElts": "CREATE SCHEMA with its contents"})
			if name := n.Text("schemaname"); (name != "public" || d.relation(d.me, name) == nil) && d.isNew(name, n) {
				d.create(relation{definition: &definition{kind: aSchema, name: name}})
			}
		},
		"CreateEnumStmt": func(d *ddl, n *syntax.Node) {
			d.create(relation{definition: &definition{kind: anEnum, name: d.newName(n.Names("typeName")), labels: n.Names("vals")}})
		},
		"AlterEnumStmt":    (*ddl).addLabel,
		"CreateDomainStmt": func(*ddl, *syntax.Node) {}, // a column of it is only stored
		"ViewStmt":         func(d *ddl, n *syntax.Node) { d.placeholder(nameOf(n.Get("view")), aView) },
		"CreateTableAsStmt": func(d *ddl, n *syntax.Node) {
			d.placeholder(nameOf(n.Get("into", "rel")), "tables and materialized views that are made from a query")
		},
		"CreateTrigStmt": (*ddl).createTrigger,
		"RuleStmt": func(d *ddl, n *syntax.Node) {
			if t, verb := d.table(n, accessExclusive), strings.TrimPrefix(n.Text("event"), "CMD_"); verb == "SELECT" {
				t.refused = aView
			} else {
				t.obstacles = append(t.obstacles, obstacle{n.Text("rulename"), "a table with a rule", []string{verb}})
			}
		},
	}
}

func tagOf(s syntax.Statement) string {
	words := strings.Fields(strings.ToUpper(syntax.OneLine(s.SQL)))
	words = slices.DeleteFunc(words, func(w string) bool { return w == "UNIQUE" || w == "UNLOGGED" })
	if words[0] == "TRUNCATE" {
		words[1] = "TABLE"
	}
	return words[0] + " " + words[1]
}

func (r *run) define(s syntax.Statement) string {
	tag, tx := tagOf(s), r.me.tx
	r.mustBeWritable(tag)
	if len(tx.savepoints) > 0 {
		panic(pgerr.Refusal(tag + " after a savepoint"))
	}
	before := tx.private
	tx.private, tx.queried = cloneRelations(before), true
	if suspends(func() { definers[s.Kind()](&ddl{r, s.SQL}, s.Node) }) {
		tx.private = before
		panic(suspension{})
	}
	if tx.snapshot = tx.isolation >= repeatableRead; !r.loading {
		r.shared.learn(r.catalog(r.me))
	}
	return tag
}

func (d *ddl) newName(parts []string) string {
	schemas := d.names().schemas()
	if len(parts) > 1 {
		if schemas = parts[len(parts)-2:]; d.relation(d.me, schemas[0]) == nil {
			panic(pgerr.New("3F000", "schema %q does not exist", schemas[0]))
		}
	}
	if len(schemas) == 0 {
		panic(pgerr.New("3F000", "no schema has been selected to create in"))
	}
	return schemas[0] + "." + parts[len(parts)-1]
}

// isNew is false if IF NOT EXISTS finds the name. That does not see what another transaction is
// making: the statement waits for it, and then fails on the catalog's own unique index.
func (d *ddl) isNew(name string, n *syntax.Node) bool {
	existed := d.onceValue(func() datum.Value { return datum.Truth(d.relation(d.me, name) != nil) }).True()
	if !existed {
		d.pauseOnce()
	}
	switch {
	case existed && n.Has("if_not_exists"):
		return false
	case existed && !strings.Contains(name, "."):
		panic(pgerr.New("42P06", "schema %q already exists", name))
	case existed:
		panic(exists(name))
	case d.relation(d.me, name) != nil:
		panic((&definition{name: "pg_catalog.pg_type"}).broken("23505", "pg_type_typname_nsp_index", "duplicate key value violates unique constraint %q"))
	}
	return true
}

func exists(name string) *pgerr.Error {
	return pgerr.New("42P07", "relation %q already exists", bare(name))
}

func (d *ddl) create(r relation) {
	if d.relation(d.me, r.name) != nil {
		panic(exists(r.name))
	}
	for _, other := range d.sessions {
		if other != d.me && other.tx != nil && indexOf(other.tx.private, r.name) >= 0 {
			d.awaitTransaction(other.pid)
		}
	}
	d.keep(r)
}

// keep stores a private copy. The pointer is good until the next is stored.
func (d *ddl) keep(r relation) *relation {
	copied := *r.definition
	copied.columns, copied.indexes = slices.Clone(copied.columns), slices.Clone(copied.indexes)
	copied.checks, copied.foreign, copied.obstacles = slices.Clone(copied.checks), slices.Clone(copied.foreign), slices.Clone(copied.obstacles)
	sum := sha256.Sum256([]byte(copied.history + d.me.setting("search_path") + d.sql))
	copied.history = string(sum[:12])
	r.definition, r.versions = &copied, slices.Clone(r.versions)
	tx := d.me.tx
	tx.private = append(slices.DeleteFunc(tx.private, func(old relation) bool { return old.name == r.name }), r)
	return &tx.private[len(tx.private)-1]
}

// edit locks a relation, and returns a copy to change. No mode that DDL takes lets others write.
func (d *ddl) edit(name string, mode lockMode) *relation {
	d.lockTable(name, mode, true)
	for _, other := range d.sessions {
		if other != d.me && other.tx != nil && indexOf(other.tx.private, name) >= 0 {
			panic(pgerr.Refusal("two open transactions that both index " + name))
		}
	}
	return d.keep(*d.relation(d.me, name))
}

func (d *ddl) table(n *syntax.Node, mode lockMode) *relation {
	return d.edit(d.names().must(nameOf(n.Get("relation"))).name, mode)
}

func (d *ddl) placeholder(parts []string, refused string) {
	if name := d.newName(parts); d.relation(d.me, name) == nil {
		d.create(relation{definition: &definition{name: name, refused: refused}})
	}
}

func (d *ddl) createTrigger(n *syntax.Node) {
	t, o := d.table(n, shareRowExclusive), obstacle{name: n.Text("trigname"), what: "a table with a trigger"}
	for i, verb := range []string{"INSERT", "DELETE", "UPDATE", "TRUNCATE"} {
		if n.Int("events")&(4<<i) != 0 { // as in pg_trigger.h
			o.verbs = append(o.verbs, verb)
		}
	}
	t.obstacles = append(t.obstacles, o)
}

func (d *ddl) addLabel(n *syntax.Node) {
	refuse(n, map[string]string{"oldVal": "renaming the value of an enum"})
	enum := d.edit(d.names().must(n.Names("typeName")).name, accessExclusive)
	old, labels := enum.labels, append(slices.Clone(enum.labels), n.Text("newVal"))
	enum.labels = labels
	for _, def := range d.names().definitions {
		for i, c := range def.columns {
			if c.Type == datum.Enum && slices.Equal(c.Labels, old) {
				d.edit(def.name, accessExclusive).columns[i].Labels = labels
			}
		}
	}
}
