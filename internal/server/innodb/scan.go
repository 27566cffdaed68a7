package innodb

import (
	"errors"
	"slices"
)

// readSnapshot finds the rows of a SELECT that takes no locks. If there are no spans, it does not touch the
// table, and so takes no snapshot.
func (x *execution) readSnapshot() {
	spans := slices.Clone(x.plan.spans)
	if len(spans) == 0 {
		return
	}
	if x.plan.descending {
		slices.Reverse(spans)
	}
	visible, stopsEarly := x.visible(x.tx, x.table), (x.plan.sorted || x.exists) && !x.aggregate
	for _, s := range spans {
		for r := range visible.in(x.plan.index, s, x.plan.descending) {
			if stopsEarly && int64(len(x.found)) >= x.wanted {
				break
			}
			if x.matches(r) {
				x.found = append(x.found, r)
			}
		}
	}
	x.plan.spans = nil
}

func (x *execution) matches(r *row) bool {
	if r == nil {
		return false
	}
	x.row = r.values
	return x.holds(x.where)
}

// latest returns the row of a record, or nil, as locking reads and writes see it at every isolation level.
func (x *execution) latest(ix *index, key string) *row {
	r := x.tables[x.table.number].rows.find(ix, key)
	for _, c := range x.tx.changes {
		switch {
		case c.index.table != x.table:
		case c.row != nil && c.row.keys[ix.number] == key:
			return c.row
		case r != nil && c.key == r.keys[0]:
			r = nil
		}
	}
	return r
}

// advance locks the next record of the plan, and adds its row to those found if it matches. After
// a wait it comes back to the same record, and so misses what was inserted behind it meanwhile.
func (x *execution) advance() error {
	if err := x.checkTouched(); err != nil {
		return err
	}
	p := &x.plan
	p.spans = slices.Clone(p.spans)
	at := 0
	if p.descending {
		at = len(p.spans) - 1
	}
	next := x.stepUp
	if p.descending && !p.unique {
		next = x.stepDown
	}
	before := p.spans[at]
	done, err := next(&p.spans[at])
	if errors.Is(err, errWaiting) && x.mayWaitAtUnpurged() {
		// The search may not have come as far as the record, nor locked all of the gap.
		x.request.gap, x.request.short = x.request.gap.doubtful(), true
		if x.request.keepGap || x.choose("waits at a live record", "waits at a deleted record") == 1 {
			p.spans[at] = before
		}
	}
	if done && err == nil {
		p.spans = slices.Delete(p.spans, at, at+1)
	}
	return err
}

func (x *execution) mayWaitAtUnpurged() bool {
	gap := x.request.gap
	return gap.index != nil && x.hasUnpurged(gap.index) && slices.ContainsFunc(x.sessions, func(s *session) bool {
		return s != x.session && s.tx != nil && shareUnpurged(gap, s.tx.gaps, s.tx.locks)
	})
}

func (x *execution) stepUp(s *span) (done bool, err error) {
	p := x.plan
	key := x.nextRecord(p.index, s.lo)
	exact, gap := key == s.lo, x.gapAt(p.index, key, *s, x.mode)
	if key >= s.hi {
		if previous := x.previousRecord(p.index, key); p.index.clustered() && previous != "" && previous+top == s.hi {
			// MySQL stops at an inclusive end that it finds.
			if gap = gap.held(x.pastRange(never)); gap.index == nil {
				return true, nil
			}
		}
		if key == top || p.equality {
			return true, x.lockGap(gap)
		}
		s.lo = key
		if done, err = x.overshoot(key, gap); err == nil {
			s.lo = after(key)
		}
		return done, err
	}
	live := x.latest(p.index, key) != nil
	switch {
	case exact && p.index.clustered():
		gap = gapLock{}
	case p.unique && (live || x.tables[x.table.number].rows.find(p.index, key) == nil):
		gap = gap.held(x.schema.product.locks(never, surely)) // MySQL locks only the record, even one that is not yet committed
	}
	s.lo = key
	if err := x.visit(key, gap); err != nil {
		return false, err
	}
	s.lo = after(key)
	return p.unique && (live || p.index.clustered()), nil
}

func (x *execution) stepDown(s *span) (done bool, err error) {
	ix := x.plan.index
	key := x.previousRecord(ix, s.hi)
	if err := x.lockGap(x.gapAt(ix, s.hi, *s, x.mode)); err != nil || key == "" {
		return true, err
	}
	gap := x.gapAt(ix, key, *s, x.mode)
	s.hi = after(key)
	if key < s.lo {
		if done, err = x.overshoot(key, gap.doubtful()); err == nil {
			s.hi = key
		}
		return done, err
	}
	if ix.clustered() && key == s.lo {
		gap = gap.doubtful()
	}
	if err := x.visit(key, gap); err != nil {
		return false, err
	}
	s.hi = key
	return false, nil
}

func (x *execution) lockGap(gap gapLock) error { return ignoreSkip(x.lockRecord(record{}, never, gap)) }

// lockRecord takes a next-key lock, or only the record below REPEATABLE READ.
func (x *execution) lockRecord(r record, held certainty, gap gapLock) error {
	return x.acquire(request{recordLock: recordLock{r, x.mode, held}, gap: gap, keepGap: x.tx.level >= repeatableRead})
}

func ignoreSkip(err error) error {
	if errors.Is(err, errSkipped) {
		return nil
	}
	return err
}

// pastRange says how certain a lock beyond the end of a range is. Below REPEATABLE READ that depends on
// which layer of the server notices the end.
func (x *execution) pastRange(onMySQL certainty) certainty {
	if x.tx.level < repeatableRead {
		return possibly
	}
	return x.schema.product.locks(onMySQL, surely)
}

// overshoot reads a record beyond the range, and reports whether that ends the search: one that is
// deleted or skipped does not.
func (x *execution) overshoot(key string, gap gapLock) (done bool, err error) {
	ix := x.plan.index
	held := x.pastRange(surely)
	if ix.clustered() && !x.plan.descending {
		held = x.pastRange(never)
	}
	err = x.lockRecord(record{ix, key}, held, gap)
	r := x.latest(ix, key)
	if err == nil && r != nil && !ix.clustered() {
		err = x.lockRecord(record{x.table.indexes[0], r.keys[0]}, possibly, gapLock{})
	}
	return err == nil && r != nil, ignoreSkip(err)
}

func (x *execution) visit(key string, gap gapLock) error {
	ix := x.plan.index
	r := x.latest(ix, key)
	matches := x.matches(r)
	weak := x.tx.level < repeatableRead
	if weak && !matches && x.verb == updating && ix.clustered() && !x.plan.unique && x.plan.sorted {
		// A semi-consistent read: the last committed version is enough to pass a row by.
		if x.tx.waitedToInsert {
			x.tx.addLock(recordLock{record{ix, key}, x.mode, possibly})
		}
		return nil
	}
	before := x.tx.locks
	held := surely
	if !ix.clustered() && slices.ContainsFunc(x.tx.changes, func(c change) bool { return r != nil && c.row == r }) {
		held = x.schema.product.locks(surely, possibly) // MariaDB takes having changed the row for a lock on all its records
	}
	if err := x.lockRecord(record{ix, key}, held, gap); err != nil {
		return ignoreSkip(err)
	}
	if r != nil && !ix.clustered() {
		held = surely
		if x.verb == selecting && (!matches || x.mode == shared && x.covers(ix)) {
			held = possibly // the index alone may settle the matter
		}
		if err := x.lockRecord(record{x.table.indexes[0], r.keys[0]}, held, gapLock{}); err != nil {
			return ignoreSkip(err)
		}
	}
	switch {
	case matches:
		x.found = plus(x.found, r)
		x.matched++
	case weak:
		// Locks on a row that does not match are given back, unless they were waited for. Not
		// every path through the server does so.
		taken := x.tx.locks[len(before):]
		x.tx.locks = before
		if x.tx.waitedToInsert || !ix.clustered() || !x.plan.sorted || x.verb == selecting && x.plan.unique {
			for _, l := range taken {
				x.tx.addLock(recordLock{l.record, l.mode, possibly})
			}
		}
	}
	return nil
}
