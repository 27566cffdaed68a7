package cases

import (
	"context"
	"math/rand"
	"testing"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

func TestLocksThatMiscountTime(t *testing.T) {
	crash, pause := under(sim.Faults{Crashes: 1}), under(sim.Faults{Pauses: 1})
	checkPairs(t, []pair{
		lockPair("milliseconds given to EX", model.NoDeadlock, crash, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			return a.leaseIf(true, a.Do(ctx, "SET", a.key, a.me, "NX", either(a.bug, "EX", "PX"), a.ttl.Milliseconds()).Err())
		}),
		lockPair("the TTL is rounded down to seconds", model.LeaseExclusion, locksim.Lock{TTL: 2500 * time.Millisecond, Faults: pause.Faults}, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			return a.leaseIf(true, a.Do(ctx, "SET", a.key, a.me, "NX", "EX", int(a.ttl.Seconds())+either(a.bug, 0, 1)).Err())
		}),
		lockPair("jitter on both sides of the TTL", model.LeaseExclusion, pause, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			a.ttl += time.Duration(rand.Intn(1000)-either(a.bug, 100, 0)) * time.Millisecond
			return a.leaseIf(a.take(ctx))
		}),
		lockPair("a waiter caps the holder's expiry", model.OwnerRelease, locksim.Lock{}, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			won, err := a.take(ctx)
			if err == nil && !won {
				err = a.ExpireLT(ctx, a.key, either(a.bug, a.ttl*2/3, a.ttl)).Err()
			}
			return a.leaseIf(won, err)
		}),
		lockPair("a note on the key drops its expiry", model.NoDeadlock, crash, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			if won, err := a.take(ctx); !won {
				return nil, err
			}
			n, err := a.script(ctx, ifOwner+`redis.call('SET',KEYS[1],ARGV[1],'XX'`+either(a.bug, ``, `,'KEEPTTL'`)+`) return 1`)
			return a.leaseIf(n == 1, err)
		}),
		lockPair("extend gives half a lease", model.LeaseExclusion, pause, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			if won, err := a.take(ctx); !won {
				return nil, err
			}
			return &model.Lease{Release: a.releaseBy(ownersDel), Extend: func(ctx context.Context) error {
				n, err := a.script(ctx, either(a.bug, ifOwner+`return redis.call('PEXPIRE',KEYS[1],ARGV[2]/2)`, ownersTTL))
				return either(n == 0, context.DeadlineExceeded, err)
			}}, nil
		}),
		lockPair("the rival's clock says when it ends", model.LeaseExclusion, under(sim.Faults{Skews: 1}), func(ctx context.Context, a *attempt) (*model.Lease, error) {
			const take = `if tonumber(redis.call('HGET',KEYS[1],'until') or 0)>=now then return 0 end redis.call('HSET',KEYS[1],'owner',ARGV[1],'until',now+ARGV[2]) return 1`
			won, err := a.Eval(ctx, either(a.bug, `local now=tonumber(ARGV[3]) `, serverNow)+take, []string{a.key}, a.me, a.ttl.Milliseconds(), time.Now().UnixMilli()).Bool()
			if !won {
				return nil, err
			}
			return &model.Lease{Release: a.releaseBy(`if redis.call('HGET',KEYS[1],'owner')~=ARGV[1] then return 0 end return redis.call('DEL',KEYS[1])`)}, nil
		}),
		lockPair("a key in its last second counts as gone", model.LeaseExclusion, pause, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			n, err := a.script(ctx, `if redis.call('TTL',KEYS[1])>`+either(a.bug, "0", "-1")+` then return 0 end redis.call('SET',KEYS[1],ARGV[1],'PX',ARGV[2]) return 1`)
			return a.leaseIf(n == 1, err)
		}),
		lockPair("a short claim is confirmed too late", model.LeaseExclusion, pause, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			if won, err := a.SetNX(ctx, a.key, a.me, 2*time.Second).Result(); !won {
				return nil, err
			}
			n, err := a.script(ctx, ownersTTL)
			return a.leaseIf(n == 1 || a.bug, err)
		}),
		// This needs a pause that outlasts the claim, but not the TTL.
		lockPair("a claim of 25 seconds is lengthened blindly", model.LeaseExclusion, pause, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			if won, err := a.SetNX(ctx, a.key, a.me, 25*time.Second).Result(); !won {
				return nil, err
			}
			n, err := a.script(ctx, either(a.bug, `redis.call('PEXPIRE',KEYS[1],ARGV[2]) return 1`, ownersTTL))
			return a.leaseIf(n == 1, err)
		}),
		// This needs a clock that does not start on a whole second.
		lockPair("the expiry is cut down to a whole second", model.LeaseExclusion, pause, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			if !a.bug {
				return a.leaseIf(a.take(ctx))
			}
			return a.leaseIf(true, a.Do(ctx, "SET", a.key, a.me, "NX", "EXAT", time.Now().Add(a.ttl).Unix()).Err())
		}),
	})
}

func TestLocksWithBadTokens(t *testing.T) {
	fenced := func(ctx context.Context, a *attempt, draw string) (*model.Lease, error) {
		token, err := a.script(ctx, `if not redis.call('SET',KEYS[1],ARGV[1],'NX','PX',ARGV[2]) then return 0 end `+draw)
		if token == 0 {
			return nil, err
		}
		return &model.Lease{Token: uint64(token), Release: a.releaseBy(ownersDel)}, nil
	}
	const count = `return redis.call('INCR',KEYS[2])`
	checkPairs(t, []pair{
		lockPair("the counter expires after a minute", model.RisingTokens, locksim.Lock{}, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			return fenced(ctx, a, either(a.bug, `local n=redis.call('INCR',KEYS[2]) redis.call('EXPIRE',KEYS[2],60) return n`, count))
		}),
		lockPair("the counter expires after a day", model.RisingTokens, locksim.Lock{}, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			return fenced(ctx, a, either(a.bug, `local n=redis.call('INCR',KEYS[2]) redis.call('EXPIRE',KEYS[2],86400) return n`, count))
		}),
		lockPair("the token is the time in seconds", model.RisingTokens, locksim.Lock{TTL: 5 * time.Second}, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			return fenced(ctx, a, either(a.bug, `return tonumber(redis.call('TIME')[1])`, count))
		}),
		lockPair("the token is drawn after the lock is taken", model.NoStaleWrite, under(sim.Faults{Pauses: 1}), func(ctx context.Context, a *attempt) (*model.Lease, error) {
			if won, err := a.take(ctx); !won {
				return nil, err
			}
			token, err := a.script(ctx, either(a.bug, "", ifOwner)+count)
			if token == 0 {
				return nil, err
			}
			return &model.Lease{Token: uint64(token), Release: a.releaseBy(ownersDel)}, nil
		}),
		lockPair("a failed draw gives the token 0", model.NoLostUpdate, under(sim.Faults{Pauses: 1, FailedCalls: 1}), func(ctx context.Context, a *attempt) (*model.Lease, error) {
			if won, err := a.take(ctx); !won {
				return nil, err
			}
			token, err := a.script(ctx, ifOwner+count)
			if token == 0 && (err == nil || !a.bug) {
				return nil, err
			}
			return &model.Lease{Token: uint64(token), Release: a.releaseBy(ownersDel)}, nil
		}),
		lockPair("release deletes the counter too", model.RisingTokens, locksim.Lock{}, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			token, err := a.script(ctx, `return redis.call('SET',KEYS[1],ARGV[1],'NX','PX',ARGV[2]) and redis.call('INCR',KEYS[2]) or 0`)
			if token == 0 {
				return nil, err
			}
			return &model.Lease{Token: uint64(token), Release: a.releaseBy(either(a.bug, ifOwner+`return redis.call('DEL',KEYS[1],KEYS[2])`, ownersDel))}, nil
		}),
	})
}
