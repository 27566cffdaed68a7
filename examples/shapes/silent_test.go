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

func TestSilentRenewal(t *testing.T) {
	locksim.Check(t, locksim.Lock{
		Acquire: func(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
			unlock, err := shapes.RenewedLock(ctx, p.Redis(), resource, ttl)
			return &model.Lease{Release: unlock, Renews: true}, err
		},
		Processes: 2,
		Require:   model.Unfenced(),
		Search:    locksim.Search{Skip: []string{"partition", "outage"}},
	})
}

func TestSilentRenewalFailsInAPartition(t *testing.T) {
	r := locksim.Explore(t, locksim.Lock{
		Acquire: func(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
			unlock, err := shapes.RenewedLock(ctx, p.Redis(), resource, ttl)
			return &model.Lease{Release: unlock, Renews: true}, err
		},
		Processes: 2,
		Faults:    &sim.Faults{Partitions: 1},
	})
	expect(t, r, model.LeaseExclusion, model.Violated)
	expect(t, r, model.OwnerRelease, model.Proved)
}
