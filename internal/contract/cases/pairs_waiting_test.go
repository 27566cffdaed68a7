package cases

import (
	"context"
	"errors"
	"fmt"
	"math/rand"
	"testing"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

func TestLocksThatWait(t *testing.T) {
	crash := sim.Faults{Crashes: 1}
	checkPairs(t, []pair{
		lockPair("the last of twenty tries falls through", model.LeaseExclusion, locksim.Lock{}, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			for range 20 {
				if won, err := a.take(ctx); won || err != nil || !nap(ctx, 100*time.Millisecond) {
					return a.leaseIf(won, err)
				}
			}
			return a.leaseIf(a.bug, nil)
		}),
		lockPair("at its deadline the waiter cleans up", model.OwnerRelease, locksim.Lock{Deadline: 10 * time.Second, Faults: &sim.Faults{Pauses: 1}}, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			for {
				if won, err := a.take(ctx); won || err != nil {
					return a.leaseIf(won, err)
				} else if !nap(ctx, 2*time.Second) {
					return nil, a.releaseBy(either(a.bug, `return redis.call('DEL',KEYS[1])`, ownersDel))(context.WithoutCancel(ctx))
				}
			}
		}),
		lockPair("the poll that meets an expiry skips NX", model.LeaseExclusion, locksim.Lock{Processes: 3, Faults: &crash}, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			won, err := a.take(ctx)
			if won || err != nil {
				return a.leaseIf(won, err)
			}
			left, err := a.PTTL(ctx, a.key).Result()
			if err != nil || left < 0 || !nap(ctx, left+time.Millisecond) || a.Exists(ctx, a.key).Val() == 1 {
				return nil, err
			} else if a.bug {
				return a.leaseIf(true, a.Set(ctx, a.key, a.me, a.ttl).Err())
			}
			return a.leaseIf(a.take(ctx))
		}),
		lockPair("the expiry is worked out before the wait", model.LeaseExclusion, locksim.Lock{Processes: 3, Deadline: 5 * time.Second, Faults: &sim.Faults{Pauses: 1}}, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			for end := time.Now().Add(a.ttl); ; {
				won, err := a.SetNX(ctx, a.key, a.me, either(a.bug, max(time.Until(end), time.Second), a.ttl)).Result()
				if won || err != nil || !nap(ctx, 2*time.Second) {
					return a.leaseIf(won, err)
				}
			}
		}),
		lockPair("a dead waiter stays at the head of the queue", model.NoDeadlock, locksim.Lock{Deadline: 5 * time.Second, Faults: &crash}, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			const join = `redis.call('ZADD',KEYS[2],'NX',now,ARGV[1]) if redis.call('ZRANGE',KEYS[2],0,0)[1]~=ARGV[1] or not redis.call('SET',KEYS[1],ARGV[1],'NX','PX',ARGV[2]) then return 0 end `
			const leave = `return redis.call('ZREM',KEYS[2],ARGV[1])`
			for {
				if n, err := a.script(ctx, serverNow+either(a.bug, "", `redis.call('ZREMRANGEBYSCORE',KEYS[2],0,now-6000) `)+join+leave); n == 1 {
					return a.leaseIf(true, nil)
				} else if err != nil || !nap(ctx, 2*time.Second) {
					return nil, a.releaseBy(leave)(context.WithoutCancel(ctx))
				}
			}
		}),
		lockPair("the wait ends with no last try", model.NoLostWakeup, locksim.Lock{}, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			won, err := a.take(ctx)
			if !won && err == nil && nap(ctx, 10*time.Second) && !a.bug {
				won, err = a.take(ctx)
			}
			return a.leaseIf(won, err)
		}),
		lockPair("every loser renews the holder's key", model.NoDeadlock, locksim.Lock{Deadline: 5 * time.Minute, Faults: &crash}, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			for {
				n, err := a.script(ctx, `local n=redis.call('SETNX',KEYS[1],ARGV[1]) if `+either(a.bug, "true", "n==1")+` then redis.call('PEXPIRE',KEYS[1],ARGV[2]) end return n`)
				if n == 1 || err != nil || !nap(ctx, 7*time.Second) {
					return a.leaseIf(n == 1, err)
				}
			}
		}),
		lockPair("release wakes the wrong list", model.NoLostWakeup, locksim.Lock{Deadline: 2 * time.Minute}, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			for {
				if won, err := a.take(ctx); won {
					wake := either(a.bug, `KEYS[2]..'s'`, `KEYS[2]`)
					return &model.Lease{Release: a.releaseBy(ifOwner + `redis.call('DEL',KEYS[1]) return redis.call('RPUSH',` + wake + `,1)`)}, nil
				} else if err = errors.Join(err, a.BLPop(ctx, 2*time.Minute+time.Second, a.key+":more").Err()); err != nil {
					return nil, err
				}
			}
		}),
	})
}

func TestLocksWithSharedOwners(t *testing.T) {
	const takeOrKeep = `local o=redis.call('GET',KEYS[1]) if o and o~=ARGV[1] then return 0 end redis.call('SET',KEYS[1],ARGV[1],'PX',ARGV[2]) return 1`
	perProcess := func(ctx context.Context, a *attempt) (*model.Lease, error) {
		if a.bug {
			a.me = sim.Local(a.p, func() string { return a.me })
		}
		n, err := a.script(ctx, takeOrKeep)
		return a.leaseIf(n == 1, err)
	}
	checkPairs(t, []pair{
		lockPair("workers share the owner", model.LeaseExclusion, locksim.Lock{Processes: 1, Workers: 2}, perProcess),
		lockPair("a late release meets the next round", model.OwnerRelease, locksim.Lock{Rounds: 2, Faults: &sim.Faults{LateRequests: 1}}, perProcess),
		lockPair("the owner is the time", model.LeaseExclusion, locksim.Lock{}, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			a.me = either(a.bug, fmt.Sprint(time.Now().UnixMilli()), a.me)
			n, err := a.script(ctx, takeOrKeep)
			return a.leaseIf(n == 1, err)
		}),
		lockPair("the owner is one of a hundred numbers", model.LeaseExclusion, locksim.Lock{}, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			a.me = either(a.bug, fmt.Sprint(rand.Intn(100)), a.me)
			n, err := a.script(ctx, takeOrKeep)
			return a.leaseIf(n == 1, err)
		}),
		lockPair("a worker overwrites the owner that another will release with", model.OwnerRelease, locksim.Lock{Processes: 1, Workers: 2, Faults: &sim.Faults{}, Work: 31 * time.Second}, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			latest := sim.Local(a.p, func() *string { return new(string) })
			if won, err := a.take(ctx); !won {
				return nil, err
			}
			*latest = a.me
			return &model.Lease{Release: func(ctx context.Context) error {
				return a.Eval(ctx, ownersDel, []string{a.key}, either(a.bug, *latest, a.me)).Err()
			}}, nil
		}),
	})
}
