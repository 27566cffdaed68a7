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

func TestCallback(t *testing.T) {
	locksim.Check(t, locksim.Lock{
		Acquire: locksim.Callback(func(ctx context.Context, p *sim.Process, resource string, ttl time.Duration, job func(model.Lease)) error {
			return shapes.WithLock(ctx, p.Redis(), resource, ttl, func(held context.Context) error {
				job(model.Lease{Lost: held.Done(), Renews: true})
				return nil
			})
		}),
		Processes: 2,
		Require:   model.Unfenced(),
	})
}
