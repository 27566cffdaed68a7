package leader

import (
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/key"
	"github.com/locksim/locksim/internal/engine/process"
)

// keepsLease checks two things. With no fault and no cancel, a leader keeps its term. With faults, no command of
// another process takes or frees the lease of a leader that has met no fault, and took or renewed it less than half a TTL ago.
//
// It cannot read the lease. A command has freed it if a newcomer would now win, and would not have before. A command
// has taken it if it wrote something, and the leader's term then ends before the leader has renewed again.
type keepsLease []lease

// lease is what is known of one process. All but metFault are zero unless it leads and has met no fault.
type lease struct {
	metFault bool
	freshFor time.Duration // until half a TTL has passed since it took or renewed the lease
	suspect  string        // another process that wrote while the lease was fresh, if the leader has not renewed since
	// wroteBack is set if the leader has written at this instant, after the suspect. That was a renewal
	// if it still leads when time passes, and otherwise a part of stepping down.
	wroteBack bool
}

func (c *keepsLease) check(e event, all candidates, ttl time.Duration) (violation string) {
	leases := slices.Clone(*c)
	*c = leases
	switch e := e.(type) {
	case faultStruck:
		for i := range leases {
			if e.server || i == int(e.process) {
				leases[i] = lease{metFault: true}
			}
		}
	case termBegan:
		if !leases[e.process].metFault {
			leases[e.process] = lease{freshFor: ttl / 2}
		}
	case commandRan:
		if own := &leases[e.process]; all[e.process].terms > 0 && !own.metFault {
			own.noteOwnCommand(e, ttl)
		}
		for i := range leases {
			if e.wrote && i != int(e.process) && leases[i].freshFor > 0 {
				leases[i].suspect, leases[i].wroteBack = process.Name(int(e.process)), false
				if e.freedLease {
					violation = "frees the lease of " + process.Name(i)
				}
			}
		}
	case termEnded:
		if all[e.process].terms == 1 {
			violation = leases.blame(e.process)
			leases[e.process] = lease{metFault: leases[e.process].metFault}
		}
	case crashed:
		leases[e.process] = lease{metFault: true}
	case timePassed:
		for i := range leases {
			if leases[i].wroteBack {
				leases[i].suspect, leases[i].wroteBack = "", false
			}
			leases[i].freshFor = max(0, leases[i].freshFor-e.length)
		}
	}
	return violation
}

func (l *lease) noteOwnCommand(e commandRan, ttl time.Duration) {
	if e.changedServer {
		l.freshFor = ttl / 2
	}
	if e.wrote && l.suspect != "" {
		l.wroteBack = true
	}
	if e.waits { // a leader that waits for another's transaction may give up a lease that is still its own
		l.suspect, l.wroteBack = "", false
	}
}

// blame returns the words for a violation if the leader's term should not have ended.
func (c keepsLease) blame(leader int8) string {
	switch {
	case !slices.ContainsFunc(c, func(l lease) bool { return l.metFault }):
		return "its term ends, though nothing has gone wrong"
	case c[leader].suspect != "":
		return "it met no fault, and a command of " + c[leader].suspect + " has taken its lease"
	}
	return ""
}

// protectsAnother reports whether a process other than this one has a fresh lease.
func (c keepsLease) protectsAnother(process int8) bool {
	for i, l := range c {
		if i != int(process) && l.freshFor > 0 {
			return true
		}
	}
	return false
}

func (c keepsLease) addTo(b *key.Builder) {
	for _, l := range c {
		key.Ints(b, l.freshFor)
		b.String(l.suspect)
		b.Bools(l.metFault, l.wroteBack)
	}
}
