package check

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/replay"
	"github.com/locksim/locksim/internal/engine/world"
)

// Learned is what has been found out about the code so far. Each fact changes how the code must be
// searched, so a new one is reported as process.ErrLearned, and the check starts again.
type Learned struct {
	// Expiries gives the expiries of the records that each place in the code has been seen to write.
	Expiries map[string][]time.Duration

	used              uint32 // a bit for each server that it has sent something to
	readsClock        bool
	asymmetric        bool // it matters which process has which random values, or the later clock
	tellsServersApart bool // it does not treat servers of one kind alike
	failedAudit       bool // a reduction that rests on an assumption has given another result than a live run
	races             replay.SelectRaces
}

// Uses reports whether the code has been seen to send anything to a server.
func (l *Learned) Uses(server int) bool { return l.used&(1<<server) != 0 }

// SelectRaces returns the places at which a select has been seen to take either of two cases.
func (l *Learned) SelectRaces() replay.SelectRaces { return maps.Clone(l.races) }

// note takes in the facts that come as an error from the depths of a step.
func (l *Learned) note(lesson error) {
	l.readsClock = l.readsClock || errors.Is(lesson, replay.ErrReadsClock)
	if first, ok := errors.AsType[*world.FirstUseError](lesson); ok {
		l.used |= 1 << first.Server
	}
}

// maxExpiries is the most that one place teaches, or an expiry that depends on the length of a fault
// would teach new lengths for ever.
const maxExpiries = 3

// noteExpiries returns those that were not known. A place with too many is taken to compute them, as
// from a deadline: it teaches the longest, and only at first sight.
func (l *Learned) noteExpiries(w *world.World) (fresh []time.Duration) {
	for place, seen := range w.Servers.Expiries() {
		known := l.Expiries[place]
		unknown := slices.DeleteFunc(slices.Clone(seen), func(expiry time.Duration) bool { return slices.Contains(known, expiry) })
		if len(known)+len(unknown) > maxExpiries {
			if len(known) > 0 {
				continue
			}
			unknown = unknown[len(unknown)-1:]
		}
		l.Expiries[place], fresh = append(known, unknown...), append(fresh, unknown...)
	}
	return fresh
}
