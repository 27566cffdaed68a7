package contract_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/testkit/child"
	"github.com/locksim/locksim/internal/testkit/textcheck"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// mutexWatchdog is correct, and holds a mutex across its calls.
func mutexWatchdog(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
	owner := p.Name()
	lease, err := takeAs(ctx, p.Redis(), key, owner, ttl)
	if lease == nil {
		return nil, err
	}
	var mu sync.Mutex
	stop, lost := make(chan struct{}), make(chan struct{})
	go func() {
		for {
			select {
			case <-stop:
				return
			case <-time.After(ttl / 3):
			}
			mu.Lock()
			n, _ := p.Redis().Eval(context.Background(), renewScript, []string{key}, owner, ttl.Milliseconds()).Int()
			mu.Unlock()
			if n == 0 {
				close(lost)
				return
			}
		}
	}()
	return &model.Lease{Lost: lost, Release: func(ctx context.Context) error {
		mu.Lock()
		defer mu.Unlock()
		close(stop)
		return lease.Release(ctx)
	}}, nil
}

func TestAHangLeavesTheNextCheckUnharmed(t *testing.T) {
	if !child.Inside() {
		t.Parallel()
		output, _ := child.Test{}.Run(t)
		textcheck.Has(t, output, `mutex at abort_test\.go`, `locksim\s+test`,
			`FAIL: \S+/watchdog`, `PASS: \S+/next`, `FAIL: \S+/shared_mutex`, `PASS: \S+/mutex_is_free`)
		return
	}
	check := func(name string, acquire acquireFunc) {
		t.Run(name, func(t *testing.T) {
			locksim.Check(t, locksim.Lock{Require: []model.Property{model.NoDeadlock}, Processes: 2, Acquire: acquire})
		})
	}
	check("watchdog", mutexWatchdog)
	check("next", plainLock)
	var shared sync.Mutex
	check("shared mutex", func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
		shared.Lock()
		defer shared.Unlock()
		return plainLock(ctx, p, key, ttl)
	})
	check("mutex is free", func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
		shared.Lock()
		shared.Unlock() //nolint:staticcheck // it only has to be free
		return plainLock(ctx, p, key, ttl)
	})
}
