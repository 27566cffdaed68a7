package solution

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/locksim/locksim/exercises/reviewed"
	"github.com/locksim/locksim/model"
)

// ExtendOwn solves 05-extend.
func ExtendOwn(ctx context.Context, client *redis.Client, resource string, ttl time.Duration) (*model.Lease, error) {
	claim, ends := reviewed.NewClaim(client, resource, ttl), time.Now().Add(ttl)
	return take(ctx, claim, &model.Lease{Release: claim.Release, Extend: func(ctx context.Context) error {
		sent := time.Now()
		if err := claim.Extend(ctx); err != nil {
			return err
		}
		// Once the key may have expired, finding it proves nothing: a late copy of the SET may have brought it back.
		if time.Now().After(ends) {
			return reviewed.ErrLost
		}
		ends = sent.Add(ttl)
		return nil
	}})
}

// ExtendOrRetake fails 05-extend: a key that is free now may have been another job's in between.
func ExtendOrRetake(ctx context.Context, client *redis.Client, resource string, ttl time.Duration) (*model.Lease, error) {
	claim := reviewed.NewClaim(client, resource, ttl)
	return take(ctx, claim, &model.Lease{Release: claim.Release, Extend: func(ctx context.Context) error {
		err := claim.Extend(ctx)
		if errors.Is(err, reviewed.ErrLost) {
			return claim.Take(ctx)
		}
		return err
	}})
}
