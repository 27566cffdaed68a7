package gozero_test

import (
	"context"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/zeromicro/go-zero/core/logx"
	"github.com/zeromicro/go-zero/core/stores/redis"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/engine/host"
	"github.com/locksim/locksim/internal/testkit/child"
	"github.com/locksim/locksim/internal/testkit/textcheck"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// dialer is a hook that connects through p.Dial.
type dialer struct{ p *sim.Process }

func (d dialer) DialHook(goredis.DialHook) goredis.DialHook             { return d.p.Dial }
func (dialer) ProcessHook(next goredis.ProcessHook) goredis.ProcessHook { return next }
func (dialer) ProcessPipelineHook(next goredis.ProcessPipelineHook) goredis.ProcessPipelineHook {
	return next
}

// forwarder is a hook that hands every command to p.Redis().
type forwarder struct{ dialer }

func (f forwarder) ProcessHook(goredis.ProcessHook) goredis.ProcessHook { return f.p.Redis().Process }

// With no hook, go-zero dials for itself. A hook leaves the first process's client in its package-level variable.
func TestObviousAdaptersGetAMessage(t *testing.T) {
	if host.Patched() {
		t.Skip("locksim test runs them")
	}
	for name, options := range map[string]func(*sim.Process) []redis.Option{
		"no hook":   func(*sim.Process) []redis.Option { return nil },
		"dialer":    func(p *sim.Process) []redis.Option { return []redis.Option{redis.WithHook(dialer{p})} },
		"forwarder": func(p *sim.Process) []redis.Option { return []redis.Option{redis.WithHook(forwarder{dialer{p}})} },
	} {
		t.Run(name, func(t *testing.T) {
			if !child.Inside() {
				output, passed := child.Test{}.Run(t)
				if passed {
					t.Errorf("the check passed:\n%s", output)
				}
				want := `sim\.Bind.*locksim test`
				if name == "no hook" {
					want = `uses a real socket.*locksim test`
				}
				textcheck.Has(t, output, want)
				return
			}
			logx.Disable()
			locksim.Check(t, locksim.Lock{Acquire: func(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
				return acquire(ctx, redis.New(p.Addrs()[0], options(p)...), resource, ttl)
			}})
		})
	}
}

func acquire(ctx context.Context, store *redis.Redis, resource string, ttl time.Duration) (*model.Lease, error) {
	lock := redis.NewRedisLock(store, resource)
	lock.SetExpire(int(ttl.Seconds()))
	if ok, err := lock.AcquireCtx(ctx); !ok {
		return nil, err
	}
	return &model.Lease{Release: func(ctx context.Context) error {
		_, err := lock.ReleaseCtx(ctx)
		return err
	}}, nil
}
