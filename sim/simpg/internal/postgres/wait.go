package postgres

import (
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
)

type waitKind uint8

const (
	running        waitKind = iota
	woken                   // it may go on
	forLock                 // on a table, or an advisory one
	forTransaction          // that has locked or written a row
	forTime
	forChoice // by the search, which answers its question
	// With these two, a session is not in the queue.
	forRun   // it has stopped between two parts
	answered // it has ended before its Run, which will get the reply
)

type wait struct {
	kind     waitKind
	target   lockTarget
	mode     lockMode
	level    int // at which the lock will be held
	holder   pid
	question question
	// These count down, and are 0 for never.
	timeLeft time.Duration // until lock_timeout, or the end of a sleep
	checkIn  time.Duration // until it looks for a deadlock, which it does only once
}

type suspension struct{}

func suspends(f func()) (suspended bool) {
	defer func() {
		if cause := recover(); cause == (suspension{}) {
			suspended = true
		} else if cause != nil {
			panic(cause)
		}
	}()
	f()
	return false
}

// suspend does not return. The session takes this place in the queue.
func (r *run) suspend(why wait, place int) {
	if r.loading {
		panic(pgerr.Refusal("waiting while the schema loads"))
	}
	if why.kind == forLock || why.kind == forTransaction {
		why.timeLeft, why.checkIn = r.me.duration("lock_timeout"), r.me.duration("deadlock_timeout")
	}
	r.me.request.wait, r.queue = why, slices.Insert(r.queue, place, r.me.pid)
	panic(suspension{})
}

func (r *run) awaitTransaction(holder pid) {
	r.suspend(wait{kind: forTransaction, holder: holder}, len(r.queue))
}

func (w *work) stopWaiting(me *session) {
	if me.request != nil {
		me.request.wait = wait{}
	}
	w.queue = slices.DeleteFunc(w.queue, func(p pid) bool { return p == me.pid })
}

func (s *server) waiting(kind waitKind) (sessions []*session) {
	for _, p := range s.queue {
		if me := s.find(p); me.request.wait.kind == kind {
			sessions = append(sessions, me)
		}
	}
	return sessions
}

// wakeAfter wakes those that wait for a transaction, which has ended or given up some of its rows.
func (w *work) wakeAfter(holder pid) {
	for _, me := range w.waiting(forTransaction) {
		if me.request.wait.holder == holder {
			me.request.wait = wait{kind: woken}
		}
	}
}

func (w *work) resume(me *session) {
	w.stopWaiting(me)
	w.proceed(me)
}

func (s *session) timers() []*time.Duration {
	if r := s.request; r != nil {
		return []*time.Duration{&r.timeLeft, &r.wait.timeLeft, &r.wait.checkIn}
	}
	return []*time.Duration{&s.idleLeft}
}

func (s *server) Timer() (soonest time.Duration) {
	for _, me := range s.sessions {
		if me.request != nil && me.request.wait.kind == forRun {
			return instant
		}
		for _, left := range me.timers() {
			if *left > 0 && (soonest == 0 || *left < soonest) {
				soonest = *left
			}
		}
	}
	return soonest
}

func (w *work) elapse(d time.Duration) {
	const due = -1
	for _, me := range w.sessions {
		me.justMissed = missed{}
		for _, left := range me.timers() {
			if *left > d {
				*left -= d
			} else if *left > 0 {
				*left = due
			}
		}
	}
	for _, p := range slices.Clone(w.queue) {
		switch me := w.find(p); {
		case me.request.timeLeft == due:
			w.interrupt(me, pgerr.New("57014", "canceling statement due to statement timeout"))
		case me.request.wait.timeLeft == due && me.request.wait.kind == forTime:
			me.request.journal, me.request.wait = append(me.request.journal, []datum.Value{void}), wait{kind: woken}
		case me.request.wait.timeLeft == due:
			w.interrupt(me, pgerr.New("55P03", "canceling statement due to lock timeout"))
		case me.request.wait.checkIn == due:
			me.request.wait.checkIn = 0
			w.checkDeadlock(me)
		}
	}
	for _, me := range slices.Clone(w.sessions) {
		if me.idleLeft == due {
			w.outcome.Replies = append(w.outcome.Replies, wire.Reply{Session: me.pid.session(), Reset: true, Push: true, Values: idleTimeout(me)})
			w.terminate(me)
		}
	}
}

// idleTimeout is what the server says before it ends a session that has been idle for too long.
func idleTimeout(me *session) []wire.Value {
	err := pgerr.New("57P05", "terminating connection due to idle-session timeout")
	if me.tx != nil {
		err = pgerr.New("25P03", "terminating connection due to idle-in-transaction timeout")
	}
	return []wire.Value{{Kind: wire.Status, Text: string(Ended)}, encodeError(err)}
}

func deadlock() *pgerr.Error { return pgerr.New("40P01", "deadlock detected") }

// checkDeadlock fails a session that waits for itself. If some in the circle wait only because of
// their place in a queue, they are let through instead.
func (w *work) checkDeadlock(me *session) {
	if w.waitsFor(me, me, false, map[pid]bool{}) {
		w.fail(me, deadlock())
		return
	}
	for _, other := range w.waiting(forLock) {
		why := other.request.wait
		if len(w.holders(other, why.target, why.mode)) == 0 &&
			w.waitsFor(me, other, true, map[pid]bool{}) && w.waitsFor(other, me, true, map[pid]bool{}) {
			w.admit(other)
		}
	}
}

func (w *work) waitsFor(from, to *session, throughQueues bool, seen map[pid]bool) bool {
	if from.request == nil || seen[from.pid] {
		return false
	}
	seen[from.pid] = true
	var blockers []*session
	switch why := from.request.wait; why.kind {
	case forTransaction:
		blockers = []*session{w.find(why.holder)}
	case forLock:
		if blockers = w.holders(from, why.target, why.mode); throughQueues {
			blockers = append(blockers, w.ahead(slices.Index(w.queue, from.pid), why.target, why.mode)...)
		}
	}
	return slices.ContainsFunc(blockers, func(b *session) bool { return b == to || w.waitsFor(b, to, throughQueues, seen) })
}
