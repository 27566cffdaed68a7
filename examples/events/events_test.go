package events_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-redis/redis_rate/v10"
	"github.com/hibiken/asynq"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/testkit/doctest"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

func aMinuteApart(_ context.Context, p *sim.Process, _ []string) error {
	var times []time.Duration
	delayed := map[string]bool{} // after a fault, a process may act long after it was allowed to
	for _, e := range p.Events() {
		if e.Fault {
			delayed[e.Process] = true
		} else if !delayed[e.Process] {
			times = append(times, e.At)
		}
	}
	if n := len(times); n > 1 && times[n-1]-times[n-2] < time.Minute {
		return fmt.Errorf("only %v after the last", times[n-1]-times[n-2])
	}
	return nil
}

func rateLimited(limit redis_rate.Limit) locksim.Program {
	return locksim.Program{
		Run: func(ctx context.Context, p *sim.Process) error {
			result, err := redis_rate.NewLimiter(p.Redis()).Allow(ctx, "sms", limit)
			if err == nil && result.Allowed > 0 {
				p.Effect("send")
			}
			return err
		},
		Invariants: []locksim.Invariant{{Name: "a-minute-apart", Holds: aMinuteApart}},
	}
}

func TestRedisRate(t *testing.T) {
	locksim.Check(t, rateLimited(redis_rate.PerMinute(1)))
	wantViolated(t, rateLimited(redis_rate.Limit{Rate: 2, Burst: 1, Period: time.Minute}), "a-minute-apart", "only 30")
}

// enqueuedUnlessFault is for the end of a schedule.
func enqueuedUnlessFault(_ context.Context, p *sim.Process, effects []string) error {
	if len(effects) == 0 && !slices.ContainsFunc(p.Events(), func(e sim.Event) bool { return e.Fault }) {
		return errors.New("nothing went wrong, and no task was enqueued")
	}
	return nil
}

func uniqueTask(unique time.Duration) locksim.Program {
	return locksim.Program{
		Run: func(ctx context.Context, p *sim.Process) error {
			_, err := asynq.NewClientFromRedisClient(p.Redis()).EnqueueContext(ctx, asynq.NewTask("report", nil), asynq.Unique(unique))
			if err == nil {
				p.Effect("enqueued")
			}
			return err
		},
		Invariants: []locksim.Invariant{
			{Name: "a-minute-apart", Holds: aMinuteApart},
			{Name: "enqueued", Holds: enqueuedUnlessFault, AtEnd: true},
		},
	}
}

func TestAsynqUniqueTasks(t *testing.T) {
	locksim.Check(t, uniqueTask(time.Minute))
	wantViolated(t, uniqueTask(59*time.Second), "a-minute-apart", "only 59")
}

func wantViolated(t *testing.T, program locksim.Program, rule model.Property, words string) {
	t.Helper()
	program.Faults = &sim.Faults{}
	if r := locksim.Explore(t, program); !strings.Contains(r.Story(rule), words) {
		t.Errorf("want a story for %s with %q\n%s%s", rule, words, r, r.Story(rule))
	}
}

func TestRecipeIsThisCode(t *testing.T) {
	doctest.Block(t, "docs/recipes.md", "aMinuteApart", doctest.Source(t, "examples/events/events_test.go", "aMinuteApart"))
}
