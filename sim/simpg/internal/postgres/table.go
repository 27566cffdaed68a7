package postgres

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
	"github.com/locksim/locksim/sim/simpg/internal/syntax"
)

func (d *ddl) createTable(n *syntax.Node) {
	if n.Text("relation", "relpersistence") == "t" {
		panic(pgerr.Refusal("temporary tables"))
	}
	name := d.newName(nameOf(n.Get("relation")))
	if !d.isNew(name, n) {
		return
	}
	d.create(relation{definition: &definition{name: name}})
	t := d.relation(d.me, name).definition
	if n.Has("partspec") || n.Has("inhRelations") || n.Has("ofTypename") {
		t.refused = partitions
		for _, parent := range n.List("inhRelations") {
			d.edit(d.names().must(nameOf(parent)).name, accessExclusive).refused = partitions
		}
		return
	}
	var constraints []func()
	for _, element := range n.List("tableElts") {
		switch element.Kind() {
		case "ColumnDef":
			constraints = append(constraints, d.addColumn(t, element))
		case "Constraint":
			constraints = append(constraints, func() { d.constrain(t, element, "") })
		default:
			t.refused = "a table that is made LIKE another"
			return
		}
	}
	for _, add := range constraints {
		add()
	}
}

const partitions = "partitions and inheritance"

// addColumn returns what adds its constraints, which may be about later columns.
func (d *ddl) addColumn(t *definition, n *syntax.Node) func() {
	c := column{name: n.Text("colname"), Spec: d.names().spec(n.Get("typeName"))}
	if t.column(c.name) >= 0 {
		panic(pgerr.New("42701", "column %q of relation %q already exists", c.name, bare(t.name)))
	}
	if serial, ok := map[string]datum.Type{
		"smallserial": datum.Int2, "serial2": datum.Int2, "serial": datum.Int4, "serial4": datum.Int4, "bigserial": datum.Int8, "serial8": datum.Int8,
	}[n.Names("typeName", "names")[0]]; ok {
		c.Type = serial
		d.number(t, &c, nil)
	}
	if collation := n.Names("collClause", "collname"); collation != nil && d.collates(collation) {
		c.Spec = datum.Spec{Type: datum.Other, Written: "text with the collation " + strings.Join(collation, ".")}
	}
	t.columns = append(t.columns, c)
	return func() {
		for _, constraint := range n.List("constraints") {
			d.constrain(t, constraint, c.name)
		}
	}
}

// collates reports whether a collation may take different texts for equal, as no built-in one does.
func (d *ddl) collates(name []string) bool {
	return len(name) > 1 && name[0] != "pg_catalog" || len(name) == 1 && !slices.Contains([]string{"C", "POSIX", "default"}, name[0])
}

// number gives a column a sequence of its own.
func (d *ddl) number(t *definition, c *column, options []*syntax.Node) {
	c.notNull, c.sequence = true, t.name+"_"+c.name+"_seq"
	for _, option := range options {
		if option.Text("defname") == "sequence_name" {
			c.sequence = d.newName(option.Names("arg", "items"))
		}
	}
	d.createSequence(c.sequence, t.name, c.Type, options)
}

// constrain adds a constraint of the table, or else of the column own.
func (d *ddl) constrain(t *definition, n *syntax.Node, own string) {
	columns := append(n.Names("keys"), n.Names("fk_attrs")...)
	if own != "" {
		columns = []string{own}
	}
	name := func(suffix string, parts ...string) string {
		return cmp.Or(n.Text("conname"), d.freeName(t, strings.Join(slices.Concat([]string{bare(t.name)}, parts, []string{suffix}), "_")))
	}
	obstruct := func(what string) { t.obstacles = append(t.obstacles, obstacle{n.Text("conname"), what, rowWrites}) }
	if n.Has("deferrable") || n.Has("indexname") || n.Has("nulls_not_distinct") {
		obstruct("a constraint that is DEFERRABLE, USING INDEX or NULLS NOT DISTINCT")
	}
	switch kind := strings.TrimPrefix(n.Text("contype"), "CONSTR_"); kind {
	case "NULL", "ATTR_NOT_DEFERRABLE", "ATTR_IMMEDIATE":
	case "NOTNULL":
		t.columns[t.mustColumn(own)].notNull = true
	case "DEFAULT":
		t.columns[t.mustColumn(own)].fallback = n.Get("raw_expr")
	case "IDENTITY":
		c := &t.columns[t.mustColumn(own)]
		c.always = n.Text("generated_when") == "a"
		d.number(t, c, n.List("options"))
	case "CHECK":
		t.checks = append(t.checks, check{name("check", columns...), n.Get("raw_expr")})
	case "PRIMARY", "UNIQUE":
		i := index{name: name("key", columns...), columns: columns, unique: true, primary: kind == "PRIMARY"}
		for _, position := range t.positions(columns) {
			i.expressions = append(i.expressions, syntax.Column(t.columns[position].name))
			if i.primary {
				i.name, t.columns[position].notNull = name("pkey"), true
			}
		}
		t.indexes = append(t.indexes, i)
	case "FOREIGN":
		parent := d.names().must(nameOf(n.Get("pktable")))
		key := foreignKey{name("fkey", columns...), parent.name, columns, n.Names("pk_attrs"), n.Text("fk_del_action"), n.Text("fk_upd_action")}
		if i := slices.IndexFunc(parent.indexes, func(i index) bool { return i.primary }); key.parentColumns == nil && i >= 0 {
			key.parentColumns = parent.indexes[i].columns
		}
		t.foreign = append(t.foreign, key)
	case "GENERATED":
		t.columns[t.mustColumn(own)].generated = true
	case "EXCLUSION":
		obstruct("exclusion constraints")
	default:
		obstruct("a constraint that is DEFERRABLE")
	}
}

// rowWrites are the statements that a constraint bears on.
var rowWrites = []string{"INSERT", "UPDATE"}

func (d *ddl) freeName(t *definition, stem string) string {
	name := stem
	for i := 1; d.indexed(name) != "" || slices.ContainsFunc(t.checks, func(c check) bool { return c.name == name }); i++ {
		name = stem + strconv.Itoa(i)
	}
	return name
}

func (d *ddl) createIndex(n *syntax.Node) {
	if n.Has("concurrent") && !d.loading {
		panic(pgerr.Refusal("CREATE INDEX CONCURRENTLY outside the schema"))
	}
	table := d.names().must(nameOf(n.Get("relation"))).name
	d.lockTable(table, share, true)
	if name := n.Text("idxname"); schemaOf(d.indexed(name)) == schemaOf(table) {
		if n.Has("if_not_exists") {
			return
		}
		panic(exists("." + name))
	}
	t := d.edit(table, share)
	i := index{where: n.Get("whereClause"), unique: n.Has("unique")}
	for _, element := range n.List("indexParams") {
		if element.Has("name") && t.refused == "" {
			t.mustColumn(element.Text("name"))
		}
		i.columns, i.expressions = append(i.columns, element.Text("name")), append(i.expressions, elementOf(element))
	}
	i.name = cmp.Or(n.Text("idxname"), d.freeName(t.definition, bare(table)+"_"+strings.Join(i.columns, "_")+"_idx"))
	if n.Has("nulls_not_distinct") {
		t.obstacles = append(t.obstacles, obstacle{i.name, "an index with NULLS NOT DISTINCT", rowWrites})
	}
	if t.indexes = append(t.indexes, i); i.unique {
		d.revalidate(table)
	}
}

// revalidate checks the rows that a table has against its new constraints.
func (d *ddl) revalidate(table string) {
	r := d.relation(d.me, table)
	if r.isEmpty() || r.refused != "" {
		return
	}
	t := newCompiler(d.names()).target(r.definition)
	t.unchecked = nil // those are refused when a row is written
	for v := range r.all() {
		if !v.isCurrent(d.me.pid) {
			continue
		}
		t.validate(d.run, nil, v.values)
		for _, index := range t.unique {
			if d.duplicate(t, index, v.values, v.row) != nil {
				panic(t.broken("23505", index.name, "could not create unique index %q"))
			}
		}
	}
}

func (d *definition) dropConstraint(name string) (found bool) {
	count := func() int { return len(d.indexes) + len(d.checks) + len(d.foreign) + len(d.obstacles) }
	before := count()
	d.obstacles = slices.DeleteFunc(d.obstacles, func(o obstacle) bool { return o.name == name })
	d.indexes = slices.DeleteFunc(d.indexes, func(i index) bool { return i.name == name })
	d.checks = slices.DeleteFunc(d.checks, func(c check) bool { return c.name == name })
	d.foreign = slices.DeleteFunc(d.foreign, func(f foreignKey) bool { return f.name == name })
	return count() < before
}
