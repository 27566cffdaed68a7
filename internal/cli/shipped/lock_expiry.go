package shipped

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/locksim/locksim/model"
)

// CountFromFirstTry is the bug of node-redlock 296. The holder's own idea of the expiry counts from
// the first of its tries. After a long wait it has a fresh key, but takes it for expired and gives up.
func CountFromFirstTry(ctx context.Context, client *redis.Client, resource string, ttl time.Duration) (*model.Lease, error) {
	first := time.Now()
	c, err := waitFor(ctx, client, resource, ttl)
	if err != nil {
		return nil, err
	}
	c.began = first
	return c.keepAlive(ctx), nil
}

// CountFromWinningTry repairs [CountFromFirstTry]: the expiry counts from the try that won.
func CountFromWinningTry(ctx context.Context, client *redis.Client, resource string, ttl time.Duration) (*model.Lease, error) {
	c, err := waitFor(ctx, client, resource, ttl)
	if err != nil {
		return nil, err
	}
	return c.keepAlive(ctx), nil
}

// waitFor tries to take the lock for a little over two TTLs, and returns its last claim.
func waitFor(ctx context.Context, client *redis.Client, resource string, ttl time.Duration) (claim, error) {
	const tries = 7
	for try := 1; ; try++ {
		c := newClaim(client, resource, ttl)
		if err := c.take(ctx); !errors.Is(err, errHeld) || try == tries || !sleep(ctx, 2*ttl/5) {
			return c, err
		}
	}
}
