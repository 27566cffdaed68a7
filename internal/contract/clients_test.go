package contract_test

import (
	"context"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/buggy"
	"github.com/locksim/locksim/internal/testkit/child"
	"github.com/locksim/locksim/internal/testkit/failedcall"
	"github.com/locksim/locksim/internal/testkit/textcheck"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

func TestGoRedisNeverResendsAFailedCall(t *testing.T) { failedcall.CheckGoRedis(t) }

var topologies = map[string]func(*sim.Process) redis.UniversalClient{
	"Sentinel": func(p *sim.Process) redis.UniversalClient {
		return redis.NewFailoverClient(&redis.FailoverOptions{MasterName: "main", SentinelAddrs: []string{"sentinel:26379"}, Dialer: p.Dial})
	},
	"Cluster": func(p *sim.Process) redis.UniversalClient {
		return redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{"a:7000", "b:7000"}, Dialer: p.Dial, ReadOnly: true})
	},
}

func TestSentinelAndClusterClientsFollowAFailover(t *testing.T) {
	for name, connect := range topologies {
		t.Run(name, func(t *testing.T) {
			lock := locksim.Lock{Processes: 2, Require: model.Unfenced(), Faults: &sim.Faults{Crashes: 1, LostReplies: 1, FailedCalls: 1, Disconnects: 1, Total: 1},
				Acquire: func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
					client := connect(p)
					p.Cleanup(func() { _ = client.Close() })
					held, err := buggy.AcquireCounter(ctx, client, key, ttl)
					if err != nil {
						return nil, err
					}
					return &model.Lease{Release: held.Release}, nil
				}}
			locksim.Check(t, lock)
			lock.Faults = &sim.Faults{Failovers: 1}
			if r := locksim.Explore(t, lock); r.Verdict(model.LeaseExclusion) != model.Violated {
				t.Errorf("a failover does not let a second holder in:\n%s", r)
			}
		})
	}
}

func TestOnlyAClusterClientIsRefusedKeysOfTwoSlots(t *testing.T) {
	for name, want := range map[string]model.Verdict{"Cluster": model.Violated, "Sentinel": model.Proved} {
		r := neverFails(t, "CROSSSLOT", sim.Faults{}, func(ctx context.Context, p *sim.Process) error {
			client := topologies[name](p)
			defer client.Close()
			if err := client.MSet(ctx, "{order}:a", 1, "{order}:b", 2).Err(); err != nil {
				panic(err)
			}
			return client.MGet(ctx, "a", "b").Err()
		})
		if r.Verdict("never") != want {
			t.Errorf("%s: want %s\n%s", name, want, r)
		}
	}
}

func TestAClientThatOutlivesItsProcess(t *testing.T) {
	var kept *redis.Client
	connect := func(p *sim.Process) *redis.Client {
		return redis.NewClient(&redis.Options{Addr: p.Addrs()[0], Dialer: p.Dial})
	}
	t.Run("gets a message if it is used again", func(t *testing.T) {
		if !child.Inside() {
			output, _ := child.Test{}.Run(t)
			textcheck.Has(t, output, "FAIL", `another process made at \w+_test\.go:\d+`, `sim\.Bind`)
			return
		}
		locksim.Check(t, withClient(func(p *sim.Process) *redis.Client {
			if kept == nil {
				kept = connect(p)
			}
			return kept
		}))
	})
	t.Run("is harmless otherwise", func(t *testing.T) {
		lock := withClient(func(p *sim.Process) *redis.Client {
			kept = connect(p)
			return kept
		})
		lock.Processes, lock.Faults = 2, noFaults
		locksim.Check(t, lock)
	})
}

// After a failed dial go-redis fails every call by itself. That must not keep a process from being taken down.
func TestALoopThatRetriesAtOnceEndsWithItsProcess(t *testing.T) {
	locksim.Check(t, locksim.Program{Processes: 1, Faults: &sim.Faults{Crashes: 1},
		Invariants: []locksim.Invariant{{Name: "nothing", Holds: func(context.Context, *sim.Process, []string) error { return nil }}},
		Run: func(_ context.Context, p *sim.Process) error {
			client := redis.NewClient(&redis.Options{Dialer: p.Dial, PoolSize: 1, MaxRetries: -1})
			p.Cleanup(func() { _ = client.Close() })
			for range 3 {
				for failed := true; failed; {
					failed = client.Incr(context.Background(), "polls").Err() != nil
				}
				time.Sleep(time.Second)
			}
			return nil
		}})
}
