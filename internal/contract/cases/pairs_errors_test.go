package cases

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

func TestLocksThatMishandleErrors(t *testing.T) {
	failedCall := under(sim.Faults{FailedCalls: 1})
	checkPairs(t, []pair{
		lockPair("clean-up after an error deletes blindly", model.OwnerRelease, failedCall, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			won, err := a.take(ctx)
			if err != nil {
				_, _ = a.script(ctx, either(a.bug, `return redis.call('DEL',KEYS[1])`, ownersDel))
			}
			return a.leaseIf(won, err)
		}),
		lockPair("a failed read counts as no holder", model.LeaseExclusion, failedCall, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			holder, err := a.SetArgs(ctx, a.key, a.me, redis.SetArgs{Mode: "NX", Get: true, TTL: a.ttl}).Result()
			return a.leaseIf(either(a.bug, holder == "", errors.Is(err, redis.Nil)), nil)
		}),
		lockPair("only a timeout is taken for success", model.LeaseExclusion, failedCall, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			won, err := a.take(ctx)
			if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
				return a.leaseIf(a.bug || a.Get(ctx, a.key).Val() == a.me, nil)
			}
			return a.leaseIf(won, err)
		}),
		lockPair("a cancelled call is taken for success", model.LeaseExclusion, under(sim.Faults{Cancels: 1}), func(ctx context.Context, a *attempt) (*model.Lease, error) {
			won, err := a.take(ctx)
			if errors.Is(err, context.Canceled) {
				return a.leaseIf(a.bug, nil)
			}
			return a.leaseIf(won, err)
		}),
		lockPair("release falls back on DEL", model.OwnerRelease, under(sim.Faults{FailedCalls: 1}), func(ctx context.Context, a *attempt) (*model.Lease, error) {
			if won, err := a.take(ctx); !won {
				return nil, err
			}
			return &model.Lease{Release: func(ctx context.Context) error {
				_, err := a.script(ctx, ownersDel)
				if err != nil {
					_, err = a.script(ctx, either(a.bug, `return redis.call('DEL',KEYS[1])`, ownersDel))
				}
				return err
			}}, nil
		}),
		lockPair("extend swallows its error", model.LeaseExclusion, locksim.Lock{Work: 45 * time.Second, Faults: failedCall.Faults}, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			if won, err := a.take(ctx); !won {
				return nil, err
			}
			return &model.Lease{Release: a.releaseBy(ownersDel), Extend: func(ctx context.Context) error {
				if n, err := a.script(ctx, ownersTTL); n == 0 && (err == nil || !a.bug) {
					return errors.New("lost")
				}
				return nil
			}}, nil
		}),
		lockPair("a resent counter never comes back to zero", model.NoDeadlock, under(sim.Faults{LostReplies: 1}), func(ctx context.Context, a *attempt) (*model.Lease, error) {
			const count = `local n=redis.call('INCR',KEYS[1]) if n>1 then redis.call('DECR',KEYS[1]) return 0 end redis.call('SET',KEYS[2],ARGV[1]) `
			n, err := a.script(ctx, count+either(a.bug, `return 1`, `return redis.call('PEXPIRE',KEYS[1],ARGV[2])`))
			if n == 0 {
				return nil, err
			}
			return &model.Lease{Release: a.releaseBy(`if redis.call('GET',KEYS[2])~=ARGV[1] then return 0 end return redis.call('DEL',KEYS[1],KEYS[2])`)}, nil
		}),
		lockPair("any error is taken for success", model.LeaseExclusion, failedCall, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			won, err := a.take(ctx)
			return a.leaseIf(won || err != nil && a.bug, nil)
		}),
	})
}

func TestLocksOnSeveralServers(t *testing.T) {
	vote := func(ctx context.Context, a *attempt, enough func(yes, failed int) bool) (*model.Lease, error) {
		release := func(ctx context.Context) (err error) {
			for _, c := range a.p.RedisAll() {
				err = errors.Join(err, c.Eval(ctx, ownersDel, []string{a.key}, a.me).Err())
			}
			return err
		}
		start, yes, failed := time.Now(), 0, 0
		for _, c := range a.p.RedisAll() {
			if won, err := c.SetNX(ctx, a.key, a.me, a.ttl).Result(); err != nil {
				failed++
			} else if won {
				yes++
			}
		}
		if !enough(yes, failed) || time.Since(start) >= a.ttl {
			return nil, release(ctx)
		}
		return &model.Lease{Release: release}, nil
	}
	checkPairs(t, []pair{
		lockPair("half is taken for a majority", model.LeaseExclusion, locksim.Lock{Servers: 2}, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			return vote(ctx, a, func(yes, _ int) bool { return yes >= either(a.bug, 1, 2) })
		}),
		lockPair("a majority of those that answered", model.LeaseExclusion, locksim.Lock{Servers: 3, Faults: &sim.Faults{FailedCalls: 1}}, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			return vote(ctx, a, func(yes, failed int) bool { return yes >= either(a.bug, 2-failed, 2) })
		}),
		lockPair("a second server stands in for the first", model.LeaseExclusion, locksim.Lock{Servers: 2, Faults: &sim.Faults{FailedCalls: 1}}, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			won, err := a.take(ctx)
			if err != nil && a.bug {
				a.Client = a.p.RedisAll()[1]
				won, err = a.take(ctx)
			}
			return a.leaseIf(won, err)
		}),
	})
}

// WAIT speaks only of the earlier writes of its own connection. With its replica stopped, Redis 8.8 answers 1 in both cases.
func TestLocksThatWaitForAReplica(t *testing.T) {
	confirm := func(ctx context.Context, a *attempt, pipe redis.Pipeliner, trustOwner bool) (*model.Lease, error) {
		won, owner, wait := pipe.SetNX(ctx, a.key, a.me, a.ttl), pipe.Get(ctx, a.key), pipe.Do(ctx, "WAIT", 1, 1000)
		_, err := pipe.Exec(ctx)
		replicas, _ := wait.Int()
		return a.leaseIf(replicas > 0 && (won.Val() || trustOwner && owner.Val() == a.me), err)
	}
	checkPairs(t, []pair{
		lockPair("WAIT does not wait inside MULTI", model.LeaseExclusion, under(sim.Faults{Failovers: 1}), func(ctx context.Context, a *attempt) (*model.Lease, error) {
			return confirm(ctx, a, either(a.bug, a.TxPipeline, a.Pipeline)(), false)
		}),
		lockPair("a resent pipeline has written nothing to wait for", model.LeaseExclusion, under(sim.Faults{Failovers: 1, LostReplies: 1}), func(ctx context.Context, a *attempt) (*model.Lease, error) {
			return confirm(ctx, a, a.Pipeline(), a.bug)
		}),
	})
}

// The oldest go-redis draws the wait before a resend from a private generator.
func TestOwnClientWithItsDefaultBackoff(t *testing.T) {
	locksim.Check(t, locksim.Lock{Processes: 2, Faults: &sim.Faults{LostReplies: 1}, Require: model.Unfenced(),
		Acquire: func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
			a := &attempt{Client: redis.NewClient(&redis.Options{Addr: p.Addrs()[0], Dialer: p.Dial}), key: key, me: rand.Text(), ttl: ttl}
			p.Cleanup(func() { a.Close() })
			return a.leaseIf(a.take(ctx))
		}})
}

func TestLocksInAHash(t *testing.T) {
	const ifMine = `if redis.call('HGET',KEYS[1],'owner')~=ARGV[1] then return 0 end `
	inHash := func(take, free string) func(context.Context, *attempt) (*model.Lease, error) {
		return func(ctx context.Context, a *attempt) (*model.Lease, error) {
			if n, err := a.script(ctx, take); n == 0 {
				return nil, err
			}
			return &model.Lease{Release: a.releaseBy(either(a.bug, "", ifMine) + free)}, nil
		}
	}
	pause := under(sim.Faults{Pauses: 1})
	checkPairs(t, []pair{
		// A loser that changes the key does not come to own it.
		lockPair("a blind release of a hash in which losers count themselves", model.OwnerRelease, pause, inHash(
			`if redis.call('HSETNX',KEYS[1],'owner',ARGV[1])==1 then return redis.call('PEXPIRE',KEYS[1],ARGV[2]) end
			redis.call('HINCRBY',KEYS[1],'contended',1) return 0`, `return redis.call('DEL',KEYS[1])`)),
		lockPair("a blind release that keeps the key", model.OwnerRelease, pause, inHash(
			serverNow+`if tonumber(redis.call('HGET',KEYS[1],'until') or 0)>=now then return 0 end
			redis.call('HSET',KEYS[1],'owner',ARGV[1],'until',now+ARGV[2]) return redis.call('HINCRBY',KEYS[1],'grants',1)`,
			`return redis.call('HDEL',KEYS[1],'owner','until')`)),
	})
}
