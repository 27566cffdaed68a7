package shapes

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// ChargeOnce claims an order for good, and then charges for it. It does not try again after an error, because a
// call that timed out may have gone through. Such an order is left for someone to look into.
func ChargeOnce(ctx context.Context, client *redis.Client, order string, charge func(context.Context) error) error {
	if first, err := client.SetNX(ctx, "charged:"+order, 1, 0).Result(); !first {
		return err
	}
	return charge(ctx)
}
