package postgres

import (
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
	"github.com/locksim/locksim/sim/simpg/internal/syntax"
)

type kind uint8

const (
	aTable kind = iota
	aSequence
	aSchema
	anEnum
	dropped // by a transaction that is still open
)

// definition is never changed once a statement has ended.
type definition struct {
	kind    kind
	name    string // with its schema and a dot before it, unless it is one
	history string // a hash of the statements that made it, which stands for the other fields in a key
	refused string // what it has or is that is not simulated. It loads, but cannot be used

	columns   []column
	indexes   []index
	checks    []check
	foreign   []foreignKey
	obstacles []obstacle

	step, least, most int64 // of a sequence
	cycles            bool
	owner             string // the table with which it is dropped

	labels []string // of an enum
}

type column struct {
	datum.Spec
	name      string
	notNull   bool
	fallback  *syntax.Node // the default
	sequence  string       // the default instead, for a serial or an identity
	always    bool         // it is an identity that is GENERATED ALWAYS
	generated bool         // it is computed from others, which is not simulated, so it cannot be read
}

// obstacle is something that is not simulated and bears only on some writes, such as a trigger.
type obstacle struct {
	name, what string
	verbs      []string
}

func (d *definition) mustAllow(verb string) {
	for _, o := range d.obstacles {
		if slices.Contains(o.verbs, verb) {
			panic(pgerr.Refusal(o.what + " (" + d.name + ")"))
		}
	}
}

type index struct {
	name            string
	columns         []string // "" for an expression
	expressions     []*syntax.Node
	where           *syntax.Node
	unique, primary bool
}

type check struct {
	name string
	rule *syntax.Node
}

type foreignKey struct {
	name, parent           string
	columns, parentColumns []string
	onDelete, onUpdate     string // as the parse tree has them: "a" for no action, "r" for restrict
}

func bare(name string) string {
	_, own, _ := strings.Cut(name, ".")
	return own
}

func schemaOf(name string) string {
	schema, _, _ := strings.Cut(name, ".")
	return schema
}

func (d *definition) column(name string) int {
	return slices.IndexFunc(d.columns, func(c column) bool { return c.name == name })
}

func (d *definition) mustColumn(name string) int {
	i := d.column(name)
	if i < 0 {
		panic(pgerr.New("42703", "column %q of relation %q does not exist", name, bare(d.name)))
	}
	return i
}

// isKey reports whether a foreign key could refer to the column, so that a change needs the strongest lock.
func (d *definition) isKey(column int) bool {
	return slices.ContainsFunc(d.indexes, func(i index) bool {
		return i.unique && i.where == nil && !slices.Contains(i.columns, "") && slices.Contains(i.columns, d.columns[column].name)
	})
}

func (d *definition) keyChanged(old, values []datum.Value) bool {
	for i := range old {
		if old[i] != values[i] && d.isKey(i) {
			return true
		}
	}
	return false
}

// catalog is the definitions that a session sees.
type catalog struct {
	key         [sha256.Size]byte
	definitions []*definition
}

func (s *server) catalog(me *session) (c catalog) {
	relations := s.relations
	if me.tx != nil && len(me.tx.private) > 0 {
		relations = overlay(relations, me.tx.private)
	}
	var histories []byte
	for _, r := range relations {
		c.definitions, histories = append(c.definitions, r.definition), append(append(histories, r.name...), r.history...)
	}
	c.key = sha256.Sum256(histories)
	return c
}

func (c catalog) find(name string) *definition {
	if i := slices.IndexFunc(c.definitions, func(d *definition) bool { return d.name == name }); i >= 0 {
		return c.definitions[i]
	}
	return nil
}

// names is a catalog seen through a search path.
type names struct {
	catalog
	path string
}

func (r *run) names() names { return names{r.catalog(r.me), r.me.setting("search_path")} }

func (n names) schemas() (list []string) {
	for schema := range strings.SplitSeq(n.path, ",") {
		if schema = strings.Trim(schema, `" `); n.find(schema) != nil {
			list = append(list, schema)
		}
	}
	return list
}

// lookUp takes a name with or without its schema, and returns nil if there is none such.
func (n names) lookUp(parts []string) *definition {
	schemas, name := n.schemas(), parts[len(parts)-1]
	if len(parts) > 1 {
		schemas = parts[len(parts)-2 : len(parts)-1]
	}
	for _, schema := range schemas {
		if d := n.find(schema + "." + name); d != nil {
			return d
		}
	}
	return nil
}

func (n names) must(parts []string) *definition {
	d, name := n.lookUp(parts), strings.Join(parts, ".")
	switch {
	case d == nil && (strings.HasPrefix(name, "pg_") || strings.HasPrefix(name, "information_schema.")):
		panic(pgerr.Refusal("the system catalog " + name))
	case d == nil:
		panic(pgerr.New("42P01", "relation %q does not exist", name))
	}
	return d
}

// table returns one that can be used.
func (n names) table(rangeVar *syntax.Node) *definition {
	d := n.must(nameOf(rangeVar))
	switch {
	case d.refused != "":
		panic(pgerr.Refusal(d.refused + " (" + d.name + ")"))
	case d.kind != aTable:
		panic(pgerr.Refusal("using " + d.name + " as a table"))
	}
	return d
}

func nameOf(rangeVar *syntax.Node) []string {
	if rangeVar.Has("schemaname") {
		return []string{rangeVar.Text("schemaname"), rangeVar.Text("relname")}
	}
	return []string{rangeVar.Text("relname")}
}

// splitName reads a name that is given as a text.
func splitName(text string) []string {
	parts := strings.Split(text, ".")
	for i, part := range parts {
		if parts[i] = strings.Trim(part, `"`); parts[i] == part {
			parts[i] = strings.ToLower(part)
		}
	}
	return parts
}

// spec reads a TypeName.
func (n names) spec(typeName *syntax.Node) datum.Spec {
	parts := typeName.Names("names")
	s := datum.Spec{Type: datum.Named(parts[len(parts)-1])}
	for _, modifier := range typeName.List("typmods") {
		s.Modifiers = append(s.Modifiers, modifier.Int("ival", "ival"))
	}
	if d := n.lookUp(parts); s.Type == datum.Other && d != nil && d.kind == anEnum {
		s = datum.Spec{Type: datum.Enum, Labels: d.labels}
	}
	if typeName.Has("arrayBounds") {
		s = datum.Spec{Type: datum.Other, Written: parts[len(parts)-1] + "[]"}
	} else if s.Type == datum.Other {
		s.Written = parts[len(parts)-1]
	}
	return s
}
