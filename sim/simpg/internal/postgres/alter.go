package postgres

import (
	"cmp"
	"slices"
	"strings"

	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
	"github.com/locksim/locksim/sim/simpg/internal/syntax"
)

// cosmetic changes are about storage, or about rights, which a superuser has anyway.
var cosmetic = strings.Fields(`ChangeOwner SetStatistics SetOptions ResetOptions SetStorage SetCompression SetRelOptions ResetRelOptions
	ClusterOn DropCluster SetLogged SetUnLogged SetTableSpace ReplicaIdentity ValidateConstraint EnableRowSecurity DisableRowSecurity
	ForceRowSecurity NoForceRowSecurity EnableTrig DisableTrig EnableTrigAll DisableTrigAll EnableTrigUser DisableTrigUser`)

func (d *ddl) alterTable(n *syntax.Node) {
	if n.Text("objtype") == "OBJECT_INDEX" || n.Has("missing_ok") && d.names().lookUp(nameOf(n.Get("relation"))) == nil {
		return
	}
	name, constrained := d.table(n, accessExclusive).name, false
	for _, cmd := range n.List("cmds") {
		t, what := d.relation(d.me, name), strings.TrimPrefix(cmd.Text("subtype"), "AT_")
		constrained = constrained || slices.Contains([]string{"AddConstraint", "AddColumn", "SetNotNull", "AlterColumnType"}, what)
		switch {
		case what == "AttachPartition":
			d.edit(d.names().must(nameOf(cmd.Get("def", "name"))).name, accessExclusive).refused = partitions
		case t.refused != "" || slices.Contains(cosmetic, what):
		case what == "AddConstraint":
			d.constrain(t.definition, cmd.Get("def"), "")
		case what == "DropConstraint":
			if !t.dropConstraint(cmd.Text("name")) && !cmd.Has("missing_ok") {
				t.refused = "a table that has lost a constraint of unknown name, " + cmd.Text("name")
			}
		case what == "AddColumn":
			if t.column(cmd.Text("def", "colname")) < 0 || !cmd.Has("missing_ok") {
				d.addColumn(t.definition, cmd.Get("def"))()
				d.fill(name, len(t.columns)-1, func(c *compiler, t *definition, i int) expr { return c.fallback(t, i) })
			}
		case t.column(cmd.Text("name")) >= 0 || !cmd.Has("missing_ok"):
			d.alterColumn(t, what, cmd)
		}
	}
	if constrained {
		d.revalidate(name)
	}
}

func (d *ddl) alterColumn(t *relation, what string, cmd *syntax.Node) {
	name := cmd.Text("name")
	switch what {
	case "ColumnDefault":
		c := &t.columns[t.mustColumn(name)]
		c.fallback, c.sequence = cmd.Get("def"), ""
	case "SetNotNull", "DropNotNull":
		t.columns[t.mustColumn(name)].notNull = what == "SetNotNull"
	case "AddIdentity":
		d.constrain(t.definition, cmd.Get("def"), name)
	case "DropColumn":
		d.dropColumn(t, name)
	case "AlterColumnType":
		i, to := t.mustColumn(name), d.names().spec(cmd.Get("def", "typeName"))
		d.fill(t.name, i, func(c *compiler, t *definition, _ int) (x expr) {
			c.alone(t, func() { x = c.fit(c.expr(cmp.Or(cmd.Get("def", "raw_default"), syntax.Column(name))), to, false) })
			return x
		})
		t.columns[i].Spec = to
	default:
		t.refused = "a table that was altered by " + syntax.OneLine(d.sql)
	}
}

// fill gives a column, which may be new, a value in every row.
func (d *ddl) fill(table string, column int, value func(*compiler, *definition, int) expr) {
	t := d.relation(d.me, table)
	if t.isEmpty() {
		return
	}
	c := newCompiler(d.names())
	x := value(c, t.definition, column)
	if c.plan.usesClock {
		d.stamp(d.me)
	}
	d.rewrite(t, func(old []datum.Value) []datum.Value {
		values := make([]datum.Value, len(t.columns))
		copy(values, old)
		values[column] = x.eval(d.on(old))
		return values
	})
}

func (d *ddl) dropColumn(r *relation, name string) {
	i := r.mustColumn(name)
	r.columns = slices.Delete(r.columns, i, i+1)
	d.rewrite(r, func(old []datum.Value) []datum.Value { return slices.Concat(old[:i], old[i+1:]) })
	r.indexes = slices.DeleteFunc(r.indexes, func(i index) bool { return slices.Contains(i.columns, name) || i.computesFrom(name) })
	r.checks = slices.DeleteFunc(r.checks, func(c check) bool { return c.rule.Mentions(name) })
	r.foreign = slices.DeleteFunc(r.foreign, func(f foreignKey) bool { return slices.Contains(f.columns, name) })
}

func (i index) computesFrom(column string) bool {
	return i.where.Mentions(column) ||
		slices.ContainsFunc(i.expressions, func(n *syntax.Node) bool { return n.Kind() != "ColumnRef" && n.Mentions(column) })
}

func replaced(list []string, old, name string) []string {
	list = slices.Clone(list)
	if i := slices.Index(list, old); i >= 0 {
		list[i] = name
	}
	return list
}

func (d *ddl) rename(n *syntax.Node) {
	old, name := n.Text("subname"), n.Text("newname")
	if n.Has("missing_ok") && d.names().lookUp(nameOf(n.Get("relation"))) == nil && d.indexed(n.Text("relation", "relname")) == "" {
		return
	}
	switch what := strings.TrimPrefix(n.Text("renameType"), "OBJECT_"); what {
	case "TABLE":
		d.renameTable(*d.table(n, accessExclusive), name)
	case "COLUMN":
		d.renameColumn(d.table(n, accessExclusive).definition, old, name)
	case "INDEX":
		old = n.Text("relation", "relname")
		if d.indexed(old) == "" {
			panic(pgerr.New("42P01", "relation %q does not exist", old))
		}
		d.edit(d.indexed(old), accessExclusive).renameConstraint(old, name)
	case "TABCONSTRAINT":
		d.table(n, accessExclusive).renameConstraint(old, name)
	default:
		panic(pgerr.Refusal("renaming a " + strings.ToLower(what)))
	}
}

func (d *definition) renameConstraint(old, name string) {
	swap := func(s *string) { *s = replaced([]string{*s}, old, name)[0] }
	for i := range d.indexes {
		swap(&d.indexes[i].name)
	}
	for i := range d.checks {
		swap(&d.checks[i].name)
	}
	for i := range d.foreign {
		swap(&d.foreign[i].name)
	}
}

// referring calls change for every foreign key that refers to a table.
func (d *ddl) referring(table string, change func(*foreignKey)) {
	for _, child := range d.names().definitions {
		for i, key := range child.foreign {
			if key.parent == table {
				change(&d.edit(child.name, accessExclusive).foreign[i])
			}
		}
	}
}

func (d *ddl) renameTable(t relation, name string) {
	old := t.name
	t.name = schemaOf(old) + "." + name // keep has given the statement a definition of its own
	d.me.tx.private = slices.DeleteFunc(d.me.tx.private, func(r relation) bool { return r.definition == t.definition })
	d.create(t)
	d.keep(relation{definition: &definition{kind: dropped, name: old}})
	d.referring(old, func(key *foreignKey) { key.parent = t.name })
}

func (d *ddl) renameColumn(t *definition, old, name string) {
	if t.refused != "" {
		return
	}
	t.columns[t.mustColumn(old)].name = name
	if slices.ContainsFunc(t.checks, func(c check) bool { return c.rule.Mentions(old) }) ||
		slices.ContainsFunc(t.indexes, func(i index) bool { return i.unique && i.computesFrom(old) }) {
		t.refused = "renaming a column that a CHECK or the expression of a unique index uses"
	}
	for i := range t.indexes {
		index := &t.indexes[i]
		if j := slices.Index(index.columns, old); j >= 0 {
			index.columns, index.expressions = replaced(index.columns, old, name), slices.Clone(index.expressions)
			index.expressions[j] = syntax.Column(name)
		}
	}
	for i, key := range t.foreign {
		t.foreign[i].columns = replaced(key.columns, old, name)
	}
	d.referring(t.name, func(key *foreignKey) { key.parentColumns = replaced(key.parentColumns, old, name) })
}
