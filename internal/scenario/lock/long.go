package lock

import (
	"cmp"
	"fmt"
	"time"

	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/scenario"
)

// The long pass has no fault, but much time. A lock that renews itself is held for an hour, with one rival.
// Any other lock is held for most of its lease by two jobs in turn, so that a third waits for more than a TTL.

const (
	longHold     = time.Hour
	fewestTTLs   = 20   // in that hold
	mostCommands = 2000 // that a holder, or a waiter, may send during it
)

// lengthen sets the work and the processes of the long pass. A field that the user has set stays as it is.
func (l *Lock) lengthen(p *scenario.Prepared, b scenario.Bench, t traits, given scenario.Settings, givenWork time.Duration) error {
	caller, err := l.secondCaller(p, b)
	if err != nil {
		return err
	}
	processes := cmp.Or(given.Processes, 3)
	switch {
	case t.renewsItself(l.TTL):
		l.Work, processes = affordable(max(longHold, fewestTTLs*l.TTL), t.background, t.work), min(processes, 2)
		longestWait := max(l.defaultHold(), affordable(l.Work, caller.commands, caller.waited))
		l.oneRival, l.rivalAt = true, max(0, l.Work-longestWait)
	case caller.waited == 0:
		return fmt.Errorf("%w: the lock does not renew itself, and Acquire does not wait", scenario.ErrNotNeeded)
	case !t.lease.renews: // one with a Lost works until that closes anyway
		l.Work = min(l.TTL, cmp.Or(t.expiry, l.TTL)) * 2 / 3
	}
	// A saved schedule of this pass gives the same work.
	if givenWork != 0 && givenWork != l.Work {
		return fmt.Errorf("%w: Work is set", scenario.ErrNotNeeded)
	}
	p.World.Processes, p.Bounds.Processes = processes, processes
	return nil
}

// affordable cuts a time down to that in which mostCommands are sent, given that so many are sent in a period.
func affordable(d time.Duration, commands int, period time.Duration) time.Duration {
	if commands > 0 && period > 0 {
		d = min(d, max(period, period/time.Duration(commands)*mostCommands))
	}
	return min(d, scenario.MaxDuration).Round(time.Millisecond)
}

// rivalClock says when the one rival of an hour's hold may begin. To let it begin at every renewal would multiply
// the hour by itself. It begins at rivalAt, which is as early as is affordable, and waits for as long as it likes. Or it
// begins at the first stop at which the lock is free under its holder: at any other it would only be refused, or wait.
type rivalClock struct {
	sinceStart time.Duration
	wasFree    bool // the lock has been free for a while, so that first stop is over
}

func (s *step) trackRivalClock() {
	if e, ok := s.event.(timePassed); ok && s.oneRival {
		s.rival = rivalClock{s.rival.sinceStart + e.length, s.rival.wasFree || e.lockFree}
	}
}

func (w workload) mayBegin(m world.Moment, state *monitor) bool {
	if !w.oneRival || state.stage == notBegun || state.rival.sinceStart == w.rivalAt {
		return true
	}
	return !state.rival.wasFree && state.anyIn(working) && w.freeAfter(m, 0)
}
