package innodb

import (
	"cmp"
	"iter"
	"slices"
	"time"
)

// level is an isolation level. Zero means that none was asked for.
type level uint8

const (
	readUncommitted level = iota + 1
	readCommitted
	repeatableRead
	serializable
)

var levels = map[string]level{
	"read uncommitted": readUncommitted, "read committed": readCommitted,
	"repeatable read": repeatableRead, "serializable": serializable,
}

// access says whether a transaction may write. Zero means that neither was asked for.
type access uint8

const (
	readWrite access = iota + 1
	readOnly
)

var accessModes = map[string]access{"read write": readWrite, "read only": readOnly}

func (a access) or(b access) access { return cmp.Or(a, b) }

type characteristics struct {
	level  level
	access access
}

func (c characteristics) or(d characteristics) characteristics {
	return characteristics{cmp.Or(c.level, d.level), c.access.or(d.access)}
}

const defaultLockTimeout = 50 * time.Second

type transaction struct {
	characteristics
	explicit bool       // it outlives a statement
	snapshot []contents // nil until its first consistent read at REPEATABLE READ
	changes  []change
	placed   []record // index records that it added or deleted, which stay locked until that is undone
	locks    []recordLock
	gaps     []gapLock
	// A wait to insert leaves a lock behind, which InnoDB may later give back in place of another.
	waitedToInsert bool
}

// change is a transaction's own version of a row.
type change struct {
	record      // in the clustered index
	row    *row // nil if deleted
}

// plus appends without touching the array, which other states share.
func plus[T any](s []T, item T) []T { return append(slices.Clip(s), item) }

func (w *step) begin(s *session, explicit bool) {
	chosen := s.next.or(s.defaults).or(s.progress.client.defaults)
	s.tx = &transaction{characteristics: chosen.or(characteristics{repeatableRead, readWrite}), explicit: explicit}
	s.next = characteristics{}
}

func (tx *transaction) put(at record, r *row) {
	others := slices.DeleteFunc(slices.Clone(tx.changes), func(c change) bool { return c.record == at })
	tx.changes = append(others, change{at, r})
}

// over lays the transaction's changes to a table over the given rows.
func (tx *transaction) over(t *table, base rows) rows {
	for _, c := range tx.changes {
		if c.index.table == t {
			base = base.with(c.key, c.row)
		}
	}
	return base
}

func (w *step) commit(s *session) {
	tx := s.tx
	s.tx = nil
	if tx == nil || len(tx.changes) == 0 {
		return
	}
	w.wrote = true
	before := w.tables
	w.tables = slices.Clone(before)
	for i, t := range w.schema.tables {
		w.tables[i].rows = tx.over(t, before[i].rows)
	}
	noteIfGone := func(ix *index, key string) {
		if c := &w.tables[ix.table.number]; c.rows.find(ix, key) == nil {
			c.unpurged |= 1 << ix.number
		}
	}
	for _, r := range tx.placed {
		noteIfGone(r.index, r.key)
	}
	for _, c := range tx.changes {
		if old := before[c.index.table.number].rows.find(c.index, c.key); old != nil {
			for _, ix := range c.index.table.indexes {
				noteIfGone(ix, old.keys[ix.number])
			}
		}
	}
}

// visible gives the rows that a read without locks sees.
func (w *step) visible(tx *transaction, t *table) rows {
	if t.isListing {
		return rows{loaded: [][]*row{t.listed}}
	}
	base := w.tables[t.number].rows
	switch tx.level {
	case readUncommitted:
		for _, s := range w.sessions {
			if s.tx != nil && s.tx != tx {
				base = w.halfWritten(s, t, s.tx.over(t, base))
			}
		}
	case repeatableRead:
		if tx.snapshot == nil {
			tx.snapshot = w.tables
		}
		base = tx.snapshot[t.number].rows
	}
	return tx.over(t, base)
}

// halfWritten shows a dirty read a row that some indexes have and others are still waiting for.
func (w *step) halfWritten(s *session, t *table, base rows) rows {
	if s.progress == nil || s.progress.table != t || !s.progress.write.pending() {
		return base
	}
	from, to := s.progress.write.from, s.progress.write.to
	what := " the row that " + processName(s.id) + " is writing"
	const before, after = 0, 1
	seen := w.choose("sees the old state of"+what, "sees the new state of"+what, "misses"+what)
	if from != nil && seen != before {
		base = base.with(from.keys[0], nil)
	}
	if to != nil && seen == after && s.progress.write.index > 0 {
		base = base.with(to.keys[0], to)
	}
	return base
}

// The records of an index are the committed ones, though a transaction may have deleted them, and those
// that transactions have added.

// nextRecord returns the least record that is not below key, or top if there is none.
func (w *step) nextRecord(ix *index, key string) string {
	least := w.tables[ix.table.number].rows.next(ix, key)
	for placed := range w.placedIn(ix) {
		if placed >= key {
			least = min(least, placed)
		}
	}
	return least
}

// previousRecord returns the greatest record below key, or "" if there is none.
func (w *step) previousRecord(ix *index, key string) string {
	greatest := w.tables[ix.table.number].rows.previous(ix, key)
	for placed := range w.placedIn(ix) {
		if placed < key {
			greatest = max(greatest, placed)
		}
	}
	return greatest
}

func (w *step) hasRecord(r record) bool { return w.nextRecord(r.index, r.key) == r.key }

func (w *step) placedIn(ix *index) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, s := range w.sessions {
			if s.tx == nil {
				continue
			}
			for _, r := range s.tx.placed {
				if r.index == ix && !yield(r.key) {
					return
				}
			}
		}
	}
}

// hasUnpurged reports whether the index may still hold records that were deleted.
func (w *step) hasUnpurged(ix *index) bool {
	return w.tables[ix.table.number].unpurged&(1<<ix.number) != 0
}
