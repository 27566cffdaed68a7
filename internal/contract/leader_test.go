package contract_test

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/testkit/textcheck"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// loop is a leader on Redis. Its zero value is sound.
type loop struct {
	NoExpiry     bool          // the key never runs out
	BlindRenewal bool          // it renews whoever's key it finds
	NoDeadline   bool          // only an answer ends the term
	GivesUp      bool          // after losing once, it waits for its context and no longer campaigns
	GetThenSet   bool          // it renews in two commands
	BlindDrop    bool          // it deletes whoever's key it finds when its term is over
	WrongOwner   bool          // every renewal is refused
	Lingers      time.Duration // for which it works on after giving the key up
}

func (l loop) run(ctx context.Context, p *sim.Process, lead func(context.Context)) error {
	const ttl = 9 * time.Second
	rest := func(ctx context.Context) bool {
		select {
		case <-time.After(ttl / 3):
		case <-ctx.Done():
		}
		return ctx.Err() == nil
	}
	owner, expiry, script := rand.Text(), ttl, renewScript
	if l.NoExpiry {
		expiry, script = 0, `return redis.call('get', KEYS[1]) == ARGV[1]`
	} else if l.BlindRenewal {
		script = `return redis.call('pexpire', KEYS[1], ARGV[2]) == 1`
	}
	sent := time.Now()
	for !p.Redis().SetNX(ctx, "leader", owner, expiry).Val() || time.Since(sent) > ttl/2 {
		if l.GivesUp {
			<-ctx.Done()
		}
		if !rest(ctx) {
			return ctx.Err()
		}
		sent = time.Now()
	}
	term, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	deadline := time.AfterFunc(time.Until(sent.Add(ttl*9/10)), end)
	defer deadline.Stop()
	if l.NoDeadline {
		deadline.Stop()
	}
	go lead(term)
	renew := func() error {
		switch {
		case l.WrongOwner:
			return p.Redis().Eval(term, script, []string{"leader"}, "nobody", ttl.Milliseconds()).Err()
		case !l.GetThenSet:
			return p.Redis().Eval(term, script, []string{"leader"}, owner, ttl.Milliseconds()).Err()
		case p.Redis().Get(term, "leader").Val() != owner:
			return errors.New("the key is another's")
		}
		return p.Redis().Set(term, "leader", owner, ttl).Err()
	}
	for rest(ctx) && term.Err() == nil {
		sent = time.Now()
		if err := renew(); err != nil {
			return err
		}
		if !l.NoDeadline {
			deadline.Reset(time.Until(sent.Add(ttl * 9 / 10)))
		}
	}
	if l.Lingers == 0 {
		end()
	}
	if l.BlindDrop {
		return p.Redis().Del(context.WithoutCancel(ctx), "leader").Err()
	}
	err := p.Redis().Eval(context.WithoutCancel(ctx), dropScript, []string{"leader"}, owner).Err()
	time.Sleep(l.Lingers)
	return err
}

func TestLeaders(t *testing.T) {
	type properties = []model.Property
	cancel, partition := &sim.Faults{Cancels: 1}, &sim.Faults{Partitions: 1}
	for _, c := range []struct {
		name     string
		leader   locksim.Leader
		violated properties
	}{
		{"a sound loop", locksim.Leader{Run: loop{}.run}, nil},
		{"three processes", locksim.Leader{Run: loop{}.run, Processes: 3, Faults: oneCrash}, nil},
		{"a key that never expires", locksim.Leader{Run: loop{NoExpiry: true}.run, Faults: oneCrash}, properties{model.HasLeader}},
		{"a follower that gives up", locksim.Leader{Run: loop{GivesUp: true}.run, Faults: oneCrash}, properties{model.HasLeader}},
		{"a call that hangs outlasts the key", locksim.Leader{Run: loop{NoDeadline: true}.run, Faults: partition}, properties{model.OneLeader}},
		{"a pause is excused", locksim.Leader{Run: loop{NoDeadline: true}.run, Faults: onePause}, nil},
		{"but not for ever", locksim.Leader{Run: loop{NoDeadline: true, BlindRenewal: true}.run, Faults: onePause}, properties{model.OneLeader}},
		{"work after the key is given up", locksim.Leader{Run: loop{Lingers: 4 * time.Second}.run, Faults: cancel}, properties{model.OneLeader}},
		{"Grace allows for it", locksim.Leader{Run: loop{Lingers: 4 * time.Second}.run, Faults: cancel, Grace: 4 * time.Second}, nil},
		{"every renewal is refused", locksim.Leader{Run: loop{WrongOwner: true}.run, Faults: noFaults, Require: properties{model.KeepsLease}}, properties{model.KeepsLease}},
		{"a paused leader overwrites its successor's key", locksim.Leader{Run: loop{GetThenSet: true}.run, Faults: onePause}, properties{model.KeepsLease}},
		{"which takes a pause", locksim.Leader{Run: loop{GetThenSet: true}.run, Faults: oneCrash}, nil},
		{"a paused leader deletes its successor's key", locksim.Leader{Run: loop{BlindDrop: true}.run, Faults: onePause}, properties{model.KeepsLease}},
		{"a restart", locksim.Leader{Run: loop{}.run, Faults: &sim.Faults{Restarts: 1}}, properties{model.OneLeader}},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := locksim.Explore(t, c.leader)
			for _, p := range model.LeaderProperties() {
				if want := map[bool]model.Verdict{true: model.Violated, false: model.Proved}[slices.Contains(c.violated, p)]; r.Verdict(p) != want {
					t.Errorf("%s is %s, want %s\n%s%s", p, r.Verdict(p), want, r, r.Story(p))
				}
			}
		})
	}
}

func TestALeadersTTLIsMeasured(t *testing.T) {
	// The key lives for 9 s, and a follower looks every 3 s.
	textcheck.Has(t, locksim.Explore(t, locksim.Leader{Run: loop{}.run, Faults: noFaults}).String(), `TTL 12s, grace 0s, joins and faults in the first 6s`)
}
