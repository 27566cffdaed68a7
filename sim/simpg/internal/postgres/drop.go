package postgres

import (
	"slices"
	"strings"

	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
	"github.com/locksim/locksim/sim/simpg/internal/syntax"
)

func (d *ddl) truncate(n *syntax.Node) {
	refuse(n, map[string]string{"restart_seqs": "RESTART IDENTITY"})
	for _, name := range n.List("relations") {
		t := d.edit(d.names().table(name).name, accessExclusive)
		d.mustBeUnreferenced(t.name, "TRUNCATE of")
		t.mustAllow("TRUNCATE")
		t.removeRows()
	}
}

func (d *ddl) mustBeUnreferenced(table, doing string) {
	for _, child := range d.names().definitions {
		if child.name != table && slices.ContainsFunc(child.foreign, func(f foreignKey) bool { return f.parent == table }) {
			panic(pgerr.Refusal(doing + " a table that a foreign key refers to"))
		}
	}
}

func (d *ddl) drop(n *syntax.Node) {
	what := strings.TrimPrefix(n.Text("removeType"), "OBJECT_")
	for _, object := range n.List("objects") {
		parts := append(object.Names("items"), object.Names("names")...)
		switch what {
		case "FUNCTION", "PROCEDURE", "DOMAIN", "EXTENSION", "POLICY", "STATISTIC_EXT", "PUBLICATION", "AGGREGATE":
		case "TRIGGER", "RULE":
			if table := parts[:len(parts)-1]; d.names().lookUp(table) != nil || !n.Has("missing_ok") {
				t := d.edit(d.names().must(table).name, accessExclusive)
				t.obstacles = slices.DeleteFunc(t.obstacles, func(o obstacle) bool { return o.name == parts[len(parts)-1] })
			}
		case "INDEX":
			if table := d.indexed(parts[len(parts)-1]); table != "" {
				d.edit(table, accessExclusive).dropConstraint(parts[len(parts)-1])
			} else if !n.Has("missing_ok") {
				panic(pgerr.New("42704", "index %q does not exist", parts[len(parts)-1]))
			}
		case "TABLE", "SEQUENCE", "VIEW", "MATVIEW", "TYPE":
			if d.names().lookUp(parts) != nil || !n.Has("missing_ok") {
				d.remove(d.names().must(parts).name)
			}
		case "SCHEMA":
			d.dropSchema(object.Text("sval"), n)
		default:
			panic(pgerr.Refusal("DROP " + what))
		}
	}
}

func (d *ddl) dropSchema(name string, n *syntax.Node) {
	if d.relation(d.me, name) == nil && !n.Has("missing_ok") {
		panic(pgerr.New("3F000", "schema %q does not exist", name))
	}
	for _, def := range d.names().definitions {
		if schemaOf(def.name) != name {
			continue
		} else if def.name != name && n.Text("behavior") != "DROP_CASCADE" {
			panic(pgerr.New("2BP01", "cannot drop schema %s because other objects depend on it", name))
		}
		d.remove(def.name)
	}
}

func (d *ddl) remove(name string) {
	d.lockTable(name, accessExclusive, true)
	for _, other := range d.names().definitions {
		if other.name == name || other.owner == name {
			d.keep(relation{definition: &definition{kind: dropped, name: other.name}})
		} else if refers := func(f foreignKey) bool { return f.parent == name }; slices.ContainsFunc(other.foreign, refers) {
			child := d.edit(other.name, accessExclusive)
			child.foreign = slices.DeleteFunc(child.foreign, refers)
		}
	}
}

// indexed returns the table that has an index of this name, or "".
func (d *ddl) indexed(name string) string {
	for _, def := range d.names().definitions {
		if slices.ContainsFunc(def.indexes, func(i index) bool { return i.name == name }) {
			return def.name
		}
	}
	return ""
}
