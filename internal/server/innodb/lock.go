package innodb

import "slices"

type mode uint8

const (
	unlocked mode = iota
	shared
	exclusive
)

func (m mode) conflicts(other mode) bool { return m == exclusive || other == exclusive }

// certainty allows for what differs between paths through the server, or with the progress of its purge.
// Where a conflict is only possible, the search tries both waiting and going on.
type certainty uint8

const (
	never certainty = iota
	possibly
	surely
)

// record is a place in an index.
type record struct {
	index *index
	key   string
}

type recordLock struct {
	record
	mode mode
	held certainty
}

// gapLock keeps other transactions' inserts out of the space between two records.
type gapLock struct {
	index *index
	mode  mode
	whole span // from one record to the next
	core  span // the part that is surely locked even if unpurged records divide the gap
}

// request asks for a record, for the gap below it, or for both: a next-key lock.
type request struct {
	recordLock           // held is never if only the gap is wanted
	gap        gapLock   // index is nil if only the record is wanted
	keepGap    bool      // if not, the gap only stands for the unpurged records in it
	insert     bool      // the record is to be added, so others' gap locks are in the way
	implicit   bool      // the record is to be deleted, and that will be what locks it
	short      bool      // the wait may really be for an unpurged record before this one
	heeds      certainty // the least conflict that keeps it waiting
}

// gapAt is the gap below the first record that is not below key, as locked by a search for the given span.
func (w *step) gapAt(ix *index, key string, searched span, m mode) gapLock {
	g := gapLock{index: ix, mode: m, whole: span{hi: w.nextRecord(ix, key)}}
	if previous := w.previousRecord(ix, key); previous != "" {
		g.whole.lo = after(previous)
	}
	if g.core = g.whole; w.hasUnpurged(ix) {
		g.core = g.whole.within(searched)
	}
	if g.core.empty() || searched.empty() {
		return g.doubtful()
	}
	return g
}

// gapAround is the gap in which an absent record would lie.
func (w *step) gapAround(r record, m mode) gapLock {
	return w.gapAt(r.index, r.key, span{r.key, after(r.key)}, m)
}

func (g gapLock) doubtful() gapLock {
	g.core = span{}
	return g
}

// held returns the lock as far as it is taken.
func (g gapLock) held(c certainty) gapLock {
	return [...]gapLock{never: {}, possibly: g.doubtful(), surely: g}[c]
}

// holds says whether the transaction has the record in the given mode or a stronger one.
func (tx *transaction) holds(r record, m mode) certainty {
	if slices.Contains(tx.placed, r) {
		return surely
	}
	held := never
	for _, l := range tx.locks {
		if l.record == r && l.mode >= m {
			held = max(held, l.held)
		}
	}
	return held
}

func (tx *transaction) addLock(l recordLock) {
	if tx.holds(l.record, l.mode) < l.held {
		tx.locks = plus(tx.locks, l)
	}
}

func (tx *transaction) addGap(g gapLock) {
	if g.index != nil && !slices.ContainsFunc(tx.gaps, g.impliedBy) {
		tx.gaps = plus(tx.gaps, g)
	}
}

func (g gapLock) impliedBy(h gapLock) bool {
	return h.index == g.index && h.mode >= g.mode && h.whole.includes(g.whole) && h.core.includes(g.core)
}

func (tx *transaction) grant(r request) {
	if r.implicit {
		r.held = possibly // it outlasts a failed statement only if someone has waited for it
	}
	if !r.insert {
		tx.addLock(r.recordLock)
	}
	if r.keepGap {
		tx.addGap(r.gap)
	}
}

// obstructs says whether another session stands in the way of s's request, with what it holds or
// with what it asked for earlier.
func (w *step) obstructs(other, s *session, r request) certainty {
	if other == s || other.tx == nil {
		return never
	}
	var queued request
	if i := slices.Index(w.queue, other.id); i >= 0 && !slices.Contains(w.queue[:i], s.id) {
		queued = other.progress.request
	}
	conflict := never
	if r.held != never && s.tx.holds(r.record, r.mode) != surely {
		rival := exclusive
		if r.mode == exclusive {
			rival = shared
		}
		conflict = other.tx.holds(r.record, rival)
		if queued.held != never && !queued.insert && queued.record == r.record && queued.mode.conflicts(r.mode) {
			// Newer versions let a transaction that has the record overtake those that wait for it.
			if s.tx.holds(r.record, shared) == never && !queued.short {
				conflict = surely
			}
			conflict = max(conflict, possibly)
		}
		conflict = min(conflict, r.held)
	}
	gaps := other.tx.gaps
	if queued.keepGap {
		gaps = plus(gaps, queued.gap)
	}
	switch {
	case r.insert:
		return max(conflict, w.fences(gaps, r))
	case r.gap.index != nil && w.hasUnpurged(r.gap.index) && shareUnpurged(r.gap, gaps, other.tx.locks):
		return max(conflict, possibly)
	default:
		return conflict
	}
}

// fences says whether gap locks keep an insert out. A lock spreads to the whole of the present gap
// when the record that bounded it goes.
func (w *step) fences(gaps []gapLock, r request) certainty {
	conflict := never
	for _, g := range gaps {
		switch {
		case g.index != r.index || !g.whole.overlaps(r.gap.whole):
		case g.core.has(r.key) || !g.core.empty() && !w.hasUnpurged(g.index):
			return surely
		default:
			conflict = possibly
		}
	}
	return conflict
}

// shareUnpurged reports whether an unpurged record in the gap could be under a conflicting lock.
func shareUnpurged(g gapLock, gaps []gapLock, locks []recordLock) bool {
	return slices.ContainsFunc(gaps, func(h gapLock) bool {
		apart := g.core.point() && h.core.point() && !g.core.overlaps(h.core)
		return h.index == g.index && h.mode.conflicts(g.mode) && h.whole.overlaps(g.whole) && !apart
	}) || slices.ContainsFunc(locks, func(l recordLock) bool {
		return l.index == g.index && l.mode.conflicts(g.mode) && g.whole.has(l.key)
	})
}

// acquire grants the request, or leaves the statement waiting for it.
func (x *execution) acquire(r request) error {
	if x.alone {
		return nil
	}
	r.heeds = never
	var holder *session
	for _, other := range x.sessions {
		if c := x.obstructs(other, x.session, r); c > r.heeds {
			r.heeds, holder = c, other
		}
	}
	if r.heeds == possibly {
		lock := "a lock that " + owner(holder) + " transaction may hold"
		if x.choose(processName(x.session.id)+" is not held up by "+lock, processName(x.session.id)+" is held up by "+lock) == 0 {
			r.heeds = never
		}
	}
	switch {
	case r.heeds == never:
		x.tx.grant(r)
		return nil
	case x.contention == skipLocked:
		return errSkipped
	case x.contention == noWait && x.actsAsMySQL("NOWAIT fails with error 3572", "NOWAIT fails with error 1205"):
		return errNoWait
	case x.contention == noWait:
		return errLockTimeout
	}
	x.request = r
	return errWaiting
}
