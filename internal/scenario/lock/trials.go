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

// traits is what the lock shows of itself when nothing gets in its way.
type traits struct {
	lease  acquireReturned
	work   time.Duration // as given, or the default for this kind of lock
	key    string        // "" if there is no one such key
	expiry time.Duration // for how long a dead holder keeps a rival out; 0 for as long as its connections are open
	upkeep
}

// upkeep is what the lock sent by itself during the work.
type upkeep struct {
	background int  // commands
	renewals   bool // some of them write, so it does not only poll
}

// keepsLostOpen is the time for which Lost must stay open if no fault strikes.
func (t traits) keepsLostOpen(ttl time.Duration) time.Duration {
	if t.renewals || t.lease.hasRenews {
		return 2 * ttl
	}
	return ttl / 2
}

// renewsItself is false for a lock whose Lost only says that its one TTL is about to end. A lock that
// belongs to a session renews itself without sending anything.
func (t traits) renewsItself(ttl time.Duration) bool {
	return t.lease.renews && (t.renewals || t.lease.hasRenews || t.work > ttl)
}

// study runs one job alone. It changes the plan, which must be configured again.
func (l Lock) study(p *scenario.Prepared, b scenario.Bench) (traits, error) {
	defaultWork := l.Work == 0
	l.Work = cmp.Or(l.Work, l.TTL/10)
	l.configure(p, b, traits{expiry: l.TTL})
	job, err := runAlone(b, p.World)
	if err == nil && job.lease.renews && defaultWork {
		l.Work = l.defaultHold()
		l.configure(p, b, traits{lease: job.lease, expiry: l.TTL})
		job, err = runAlone(b, p.World)
	}
	if err != nil {
		return traits{}, err
	}
	t := traits{lease: job.lease, work: l.Work, upkeep: job.upkeep}
	// A lock may close Lost on purpose, as one does that never renews. The job must be able to finish before that.
	if defaultWork && job.lostAfter >= t.keepsLostOpen(l.TTL) {
		t.work = max(job.lostAfter-time.Millisecond, job.lostAfter/2)
	}
	if t.key, err = job.key(l.Key); err == nil {
		t.expiry, err = holdingTime(b, p.World)
	}
	return t, err
}

// loneJob is what one job did.
type loneJob struct {
	upkeep
	commands              int // before Acquire returned
	refusal               string
	lease                 acquireReturned
	acquiredAt, lostAfter time.Duration
	held                  map[string]bool // the keys when Acquire returned
	left                  map[string]bool // the keys two TTLs after the job

	acquired, idle, done bool // idle: it holds the lock, and is not calling Extend
}

const notSimulated = "It sent no command to a simulated server. A client that dials a real address cannot be checked: " +
	"use the one from p.Redis(), or give yours p.Dial as its dialer"

// withProcesses is a world for a trial, in which each of so many processes runs one job.
func withProcesses(cfg world.Config, processes int) world.Config {
	w := cfg.Workload.(workload)
	w.processes, w.workers, w.blind = processes, 1, true
	cfg.Processes, cfg.Workers, cfg.Rounds = processes, 1, 1
	cfg.Workload, cfg.Monitor = w, newMonitor(w.rules)
	return cfg
}

func runAlone(b scenario.Bench, cfg world.Config) (*loneJob, error) {
	o := new(loneJob)
	err := b.Run(probe.Trial{World: withProcesses(cfg, 1), Observe: o.observe})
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

func (o *loneJob) observe(seen world.Observed, m world.Moment) {
	if o.done {
		return
	}
	switch e := decode(seen.Event).(type) {
	case commandRan:
		if !o.acquired {
			o.commands++
		} else if o.idle && seen.At > o.acquiredAt { // what is sent at once, such as a subscription, is no renewal
			o.upkeep = upkeep{o.background + 1, o.renewals || e.writes}
		}
	case acquireFailed:
		o.refusal = cmp.Or(seen.Text, "it returns a nil lease")
	case acquireReturned:
		o.acquired, o.idle, o.lease, o.acquiredAt, o.held = true, true, e, seen.At, keys(m)
	case extendSucceeded:
		o.idle = true
	case extendCalled, releaseCalled:
		o.idle = false
	case lostClosed:
		o.idle, o.lostAfter = false, seen.At-o.acquiredAt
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
func (o *loneJob) key(given string) (string, error) {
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
	cfg = withProcesses(cfg, 1)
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
