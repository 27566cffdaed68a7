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

	// A holder that was paused cannot know at once that it has lost the lock. Its lease stops being
	// open-ended. If it has a Lost, and that is still open after toNotice, it is open-ended again.
	toNotice    time.Duration
	countsAgain bool

	// These two are about an Acquire that has yet to return.
	disturbed bool // a fault has struck, so the TTL will count from the call
	excused   bool // the lease will not be open-ended until toNotice has passed
}

func (l *lease) addTo(b *key.Builder) {
	key.Ints(b, l.left, l.fromCall, l.toNotice)
	b.Bools(l.openEnded, l.countsAgain, l.disturbed, l.excused)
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
	case timePassed:
		for i := range s.jobs {
			s.jobs[i].lease.elapse(e.length)
		}
	}
}

// begin returns the lease that an Acquire returns, given what happened during the call.
func (l *lease) begin(e acquireReturned, ttl time.Duration) lease {
	if e.lostClosed {
		return lease{}
	}
	next := lease{left: ttl, openEnded: e.renews && !l.excused, countsAgain: e.hasLost}
	if next.countsAgain {
		next.toNotice = l.toNotice
	}
	if l.disturbed {
		next.left = l.fromCall
	}
	return next
}

func (l *lease) elapse(d time.Duration) {
	if l.toNotice > 0 && l.toNotice <= d {
		l.openEnded, l.excused = l.countsAgain, false
	}
	l.left, l.fromCall, l.toNotice = max(0, l.left-d), max(0, l.fromCall-d), max(0, l.toNotice-d)
}

// Stop is a millisecond before the next lease ends: the last moment at which a rival must be refused.
func (m *monitor) Stop() time.Duration {
	var stop time.Duration
	for i := range m.jobs {
		if before := m.jobs[i].lease.left - time.Millisecond; before > 0 && (stop == 0 || before < stop) {
			stop = before
		}
	}
	return stop
}
