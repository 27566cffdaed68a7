package lock

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/probe"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/scenario"
)

// lone is what one job shows of the lock when nothing gets in its way.
type lone struct {
	commands int
	acquired bool
	refusal  string
	lease    acquireReturned
	held     map[string]bool // the keys when Acquire returned
	left     map[string]bool // the keys two TTLs after the job
	done     bool
}

const notSimulated = "It sent no command to a simulated server. A client that dials a real address cannot be checked: " +
	"use the one from p.Redis(), or give yours p.Dial as its dialer"

// alone is the world of one job.
func alone(cfg world.Config, blind bool) world.Config {
	w := cfg.Workload.(workload)
	w.processes, w.workers, w.blind = 1, 1, blind
	cfg.Processes, cfg.Workers, cfg.Rounds, cfg.Budget = 1, 1, 1, world.Budget{}
	cfg.Workload, cfg.Monitor = w, newMonitor(w.rules)
	return cfg
}

func runAlone(b scenario.Bench, cfg world.Config) (*lone, error) {
	o := new(lone)
	err := b.Run(probe.Trial{World: alone(cfg, true), Observe: o.observe})
	switch {
	case o.refusal != "" && o.commands == 0:
		return nil, fmt.Errorf("a lone Acquire fails: %s. %s", o.refusal, notSimulated)
	case o.refusal != "":
		return nil, fmt.Errorf("a lone Acquire, on servers that nobody has used and with no fault, fails: %s", o.refusal)
	case o.acquired && o.commands == 0:
		return nil, errors.New("a lone Acquire returns a lease, but nothing can keep a rival out. " + notSimulated)
	case err != nil && !o.acquired && !errors.Is(err, process.ErrLearned):
		return nil, fmt.Errorf("in a lone Acquire: %w", err)
	}
	return o, err
}

func (o *lone) observe(seen world.Observed, m world.Moment) {
	if o.done {
		return
	}
	switch e := decode(seen.Event).(type) {
	case commandRan:
		if !o.acquired {
			o.commands++
		}
	case acquireFailed:
		o.refusal = cmp.Or(seen.Text, "it returns a nil lease")
	case acquireReturned:
		o.acquired, o.lease, o.held = true, e, keys(m)
	case acquireCalled:
		if seen.Process > 0 { // the new process
			o.left, o.done = keys(m), true
		}
	}
}

func keys(m world.Moment) map[string]bool {
	names := map[string]bool{}
	for server := range m.Servers() {
		for _, entry := range m.Entries(server) {
			names[entry.Name] = true
		}
	}
	return names
}

// key checks the name that the user gave, or guesses it. It is "" if there is no one such key.
func (o *lone) key(given string) (string, error) {
	held := slices.Sorted(maps.Keys(o.held))
	if given != "" {
		if !o.held[given] {
			return "", fmt.Errorf("Lock.Key is %q, but the keys after a lone Acquire are %q", given, held)
		}
		return given, nil
	}
	gone := slices.DeleteFunc(slices.Clone(held), func(name string) bool { return o.left[name] })
	if len(gone) != 1 {
		return "", nil
	}
	return gone[0], nil
}

// holdingTime measures for how long a holder that stops dead, with its connections open, keeps a rival
// out. It is 0 for as long as those stay open, and the TTL if it does not keep one out at all.
func holdingTime(b scenario.Bench, cfg world.Config) (expiry time.Duration, err error) {
	cfg = alone(cfg, true)
	load := cfg.Workload.(workload)
	expiry = load.ttl
	err = b.Measure(probe.Trial{World: cfg, Until: func(m world.Moment, _ world.Choice) bool {
		if m.Monitor().(*monitor).jobs[0].phase <= acquiring {
			return false
		}
		if !load.freeAfter(m, 0) {
			expiry = probe.KeptOut(m, probe.Newcomer{Visit: load.rival(m, 0), GetsIn: gotIn}, load.ttl, scenario.MaxDuration)
		}
		if expiry == 0 { // it may be the rival that counts the time, and takes over a record that has not changed
			if a := m.Ask(world.Visit{Limit: load.patience}); gotIn(a) {
				expiry = a.Took + time.Millisecond // as for a key, which lives through its last millisecond
			}
		}
		return true
	}})
	return expiry, err
}
