package cases

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/output/render"
	"github.com/locksim/locksim/internal/output/reporter"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// The pairs of the defaults files leave the faults, processes, workers and rounds as a new user does.
// A pair's name begins with the pass that its bug needs.

// checkDefaults searches for every bug, and stops at its story as Check does. A repair needs the
// whole plan, so only the first is checked, unless this is a release.
func checkDefaults(t *testing.T, pairs []pair) {
	for i, c := range pairs {
		t.Run(c.name+"/bug", func(t *testing.T) {
			r, err := reporter.Explore(t.Context(), t, scenario.Of(c.scenario(true)), reporter.Options{Hurry: true})
			if err != nil {
				t.Fatal(err)
			}
			story := r.Result(c.violates).Story
			if story == nil {
				t.Fatalf("%s is not violated\n%s", c.violates, render.Summary(r))
			} else if *stories {
				t.Log(render.Story(story))
			}
			c.replay(t, story.Schedule)
		})
		t.Run(c.name+"/repair", func(t *testing.T) {
			if i > 0 {
				effort.Long(t)
			}
			locksim.Check(t, c.scenario(false))
		})
	}
}

// defaultLock requires of the bug only what it violates, so that the search does not stop at another story.
func defaultLock(name string, violates model.Property, l locksim.Lock, acquire func(context.Context, *attempt) (*model.Lease, error)) pair {
	return pair{name, violates, func(bug bool) locksim.Scenario {
		l := l
		l.Require = either(bug, []model.Property{violates}, either(l.Require == nil, model.Unfenced(), l.Require))
		l.Acquire = func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
			a := &attempt{p: p, key: key, me: rand.Text(), ttl: ttl, bug: bug}
			if l.Database == nil {
				a.Client = p.Redis()
			}
			return acquire(ctx, a)
		}
		return l
	}}
}

func defaultLeader(name string, violates model.Property, l locksim.Leader, run func(ctx context.Context, p *sim.Process, lead func(context.Context), bug bool) error) pair {
	return pair{name, violates, func(bug bool) locksim.Scenario {
		l := l
		l.Require = either(bug, []model.Property{violates}, nil)
		l.Run = func(ctx context.Context, p *sim.Process, lead func(context.Context)) error {
			return run(ctx, p, lead, bug)
		}
		return l
	}}
}

// worksWithoutFaults keeps a repair from obeying its rule by doing nothing.
var worksWithoutFaults = locksim.Invariant{Name: "works", AtEnd: true, Holds: func(_ context.Context, p *sim.Process, _ []string) error {
	return either(len(p.Events()) == 0, errors.New("there is neither a fault nor an effect"), nil)
}}

func defaultProgram(name string, g locksim.Program, rule locksim.Invariant, run func(ctx context.Context, p *sim.Process, bug bool) error) pair {
	return pair{name, rule.Name, func(bug bool) locksim.Scenario {
		g := g
		g.Invariants = either(bug, []locksim.Invariant{rule}, []locksim.Invariant{rule, worksWithoutFaults})
		g.Run = func(ctx context.Context, p *sim.Process) error { return run(ctx, p, bug) }
		return g
	}}
}

// All simulated processes have one host name and pid, as no real ones do.
func TestAnOwnerNamedByItsHostIsNotAccused(t *testing.T) {
	const claim = `if (redis.call('GET',KEYS[1]) or ARGV[1])~=ARGV[1] then return 0 end redis.call('SET',KEYS[1],ARGV[1],'PX',ARGV[2]) return 1`
	r := locksim.Explore(t, locksim.Lock{Processes: 2, Require: model.Unfenced(),
		Acquire: func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
			host, _ := os.Hostname()
			a := &attempt{Client: p.Redis(), key: key, me: fmt.Sprint(host, "-", os.Getpid()), ttl: ttl}
			n, err := a.script(ctx, claim)
			return a.leaseIf(n == 1, err)
		}, Faults: &sim.Faults{Crashes: 1}})
	if r.Verdict(model.LeaseExclusion) == model.Violated {
		t.Error(r.Story(model.LeaseExclusion))
	}
}

// A leader that renews every third of a TTL sends its second renewal after half a TTL has passed.
func TestALeadersSecondRenewalMeetsFaults(t *testing.T) {
	const ttl, trusted = 30 * time.Second, 27 * time.Second
	run := func(ctx context.Context, p *sim.Process, lead func(context.Context), bug bool) error {
		a, sent := &attempt{Client: p.Redis(), key: "leader", me: rand.Text(), ttl: ttl}, time.Now()
		if won, err := a.take(ctx); !won || time.Since(sent) > ttl/3 {
			nap(ctx, ttl/3)
			return err
		}
		term, end := context.WithCancel(ctx)
		defer end()
		expiry := time.AfterFunc(trusted-time.Since(sent), end)
		defer expiry.Stop()
		go lead(term)
		for nap(term, ttl/3) {
			if sent = time.Now(); !renewInOneScript(term, a) {
				break
			}
			expiry.Reset(trusted - either(bug, 0, time.Since(sent)))
		}
		return nil
	}
	checkDefaults(t, []pair{defaultLeader("slow: a renewal is trusted from its reply", model.OneLeader, locksim.Leader{}, run)})
}
