package solution

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// SettleByKey solves 10-settlement.
func SettleByKey(ctx context.Context, client *redis.Client, order string, pay func(order, key string) error) error {
	paid, err := client.Exists(ctx, "paid:"+order).Result()
	if err != nil || paid > 0 {
		return err
	}
	if err := pay(order, "settle:"+order); err != nil {
		return err
	}
	return client.Set(ctx, "paid:"+order, 1, 0).Err()
}

// MarkFirst never pays twice, and may never pay.
func MarkFirst(ctx context.Context, client *redis.Client, order string, pay func(order, key string) error) error {
	first, err := client.SetNX(ctx, "paid:"+order, 1, 0).Result()
	if first {
		return pay(order, "")
	}
	return err
}
