package postgres

import (
	"slices"

	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
)

// A timeout or a cancel request reaches a waiting session as a signal. If the lock is granted before the
// session has left the queue, the statement fails all the same, and a session's advisory lock stays held.
// Here the statement fails at once, and the session is remembered for the rest of the instant or until its
// next request. If the lock becomes free meanwhile, the search chooses which of the two came first.

// missed is an advisory lock for a session. Its zero value is none.
type missed struct {
	target lockTarget
	mode   lockMode
}

var grantedLate = question{
	usual: "has ended {P}'s wait just before the lock became free",
	other: "had granted {P} the lock just as its wait ended, so {P} holds it in spite of the error",
}

// interrupt ends a request with the error of a timeout or a cancel.
func (w *work) interrupt(me *session, err *pgerr.Error) {
	if why := me.request.wait; why.kind == forLock && why.level == sessionLevel && len(w.holders(me, why.target, why.mode)) > 0 {
		me.justMissed = missed{why.target, why.mode}
	}
	w.fail(me, err)
}

// inTime returns a session that could have been granted the lock that it has just missed, or nil.
func (s *server) inTime() *session {
	if i := slices.IndexFunc(s.sessions, s.couldHave); i >= 0 {
		return s.sessions[i]
	}
	return nil
}

func (s *server) couldHave(me *session) bool {
	return me.justMissed != missed{} && len(s.holders(me, me.justMissed.target, me.justMissed.mode)) == 0
}

// mayComeFirst reports whether such a session must be asked about before another gets the lock.
func (s *server) mayComeFirst(target lockTarget) bool {
	return slices.ContainsFunc(s.sessions, func(me *session) bool { return me.justMissed.target == target && s.couldHave(me) })
}

func (w *work) grantLate(me *session, granted bool) {
	if granted {
		me.add(me.justMissed.target, me.justMissed.mode, sessionLevel)
	}
	me.justMissed = missed{}
	w.grant()
}
