package shapes_test

import (
	"context"
	"testing"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/examples/shapes"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

func watched(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
	held, unlock, err := shapes.WatchedLock(ctx, p.Redis(), resource, ttl)
	if err != nil {
		return nil, err
	}
	return &model.Lease{Release: unlock, Lost: held.Done(), Renews: true}, nil
}

// The default faults are left to TestCallback, which runs the same lock.
func TestReportedLossSurvivesAPartition(t *testing.T) {
	locksim.Check(t, locksim.Lock{Acquire: watched, Processes: 2, Faults: &sim.Faults{Partitions: 1}})
}
