// Package libraries wires public lock libraries, unmodified, to locksim. Each function is a
// Lock's Acquire. docs/findings.md has their verdicts.
package libraries

import (
	"context"
	"time"

	"github.com/bsm/redislock"

	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// Redislock makes one attempt with bsm/redislock.
func Redislock(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
	lock, err := redislock.Obtain(ctx, p.Redis(), resource, ttl, nil)
	if err != nil {
		return nil, err
	}
	return &model.Lease{Release: lock.Release}, nil
}

// RedislockRetrying tries twice more, two seconds apart, which outlasts a job of the default length.
func RedislockRetrying(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
	retry := redislock.LimitRetry(redislock.LinearBackoff(2*time.Second), 2)
	lock, err := redislock.Obtain(ctx, p.Redis(), resource, ttl, &redislock.Options{RetryStrategy: retry})
	if err != nil {
		return nil, err
	}
	return &model.Lease{Release: lock.Release}, nil
}

// RedislockRefreshing calls Refresh halfway through the work.
func RedislockRefreshing(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
	lock, err := redislock.Obtain(ctx, p.Redis(), resource, ttl, nil)
	if err != nil {
		return nil, err
	}
	refresh := func(ctx context.Context) error { return lock.Refresh(ctx, ttl, nil) }
	return &model.Lease{Release: lock.Release, Extend: refresh}, nil
}
