package leader

import (
	"time"

	"github.com/locksim/locksim/internal/engine/key"
	"github.com/locksim/locksim/internal/engine/process"
)

// timeouts is the time that a client may need to notice a fault of the network.
const timeouts = process.DefaultTimeout + time.Second

// closed is the value of a countdown that ran out before this instant.
const closed = -1

// countdowns says for how much longer things may happen in a run.
type countdowns struct {
	window    time.Duration // processes may join, and faults strike
	aftermath time.Duration // late requests may arrive, and a replica may take over
	run       time.Duration
	postponed bool // the run would have ended, and waits for a leader
}

func (c *countdowns) observe(e event, r rules) {
	// The run goes on until the election has had time to settle after the last thing that upset it.
	settleAfter := func(d time.Duration) { c.run = max(c.run, d+r.settle) }
	switch e := e.(type) {
	case joined:
		settleAfter(0)
	case paused:
		settleAfter(e.length + r.ttl/2)
	case faultStruck:
		if e.endsSessions {
			settleAfter(r.timeToNotice)
		}
	case callsDisturbed:
		if c.window != closed {
			settleAfter(e.length + timeouts)
		}
	case commandRan:
		if e.changedServer && e.late && c.aftermath != closed {
			settleAfter(0)
		}
	case serverChanged:
		if e.endsFailover {
			settleAfter(timeouts)
		}
	case endPostponed:
		c.postponed, c.run = true, r.gap
	case termBegan:
		if c.postponed {
			c.run = 0
		}
	case timePassed:
		c.window, c.aftermath, c.run = max(closed, c.window-e.length), max(closed, c.aftermath-e.length), max(0, c.run-e.length)
	}
}

func (c countdowns) addTo(b *key.Builder) {
	key.Ints(b, c.window, c.aftermath, c.run)
	b.Bools(c.postponed)
}

// expiry finds the instants at which a lease may have run out while its leader still leads. A process that has
// not joined during the window may join at those. Followers that joined in the window poll in step with the
// leader, and could all miss such an instant.
type expiry struct {
	now     bool
	rowLeft time.Duration // until a deadline in a row passes, for which its server has no timer; 0 if there is none
}

// observe is given the candidates as they are after the event.
func (x *expiry) observe(e event, all candidates, rowLife time.Duration) {
	switch e := e.(type) {
	case joined:
		if !all.someYetToJoin() {
			*x = expiry{}
		}
	case serverChanged:
		x.now = all.someYetToJoin() && all.hasLeader()
	case commandRan:
		if e.changedServer && rowLife > 0 && all.someYetToJoin() {
			x.rowLeft = rowLife
		}
	case timePassed:
		x.now = x.rowLeft > 0 && x.rowLeft <= e.length && all.hasLeader()
		x.rowLeft = max(0, x.rowLeft-e.length)
	}
}

func (x expiry) addTo(b *key.Builder) {
	key.Ints(b, x.rowLeft)
	b.Bools(x.now)
}
