package events_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/hibiken/asynq"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

var queue = asynq.RedisClientOpt{Addr: "redis:6379"}

func enqueue(ctx context.Context, _ *sim.Process) error {
	client := asynq.NewClient(queue)
	defer client.Close()
	_, err := client.EnqueueContext(ctx, asynq.NewTask("report", nil))
	return err
}

func serve(p *sim.Process, lifetime time.Duration) error {
	server := asynq.NewServer(queue, asynq.Config{Concurrency: 1, LogLevel: asynq.FatalLevel})
	err := server.Start(asynq.HandlerFunc(func(context.Context, *asynq.Task) error {
		p.Effect("sends the report")
		return nil
	}))
	time.Sleep(lifetime)
	server.Shutdown()
	return err
}

func sentOnce(_ context.Context, _ *sim.Process, effects []string) error {
	if len(effects) > 1 {
		return errors.New("the report was sent twice")
	}
	return nil
}

func sentAtAll(_ context.Context, _ *sim.Process, effects []string) error {
	if len(effects) == 0 {
		return errors.New("the report was not sent")
	}
	return nil
}

// workOffOneTask is timed by the benchmark, at sizes that show how the search grows. docs/performance.md explains why.
func workOffOneTask(t *testing.T, servers, crashes int, lifetime time.Duration, also ...locksim.Invariant) *locksim.Report {
	t.Helper()
	effort.Patched(t)
	r := locksim.Explore(t, locksim.Program{Setup: enqueue, Processes: servers, Faults: &sim.Faults{Crashes: crashes},
		Search:     locksim.Search{MaxStates: 5_000_000, Skip: []string{"chance"}},
		Run:        func(_ context.Context, p *sim.Process) error { return serve(p, lifetime) },
		Invariants: append(also, locksim.Invariant{Name: "sent-once", Holds: sentOnce})})
	t.Log(r)
	return r
}

func TestAsynqServer(t *testing.T) {
	for _, lifetime := range []time.Duration{time.Second, 6 * time.Second} {
		t.Run(lifetime.String(), func(t *testing.T) {
			if lifetime > time.Second {
				effort.Long(t)
			}
			r := workOffOneTask(t, 1, 0, lifetime, locksim.Invariant{Name: "sent", Holds: sentAtAll, AtEnd: true})
			if r.Verdict("sent-once") != model.Proved || r.Verdict("sent") != model.Proved {
				t.Error("a lone server is not proved to run its task once")
			}
		})
	}
}

// These stop long before one could take over the other's task, and the search still outgrows its limit.
func TestTwoAsynqServers(t *testing.T) {
	effort.Long(t)
	if verdict := workOffOneTask(t, 2, 1, time.Second).Verdict("sent-once"); verdict != model.NotFound {
		t.Errorf("sent-once is %s, and no longer not-found as docs/performance.md says", verdict)
	}
}
