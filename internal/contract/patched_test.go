package contract_test

import (
	"context"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/testkit/child"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/internal/testkit/textcheck"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

func TestPatchedWatchdogUnderAMutex(t *testing.T) {
	effort.Patched(t)
	locksim.Check(t, locksim.Lock{Require: []model.Property{model.OwnerRelease, model.NoDeadlock, model.Handover}, Processes: 2,
		Faults: &sim.Faults{Pauses: 1, LostReplies: 1, LateRequests: 1, Total: 1}, Acquire: mutexWatchdog})
}

func TestPatchedJitter(t *testing.T) {
	effort.Patched(t)
	locksim.Check(t, locksim.Lock{Require: model.Unfenced(), Processes: 2, Faults: onePause,
		Acquire: func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
			time.Sleep(rand.N(time.Second))
			return takeAs(ctx, p.Redis(), key, randomOwner(), ttl+rand.N(time.Second))
		}})
}

func TestPatchedBugAtOneEndOfTheJitter(t *testing.T) {
	effort.Patched(t)
	for name, unlucky := range map[string]func() bool{
		"low":  func() bool { return rand.IntN(100) < 4 },
		"high": func() bool { return rand.Float64() > 0.96 },
	} {
		t.Run(name, func(t *testing.T) {
			r := locksim.Explore(t, after(func(ctx context.Context, p *sim.Process, acquired bool) {
				if !acquired && unlucky() {
					p.Redis().Del(ctx, "settlement")
				}
			}))
			if r.Verdict(model.OwnerRelease) != model.Violated {
				t.Errorf("the theft was not found:\n%s", r)
			}
		})
	}
}

func TestPatchedOwnersAreNotOpaque(t *testing.T) {
	effort.Patched(t)
	r := locksim.Explore(t, locksim.Lock{Acquire: ownedBy(randomOwner), Processes: 2, Faults: onePause})
	if r.Verdict(model.OwnerRelease) != model.Proved || strings.Contains(r.String(), "opaque names") {
		t.Errorf("want a proof that assumes nothing of names:\n%s", r)
	}
}

// Workers that go by their process's name are told apart by nothing but the mutex.
func TestPatchedWorkersShareAMutex(t *testing.T) {
	effort.Patched(t)
	reentrant := func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
		if p.Redis().Get(ctx, key).Val() == p.Name() {
			p.Redis().Del(ctx, key)
		}
		return takeAs(ctx, p.Redis(), key, p.Name(), ttl)
	}
	guarded := func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
		mu := sim.Local(p, func() *sync.Mutex { return new(sync.Mutex) })
		mu.Lock()
		lease, err := reentrant(ctx, p, key, ttl)
		if lease == nil {
			mu.Unlock()
			return nil, err
		}
		return &model.Lease{Release: func(ctx context.Context) error {
			defer mu.Unlock()
			return lease.Release(ctx)
		}}, nil
	}
	for want, acquire := range map[model.Verdict]acquireFunc{model.Violated: reentrant, model.Proved: guarded} {
		r := locksim.Explore(t, locksim.Lock{Acquire: acquire, Processes: 1, Workers: 2, Faults: noFaults})
		if r.Verdict(model.LeaseExclusion) != want {
			t.Errorf("want lease-exclusion %s:\n%s", want, r)
		}
	}
}

// Real processes do not share a mutex, so one in a package-level variable must not help a lock to a proof.
func TestPatchedMutexThatProcessesShare(t *testing.T) {
	effort.Patched(t)
	if !child.Inside() {
		output, passed := child.Test{}.Run(t)
		if passed {
			t.Errorf("the check passed:\n%s", output)
		}
		textcheck.Has(t, output, `mutex\s+that\s+another\s+process\s+held`, `sim\.Local`)
		return
	}
	var shared sync.Mutex
	locksim.Check(t, locksim.Lock{Require: model.Unfenced(), Processes: 2,
		Acquire: func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
			shared.Lock()
			defer shared.Unlock()
			return plainLock(ctx, p, key, ttl)
		}})
}

func TestPatchedAClientDialsForItself(t *testing.T) {
	effort.Patched(t)
	r := locksim.Explore(t, locksim.Lock{Processes: 2, Faults: onePause,
		Acquire: func(ctx context.Context, _ *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
			client := redis.NewClient(&redis.Options{Addr: "redis.invalid:6379"})
			defer client.Close()
			if taken, err := client.SetNX(ctx, key, "mine", ttl).Result(); !taken {
				return nil, err
			}
			return &model.Lease{Release: func(ctx context.Context) error {
				client := redis.NewClient(&redis.Options{Addr: "redis.invalid:6379"})
				defer client.Close()
				return client.Del(ctx, key).Err()
			}}, nil
		}})
	if r.Verdict(model.OwnerRelease) != model.Violated || r.Verdict(model.NoDeadlock) != model.Proved {
		t.Errorf("want the blind delete found, and no-deadlock proved:\n%s", r)
	}
}

func TestPatchedMapsOfAnySizeAreRepeatable(t *testing.T) {
	effort.Patched(t)
	lock := after(func(ctx context.Context, p *sim.Process, _ bool) {
		fields := map[string]any{}
		for i := range 20 {
			fields[strconv.Itoa(i)] = i
		}
		var keys []string
		for key := range fields {
			keys = append(keys, key)
		}
		p.Redis().MGet(ctx, keys...)
	})
	lock.Faults = onePause
	locksim.Check(t, lock)
}

// Each job below pays twice in one order only. Under plain go test the first is not-found, and the second is proved.
func TestPatchedOrdersAreVaried(t *testing.T) {
	effort.Patched(t)
	for name, firstOfTwo := range map[string]func() string{
		"maps": func() string {
			for key := range map[string]bool{"usual": true, "rare": true} {
				return key
			}
			return ""
		},
		"goroutines": func() string {
			done := make(chan string, 2)
			go func() { done <- "rare" }()
			go func() { done <- "usual" }()
			return <-done
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := locksim.Explore(t, program(noFaults, func(ctx context.Context, p *sim.Process) error {
				if firstOfTwo() == "rare" {
					p.Effect("pays")
				}
				return claimThenPay(0)(ctx, p)
			}, atMostOneEffect))
			if r.Verdict("the-rule") != model.Violated {
				t.Errorf("the second payment was not found:\n%s", r)
			}
		})
	}
}

func TestPatchedEachProcessHasItsOwnPools(t *testing.T) {
	effort.Patched(t)
	var pool sync.Pool
	locksim.Check(t, program(onePause, func(ctx context.Context, p *sim.Process) error {
		if pool.Get() != nil {
			p.Effect("pays with another's card")
		}
		if pool.Put(p); pool.Get() != p {
			p.Effect("pays with no card")
		}
		pool.Put(p)
		return claimThenPay(0)(ctx, p)
	}, atMostOneEffect))
}

func TestPatchedAPanicInAGoroutineIsAFinding(t *testing.T) {
	effort.Patched(t)
	lock := after(func(_ context.Context, _ *sim.Process, acquired bool) {
		if !acquired {
			go func() { panic("boom") }()
		}
	})
	lock.Faults = noFaults
	textcheck.Shows(t, locksim.Explore(t, lock).String(), `panics: boom at patched_test\.go:\d+`)
}

// With no fault, under plain go test such a select is not-found.
func TestPatchedEachCaseOfASelectIsSearched(t *testing.T) {
	effort.Patched(t)
	ready := func() chan bool {
		c := make(chan bool)
		close(c)
		return c
	}
	for want, fallback := range map[model.Verdict]string{model.Proved: "primary", model.Violated: "secondary"} {
		r := locksim.Explore(t, program(noFaults, func(ctx context.Context, p *sim.Process) error {
			key := "primary"
			select { // it takes one process in each case to pay twice
			case <-ready():
			case <-ready():
				key = fallback
				p.Redis().Ping(ctx)
			}
			taken, err := p.Redis().SetNX(ctx, key, 1, 0).Result()
			if taken {
				p.Effect("pays")
			}
			return err
		}, atMostOneEffect))
		if r.Verdict("the-rule") != want {
			t.Errorf("want %s:\n%s", want, r)
		}
	}
}

// A library that keeps one client for each address is like this.
func TestPatchedCacheOfClients(t *testing.T) {
	effort.Patched(t)
	clients, notes := map[string]*redis.Client{}, map[string]any{}
	clientOf := func(addr string) *redis.Client {
		if clients[addr] == nil {
			clients[addr], notes[addr] = redis.NewClient(&redis.Options{Addr: addr}), "was dialled"
		}
		return clients[addr]
	}
	for want, owner := range map[model.Verdict]func() string{model.Proved: randomOwner, model.Violated: func() string { return "me" }} {
		r := locksim.Explore(t, locksim.Lock{Processes: 2, Rounds: 2, Faults: onePause,
			Acquire: func(ctx context.Context, _ *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
				return takeAs(ctx, clientOf("redis:6379"), key, owner(), ttl)
			}})
		if r.Verdict(model.OwnerRelease) != want || strings.Contains(r.String(), "left running") {
			t.Errorf("want owner-release %s, and every client closed:\n%s", want, r)
		}
	}
	if len(clients) != 0 || len(notes) != 1 {
		t.Errorf("after the checks the maps hold %v and %v, but only what cannot be closed should stay", clients, notes)
	}
}
