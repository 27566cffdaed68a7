package catalog

import (
	"context"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/buggy"
	"github.com/locksim/locksim/fixed"
	"github.com/locksim/locksim/internal/scenario/lock"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// SlowWork has no fault, but a job that outlasts its TTL.
var SlowWork = Row{Name: "slow-work", Faults: &sim.Faults{}, Work: 45 * time.Second}

type heldLock interface {
	Release(context.Context) error
	Token() uint64
}

func wire[L heldLock](acquire func(context.Context, redis.UniversalClient, string, time.Duration) (L, error)) lock.Acquire {
	return func(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
		lock, err := acquire(ctx, p.Redis(), resource, ttl)
		if err != nil {
			return nil, err
		}
		return &model.Lease{Release: lock.Release, Token: lock.Token()}, nil
	}
}

type extendableLock interface {
	heldLock
	Extend(context.Context) error
}

func wireExtending[L extendableLock](acquire func(context.Context, redis.UniversalClient, string, time.Duration) (L, error)) lock.Acquire {
	return func(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
		lock, err := acquire(ctx, p.Redis(), resource, ttl)
		if err != nil {
			return nil, err
		}
		return &model.Lease{Release: lock.Release, Token: lock.Token(), Extend: lock.Extend}, nil
	}
}

func locks() []Subject {
	everyFault := slices.Concat(under("none", "crash", "pause"), []Row{SlowWork}, under("lost-reply", "late-request", "failed-call", "default"))
	halfFix := under("crash", "pause")
	return []Subject{
		{Name: "buggy/lock", About: "the original: SETNX, EXPIRE, blind DEL",
			Lock: &locksim.Lock{Acquire: wire(buggy.Acquire)}, Rows: everyFault},
		{Name: "buggy/lock-atomic", About: "one SET NX PX",
			Lock: &locksim.Lock{Acquire: wire(buggy.AcquireAtomic)}, Rows: halfFix},
		{Name: "buggy/lock-unique", About: "and a unique value, with GET then DEL",
			Lock: &locksim.Lock{Acquire: wire(buggy.AcquireUnique)}, Rows: halfFix},
		{Name: "buggy/lock-scripted", About: "and compare-and-delete in Lua",
			Lock: &locksim.Lock{Acquire: wire(buggy.AcquireScripted)}, Rows: halfFix},
		{Name: "buggy/lock-fenced", About: "and a token, checked on writes only",
			Lock: &locksim.Lock{Acquire: wire(buggy.AcquireFenced), Fence: model.FenceWrites}, Rows: halfFix},
		{Name: "buggy/lock-counter", About: "and on reads too, but from a counter that Redis can lose",
			Lock: &locksim.Lock{Acquire: wire(buggy.AcquireCounter)}, Rows: under("pause", "restart", "failover")},
		{Name: "buggy/lock-counter-extend", About: "the same, extended halfway through the work",
			Lock: &locksim.Lock{Acquire: wireExtending(buggy.AcquireCounter)}, Rows: under("restart")},
		{Name: "fixed/lock", About: "the token also follows the server's clock",
			Note: "A stalled holder of fixed/lock still works on, but the store refuses its old token.",
			Lock: &locksim.Lock{Acquire: wire(fixed.Acquire)},
			Rows: everyFault},
		{Name: "fixed/lock-extend", About: "the same, extended halfway through the work",
			Lock: &locksim.Lock{Acquire: wireExtending(fixed.Acquire)}, Rows: []Row{SlowWork, Under("default")}},
	}
}
