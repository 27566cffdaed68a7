package postgres

import (
	"fmt"
	"slices"

	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
	"github.com/locksim/locksim/sim/simpg/internal/syntax"
)

// target is a table that is written, with its constraints compiled.
type target struct {
	*definition
	unique            []*uniqueIndex
	rules             []rule
	unchecked         []unchecked
	parents, children []reference
}

type rule struct {
	name string
	expr
}

// unchecked is a constraint that is not simulated. A write that leaves its columns alone cannot break it.
type unchecked struct {
	why     error
	unique  bool
	columns []int
}

type uniqueIndex struct {
	index
	spelling string // the same for indexes that have the same keys
	types    []datum.Type
	parts    []expr
	covers   expr
	compares []func(a, b datum.Value) int
}

type reference struct {
	foreignKey
	child string
	own   []int // the columns in the target
}

// alone compiles what can see nothing but one row of a table.
func (c *compiler) alone(d *definition, compile func()) {
	outer, reach := c.scope, c.reach
	defer func() { c.scope, c.reach = outer, reach }()
	c.scope = &scope{}
	c.addTable(d, bare(d.name))
	compile()
}

func (r *run) on(values []datum.Value) *env { return &env{run: r, rows: []version{{values: values}}} }

func (c *compiler) target(d *definition) *target {
	t := &target{definition: d}
	constrain := func(unique bool, nodes []*syntax.Node, compile func(*compiler)) {
		own := newCompiler(c.names)
		own.plan = c.plan
		if err := pgerr.Catch(func() { own.alone(d, func() { compile(own) }) }); err != nil {
			u := unchecked{why: own.explain(err), unique: unique}
			for i, column := range d.columns {
				if slices.ContainsFunc(nodes, func(n *syntax.Node) bool { return n.Mentions(column.name) }) {
					u.columns = append(u.columns, i)
				}
			}
			t.unchecked = append(t.unchecked, u)
		}
	}
	for _, i := range d.indexes {
		if i.unique {
			constrain(true, append(slices.Clip(i.expressions), i.where), func(c *compiler) { t.unique = append(t.unique, c.uniqueIndex(i)) })
		}
	}
	for _, check := range d.checks {
		constrain(false, []*syntax.Node{check.rule}, func(c *compiler) { t.rules = append(t.rules, rule{check.name, c.condition(check.rule)}) })
	}
	for _, child := range c.definitions {
		for _, key := range child.foreign {
			if child == d {
				t.parents = append(t.parents, reference{key, d.name, d.positions(key.columns)})
			}
			if key.parent == d.name {
				t.children = append(t.children, reference{key, child.name, d.positions(key.parentColumns)})
			}
		}
	}
	return t
}

func (c *compiler) uniqueIndex(i index) *uniqueIndex {
	u := &uniqueIndex{index: i, spelling: i.where.String(), covers: c.condition(i.where), parts: c.exprs(i.expressions)}
	for j, part := range u.parts {
		u.spelling += i.expressions[j].String()
		u.types, u.compares = append(u.types, part.Type), append(u.compares, datum.Comparer(part.Type, false))
	}
	u.spelling += fmt.Sprint(c.scope.used) // a column's name may have been another's before
	return u
}

func (d *definition) positions(columns []string) (list []int) {
	for _, name := range columns {
		list = append(list, d.mustColumn(name))
	}
	return list
}

// key returns nil for a row that cannot collide with any.
func (u *uniqueIndex) key(r *run, values []datum.Value) []datum.Value {
	if e := r.on(values); u.covers.eval(e).True() {
		if key := evalAll(u.parts, e); !hasNull(key) {
			return key
		}
	}
	return nil
}

func (u *uniqueIndex) equal(a, b []datum.Value) bool {
	for i, compare := range u.compares {
		if a == nil || b == nil || compare(a[i], b[i]) != 0 {
			return false
		}
	}
	return true
}

func (d *definition) broken(code, constraint, format string) *pgerr.Error {
	err := pgerr.New(code, format, constraint)
	err.Table, err.Constraint = bare(d.name), constraint
	return err
}

func (t *target) violation(u *uniqueIndex) *pgerr.Error {
	return t.broken("23505", u.name, "duplicate key value violates unique constraint %q")
}

// validate checks a row that is to be written. Old is nil for a new one.
func (t *target) validate(r *run, old, values []datum.Value) {
	for _, u := range t.unchecked {
		// The schema's own rows are taken to pass a CHECK.
		if !r.loading && (old == nil || !slices.Equal(pick(old, u.columns), pick(values, u.columns)) || t.hasGenerated(u.columns)) {
			panic(u.why)
		}
	}
	for i, c := range t.columns {
		if c.notNull && !c.generated && !values[i].Valid {
			err := pgerr.New("23502", "null value in column %q of relation %q violates not-null constraint", c.name, bare(t.name))
			err.Table, err.Column = bare(t.name), c.name
			panic(err)
		}
	}
	for _, rule := range t.rules {
		if rule.eval(r.on(values)) == datum.Truth(false) {
			panic(t.broken("23514", rule.name, "new row violates check constraint %q"))
		}
	}
}

func (d *definition) hasGenerated(columns []int) bool {
	return slices.ContainsFunc(columns, func(i int) bool { return d.columns[i].generated })
}

// fallback compiles a column's default.
func (c *compiler) fallback(d *definition, i int) (x expr) {
	switch column := d.columns[i]; {
	case column.sequence != "":
		return c.fit(expr{Type: datum.Int8, eval: func(e *env) datum.Value {
			return e.onceValue(func() datum.Value { return e.nextValue(column.sequence) })
		}}, column.Spec, false)
	case column.fallback != nil:
		c.alone(&definition{}, func() { x = c.fit(c.expr(column.fallback), column.Spec, false) })
		return x
	default:
		return constant(column.Type, datum.Value{})
	}
}

// assigned compiles the values for some columns. All are read before any is converted, as on the
// real server, where that order decides the types of parameters.
func (c *compiler) assigned(d *definition, columns []int, nodes []*syntax.Node, overriding bool) []expr {
	list := make([]expr, len(nodes))
	for i, n := range nodes {
		if n.Kind() == "SetToDefault" {
			list[i] = c.fallback(d, columns[i])
		} else if list[i] = c.expr(n); d.columns[columns[i]].always && !overriding {
			panic(pgerr.New("428C9", "column %q can only be set to DEFAULT", d.columns[columns[i]].name))
		}
	}
	for i, x := range list {
		list[i] = c.fit(x, d.columns[columns[i]].Spec, false)
	}
	return list
}

func pick(values []datum.Value, columns []int) (picked []datum.Value) {
	if values == nil {
		return nil
	}
	for _, i := range columns {
		picked = append(picked, values[i])
	}
	return picked
}

// checkReferences has the foreign keys checked at the end of the statement.
func (r *run) checkReferences(t *target, old, values []datum.Value) {
	later := func(key, other []datum.Value, check func()) {
		if key != nil && !hasNull(key) && !slices.Equal(key, other) {
			r.atEnd = append(r.atEnd, func() { r.once(func() []datum.Value { check(); return nil }) })
		}
	}
	for _, ref := range t.parents {
		key := pick(values, ref.own)
		later(key, pick(old, ref.own), func() {
			if !r.lockMatch(ref.parent, ref.parentColumns, key) {
				panic(t.broken("23503", ref.name, "insert or update violates foreign key constraint %q"))
			}
		})
	}
	for _, ref := range t.children {
		key, action := pick(old, ref.own), ref.onUpdate
		if values == nil {
			action = ref.onDelete
		}
		later(key, pick(values, ref.own), func() {
			switch referenced := r.lockMatch(ref.child, ref.columns, key); {
			case referenced && action != "a" && action != "r":
				panic(pgerr.Refusal("a foreign key that cascades or sets a value (" + ref.name + ")"))
			case referenced:
				panic(t.broken("23503", ref.name, "update or delete violates foreign key constraint %q"))
			}
		})
	}
}

func (r *run) lockMatch(table string, names []string, key []datum.Value) bool {
	t := r.relation(r.me, table)
	if t.refused != "" && r.loading {
		return true // the schema's own rows are taken to have their parents
	} else if t.refused != "" {
		panic(pgerr.Refusal(t.refused + " (" + table + ", on the other side of a foreign key)"))
	}
	columns := t.positions(names)
	var lookups []lookup
	for i, column := range columns {
		lookups = append(lookups, columnLookup(t.definition, column, key[i]))
	}
	for v := range t.all(lookups...) {
		if slices.Equal(pick(v.values, columns), key) && v.isCurrent(r.me.pid) {
			if r.tooNew(v) && t.visible(v.row, r.me.pid) == nil {
				panic(pgerr.Refusal("a foreign key that meets a row newer than the transaction's snapshot"))
			}
			return r.takeRow(table, v.row, forKeyShare, waitForRow)
		}
	}
	return false
}
