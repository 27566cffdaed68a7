// Package settlement is a job that pays an order, under a lock that has no bug.
package settlement

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/locksim/locksim/fixed"
)

// Settle pays the order unless it has been paid. A nil error means that it now has been.
//
// Pay asks the bank to pay. The bank honours every request with no key, and only the first with each other key.
// After an error, it may or may not have paid.
func Settle(ctx context.Context, client *redis.Client, order string, pay func(order, key string) error) error {
	lock, err := fixed.Acquire(ctx, client, order, 30*time.Second)
	if err != nil {
		return err
	}
	defer lock.Release(ctx) //nolint:errcheck // it expires anyway

	paid, err := client.Exists(ctx, "paid:"+order).Result()
	if err != nil || paid > 0 {
		return err
	}
	if err := pay(order, ""); err != nil {
		return err
	}
	return client.Set(ctx, "paid:"+order, 1, 0).Err()
}
