// Package walkthrough is the lock that docs/guide.md follows through a pull request.
package walkthrough

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

// ErrHeld says that someone else has the lock.
var ErrHeld = errors.New("lock is held")

// Lock is a held lock.
type Lock struct {
	client     redis.Cmdable
	key, owner string
}

// Acquire makes one attempt to take key.
func Acquire(ctx context.Context, client redis.Cmdable, key string, ttl time.Duration) (*Lock, error) {
	l := &Lock{client: client, key: key, owner: rand.Text()}
	taken, err := client.SetNX(ctx, key, l.owner, ttl).Result()
	if err != nil {
		return nil, err
	}
	if !taken {
		return nil, ErrHeld
	}
	return l, nil
}
