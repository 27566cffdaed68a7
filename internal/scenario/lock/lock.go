package lock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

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

	retry time.Duration // between the newcomer's calls
}

const defaultTTL = 30 * time.Second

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
func (l Lock) Prepare(s scenario.Settings, b scenario.Bench) (*scenario.Plan, error) {
	processes := 3
	if s.Servers > 1 {
		processes = 2
	}
	p, err := s.Start(b, model.LockProperties(), processes, scenario.Epoch, l.validate())
	if err != nil {
		return nil, err
	}
	defaultWork := l.Work == 0
	l.TTL, p.Bounds.Servers = cmp.Or(l.TTL, defaultTTL), cmp.Or(s.Servers, 1)
	l.Work = cmp.Or(l.Work, l.TTL/10)
	l.configure(p, b, new(lone), l.TTL)

	first, err := runAlone(b, p.World)
	if err == nil && first.lease.renews && defaultWork {
		l.Work = scenario.JustPast(2 * l.TTL)
		l.configure(p, b, first, l.TTL)
		first, err = runAlone(b, p.World)
	}
	if err != nil {
		return nil, err
	}
	if l.Key, err = first.key(l.Key); err != nil {
		return nil, err
	}
	expiry, err := holdingTime(b, p.World)
	if err != nil {
		return nil, err
	}
	l.configure(p, b, first, l.judgeExpiry(p, expiry))
	p.Sightings, p.Lane, p.Fewer = sightings(p.World.Processes*p.World.Workers), "ledger", true
	p.Advice = advisor{first.lease.token != 0, l.Fence}.advise
	if expiry == 0 {
		p.IfViolated = map[model.Property]string{model.NoOrphan: "no-orphan is violated, and this lock does not run out: it may stay taken " +
			"for as long as that process lives. Add model.NoOrphan to Require to see how"}
	}
	p.Hang = ". An Acquire that blocks needs Lock.Deadline"
	p.Ending, p.EarlyEnding = fmt.Sprint("a new process tries for ", 2*l.TTL), "a new process tries at once"
	return p, nil
}

// judgeExpiry takes one that is the TTL but for the millisecond through which a key lives to be the TTL.
func (l Lock) judgeExpiry(p *scenario.Plan, measured time.Duration) time.Duration {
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

// configure sets all that depends on the lock's times. Expiry is how long a dead holder keeps it, or 0 for ever.
func (l Lock) configure(p *scenario.Plan, b scenario.Bench, first *lone, expiry time.Duration) {
	w := &p.World
	r := rules{ttl: l.TTL.Truncate(process.Resolution), heldFor: forever, fence: l.Fence, hasLost: first.lease.hasLost,
		processes: w.Processes, workers: w.Workers, servers: p.Bounds.Servers}
	if expiry > 0 {
		r.heldFor = min(r.ttl, expiry)
	}
	var usual []time.Duration
	for _, ttl := range []time.Duration{l.TTL, cmp.Or(expiry, l.TTL)} {
		usual = append(usual, ttl/2, scenario.JustPast(ttl), max(scenario.JustPast(ttl+l.Work), scenario.JustPast(ttl)+time.Millisecond))
	}
	turn := slices.Max(usual)
	p.SetLengths(p.Patience(turn), usual, b.LearnedExpiries()...)
	w.Patience = (p.Patience(max(turn, p.Longest())) + 2*l.Deadline).Round(time.Second)
	w.IdleJump = scenario.JustPast(l.TTL).Round(process.Resolution)
	l.retry = max(min(r.ttl, r.heldFor)/2, r.ttl/10).Round(process.Resolution)
	w.Run, w.Monitor, w.Workload = l.run, newMonitor(r), workload{rules: r, key: l.Key, patience: w.Patience + process.Resolution}
	p.Recorder = func(time.Duration) scenario.Recorder { return newRecorder(r, l.Key) }

	p.Bounds.Rounds, p.Bounds.Key = w.Rounds, l.Key
	p.Bounds.TTL, p.Bounds.Work, p.Bounds.Deadline = scenario.Duration(l.TTL), scenario.Duration(l.Work), scenario.Duration(l.Deadline)
}
