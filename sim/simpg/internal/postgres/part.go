package postgres

import (
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/syntax"
)

// A real server runs other sessions in the middle of a request. So wire.Part runs a request only as far
// as the next place at which that matters, where it stops as if it had to wait. Those places are:
//
//   - after the snapshot of a statement that acts on something other than what it reads (footprint)
//   - after such a statement has read a system catalog, of which no snapshot is kept
//   - before a statement takes its second lock, of a row or an advisory one, so that two can deadlock
//   - after CREATE has found that its name is free
//   - between two statements
//   - before the commit, if the last statement gives up an advisory lock while writes are pending

// pace says how far a request may go.
type pace uint8

const (
	whole     pace = iota // its Run has come
	inParts               // it stops at each of those places
	overtaken             // time has passed before its Run, so it stops no more, but keeps its reply
)

// footprint counts what a statement reads and does.
type footprint struct {
	scans      int  // of tables and system catalogs
	actions    int  // tables that it writes or locks rows of, and calls of advisory locks
	guarded    int  // scans whose rows it locks or writes
	draws      bool // it moves a sequence
	takesLocks bool // it takes an advisory lock
	unlocks    bool // it gives up an advisory lock
}

// races reports whether what the statement has read can be out of date when it acts. That is not so
// if all it does is to lock or write the rows of its one scan, since each is checked again under its
// lock. A scan that locks its rows protects no other action: it may have found none.
func (f footprint) races() bool {
	if f.scans == 1 && f.guarded == 1 && f.actions == 1 {
		return false
	}
	return f.scans > 0 && (f.actions > 0 || f.draws)
}

// part reports false if the request has no part left, and w must then be thrown away. One that would
// be answered, or wait for another session, has none: Run does just the same.
func (w *work) part(r wire.Request) bool {
	me := w.find(pidOf(r.Session))
	if isCancel(r) || me != nil && me.request != nil && me.request.wait.kind != forRun {
		return false
	}
	me = w.receive(r, inParts)
	kind := me.request.wait.kind
	return kind == forRun || kind == forChoice && len(me.request.results)+1 < len(me.request.jobs())
}

func isCancel(r wire.Request) bool { return r.Commands[len(r.Commands)-1][0] == cancelWord }

// pause lets other sessions in, if the request is run in parts.
func (s *session) pause() {
	if s.request.pace == inParts {
		s.request.wait = wait{kind: forRun}
		panic(suspension{})
	}
}

// pauseOnce is for the middle of a statement, which comes by again when it goes on.
func (r *run) pauseOnce() {
	first := false
	if r.once(func() []datum.Value { first = true; return nil }); first {
		r.me.pause()
	}
}

// beforeLock is called before a statement locks or inserts a row, or takes an advisory lock. A row is named by its table and number.
func (r *run) beforeLock(target lockTarget) {
	if r.firstLock != nil && *r.firstLock != target && !r.tookSecond {
		r.tookSecond = true
		r.pauseOnce()
	}
}

// afterLock is called once it has.
func (r *run) afterLock(target lockTarget) {
	if r.firstLock == nil {
		r.firstLock = &target
	}
}

// unnoticed reports whether no other session can tell that a statement has run.
func (j job) unnoticed() bool {
	return j.Node == nil || j.prepareOnly || j.Kind() == "VariableSetStmt" || j.Kind() == "VariableShowStmt" ||
		slices.Contains([]string{"TRANS_STMT_BEGIN", "TRANS_STMT_START", "TRANS_STMT_SAVEPOINT", "TRANS_STMT_RELEASE"}, j.Text("kind"))
}

// unlocksEarly reports whether the last statement of a request has given up an advisory lock, so
// that its next holder could miss the writes that the end of the request commits.
func (w *work) unlocksEarly(me *session, last syntax.Statement) bool {
	return me.tx != nil && !me.tx.explicit &&
		slices.ContainsFunc(me.holds, func(h hold) bool { return h.target.table != "" && h.mode >= rowExclusive }) &&
		w.shared.plan(w.catalog(me), me.setting("search_path"), last).unlocks
}

// goOn has a request that was begun in parts go on at another pace.
func (w *work) goOn(me *session, p pace) {
	me.request.pace = p
	switch me.request.wait.kind {
	case forRun:
		w.resume(me)
	case answered:
		w.reply(me)
	}
}

// instant is the timer of a request that has stopped between its parts. Time passes there only for a
// visitor, for whom the processes stand still. The server would not, so the request must not keep its locks.
const instant = time.Nanosecond

// overtake does the rest of those requests, before d passes.
func (w *work) overtake(d time.Duration) {
	end := w.now
	w.now = end.Add(-d)
	for _, me := range slices.Clone(w.sessions) {
		if me.request != nil && me.request.pace == inParts {
			w.goOn(me, overtaken)
			w.settle()
		}
	}
	w.now = end
}
