package bench

import (
	"context"
	"math/rand"
	"time"

	"github.com/locksim/locksim/buggy"
	"github.com/locksim/locksim/examples/shapes"
	"github.com/locksim/locksim/fixed"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

func fixedLock(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
	lock, err := fixed.Acquire(ctx, p.Redis(), resource, ttl)
	if err != nil {
		return nil, err
	}
	return &model.Lease{Release: lock.Release, Token: lock.Token()}, nil
}

// counterLock draws its tokens from a counter, as Spin's model does, and reads no clock.
func counterLock(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
	lock, err := buggy.AcquireCounter(ctx, p.Redis(), resource, ttl)
	if err != nil {
		return nil, err
	}
	return &model.Lease{Release: lock.Release, Token: lock.Token()}, nil
}

func renewingLock(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
	held, unlock, err := shapes.WatchedLock(ctx, p.Redis(), resource, ttl)
	if err != nil {
		return nil, err
	}
	return &model.Lease{Release: unlock, Lost: held.Done()}, nil
}

func pollingLock(interval time.Duration) func(context.Context, *sim.Process, string, time.Duration) (*model.Lease, error) {
	return func(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
		unlock, err := shapes.PollLock(ctx, p.Redis(), resource, ttl, interval)
		if err != nil {
			return nil, err
		}
		return &model.Lease{Release: unlock}, nil
	}
}

func blindPollingLock(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
	lease, err := pollingLock(100*time.Millisecond)(ctx, p, resource, ttl)
	if err == nil {
		lease.Release = func(ctx context.Context) error { return p.Redis().Del(ctx, resource).Err() }
	}
	return lease, err
}

func jitteringLock(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
	for try := 1; ; try++ {
		lease, err := counterLock(ctx, p, resource, ttl)
		if err == nil || try == 10 {
			return lease, err
		}
		time.Sleep(100*time.Millisecond + time.Duration(rand.Int63n(int64(400*time.Millisecond))))
	}
}
