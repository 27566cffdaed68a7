package services_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/go-co-op/gocron/v2"
	"github.com/redis/go-redis/v9"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// locker is a gocron.Locker. gocron unlocks as soon as the job has run, so a scheduler that comes a moment
// later runs it again, unless the key is kept. For a job that recurs, a key that is kept must name the occurrence.
type locker struct {
	client *redis.Client
	keep   bool
}

func (l locker) Lock(ctx context.Context, job string) (gocron.Lock, error) {
	ttl := time.Hour
	if l.keep {
		ttl = 0
	}
	if taken, err := l.client.SetNX(ctx, job, 1, ttl).Result(); !taken {
		return nil, errors.Join(err, errors.New("another scheduler has the job"))
	}
	return lock{l, job}, nil
}

type lock struct {
	locker
	job string
}

func (l lock) Unlock(ctx context.Context) error {
	if l.keep {
		return nil
	}
	return l.client.Del(ctx, l.job).Err()
}

// schedule runs a scheduler until its one job has been due once.
func schedule(keep bool, job func()) error {
	client := redis.NewClient(&redis.Options{Addr: "redis.invalid:6379"})
	defer client.Close()
	scheduler, err := gocron.NewScheduler(gocron.WithDistributedLocker(locker{client, keep}))
	if err != nil {
		return err
	}
	if _, err = scheduler.NewJob(gocron.DurationJob(time.Minute), gocron.NewTask(job), gocron.WithName("invoices")); err == nil {
		scheduler.Start()
		time.Sleep(110 * time.Second)
	}
	return errors.Join(err, scheduler.Shutdown())
}

func sentOnce(_ context.Context, _ *sim.Process, effects []string) error {
	if len(effects) > 1 {
		return errors.New("the invoices were sent twice")
	}
	return nil
}

func TestGocron(t *testing.T) {
	for _, want := range []model.Verdict{model.Violated, model.Proved} {
		t.Run(string(want), func(t *testing.T) {
			expect(t, want, locksim.Program{
				Processes: 2, Faults: &sim.Faults{Crashes: 1, LostReplies: 1, Total: 1},
				Invariants: []locksim.Invariant{{Name: "sent-once", Holds: sentOnce}},
				Run: func(_ context.Context, p *sim.Process) error {
					return schedule(want == model.Proved, func() { p.Effect("sends the invoices") })
				},
			})
		})
	}
}
