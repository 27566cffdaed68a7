package gozero_test

import (
	"context"
	"testing"
	"time"

	"github.com/zeromicro/go-zero/core/logx"
	"github.com/zeromicro/go-zero/core/stores/redis"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

func TestRedisLock(t *testing.T) {
	effort.Patched(t)
	logx.Disable()
	locksim.Check(t, locksim.Lock{
		Acquire: func(ctx context.Context, _ *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
			return acquire(ctx, redis.New("redis:6379"), resource, ttl)
		},
		Require: model.Unfenced(),
	})
}
