package lock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/probe"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// Acquire is the code under test.
type Acquire = func(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error)

// Lock is the scenario.Kind. The public type of that name documents its fields.
type Lock struct {
	Acquire  Acquire
	TTL      time.Duration
	Work     time.Duration
	Deadline time.Duration
	Fence    model.Fence
	Key      string

	pass
	retry time.Duration // between the newcomer's calls
}

// pass is how a pass of the default check differs from a plain search.
type pass struct {
	timeToNotice bool // a lease that ends with its session is excused for a TTL
	neighbour    bool // see neighbour.go
	oneRival     bool // see long.go
	rivalAt      time.Duration
}

const defaultTTL = 30 * time.Second

// defaultHold is the default Work of a lock that renews itself.
func (l *Lock) defaultHold() time.Duration { return scenario.JustPast(2 * l.TTL) }

func (l *Lock) validate() error {
	var missing, fence error
	if l.Acquire == nil {
		missing = errors.New("Lock.Acquire is nil: set it to a function that takes your lock")
	}
	if l.Fence != model.FenceReadsAndWrites && l.Fence != model.FenceWrites {
		fence = fmt.Errorf("Lock.Fence is %d, but must be model.FenceReadsAndWrites or model.FenceWrites", l.Fence)
	}
	return errors.Join(missing, fence,
		scenario.InRange("TTL", l.TTL, time.Millisecond, scenario.MaxDuration),
		scenario.InRange("Work", l.Work, 1, scenario.MaxDuration),
		scenario.InRange("Deadline", l.Deadline, 1, scenario.MaxDuration))
}

// Prepare implements scenario.Kind.
func (l Lock) Prepare(s scenario.Settings, b scenario.Bench) (*scenario.Prepared, error) {
	processes := 3
	if s.Servers > 1 {
		processes = 2
	}
	p, err := s.Start(b, model.LockProperties(), processes, scenario.Epoch, l.validate())
	if err != nil {
		return nil, err
	}
	l.TTL, p.Bounds.Servers = cmp.Or(l.TTL, defaultTTL), cmp.Or(s.Servers, 1)
	t, err := probe.Once(b.Prober, fmt.Sprint("lock: one job, with work ", l.Work), func() (traits, error) { return l.study(p, b) })
	if err != nil {
		return nil, err
	}
	givenWork := l.Work
	l.Work, t.expiry = t.work, l.judgeExpiry(p, t.expiry)
	l.configure(p, b, t)
	switch {
	case s.Long:
		err = l.lengthen(p, b, t, s, givenWork)
	case s.Neighbour:
		err = l.addNeighbour(p, b, t)
	case s.LastMoment:
		err = l.workUntilWaiterGivesUp(p, b, t, givenWork)
	case s.TimeToNotice:
		l.timeToNotice = true
		if t.expiry == 0 && t.lease.renews && t.lease.token == 0 && l.Work <= l.TTL {
			l.Work = scenario.JustPast(l.TTL) // the run lasts until the time to notice has passed
		}
	}
	if err != nil {
		return nil, err
	}
	l.configure(p, b, t)
	p.Sightings, p.Lane, p.Fewer = sightings(p.World.Processes*p.World.Workers), "ledger", true
	p.Hang = ". An Acquire that blocks needs Lock.Deadline"
	p.Ending, p.EarlyEnding = fmt.Sprint("a new process tries for ", 2*l.TTL), "a new process tries at once"
	return p, nil
}

// judgeExpiry takes one that is the TTL but for the millisecond through which a key lives to be the TTL.
func (l Lock) judgeExpiry(p *scenario.Prepared, measured time.Duration) time.Duration {
	switch off := measured - l.TTL; {
	case measured == 0:
		return 0
	case off >= 0 && off <= 2*time.Millisecond:
		return l.TTL
	case measured > 2*time.Millisecond:
		measured -= time.Millisecond
	}
	p.Warnings = append(p.Warnings, fmt.Sprintf("the lock's real expiry is %v, but TTL is %v: leases are judged by TTL, "+
		"and lengths were tried for both. If the lock fixes its own TTL, set Lock.TTL to that", measured, l.TTL))
	return measured
}

// configure sets all that depends on the lock's traits and times.
func (l Lock) configure(p *scenario.Prepared, b scenario.Bench, t traits) {
	w := &p.World
	r := rules{pass: l.pass, ttl: l.TTL.Truncate(process.Resolution), heldFor: forever, fence: l.Fence,
		processes: w.Processes, workers: w.Workers, servers: p.Bounds.Servers,
		hasLost: t.lease.hasLost, hasToken: t.lease.token != 0, lostStaysOpen: t.keepsLostOpen(l.TTL).Truncate(process.Resolution)}
	if t.expiry > 0 {
		r.heldFor = min(r.ttl, t.expiry)
	}
	var usual []time.Duration
	for _, ttl := range []time.Duration{l.TTL, cmp.Or(t.expiry, l.TTL)} {
		usual = append(usual, ttl/2, scenario.JustPast(ttl), max(scenario.JustPast(ttl+l.Work), scenario.JustPast(ttl)+time.Millisecond))
	}
	turn := slices.Max(usual)
	p.SetLengths(p.Patience(turn), usual, b.LearnedExpiries()...)
	w.Patience = (p.Patience(max(turn, p.Longest())) + 2*l.Deadline).Round(time.Second)
	w.IdleJump = scenario.JustPast(l.TTL).Round(process.Resolution)
	l.retry = max(min(r.ttl, r.heldFor)/2, r.ttl/10).Round(process.Resolution)
	load := workload{rules: r, key: t.key, patience: w.Patience + process.Resolution}
	w.Run, w.Monitor, w.Workload = l.run, newMonitor(r), load
	p.Recorder = func(time.Duration) scenario.Recorder { return newRecorder(r, t.key, load.freeAfter) }

	p.Bounds.Rounds, p.Bounds.Key = w.Rounds, t.key
	p.Bounds.TTL, p.Bounds.Work, p.Bounds.Deadline = scenario.Duration(l.TTL), scenario.Duration(l.Work), scenario.Duration(l.Deadline)
}
