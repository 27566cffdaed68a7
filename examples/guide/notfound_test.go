package guide_test

import (
	"context"
	"crypto/rand"
	mathrand "math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/rs/xid"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/examples/libraries"
	"github.com/locksim/locksim/examples/shapes"
	"github.com/locksim/locksim/internal/testkit/doctest"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// private goes on from one replay to the next.
var private = mathrand.New(mathrand.NewPCG(1, 2))

// jittery draws a delay from a generator of its own.
func jittery(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
	time.Sleep(time.Duration(private.Int64N(int64(time.Second))))
	unlock, err := shapes.TryLock(ctx, p.Redis(), resource, rand.Text(), ttl)
	return &model.Lease{Release: unlock}, err
}

// patient polls, with no deadline, for a key that never expires.
func patient(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
	unlock, err := shapes.PollLock(ctx, p.Redis(), resource, 0, ttl)
	return &model.Lease{Release: unlock}, err
}

// careless takes it for granted that the lock is free.
func careless(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
	unlock, _ := shapes.TryLock(ctx, p.Redis(), resource, rand.Text(), ttl)
	if unlock == nil {
		panic("no lock")
	}
	return &model.Lease{Release: unlock}, nil
}

func TestEachReasonForNotFound(t *testing.T) {
	for name, lock := range map[string]locksim.Lock{
		"state-limit": {Acquire: libraries.Redislock, Search: locksim.Search{MaxStates: 100}},
		"erratic":     {Acquire: jittery, Processes: 2, Faults: &sim.Faults{LostReplies: 1}},
		"endless":     {Acquire: patient, Processes: 2, Faults: &sim.Faults{Crashes: 1}},
		"panic":       {Acquire: careless, Processes: 2, Faults: &sim.Faults{}},
		"random":      {Acquire: libraries.Redislock, Search: locksim.Search{Random: 10}},
	} {
		t.Run(name, func(t *testing.T) {
			r := locksim.Explore(t, lock)
			if got := r.Verdict(model.OwnerRelease); got != model.NotFound {
				t.Errorf("owner-release is %s, want not-found", got)
			}
			doctest.Block(t, "docs/limits.md", name, line(t, r, "not-found:"))
		})
	}
}

func TestDeadlineTurnsAnEndlessWaitIntoAVerdict(t *testing.T) {
	r := locksim.Explore(t, locksim.Lock{Acquire: patient, Deadline: 5 * time.Second, Processes: 2, Faults: &sim.Faults{Crashes: 1}})
	if r.Verdict(model.NoDeadlock) != model.Violated || r.Verdict(model.OwnerRelease) != model.Proved {
		t.Errorf("want no-deadlock violated and owner-release proved:\n%s", r)
	}
}

func TestAssumptionAboutOwnerValues(t *testing.T) {
	r := locksim.Explore(t, locksim.Lock{
		Acquire: func(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
			unlock, err := shapes.TryLock(ctx, p.Redis(), resource, xid.New().String(), ttl)
			return &model.Lease{Release: unlock}, err
		},
		Faults: &sim.Faults{},
	})
	doctest.Block(t, "docs/limits.md", "opaque", line(t, r, "assumed:"))
}

// line fences the report's first line with that label.
func line(t *testing.T, r *locksim.Report, label string) string {
	t.Helper()
	for text := range strings.Lines(r.String()) {
		if strings.HasPrefix(text, label) {
			return doctest.Fence(text)
		}
	}
	t.Fatalf("no line begins %q in\n%s", label, r)
	return ""
}
