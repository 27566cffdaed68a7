package contract_test

import (
	"context"
	"crypto/rand"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/testkit/textcheck"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// goesOnWithoutIt returns a lease even when it was refused the lock, after it has called meanwhile.
func goesOnWithoutIt(meanwhile func(context.Context, *redis.Client)) acquireFunc {
	return func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
		if lease, err := plainLock(ctx, p, key, ttl); lease != nil || err != nil {
			return lease, err
		}
		meanwhile(ctx, p.Redis())
		return &model.Lease{Release: func(context.Context) error { return nil }}, nil
	}
}

func deletingBlindly(acquire acquireFunc) acquireFunc {
	return altered(acquire, func(p *sim.Process, key string, lease *model.Lease) {
		lease.Release = func(ctx context.Context) error { return p.Redis().Del(ctx, key).Err() }
	})
}

func TestNobodyIsBlamedForALockThatItsVictimNeverTook(t *testing.T) {
	for name, meanwhile := range map[string]func(context.Context, *redis.Client){
		"after a TTL":        func(context.Context, *redis.Client) { time.Sleep(30 * time.Second) },
		"after a count":      func(ctx context.Context, c *redis.Client) { c.Incr(ctx, "refusals"); time.Sleep(3 * time.Second) },
		"after both":         func(ctx context.Context, c *redis.Client) { c.Incr(ctx, "refusals"); time.Sleep(30 * time.Second) },
		"after a vain BLPOP": func(ctx context.Context, c *redis.Client) { c.BLPop(ctx, time.Second, "freed") },
	} {
		t.Run(name, func(t *testing.T) {
			r := locksim.Explore(t, locksim.Lock{Acquire: goesOnWithoutIt(meanwhile), Faults: &sim.Faults{Pauses: 1, LateRequests: 1, Total: 1}})
			if r.Verdict(model.LeaseExclusion) != model.Violated || r.Verdict(model.OwnerRelease) != model.Proved {
				t.Errorf("want lease-exclusion violated and owner-release proved\n%s\n%s", r, r.Story(model.OwnerRelease))
			}
		})
	}
}

func TestTheVictimOfABlindDeleteIsTheJobThatTookTheLock(t *testing.T) {
	overwrites := func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
		owner := rand.Text()
		if taken, err := p.Redis().SetNX(ctx, key, owner, ttl).Result(); taken || err != nil {
			return &model.Lease{}, err
		}
		time.Sleep(time.Second)
		return &model.Lease{}, p.Redis().Set(ctx, key, owner, ttl).Err()
	}
	for want, acquire := range map[string]acquireFunc{
		"deletes C's lock": goesOnWithoutIt(func(context.Context, *redis.Client) { time.Sleep(time.Second) }),
		"deletes B's lock": overwrites,
	} {
		r := locksim.Explore(t, locksim.Lock{Acquire: deletingBlindly(acquire), Processes: 3, Faults: &sim.Faults{}})
		if story := r.Story(model.OwnerRelease); !strings.Contains(story, want) {
			t.Errorf("the story should say %q:\n%s\n%s", want, story, r)
		}
	}
}

func TestARenewalInTheWrongUnitIsNamed(t *testing.T) {
	r := locksim.Explore(t, locksim.Lock{Processes: 2, Faults: &sim.Faults{Crashes: 1},
		Acquire: altered(plainLock, func(p *sim.Process, key string, lease *model.Lease) {
			lease.Extend = func(ctx context.Context) error { return p.Redis().Do(ctx, "EXPIRE", key, 30_000).Err() }
		})})
	if story := r.Story(model.NoDeadlock); !strings.Contains(story, "sets its expiry to 8h20m0s") {
		t.Errorf("the story does not explain the renewal:\n%s%s", r, story)
	}
}

func TestARefusedAttemptIsNotSaidToTakeTheLock(t *testing.T) {
	const count = `redis.call("incr", KEYS[1]) redis.call("pexpire", KEYS[1], ARGV[1]) return redis.call("get", KEYS[1])`
	r := locksim.Explore(t, locksim.Lock{Processes: 2, Faults: noFaults,
		Acquire: func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
			if attempts, err := p.Redis().Eval(ctx, count, []string{key}, ttl.Milliseconds()).Int(); attempts != 1 {
				return nil, err
			}
			return &model.Lease{Release: func(context.Context) error { return nil }}, nil
		}})
	textcheck.Has(t, r.Story(model.NoDeadlock), `A's EVAL \S+ takes the lock`, `C's EVAL \S+ does not get it, but puts off its expiry`)
	textcheck.Has(t, r.Story(model.Handover), `A's EVAL \S+ takes the lock, and A sends nothing after that`)
}

func TestAWorkerThatFreesAnothersLockIsNamed(t *testing.T) {
	r := locksim.Explore(t, locksim.Lock{Acquire: ownedBy(func() string { return "me" }), Processes: 1, Workers: 2, Faults: &sim.Faults{LostReplies: 1}})
	textcheck.Has(t, r.Story(model.OwnerRelease), `A\.2's SET \S+ takes the lock, and A\.1's EVAL \S+ frees it`)
}
