package shapes_test

import (
	"context"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/examples/shapes"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

func TestSentinelAndClusterClients(t *testing.T) {
	for name, options := range map[string]redis.UniversalOptions{
		"Sentinel": {Addrs: []string{"sentinel:26379"}, MasterName: "main"},
		"Cluster":  {Addrs: []string{"a:6379", "b:6379"}},
	} {
		t.Run(name, func(t *testing.T) {
			locksim.Check(t, locksim.Lock{Processes: 2, Require: model.Unfenced(),
				Faults: &sim.Faults{Crashes: 1, LostReplies: 1, FailedCalls: 1, Disconnects: 1, Total: 1},
				Acquire: func(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
					options := options
					options.Dialer = p.Dial
					client := redis.NewUniversalClient(&options)
					p.Cleanup(func() { _ = client.Close() })
					if err := client.MGet(ctx, "{order}:a", "{order}:b").Err(); err != nil {
						return nil, err
					}
					unlock, err := shapes.UniversalLock(ctx, client, resource, ttl)
					return &model.Lease{Release: unlock}, err
				}})
		})
	}
}
