package innodb

import (
	"cmp"
	"math"
	"slices"

	"github.com/locksim/locksim/internal/engine/wire"
)

// progress is how far a statement has come. It is all that is needed to go on after a wait.
type progress struct {
	*statement
	command wire.Command
	client  client
	scope
	mode mode // the statement's lock, or the one that SERIALIZABLE adds

	// What to return to if the statement fails.
	priorChanges []change
	priorPlaced  int

	plan     plan
	wanted   int64 // LIMIT plus OFFSET
	skip     int64
	matched  int64
	found    []*row // matching rows that have not yet been changed or returned
	gathered bool   // the search is over, and found is in its final order

	tuple    int // the next to insert
	write    write
	reserved int64 // the next AUTO_INCREMENT value that the statement has set aside
	affected int64
	firstID  int64 // the first generated value that was inserted
	rowID    int64 // the AUTO_INCREMENT value of the last row written

	waiting
}

// execution is a statement at work within one step.
type execution struct {
	*step
	*progress
	session     *session
	tx          *transaction
	hiddenAbove int64 // while the schema loads: the hidden number of a row that is not yet in the table
	alone       bool  // no other transaction will ever see its locks, so it need not take them
}

// start evaluates what is fixed for the whole statement.
func (x *execution) start() error {
	x.mode = x.lock
	if x.tx.level == serializable && x.tx.explicit && x.table != nil && !x.table.isListing {
		x.mode = max(x.mode, shared)
	}
	x.priorChanges, x.priorPlaced = x.tx.changes, len(x.tx.placed)
	if x.tx.access == readOnly && x.lock == exclusive && x.table != nil {
		return errReadOnly
	}
	if x.verb == inserting {
		return nil
	}
	if x.table != nil && !x.table.isListing && x.tx.snapshot != nil && x.table.number >= len(x.tx.snapshot) {
		return errTableChanged // it is newer than the snapshot
	}
	for _, e := range x.once {
		e(&x.scope)
	}
	x.skip = x.count(x.offset, 0)
	if x.wanted = x.count(x.limit, math.MaxInt64); x.wanted > 0 {
		x.wanted += min(x.skip, math.MaxInt64-x.wanted)
	}
	if x.exists {
		x.wanted = min(x.wanted, x.skip+1)
	}
	if x.table == nil {
		return nil
	}
	var err error
	x.plan, err = x.choosePlan()
	return cmp.Or(err, x.checkListed())
}

func (x *execution) count(e expr, absent int64) int64 {
	if e == nil {
		return absent
	}
	v := e(&x.scope)
	if v.kind != integer || v.n < 0 {
		return x.check(v, unsupported("a LIMIT or OFFSET of %s", v)).n
	}
	return v.n
}

// run carries the statement on to its end, or to its next wait.
func (x *execution) run() (Result, error) {
	var err error
	var result Result
	switch x.verb {
	case selecting:
		result, err = x.query()
	case inserting:
		err = x.insert()
	default:
		err = x.modify()
	}
	result.Affected = x.affected
	switch {
	case x.firstID != 0:
		result.InsertID, result.sessionID = x.firstID, intValue(x.firstID)
	case x.setID:
		result.InsertID, result.sessionID = x.lastID.n, x.lastID
	default:
		result.InsertID = x.rowID
	}
	return result, cmp.Or(x.err, err)
}

// searching reports whether the statement has more records to read.
func (x *execution) searching() bool {
	if x.plan.firstOnly && x.matched > 0 {
		return x.found[len(x.found)-1].values[x.extrema[0].column].kind == null && len(x.plan.spans) > 0
	}
	return len(x.plan.spans) > 0 && (x.matched < x.wanted || !x.plan.sorted || x.aggregate)
}

// gather finds all the rows, and then sorts and limits them.
func (x *execution) gather() error {
	if x.gathered {
		return nil
	}
	switch {
	case x.table == nil:
		if r := new(row); x.matches(r) {
			x.found = []*row{r}
		}
	case x.mode == unlocked:
		x.readSnapshot()
	}
	for x.searching() {
		if err := x.advance(); err != nil {
			return err
		}
	}
	x.gathered = true
	if !x.aggregate {
		x.sortFound()
		x.found = window(x.found, x.skip, x.wanted)
	}
	return nil
}

func window[S ~[]E, E any](s S, from, to int64) S {
	s = s[:min(int64(len(s)), to)]
	return s[min(int64(len(s)), from):]
}

func (x *execution) sortFound() {
	if x.plan.sorted || len(x.found) < 2 || x.exists {
		return
	}
	order := func(a, b *row) int {
		for _, o := range x.order {
			x.row = a.values
			first := o.by(&x.scope)
			x.row = b.values
			if c := x.compare(first, o.by(&x.scope)); c != 0 && o.descending {
				return -c
			} else if c != 0 {
				return c
			}
		}
		return 0
	}
	x.found = slices.Clone(x.found)
	slices.SortStableFunc(x.found, order)
	// A sort is free to put any of the rows that tie on either side of a LIMIT.
	for i := 0; int64(i) < x.wanted && x.wanted < int64(len(x.found)); i++ {
		if order(x.found[i], x.found[x.wanted]) != 0 {
			continue
		}
		var labels []string
		for _, r := range x.found[i:] {
			if order(x.found[i], r) == 0 {
				labels = append(labels, "breaks a tie in favour of "+x.schema.showRow(x.table, r))
			}
			if len(labels) > maxWays {
				x.check(value{}, errManyWays)
				return
			}
		}
		j := i + x.choose(labels...)
		x.found[i], x.found[j] = x.found[j], x.found[i]
	}
}

func (x *execution) query() (Result, error) {
	if err := x.gather(); err != nil {
		return Result{}, err
	}
	sources := x.found
	if x.aggregate {
		for _, r := range x.found {
			x.group = append(x.group, r.values)
		}
		sources = window([]*row{new(row)}, x.skip, x.wanted)
	}
	result := Result{Columns: x.names}
	if x.exists {
		result.rows = [][]value{{boolValue(len(sources) > 0)}}
		return result, nil
	}
	for _, r := range sources {
		x.row = r.values
		values := make([]value, len(x.outputs))
		for i, output := range x.outputs {
			values[i] = output(&x.scope)
		}
		result.rows = append(result.rows, values)
	}
	if x.discards {
		return Result{}, nil
	}
	return result, nil
}

// modify runs UPDATE and DELETE. Each row is changed as it is found, unless the rows must be
// sorted first or a change could move one ahead of the search.
func (x *execution) modify() error {
	moves := slices.ContainsFunc(x.plan.index.sortedBy(), func(c int) bool {
		return x.assigns(c) || x.verb == updating && c < len(x.table.columns) && x.table.columns[c].onUpdate != nil
	})
	if moves || !x.plan.sorted {
		if err := x.gather(); err != nil {
			return err
		}
	}
	for {
		var err error
		switch {
		case x.write.pending():
			err = x.finishWrite()
			if err == nil {
				x.affected++
			}
		case len(x.found) > 0 && x.verb == deleting:
			x.beginWrite(x.found[0], nil)
			x.found = x.found[1:]
		case len(x.found) > 0:
			err = x.beginUpdate(x.found[0])
			x.found = x.found[1:]
		case x.searching():
			err = x.advance()
		default:
			return nil
		}
		if err != nil {
			return err
		}
	}
}
