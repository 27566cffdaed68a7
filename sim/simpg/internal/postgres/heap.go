package postgres

import (
	"slices"

	"github.com/locksim/locksim/sim/simpg/internal/datum"
)

// relation is a table, a sequence, or anything else that has a name in the catalog.
type relation struct {
	*definition
	versions []version   // in the order in which they were written, which is that of a scan
	shared   *sharedRows // the rows that come before those, if the table is large
	touched  []int       // the shared rows that have had versions here, sorted. It is never changed in place
	last     int64       // of a sequence
	called   bool        // last has been handed out
}

// version is a row as one statement left it. It has no transaction numbers, which would make every
// state a new one: instead it lists the snapshots that are too old to see what became of it.
type version struct {
	row              int // the same in all versions of a row
	values           []datum.Value
	created, deleted mark
	unindexed        int   // how many of the last unique indexes it has yet to enter
	original         bool  // it is a shared row as the schema left it
	dead             bool  // its deletion is committed
	hiddenFrom       []pid // snapshots from before its creation was committed
	keptFor          []pid // snapshots from before its deletion was committed
}

// mark is a change that is not committed. Its zero value is none.
type mark struct {
	by    pid
	level int  // how many savepoints came before it
	fresh bool // the statement is still running, and does not see its own changes
}

func (v *version) visibleTo(me pid) bool {
	born := v.created.by == me && !v.created.fresh || v.created.by == 0 && !slices.Contains(v.hiddenFrom, me)
	gone := v.deleted.by == me && !v.deleted.fresh || v.dead && !slices.Contains(v.keptFor, me)
	return born && !gone
}

func (v *version) isCurrent(me pid) bool {
	return !v.dead && v.deleted.by != me && (v.created.by == 0 || v.created.by == me)
}

// visible returns the version of a row that a session's snapshot shows, or nil.
func (r *relation) visible(row int, me pid) *version {
	if v := r.untouched(row); v != nil {
		return v
	}
	for i := range r.versions {
		if v := &r.versions[i]; v.row == row && v.visibleTo(me) {
			return v
		}
	}
	return nil
}

// current returns the newest version of a row that is committed or the session's own, or nil if that is deleted.
func (r *relation) current(row int, me pid) *version {
	if v := r.untouched(row); v != nil {
		return v
	}
	for i := range r.versions {
		if v := &r.versions[i]; v.row == row && v.isCurrent(me) {
			return v
		}
	}
	return nil
}

func (r *relation) removeRows() { r.versions, r.shared, r.touched = nil, nil, nil }

func (r *relation) isEmpty() bool { return len(r.versions) == 0 && r.shared == nil }

func (r *relation) newRow() (row int) {
	for _, v := range r.versions {
		row = max(row, v.row+1)
	}
	return row
}

// relation returns one as a session sees it, or nil.
func (s *server) relation(me *session, name string) *relation {
	lists := [][]relation{nil, s.relations}
	if me.tx != nil {
		lists[0] = me.tx.private
	}
	for _, list := range lists {
		if i := indexOf(list, name); i >= 0 && list[i].kind == dropped {
			return nil
		} else if i >= 0 {
			return &list[i]
		}
	}
	return nil
}

func indexOf(list []relation, name string) int {
	return slices.IndexFunc(list, func(r relation) bool { return r.name == name })
}

// sweep calls keep for every version that there is, and removes those for which it returns false.
func (w *work) sweep(keep func(*version) bool) {
	lists := [][]relation{w.relations}
	for _, me := range w.sessions {
		if me.tx != nil {
			lists = append(lists, me.tx.private)
		}
	}
	for _, list := range lists {
		for i := range list {
			kept := list[i].versions[:0]
			for _, v := range list[i].versions {
				if keep(&v) {
					kept = append(kept, v)
				}
			}
			list[i].versions = kept
		}
	}
}

func without(list []pid, p pid) []pid {
	if i := slices.Index(list, p); i >= 0 {
		return slices.Concat(list[:i], list[i+1:])
	}
	return list
}

func (w *work) dropSnapshot(me *session) {
	me.tx.snapshot = false
	w.sweep(func(v *version) bool {
		v.hiddenFrom, v.keptFor = without(v.hiddenFrom, me.pid), without(v.keptFor, me.pid)
		return !v.dead || len(v.keptFor) > 0
	})
}

func (w *work) endStatement(me *session) {
	w.sweep(func(v *version) bool {
		v.created.fresh = v.created.fresh && v.created.by != me.pid
		v.deleted.fresh = v.deleted.fresh && v.deleted.by != me.pid
		return true
	})
	if me.tx.isolation < repeatableRead {
		w.dropSnapshot(me)
	}
}

func (w *work) commitRows(me *session) {
	var snapshots []pid
	for _, other := range w.sessions {
		if other != me && other.tx != nil && other.tx.snapshot {
			snapshots = append(snapshots, other.pid)
		}
	}
	w.sweep(func(v *version) bool {
		if v.created.by == me.pid {
			v.created, v.hiddenFrom, w.outcome.Wrote = mark{}, snapshots, true
		}
		if v.deleted.by == me.pid {
			v.deleted, v.dead, w.outcome.Wrote = mark{}, true, true
			v.keptFor = slices.DeleteFunc(slices.Clone(snapshots), func(p pid) bool { return slices.Contains(v.hiddenFrom, p) })
		}
		return true
	})
}

func (w *work) undoRows(me *session, level int) {
	w.sweep(func(v *version) bool {
		if v.deleted.by == me.pid && v.deleted.level >= level {
			v.deleted = mark{}
		}
		return v.created.by != me.pid || v.created.level < level
	})
}
