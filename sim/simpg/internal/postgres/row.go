package postgres

import (
	"iter"
	"slices"

	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
)

// strength is that of a row lock. Two conflict if they add up to 5 or more.
type strength uint8

const (
	forKeyShare strength = iota + 1
	forShare
	forNoKeyUpdate
	forUpdate
)

type rowLock struct {
	table    string
	row      int
	strength strength
	level    int
}

// The ways of meeting a locked row, as the parse tree names them.
const (
	waitForRow = "LockWaitBlock"
	skipRow    = "LockWaitSkip"
)

func concurrentUpdate() *pgerr.Error {
	return pgerr.New("40001", "could not serialize access due to concurrent update")
}

// scan yields the versions that the snapshot shows. If narrowed, it may leave out rows that the source's equalities rule out.
func (e *env) scan(src *source, narrowed bool) iter.Seq[version] {
	var filter []equality
	for _, part := range src.filter {
		filter = append(filter, equality{part.column, part.value.eval(e)})
	}
	e.noteRead(src.table.name, filter)
	t := e.relation(e.me, src.table.name)
	var own []version // copied, since the statement may add to them
	for _, v := range t.versions {
		if !v.original && v.visibleTo(e.me.pid) {
			own = append(own, v)
		}
	}
	if t.shared == nil {
		return slices.Values(own)
	}
	var lookups []lookup
	for i := 0; narrowed && i < len(src.lookups); i++ {
		lookups = append(lookups, columnLookup(src.table, src.lookups[i].column, src.lookups[i].value.eval(e)))
	}
	settled := len(t.shared.rows) - t.shared.fresh
	return func(yield func(version) bool) {
		for v := range t.originals(lookups) {
			if sharedRow(v.row) < settled && v.visibleTo(e.me.pid) && !yield(*v) {
				return
			}
		}
		slices.Values(own)(yield)
	}
}

// takeRow locks a row unless it is to be skipped.
func (r *run) takeRow(table string, row int, wanted strength, policy string) bool {
	if r.loading {
		return true
	} else if len(r.me.tx.rowLocks) > maxTouched {
		panic(tooMany("row locks in a transaction", maxTouched))
	}
	for _, other := range r.sessions {
		if other == r.me || other.tx == nil || !slices.ContainsFunc(other.tx.rowLocks, func(l rowLock) bool {
			return l.table == table && l.row == row && l.strength+wanted >= 5
		}) {
			continue
		}
		switch policy {
		case waitForRow:
			r.awaitTransaction(other.pid)
		case skipRow:
			return false
		default:
			panic(pgerr.New("55P03", "could not obtain lock on row in relation %q", bare(table)))
		}
	}
	tx := r.me.tx
	if !slices.ContainsFunc(tx.rowLocks, func(l rowLock) bool { return l.table == table && l.row == row && l.strength >= wanted }) {
		tx.rowLocks = append(tx.rowLocks, rowLock{table, row, wanted, r.level()})
	}
	return true
}

// lockRow locks a row that a scan has found. It returns nil if the row is gone or skipped, and
// otherwise its newest values, and whether those are newer than the snapshot.
func (r *run) lockRow(table string, row int, wanted strength, policy string) (values []datum.Value, changed bool) {
	target := lockTarget{table: table, key: int64(row)}
	r.beforeLock(target)
	r.checkSerial(false)
	entry := r.once(func() []datum.Value {
		t := r.relation(r.me, table)
		seen, current := t.visible(row, r.me.pid), t.current(row, r.me.pid)
		if t.untouched(row) != nil || wanted == forKeyShare && seen.dead && current != nil && !t.keyChanged(seen.values, current.values) {
			current = seen
		}
		if seen.dead && seen != current && r.me.tx.isolation >= repeatableRead {
			panic(concurrentUpdate())
		}
		if current == nil || current.created.by == r.me.pid && current.created.fresh || !r.takeRow(table, row, wanted, policy) {
			return nil
		}
		return append([]datum.Value{datum.Truth(seen != current)}, current.values...)
	})
	if entry == nil {
		return nil, false
	}
	r.afterLock(target)
	r.checkSerial(false)
	return entry[1:], entry[0].True()
}

// duplicate returns the version of another row with the same key, once it is certain that there is one.
func (r *run) duplicate(t *target, index *uniqueIndex, values []datum.Value, except int) *version {
	key := index.key(r, values)
	if key == nil {
		return nil
	}
	byKey := lookup{index.spelling, index.types, func(row []datum.Value) []datum.Value { return index.key(r, row) }, key}
	for v := range r.relation(r.me, t.name).all(byKey) {
		entered := slices.Index(t.unique, index) < len(t.unique)-v.unindexed
		if !entered || v.row == except || v.dead || v.deleted.by == r.me.pid || !index.equal(key, index.key(r, v.values)) {
			continue
		}
		if writer := max(v.created.by, v.deleted.by); writer != 0 && writer != r.me.pid {
			r.awaitTransaction(writer)
		}
		return v
	}
	return nil
}

const noRow = -1

// write inserts a row (if row is noRow), or changes or deletes (if values is nil) one that is locked.
// The table comes first, and then each unique index, at which it may wait. If one of them forbids
// the new version, write takes that away again and returns the index.
func (r *run) write(t *target, row int, old, values []datum.Value) *uniqueIndex {
	r.noteWrite(t.name, old, values)
	r.checkSerial(row != noRow) // an insert may wait before it gets to the check
	table := r.relation(r.me, t.name)
	row = int(r.onceValue(func() datum.Value {
		change := mark{r.me.pid, r.level(), true}
		if len(table.versions) > maxTouched {
			panic(tooMany("changed rows in a table", maxTouched))
		}
		if row == noRow {
			row = table.newRow()
		} else {
			table.touch(row)
			table.current(row, r.me.pid).deleted = change
		}
		if values != nil {
			table.versions = append(table.versions, version{row: row, values: values, created: change, unindexed: len(t.unique)})
		}
		return datum.Int(int64(row))
	}).N)
	var violated *uniqueIndex
	for i := 0; i < len(t.unique) && values != nil && violated == nil; i++ {
		if r.onceValue(func() datum.Value {
			if r.duplicate(t, t.unique[i], values, row) == nil {
				table.current(row, r.me.pid).unindexed--
				return datum.Truth(false)
			}
			table.versions = slices.DeleteFunc(table.versions, func(v version) bool { return v.row == row && v.unindexed > 0 })
			return datum.Truth(true)
		}).True() {
			violated = t.unique[i]
		}
	}
	if r.checkSerial(true); violated == nil {
		r.checkReferences(t, old, values)
	}
	return violated
}

func (r *run) mustWrite(t *target, row int, old, values []datum.Value) {
	if index := r.write(t, row, old, values); index != nil {
		panic(t.violation(index))
	}
}

// conflict finds the row that ON CONFLICT is about, or returns noRow.
func (r *run) conflict(t *target, arbiters []*uniqueIndex, values []datum.Value, willUpdate bool) int {
	return int(r.onceValue(func() datum.Value {
		for _, index := range arbiters {
			switch v := r.duplicate(t, index, values, noRow); {
			case v == nil:
				continue
			case willUpdate && v.created.fresh:
				panic(pgerr.New("21000", "ON CONFLICT DO UPDATE command cannot affect row a second time"))
			case !willUpdate && r.tooNew(v):
				panic(concurrentUpdate())
			default:
				return datum.Int(int64(v.row))
			}
		}
		return datum.Int(noRow)
	}).N)
}

func (r *run) tooNew(v *version) bool {
	return r.me.tx.isolation >= repeatableRead && slices.Contains(v.hiddenFrom, r.me.pid)
}

// lockConflict locks the row that conflict has found, and returns its values, or nil if it no longer conflicts.
func (r *run) lockConflict(t *target, arbiters []*uniqueIndex, values []datum.Value, row int, wanted strength) []datum.Value {
	return r.once(func() []datum.Value {
		v := r.relation(r.me, t.name).current(row, r.me.pid)
		conflicts := v != nil && slices.ContainsFunc(arbiters, func(index *uniqueIndex) bool {
			return index.equal(index.key(r, values), index.key(r, v.values))
		})
		if conflicts {
			r.takeRow(t.name, row, wanted, waitForRow)
		}
		switch {
		case conflicts && !r.tooNew(v):
			return v.values
		case r.me.tx.isolation >= repeatableRead:
			panic(concurrentUpdate())
		}
		return nil
	})
}
