package innodb

import (
	"math"
	"slices"
)

// plan is a way to find a statement's rows. It decides what is locked.
type plan struct {
	index      *index
	spans      []span // those still to be read
	equality   bool   // each span is one value of the index's first columns
	unique     bool   // each span is one value of a unique key
	sorted     bool   // rows come in the order that the statement wants
	descending bool
	firstOnly  bool // for MIN or MAX
}

// choosePlan leaves to the search what the optimizer would decide from its statistics.
func (x *execution) choosePlan() (plan, error) {
	plans, err := x.plans()
	if err != nil {
		return plan{}, err
	}
	if plans = x.withoutWasteful(plans); len(plans) == 1 {
		return plans[0], nil
	}
	if x.schema.product != Either { // whose options keep the order by which saved schedules number them
		slices.SortStableFunc(plans, func(a, b plan) int { return a.rank() - b.rank() })
	}
	labels := make([]string, len(plans))
	for i, p := range plans {
		if labels[i] = p.String(); i > 0 {
			labels[i] += planAdvice
		}
	}
	taken := x.choose(labels...)
	x.made[len(x.made)-1].isPlan = true
	return plans[taken], nil
}

// plannerPass is the name by which Search.Skip leaves out every plan but the likeliest.
const plannerPass = "planner"

const planAdvice = " (the optimizer may choose this; a WHERE on the whole primary key alone leaves it no choice)"

// rank is lower for a plan that is likely to read less.
func (p plan) rank() int {
	return slices.Index([]bool{
		p.lookup() && p.index.clustered(), p.lookup(), p.firstOnly, p.equality && p.sorted, p.equality,
		!unbounded(p.spans) && p.sorted, !unbounded(p.spans), p.sorted, true,
	}, true)
}

// On a table of more than largeTable rows, the optimizer is taken to pass over a plan that reads that many
// records, if another reads less than a tenth of them. It counts the records of a range when it plans.
const largeTable, wasteFactor = 500, 10

func (x *execution) withoutWasteful(plans []plan) []plan {
	if x.table.isListing || x.tables[x.table.number].rows.loadedCount() <= largeTable {
		return plans
	}
	reads := func(p plan) (records int) {
		for _, s := range p.spans {
			records += len(x.tables[x.table.number].rows.loadedIn(p.index, s))
		}
		if p.firstOnly {
			return 1
		}
		if p.sorted && !x.aggregate && x.filtersByIndex(p.index) {
			return int(min(int64(records), x.wanted))
		}
		return records
	}
	least := math.MaxInt
	for _, p := range plans {
		if len(p.spans) > 0 {
			least = min(least, reads(p))
		}
	}
	return slices.DeleteFunc(plans, func(p plan) bool { return reads(p) > largeTable && reads(p)/wasteFactor > least })
}

// filtersByIndex reports whether WHERE reads only the index's own columns, so that a LIMIT soon ends its search.
func (st *statement) filtersByIndex(ix *index) bool { return st.filtered&^columnSet(ix.columns) == 0 }

// columnSet has one bit for each of the columns.
func columnSet(columns []int) (set uint64) {
	for _, c := range columns {
		set |= 1 << c
	}
	return set
}

func (p plan) String() string {
	how := ""
	if !p.sorted {
		how = ", and sorts"
	}
	switch {
	case len(p.spans) == 0:
		return "sees that no row can match"
	case p.firstOnly:
		return "reads one end of index " + p.index.name
	case p.index.clustered() && unbounded(p.spans):
		return "scans the whole table" + how
	default:
		return "searches index " + p.index.name + how
	}
}

// plans lists at least one plan, unless it fails.
func (x *execution) plans() ([]plan, error) {
	nothing := plan{index: x.table.indexes[0]}
	allowed := x.allowed()
	var searches, lookups []plan
	for _, ix := range x.table.indexes {
		p := search(ix, ix.columns, allowed)
		if len(p.spans) == 0 && x.mode != unlocked && len(x.extrema) > 0 {
			return nil, unsupported("a locking MIN or MAX whose WHERE no row can meet")
		}
		if len(p.spans) == 0 || x.wanted == 0 {
			return []plan{nothing}, nil
		}
		if !ix.unique && !ix.clustered() {
			// A secondary record ends with the clustered key, by which a search may narrow further.
			if extended := search(ix, ix.sortedBy(), allowed); !slices.Equal(extended.spans, p.spans) {
				searches = append(searches, extended)
			}
		}
		if searches = append(searches, p); p.lookup() && x.equates(ix) {
			lookups = append(lookups, p)
		}
	}
	if len(lookups) > 0 && x.verb == selecting && x.contention != skipLocked {
		searches = lookups // anything else weighs a unique key against the others
	}
	var plans []plan
	for _, p := range searches {
		plans = append(plans, x.variants(p, allowed)...)
		for _, end := range x.extrema {
			if ok, _ := provides(p.index, []ordering{end}, allowed); !ok || x.mode == unlocked {
				continue
			}
			if len(x.extrema) > 1 {
				return nil, unsupported("a locking read of several MIN or MAX of a key")
			}
			plans = append(plans, plan{index: p.index, spans: p.spans, descending: end.descending, firstOnly: true, sorted: true})
		}
	}
	for _, p := range searches {
		// On a small table MySQL reads a whole index in place of a range of it, if it needs nothing else.
		isRange := !unbounded(p.spans) && (!p.equality || x.equated&(1<<p.index.columns[0]) == 0)
		if isRange && x.schema.product != MariaDB && x.mode != unlocked && x.covers(p.index) {
			whole := plan{index: p.index, spans: everything}
			whole.sorted, whole.descending = provides(p.index, x.order, allowed)
			plans = append(plans, whole)
		}
	}
	if slices.ContainsFunc(allowed, func(spans []span) bool { return len(spans) == 0 }) {
		plans = append(plans, nothing) // without an index, the optimizer may not notice
	}
	return plans, nil
}

// allowed gives the values that WHERE leaves to each column, and to the hidden one.
func (x *execution) allowed() [][]span {
	allowed := make([][]span, len(x.bounds)+1)
	for i := range allowed {
		allowed[i] = everything
		if i < len(x.bounds) && x.bounds[i] != nil {
			allowed[i] = x.bounds[i](&x.scope)
		}
	}
	return allowed
}

// equates reports whether WHERE gives each of the index's columns with =. A range or a list that leaves
// one value is still weighed as a range.
func (st *statement) equates(ix *index) bool {
	return columnSet(ix.columns)&^st.equated == 0
}

// failsWhilePlanning reports whether the server was reading the statement's row in order to plan. It does so
// for = on a unique key, and may for a range that has only one value.
func (w *step) failsWhilePlanning(p *progress) bool {
	switch {
	case !p.plan.unique || p.contention == skipLocked:
		return p.plan.firstOnly
	case p.equates(p.plan.index):
		return true
	default:
		return p.plan.lookup() && w.schema.product != Either && w.choose("fails after it has sent the columns", "fails before it has sent the columns") == 1
	}
}

func (p plan) lookup() bool { return p.unique && len(p.spans) == 1 }

// variants lists the ways in which the server may use one index.
func (x *execution) variants(p plan, allowed [][]span) []plan {
	if p.lookup() {
		p.sorted = true
		return []plan{p}
	}
	ix, locking := p.index, x.mode != unlocked
	p.sorted, p.descending = provides(ix, x.order, allowed)
	ordered := p.sorted && len(x.order) > 0
	var plans []plan
	if ix.clustered() || !unbounded(p.spans) || ordered || x.covers(ix) {
		plans = append(plans, p)
	}
	if !locking {
		return plans
	}
	if ix.clustered() && len(p.spans) > 1 {
		// Several ranges of a small table can cost more than all of it.
		plans = append(plans, plan{index: ix, spans: everything, sorted: p.sorted, descending: p.descending})
	}
	needlessSort := x.verb != selecting || !ix.clustered() ||
		slices.ContainsFunc(x.order, func(o ordering) bool { return pinned(allowed, o.column) })
	if ordered && needlessSort {
		for _, q := range plans {
			q.sorted, q.descending = false, false
			plans = append(plans, q)
		}
	}
	return plans
}

// pinned reports whether a column can have only one value.
func pinned(allowed [][]span, column int) bool {
	return column >= 0 && len(allowed[column]) == 1 && allowed[column][0].point()
}

// search narrows an index by its columns in turn, for as long as each is held to single values.
func search(ix *index, columns []int, allowed [][]span) plan {
	p := plan{index: ix, spans: everything, unique: ix.unique}
	for _, c := range columns {
		if unbounded(allowed[c]) {
			p.unique = false
			break
		}
		var narrowed []span
		for _, outer := range p.spans {
			for _, s := range allowed[c] {
				narrowed = append(narrowed, span{outer.lo + s.lo, outer.lo + s.hi})
				p.unique = p.unique && s.point() && s.lo != nullTag
			}
		}
		p.spans, p.equality = narrowed, points(allowed[c])
		if !p.equality {
			break
		}
	}
	return p
}

// provides reports whether reading the index, forwards or backwards, gives the order.
func provides(ix *index, order []ordering, allowed [][]span) (ok, descending bool) {
	if len(order) == 0 {
		return true, false
	}
	columns := slices.DeleteFunc(slices.Clone(ix.sortedBy()), func(c int) bool { return pinned(allowed, c) })
	order = slices.DeleteFunc(slices.Clone(order), func(o ordering) bool { return pinned(allowed, o.column) })
	for i, o := range order[:min(len(order), len(columns))] {
		if o.column != columns[i] || o.descending != order[0].descending {
			return false, false
		}
	}
	return true, len(order) > 0 && order[0].descending
}

// covers reports whether a SELECT could be answered from the columns of an index alone.
func (x *execution) covers(ix *index) bool {
	return x.verb == selecting && x.reads&^columnSet(ix.sortedBy()) == 0
}
