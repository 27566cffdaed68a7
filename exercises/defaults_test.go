package exercises

import (
	"context"
	"testing"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/exercises/internal/grade"
	"github.com/locksim/locksim/exercises/internal/grade/election"
	"github.com/locksim/locksim/exercises/internal/solution"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// People copy solutions, so each must pass more than the stages of its exercise. Those of the last two
// exercises are not here, because their last stage is the default check.
func TestSolutionsPassTheDefaultCheck(t *testing.T) {
	lock := func(acquire grade.Acquire, bounds locksim.Lock) locksim.Scenario {
		return acquire.Stage("", bounds).Scenario
	}
	elect := func(code election.Code, require ...model.Property) locksim.Scenario {
		return code.Stage("", *sim.DefaultFaults(), require...).Scenario
	}
	for name, scenario := range map[string]locksim.Scenario{
		"Fenced":            lock(solution.Fenced, locksim.Lock{}),
		"Lease":             lock(solution.Lease, locksim.Lock{Require: model.Unfenced()}),
		"ExtendOwn":         lock(solution.ExtendOwn, locksim.Lock{Require: model.Unfenced(), Work: 45 * time.Second}),
		"RenewWithDeadline": lock(solution.RenewWithDeadline, locksim.Lock{Require: model.Unfenced()}),
		"Majority": locksim.Lock{Servers: 3, Require: model.Unfenced(),
			Acquire: func(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
				return solution.Majority(ctx, p.RedisAll(), resource, ttl)
			}},
		// A stalled process can repeat an alarm under any lease, which is the lesson of the next exercise.
		"ConditionalUpdate": elect(seatLease, model.Takeover),
		"ClaimTick":         elect(election.Code{Schema: solution.TickSchema, Tick: solution.ClaimTick}),
	} {
		t.Run(name, func(t *testing.T) {
			effort.Long(t)
			locksim.Check(t, scenario)
		})
	}
}
