package cases

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/plan"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simsql"
)

// inPass is the default check with every other pass skipped, which leaves the search with no fault.
func inPass(name string) locksim.Lock {
	others := slices.DeleteFunc(plan.Names(), func(other string) bool { return other == name })
	return locksim.Lock{Faults: sim.DefaultFaults(), Search: locksim.Search{Skip: others}}
}

func TestLockBugsThatOnePassFinds(t *testing.T) {
	threeInLong, neighbour := inPass("long"), inPass("neighbour")
	threeInLong.Processes = 3
	neighbour.Database = simsql.MySQL(`CREATE TABLE seats (name VARCHAR(20) PRIMARY KEY, owner VARCHAR(64) NOT NULL)`)
	checkPairs(t, []pair{
		lockPair("the expiry is computed before a long wait", model.LeaseExclusion, threeInLong, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			for began := time.Now(); time.Since(began) < 2*a.ttl && ctx.Err() == nil; nap(ctx, 5*time.Second) {
				life := a.ttl - either(a.bug, time.Since(began), 0)
				if won, err := a.SetNX(ctx, a.key, a.me, max(life, time.Second)).Result(); won || err != nil {
					return a.leaseIf(won, err)
				}
			}
			return nil, nil
		}),
		lockPair("Release frees the other resources too", model.OwnerRelease, neighbour, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			_, err := a.p.SQL().ExecContext(ctx, `INSERT INTO seats VALUES (?, ?)`, a.key, a.me)
			return &model.Lease{Release: func(ctx context.Context) error {
				_, err := a.p.SQL().ExecContext(ctx, `DELETE FROM seats WHERE `+either(a.bug, `name <> ? OR`, `name = ? AND`)+` owner = ?`, a.key, a.me)
				return err
			}}, err
		}),
		lockPair("after a long wait, Release takes the key for expired", model.Handover, threeInLong, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			for began := time.Now(); time.Since(began) < 2*a.ttl && ctx.Err() == nil; nap(ctx, 5*time.Second) {
				if won, err := a.take(ctx); won && a.bug && time.Since(began) > a.ttl {
					return &model.Lease{Release: func(context.Context) error { return nil }}, nil
				} else if won || err != nil {
					return a.leaseIf(won, err)
				}
			}
			return nil, nil
		}),
		lockPair("a late Release frees the process's next job", model.OwnerRelease, inPass("rounds"), func(ctx context.Context, a *attempt) (*model.Lease, error) {
			a.me = either(a.bug, sim.Local(a.p, rand.Text), a.me)
			return a.leaseIf(a.take(ctx))
		}),
		lockPair("a read-only server counts as a win", model.LeaseExclusion, inPass("refusal"), func(ctx context.Context, a *attempt) (*model.Lease, error) {
			won, err := a.take(ctx)
			if _, refused := errors.AsType[redis.Error](err); refused && a.bug {
				return a.leaseIf(true, nil)
			}
			return a.leaseIf(won, err)
		}),
		lockPair("a time limit starts with the reply, and Work is not set", model.LeaseExclusion, inPass("slow"), func(ctx context.Context, a *attempt) (*model.Lease, error) {
			sent := time.Now()
			if won, err := a.take(ctx); !won {
				return nil, err
			}
			held, stop := context.WithDeadline(context.WithoutCancel(ctx), either(a.bug, time.Now(), sent).Add(a.ttl-time.Second))
			return &model.Lease{Lost: held.Done(), Release: a.releaseAfter(stop)}, nil
		}),
		lockPair("the key expires by the caller's clock", model.LeaseExclusion, inPass("skew"), func(ctx context.Context, a *attempt) (*model.Lease, error) {
			expiry := either(a.bug, []any{"PXAT", time.Now().Add(a.ttl).UnixMilli()}, []any{"PX", a.ttl.Milliseconds()})
			err := a.Do(ctx, append([]any{"SET", a.key, a.me, "NX"}, expiry...)...).Err()
			return a.leaseIf(true, err)
		}),
	})
}
