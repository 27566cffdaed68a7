package rueidis_test

import (
	"context"
	"testing"
	"time"

	"github.com/redis/rueidis"
	"github.com/redis/rueidis/rueidislock"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// validity is rueidislock's default KeyValidity.
const validity = 5 * time.Second

// rueidisLock reaches Redis by its address. To keep the search short, it has two processes, one key in place of
// three, and only the given faults.
func rueidisLock(t *testing.T, faults sim.Faults) locksim.Lock {
	t.Helper()
	effort.Patched(t)
	return locksim.Lock{Processes: 2, TTL: validity, Require: model.Unfenced(), Faults: &faults,
		Acquire: func(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
			locker, err := rueidislock.NewLocker(rueidislock.LockerOption{
				KeyValidity: ttl,
				KeyMajority: 1,
				// Without this, each renewal invalidates the key and so sets off the next, and time never passes.
				NoLoopTracking: true,
				// The check makes thousands of clients, and the default buffers take 1 MB for each.
				ClientOption: rueidis.ClientOption{InitAddress: []string{"redis.invalid:6379"},
					ReadBufferEachConn: 4096, WriteBufferEachConn: 4096, RingScaleEachConn: 4},
			})
			if err != nil {
				return nil, err
			}
			p.Cleanup(locker.Close)
			held, release, err := locker.TryWithContext(ctx, resource)
			if err != nil {
				locker.Close()
				return nil, err
			}
			return &model.Lease{Lost: held.Done(), Release: func(context.Context) error {
				release()
				locker.Close()
				return nil
			}}, nil
		}}
}

func TestRueidislockSurvivesACrash(t *testing.T) {
	locksim.Check(t, rueidisLock(t, sim.Faults{Crashes: 1}))
}

// The key expires while its holder still waits for a reply. real_test.go shows the same on a real Redis, with a partition.
func TestRueidislockHasTwoHoldersIfARequestIsDelayed(t *testing.T) {
	r := locksim.Explore(t, rueidisLock(t, sim.Faults{LateRequests: 1}))
	if t.Log("\n", r, r.Story(model.LeaseExclusion)); r.Verdict(model.LeaseExclusion) != model.Violated {
		t.Errorf("lease-exclusion is %s, want violated", r.Verdict(model.LeaseExclusion))
	}
}
