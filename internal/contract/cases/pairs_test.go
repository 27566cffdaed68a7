package cases

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"flag"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/output/reporter"
	"github.com/locksim/locksim/internal/output/schedule"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

var stories = flag.Bool("stories", false, "log the story of each pair's bug")

// pair is a bug beside its repair, within the smallest bounds that show it.
type pair struct {
	name     string
	violates model.Property
	scenario func(bug bool) locksim.Scenario
}

// checkPairs searches for only the first two bugs, unless this is a release. It always replays the released schedules.
func checkPairs(t *testing.T, pairs []pair) {
	released, err := txtar.ParseFile("testdata/format2.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for i, c := range pairs {
		for _, file := range released.Files {
			if file.Name == c.name+"/"+string(c.violates) {
				t.Run(c.name+"/released", func(t *testing.T) { c.replay(t, string(file.Data)) })
			}
		}
		if i >= 2 && !effort.Release() {
			continue
		}
		t.Run(c.name+"/bug", func(t *testing.T) {
			r := locksim.Explore(t, c.scenario(true))
			if got := r.Verdict(c.violates); got != model.Violated {
				t.Fatalf("%s is %s, want %s\n%s", c.violates, got, model.Violated, r)
			} else if *stories {
				t.Log(r.Story(c.violates))
			}
			c.replay(t, c.schedule(t, r))
		})
		t.Run(c.name+"/repair", func(t *testing.T) { locksim.Check(t, c.scenario(false)) })
	}
}

// schedule is the file that would be saved for the bug's story.
func (c pair) schedule(t *testing.T, r *locksim.Report) (file string) {
	var parsed struct {
		Results []struct {
			Property model.Property
			Story    struct{ Schedule string }
		}
	}
	text, err := json.Marshal(r)
	if err = errors.Join(err, json.Unmarshal(text, &parsed)); err != nil {
		t.Fatal(err)
	}
	for _, result := range parsed.Results {
		if result.Property == c.violates {
			file = result.Story.Schedule
		}
	}
	return file
}

// replay makes sure that a saved schedule shows the bug.
func (c pair) replay(t *testing.T, file string) {
	saved, err := schedule.Parse(file)
	if err != nil {
		t.Fatalf("%v\n%s", err, file)
	}
	session, err := reporter.Open(t, scenario.Of(c.scenario(true)), reporter.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	if end, err := session.Replay(saved); err != nil || !slices.Contains(end.Violated, c.violates) {
		t.Errorf("the saved schedule does not show it (%v):\n%s", err, file)
	}
}

// either keeps a bug and its repair on one line.
func either[T any](bug bool, wrong, right T) T {
	if bug {
		return wrong
	}
	return right
}

// attempt is one call of Acquire.
type attempt struct {
	*redis.Client
	p       *sim.Process
	key, me string
	ttl     time.Duration
	bug     bool
}

// lockPair gives the lock two processes and no fault, unless the bounds say otherwise.
func lockPair(name string, violates model.Property, bounds locksim.Lock, acquire func(context.Context, *attempt) (*model.Lease, error)) pair {
	return pair{name, violates, func(bug bool) locksim.Scenario {
		l := bounds
		l.Processes, l.Faults = either(l.Processes == 0, 2, l.Processes), either(l.Faults == nil, &sim.Faults{}, l.Faults)
		l.Require = append(model.Unfenced(), violates)
		l.Acquire = func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
			return acquire(ctx, &attempt{p.Redis(), p, key, rand.Text(), ttl, bug})
		}
		return l
	}}
}

func under(faults sim.Faults) locksim.Lock { return locksim.Lock{Faults: &faults} }

const (
	ifOwner   = `if redis.call('GET',KEYS[1])~=ARGV[1] then return 0 end `
	ownersDel = ifOwner + `return redis.call('DEL',KEYS[1])`
	ownersTTL = ifOwner + `return redis.call('PEXPIRE',KEYS[1],ARGV[2])`
	serverNow = `local t=redis.call('TIME') local now=t[1]*1000+math.floor(t[2]/1000) `
)

// script gets the lock's key and a second, and then the owner and the TTL in milliseconds.
func (a *attempt) script(ctx context.Context, source string) (int64, error) {
	return a.Eval(ctx, source, []string{a.key, a.key + ":more"}, a.me, a.ttl.Milliseconds()).Int64()
}

func (a *attempt) take(ctx context.Context) (bool, error) {
	return a.SetNX(ctx, a.key, a.me, a.ttl).Result()
}

func (a *attempt) releaseBy(source string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := a.script(ctx, source)
		return err
	}
}

// releaseAfter first stops whatever renews the lock.
func (a *attempt) releaseAfter(stop func()) func(context.Context) error {
	return func(ctx context.Context) error {
		stop()
		return a.releaseBy(ownersDel)(ctx)
	}
}

// leaseIf is the usual end of an Acquire.
func (a *attempt) leaseIf(won bool, err error) (*model.Lease, error) {
	if err != nil || !won {
		return nil, err
	}
	return &model.Lease{Release: a.releaseBy(ownersDel)}, nil
}

// nap reports whether the context is still live afterwards.
func nap(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
