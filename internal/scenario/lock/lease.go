package lock

import (
	"time"

	"github.com/locksim/locksim/internal/engine/key"
)

// lease is the time for which a job has reason to believe that it holds the lock. It runs from Acquire's
// return until Release is called, the process crashes, or a TTL has passed. If the lock renews itself, it
// runs until Lost closes.
type lease struct {
	left      time.Duration
	openEnded bool          // the lease runs on when nothing is left
	fromCall  time.Duration // what is left of a TTL counted from the call of Acquire or Extend that is under way

	// A holder that was paused, or whose session has ended, cannot know at once that it has lost the
	// lock. Its lease stops being open-ended. If it countsAgain, that is only until toNotice has passed.
	toNotice    time.Duration
	countsAgain bool

	// These are about an Acquire that has yet to return.
	disturbed    bool // a fault has struck, so the TTL will count from the call
	excused      bool // the lease will not be open-ended until toNotice has passed
	sessionEnded bool // and the lock with it, so no TTL will count at all
}

func (l *lease) addTo(b *key.Builder) {
	key.Ints(b, l.left, l.fromCall, l.toNotice)
	b.Bools(l.openEnded, l.countsAgain, l.disturbed, l.excused, l.sessionEnded)
}

func (l *lease) runs() bool { return l.left > 0 || l.openEnded }

// A time to notice includes its last instant: Lost may close exactly then.
const lastInstant = time.Nanosecond

func (s *step) trackLeases() {
	l, inAcquire := &s.now().lease, s.now().phase == acquiring
	switch e := s.event.(type) {
	case acquireCalled, extendCalled:
		l.fromCall = s.ttl
	case acquireReturned:
		*l = l.begin(e, s.ttl)
	case extendSucceeded:
		l.left, l.fromCall = l.fromCall, 0
	case extendFailed:
		l.fromCall = 0
	case lostClosed:
		*l = lease{fromCall: l.fromCall}
	case callDisturbed:
		l.disturbed = inAcquire
	case paused:
		l.openEnded, l.disturbed, l.excused = false, inAcquire, inAcquire
		if l.countsAgain || inAcquire && s.hasLost {
			l.toNotice = e.length + s.ttl + lastInstant
		}
	case serverChanged:
		for worker := range s.workers {
			if e.endsLease {
				s.excuse(&s.jobs[s.me+worker])
			}
		}
	case commandRan:
		if inAcquire && l.sessionEnded && e.took { // nothing that begins later is excused
			*l = lease{fromCall: l.fromCall, disturbed: true}
		}
	case timePassed:
		for i := range s.jobs {
			s.jobs[i].lease.elapse(e.length)
		}
	}
}

// excuse is for a job whose lease has ended with its session. After a TTL it counts as a holder again, unless
// it has a token, so that the ledger judges it.
func (r rules) excuse(j *jobState) {
	switch l := &j.lease; j.phase {
	case acquiring:
		l.excused, l.sessionEnded = true, true
	case working:
		*l = lease{countsAgain: (l.openEnded || l.countsAgain) && !r.hasToken}
	default:
		return
	}
	if !r.hasToken {
		j.lease.toNotice = r.ttl + lastInstant
	}
}

// begin returns the lease that an Acquire returns, given what happened during the call.
func (l *lease) begin(e acquireReturned, ttl time.Duration) lease {
	if e.lostClosed {
		return lease{}
	}
	next := lease{left: ttl, openEnded: e.renews && !l.excused, countsAgain: e.hasLost}
	if l.sessionEnded {
		next.countsAgain = e.renews && e.token == 0
	}
	if next.countsAgain {
		next.toNotice = l.toNotice
	}
	if l.disturbed {
		next.left = l.fromCall
	}
	if l.sessionEnded {
		next.left = 0
	}
	return next
}

func (l *lease) elapse(d time.Duration) {
	if l.toNotice > 0 && l.toNotice <= d {
		l.openEnded, l.excused = l.countsAgain, false
	}
	l.left, l.fromCall, l.toNotice = max(0, l.left-d), max(0, l.fromCall-d), max(0, l.toNotice-d)
}

// Stop is a millisecond before the next lease ends, which is the last moment at which a rival must be
// refused, or else when the one rival of a long hold is to begin.
func (m *monitor) Stop() time.Duration {
	stop := max(0, m.rivalAt-m.rival.sinceStart)
	for i := range m.jobs {
		if before := m.jobs[i].lease.left - time.Millisecond; before > 0 && (stop == 0 || before < stop) {
			stop = before
		}
	}
	return stop
}
