package locksim

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// Callback returns an Acquire for a lock that runs a function while it is held, as in WithLock(ctx, key, fn).
//
// Call job once from inside fn, and pass it the lease. Set Token if the lock has one, and set Lost to the Done channel
// of fn's context if the lock cancels that on a loss. Leave Release nil: job returns when the work is done, and
// whatever the lock does after that counts as its release.
func Callback(
	withLock func(ctx context.Context, p *sim.Process, resource string, ttl time.Duration, job func(model.Lease)) error,
) func(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
	return func(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
		inner := process.Of(p)
		held, release, returned := make(chan model.Lease), make(chan struct{}), make(chan struct{})
		var err error
		job := func(lease model.Lease) {
			select {
			case held <- lease:
				<-release
			case <-release:
				inner.Fail(errors.New("the lock given to Callback calls job more than once"))
			}
		}
		go func() {
			defer close(returned)
			inner.Guard(func() { err = withLock(ctx, p, resource, ttl, job) })
		}()
		select {
		case <-returned:
			return nil, cmp.Or(err, errors.New("the lock returned without calling job"))
		case lease := <-held:
			lease.Release = func(context.Context) error {
				close(release)
				<-returned
				return err
			}
			return &lease, nil
		}
	}
}
