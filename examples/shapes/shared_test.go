package shapes_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/examples/shapes"
	"github.com/locksim/locksim/fixed"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

func TestOnlyExpires(t *testing.T) {
	locksim.Check(t, locksim.Lock{
		Acquire: func(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
			_, err := shapes.TryLock(ctx, p.Redis(), resource, rand.Text(), ttl)
			return &model.Lease{Release: func(context.Context) error { return nil }}, err
		},
		Processes: 2,
		Require:   []model.Property{model.LeaseExclusion, model.NoDeadlock, model.OwnerRelease},
	})
}

// stay works under a lock, and records when it enters and leaves.
func stay(ctx context.Context, p *sim.Process, who string, unlock shapes.Unlock) error {
	p.Effect("enter " + who)
	time.Sleep(time.Second)
	p.Effect("leave " + who)
	return unlock(ctx)
}

// company makes a rule about who may be inside together. One that crashes inside is not counted.
func company(allowed func(inside []string) bool) func(context.Context, *sim.Process, []string) error {
	return func(_ context.Context, _ *sim.Process, effects []string) error {
		var inside []string
		for _, effect := range effects {
			if verb, who, _ := strings.Cut(effect, " "); verb == "leave" {
				inside = slices.DeleteFunc(inside, func(other string) bool { return other == who })
			} else if slices.Contains(effects, "leave "+who) {
				inside = append(inside, who)
			}
			if !allowed(inside) {
				return fmt.Errorf("%v are inside together", inside)
			}
		}
		return nil
	}
}

func semaphore(permits int) locksim.Program {
	return locksim.Program{
		Run: func(ctx context.Context, p *sim.Process) error {
			unlock, err := shapes.Permit(ctx, p.Redis(), "printers", permits, 30*time.Second)
			if err != nil {
				return err
			}
			return stay(ctx, p, rand.Text(), unlock)
		},
		Invariants: []locksim.Invariant{{Name: "at-most-two", Holds: company(func(inside []string) bool { return len(inside) <= 2 })}},
		Processes:  3,
		Faults:     &sim.Faults{Crashes: 1, LostReplies: 1, FailedCalls: 1, Total: 1},
	}
}

func TestSemaphore(t *testing.T) {
	locksim.Check(t, semaphore(2))
	expect(t, locksim.Explore(t, semaphore(3)), "at-most-two", model.Violated)
}

func TestReadWriteLock(t *testing.T) {
	locksim.Check(t, locksim.Program{
		Run: func(ctx context.Context, p *sim.Process) error {
			mode := map[string]string{"A": "write", "B": "read", "C": "read"}[p.Name()]
			unlock, err := shapes.ReadWriteLock(ctx, p.Redis(), "table", mode, 30*time.Second)
			if err != nil {
				return err
			}
			return stay(ctx, p, p.Name(), unlock)
		},
		Invariants: []locksim.Invariant{{Name: "writer-alone", Holds: company(func(inside []string) bool {
			return len(inside) <= 1 || !slices.Contains(inside, "A")
		})}},
		Processes: 3,
		Faults:    &sim.Faults{Crashes: 1, LostReplies: 1, FailedCalls: 1, Total: 1},
	})
}

func TestScheduler(t *testing.T) {
	locksim.Check(t, locksim.Election{
		Tick: func(ctx context.Context, p *sim.Process, tick time.Time, fire func(time.Time)) error {
			return shapes.RunOnce(ctx, p.Redis(), "invoices", tick, func() { fire(tick) })
		},
	})
}

func TestLeaderLoop(t *testing.T) {
	locksim.Check(t, locksim.Leader{
		Run: func(ctx context.Context, p *sim.Process, lead func(term context.Context)) error {
			return fixed.Leader{Client: p.Redis(), Key: "leader", TTL: 30 * time.Second}.Run(ctx, lead)
		},
	})
}

func TestPayment(t *testing.T) {
	locksim.Check(t, locksim.Program{
		Run: func(ctx context.Context, p *sim.Process) error {
			return shapes.ChargeOnce(ctx, p.Redis(), "order-7", func(ctx context.Context) error {
				return p.Call(ctx, "charge order-7")
			})
		},
		Invariants: []locksim.Invariant{{Name: "charged-once", Holds: func(_ context.Context, _ *sim.Process, effects []string) error {
			if len(effects) > 1 {
				return fmt.Errorf("the order is charged %d times", len(effects))
			}
			return nil
		}}},
	})
}
