package lock

import (
	"fmt"
	"time"

	"github.com/locksim/locksim/internal/engine/probe"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/scenario"
)

// waiter is what an Acquire did while another job had the lock.
type waiter struct {
	waited   time.Duration
	gaveUp   bool
	commands int // after its first instant; 0 if it gave up, since it then costs no more in a longer hold
}

func (l Lock) secondCaller(p *scenario.Prepared, b scenario.Bench) (waiter, error) {
	return probe.Once(b.Prober, fmt.Sprint("lock: a second caller, with work ", l.Work), func() (waiter, error) { return watchWaiter(b, p.World) })
}

func watchWaiter(b scenario.Bench, cfg world.Config) (w waiter, err error) {
	var holding, done bool
	var since time.Duration
	err = b.Measure(probe.Trial{
		World: withProcesses(cfg, 2),
		Until: func(world.Moment, world.Choice) bool { return done },
		Observe: func(o world.Observed, m world.Moment) {
			if done {
				return
			}
			switch decode(o.Event).(type) {
			case acquireReturned:
				holding, since = true, o.At
			case commandRan:
				if holding && o.At > since && m.Monitor().(*monitor).phaseOf(o.Job) == acquiring {
					w.commands++
				}
			case acquireFailed:
				w, done = waiter{waited: o.At - since, gaveUp: true}, true
			case releaseCalled:
				w.waited, done = o.At-since, true
			}
		},
	})
	return w, err
}

// workUntilWaiterGivesUp sets the work of the last-moment pass. A server may grant a lock to a waiter whose
// timeout has already struck. That does lasting harm only if the lock belongs to a session.
func (l *Lock) workUntilWaiterGivesUp(p *scenario.Prepared, b scenario.Bench, t traits, givenWork time.Duration) error {
	if t.expiry != 0 {
		return fmt.Errorf("%w: the lock expires by itself", scenario.ErrNotNeeded)
	}
	caller, err := l.secondCaller(p, b)
	if err == nil && !caller.gaveUp && caller.commands == 0 { // its timeout may be longer than the work
		l.Work = affordable(longHold, t.background, t.work)
		l.configure(p, b, t)
		caller, err = l.secondCaller(p, b)
	}
	switch {
	case err != nil:
		return err
	case !caller.gaveUp || caller.waited == 0:
		return fmt.Errorf("%w: Acquire does not wait with a timeout", scenario.ErrNotNeeded)
	case givenWork != 0 && givenWork < caller.waited:
		return fmt.Errorf("%w: the Work that is set ends before a waiter gives up", scenario.ErrNotNeeded)
	}
	l.Work = caller.waited
	p.World.Processes = min(2, p.World.Processes)
	p.Bounds.Processes = p.World.Processes
	return nil
}
