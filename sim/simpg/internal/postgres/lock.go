package postgres

import (
	"cmp"
	"slices"

	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
)

// lockMode is numbered as in the parse tree of LOCK TABLE.
type lockMode uint8

const (
	accessShare lockMode = iota + 1
	rowShare
	rowExclusive
	shareUpdateExclusive
	share
	shareRowExclusive
	exclusive
	accessExclusive
)

// conflictTable is the manual's, with a row and a column for each mode.
var conflictTable = [...]string{
	".......x",
	"......xx",
	"....xxxx",
	"...xxxxx",
	"..xx.xxx",
	"..xxxxxx",
	".xxxxxxx",
	"xxxxxxxx",
}

func (m lockMode) conflicts(other lockMode) bool { return conflictTable[m-1][other-1] == 'x' }

// lockTarget is a table, or else an advisory key.
type lockTarget struct {
	table string
	key   int64
	pair  bool // the key was given as two numbers, which makes it another key
}

// sessionLevel is the level of a lock that outlasts transactions. Others count the savepoints before them.
const sessionLevel = -1

type hold struct {
	target lockTarget
	mode   lockMode
	level  int
	count  int // of a session's lock: how often it must be unlocked
}

func (s *session) add(target lockTarget, mode lockMode, level int) {
	for i, h := range s.holds {
		if h.target == target && h.mode == mode && (h.level == sessionLevel) == (level == sessionLevel) {
			if level == sessionLevel {
				s.holds[i].count++
			}
			return
		}
	}
	s.holds = append(s.holds, hold{target, mode, level, 1})
	slices.SortStableFunc(s.holds, func(a, b hold) int {
		return cmp.Or(cmp.Compare(a.target.table, b.target.table), cmp.Compare(a.target.key, b.target.key), cmp.Compare(a.mode, b.mode))
	})
}

func (s *session) blocks(target lockTarget, mode lockMode) bool {
	return slices.ContainsFunc(s.holds, func(h hold) bool { return h.target == target && h.mode.conflicts(mode) })
}

// holders lists the other sessions whose locks are in the way.
func (s *server) holders(me *session, target lockTarget, mode lockMode) (list []*session) {
	for _, other := range s.sessions {
		if other != me && other.blocks(target, mode) {
			list = append(list, other)
		}
	}
	return list
}

// ahead lists those before a place in the queue whose requests are in the way.
func (s *server) ahead(place int, target lockTarget, mode lockMode) (list []*session) {
	for _, p := range s.queue[:place] {
		if other := s.find(p); other.request.wait.kind == forLock && other.request.wait.target == target && other.request.wait.mode.conflicts(mode) {
			list = append(list, other)
		}
	}
	return list
}

// acquire takes a lock, or if not patient, reports that it would have to wait.
func (r *run) acquire(target lockTarget, mode lockMode, level int, patient bool) bool {
	if len(r.me.holds) > maxTouched {
		panic(tooMany("locks in a session", maxTouched))
	}
	place := len(r.queue)
	for _, other := range r.waiting(forLock) {
		// A session goes before those that wait for it.
		if why := other.request.wait; patient && why.target == target && r.me.blocks(target, why.mode) {
			if other.blocks(target, mode) {
				panic(deadlock())
			}
			place = slices.Index(r.queue, other.pid)
			break
		}
	}
	held := slices.ContainsFunc(r.me.holds, func(h hold) bool { return h.target == target && h.mode == mode })
	if held || len(r.holders(r.me, target, mode))+len(r.ahead(place, target, mode)) == 0 {
		r.me.add(target, mode, level)
		return true
	}
	if patient {
		r.suspend(wait{kind: forLock, target: target, mode: mode, level: level}, place)
	}
	return false
}

// lockTable needs no entry in the journal: taking the lock again changes nothing.
func (r *run) lockTable(name string, mode lockMode, patient bool) {
	if !r.acquire(lockTarget{table: name}, mode, r.level(), patient) {
		panic(pgerr.New("55P03", "could not obtain lock on relation %q", bare(name)))
	}
}

func (r *run) level() int { return len(r.me.tx.savepoints) }

// grant hands out the locks that have become free, in the order of the queue.
func (w *work) grant() {
	for _, me := range w.waiting(forLock) {
		why := me.request.wait
		if len(w.holders(me, why.target, why.mode))+len(w.ahead(slices.Index(w.queue, me.pid), why.target, why.mode)) == 0 && !w.mayComeFirst(why.target) {
			w.admit(me)
		}
	}
}

func (w *work) admit(me *session) {
	r := me.request
	me.add(r.wait.target, r.wait.mode, r.wait.level)
	if r.wait.target.table == "" {
		r.journal = append(r.journal, []datum.Value{datum.Truth(true)})
	}
	r.wait = wait{kind: woken}
}

func (w *work) release(me *session, which func(hold) bool) {
	me.holds = slices.DeleteFunc(me.holds, which)
	w.grant()
}

func (r *run) unlock(target lockTarget, mode lockMode) bool {
	for i, h := range r.me.holds {
		if h.target == target && h.mode == mode && h.level == sessionLevel {
			r.me.holds[i].count--
			r.release(r.me, func(h hold) bool { return h.count == 0 })
			return true
		}
	}
	return false
}

func (r *run) unlockAll() { r.release(r.me, func(h hold) bool { return h.level == sessionLevel }) }
