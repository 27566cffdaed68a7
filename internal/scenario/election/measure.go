package election

import (
	"cmp"
	"fmt"
	"time"

	"github.com/locksim/locksim/internal/engine/probe"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/scenario"
)

func fires(o world.Observed) bool {
	_, raised := decode(o.Event).(alarmRaised)
	return raised
}

// measure makes sure that the election fires, and returns two times that faults should outlast: how long the
// others take to replace a dead leader, and the longest for which the code kept a record before deleting it.
func measure(b scenario.Bench, cfg world.Config, ticks int) ([]time.Duration, error) {
	fired, failure := false, ""
	records := recordAges{created: make([]map[string]time.Duration, len(cfg.Servers))}
	err := b.Run(probe.Trial{World: cfg, Observe: func(o world.Observed, m world.Moment) {
		if o.Kind == world.Ran {
			records.update(o.Server, m.Entries(o.Server), o.At)
		}
		if decode(o.Event) == (tickFailed{}) {
			failure = ": Tick returns the error " + o.Text
		}
		fired = fired || fires(o)
	}})
	if err != nil {
		return nil, err
	}
	if !fired {
		return nil, fmt.Errorf("the election never fires, in %d ticks with no fault%s", ticks, failure)
	}
	replacement, err := b.TimeToReplace(cfg, 0, fires)
	return []time.Duration{replacement.After, records.oldestDeleted}, err
}

// recordAges follows the records that have no expiry. Code that deletes one later gives it an expiry in all but name.
type recordAges struct {
	created       []map[string]time.Duration // by server and record
	oldestDeleted time.Duration
}

func (r *recordAges) update(server int8, entries []wire.Entry, now time.Duration) {
	present := map[string]time.Duration{}
	for _, e := range entries {
		if id := cmp.Or(e.ID, e.Name); e.TTL == 0 {
			present[id] = cmp.Or(r.created[server][id], now)
		}
	}
	for id, created := range r.created[server] {
		if _, stays := present[id]; !stays {
			r.oldestDeleted = max(r.oldestDeleted, now-created)
		}
	}
	r.created[server] = present
}
