package contract_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/output/reporter"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/internal/testkit/textcheck"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// chargeAndReport records what its caller was told of one call.
func chargeAndReport(ctx context.Context, p *sim.Process) error { //nolint:unparam // it is a Program's Run
	if p.Call(ctx, "charge") != nil {
		p.Effect("error")
	}
	return nil
}

func never(effects ...string) ruleFunc {
	return func(_ context.Context, _ *sim.Process, seen []string) error {
		if slices.Equal(seen, effects) {
			return errors.New("it came to that")
		}
		return nil
	}
}

func TestACallMeetsEveryFaultOfACommand(t *testing.T) {
	outcomes := map[string][]string{"fails": {"error"}, "happens and fails": {"charge", "error"}, "happens late": {"error", "charge"}}
	for name, c := range map[string]struct {
		faults sim.Faults
		want   []string
	}{
		"no fault":     {sim.Faults{}, nil},
		"lost reply":   {sim.Faults{LostReplies: 1}, []string{"happens and fails"}},
		"late request": {sim.Faults{LateRequests: 1}, []string{"fails", "happens and fails", "happens late"}},
		"failed call":  {sim.Faults{FailedCalls: 1}, []string{"fails", "happens and fails"}},
		"refusal":      {sim.Faults{Refusals: 1}, []string{"fails"}},
		"disconnect":   {sim.Faults{Disconnects: 1}, []string{"fails", "happens and fails"}},
		"outage":       {sim.Faults{Outages: 1}, []string{"fails", "happens and fails"}},
		"partition":    {sim.Faults{Partitions: 1}, []string{"fails", "happens and fails"}},
		"slow":         {sim.Faults{Slows: 1}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			job := locksim.Program{Processes: 1, Faults: &c.faults, Run: func(ctx context.Context, p *sim.Process) error {
				ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
				defer cancel()
				return chargeAndReport(ctx, p)
			}}
			for outcome, effects := range outcomes {
				job.Invariants = append(job.Invariants, locksim.Invariant{Name: model.Property(outcome), Holds: never(effects...), AtEnd: true})
			}
			r := locksim.Explore(t, job)
			for outcome := range outcomes {
				want := map[bool]model.Verdict{true: model.Violated, false: model.Proved}[slices.Contains(c.want, outcome)]
				if got := r.Verdict(model.Property(outcome)); got != want {
					t.Errorf("that the call never %s is %s, want %s\n%s", outcome, got, want, r.Story(model.Property(outcome)))
				}
			}
		})
	}
}

func chargeWithRetry(ctx context.Context, p *sim.Process) error {
	if first, err := p.Redis().SetNX(ctx, "claimed", 1, 0).Result(); !first || p.Call(ctx, "charge") == nil {
		return err
	}
	return p.Call(ctx, "charge")
}

func TestARetryChargesTwice(t *testing.T) {
	r := locksim.Explore(t, program(&sim.Faults{LostReplies: 1}, chargeWithRetry, atMostOneEffect))
	textcheck.Shows(t, r.Story(rule), `0s A call: charge done \(reply lost\)`, `5s A call: charge done <- 2 payments`)
	textcheck.Has(t, r.Story(rule), `A makes the call at 0s, after its SET`, `A makes it again at 5s`)
}

func TestTheAdviceOnARepeatedCallFitsItsCause(t *testing.T) {
	for advice, job := range map[string]func(ctx context.Context, p *sim.Process) error{
		"may still take effect": chargeWithRetry,
		"An error says nothing about who has won": func(ctx context.Context, p *sim.Process) error {
			if first, err := p.Redis().SetNX(ctx, "claimed", 1, 0).Result(); !first && err == nil {
				return nil
			}
			return p.Call(ctx, "charge")
		},
		"Both jobs read before either has written": func(ctx context.Context, p *sim.Process) error {
			if found, err := p.Redis().Exists(ctx, "claimed").Result(); found > 0 || err != nil {
				return err
			}
			return errors.Join(p.Redis().Set(ctx, "claimed", 1, 0).Err(), p.Call(ctx, "charge"))
		},
	} {
		report, err := locksim.Explore(t, program(&sim.Faults{FailedCalls: 1}, job, atMostOneEffect)).MarshalJSON()
		if err != nil {
			t.Fatal(err)
		}
		textcheck.Has(t, string(report), `"advice": ?"[^"]*`+advice)
	}
}

// The call is first made after a fault, when the search is well under way.
func TestACallFailsInAnElection(t *testing.T) {
	r := locksim.Explore(t, locksim.Election{Faults: &sim.Faults{FailedCalls: 2}, Ticks: 1,
		Tick: func(ctx context.Context, p *sim.Process, tick time.Time, fire func(time.Time)) error {
			won, err := p.Redis().SetNX(ctx, tick.String(), 1, time.Hour).Result()
			if won || err != nil && p.Call(ctx, "page someone") != nil {
				fire(tick)
			}
			return err
		}})
	textcheck.Shows(t, r.Story(model.AtMostOnce), `call: page someone`, `raised twice`)
}

func TestEventsHaveTimesProcessesAndFaults(t *testing.T) {
	want := []sim.Event{{What: "set up"}, {At: time.Second, Process: "B", What: "first"}, {At: 3 * time.Second, Process: "B", What: "crash", Fault: true}}
	job := program(oneCrash, func(ctx context.Context, p *sim.Process) error {
		time.Sleep(time.Second)
		p.Effect("first")
		time.Sleep(2 * time.Second)
		return p.Call(ctx, "second")
	}, func(_ context.Context, p *sim.Process, effects []string) error {
		if len(effects) == 2 && slices.Equal(p.Events(), want) { // so the trial does not show that the rule reads events
			return errors.New("it came to that")
		}
		return nil
	})
	job.Setup = func(_ context.Context, p *sim.Process) error {
		time.Sleep(time.Minute)
		p.Effect("set up")
		return nil
	}
	textcheck.Shows(t, locksim.Explore(t, job).Story(rule), `1s B effect: first`, `3s B crashes`)
}

func TestASetupPastTheCommandLimitIsRefused(t *testing.T) {
	for name, setup := range map[string]jobFunc{
		"one by one": func(ctx context.Context, p *sim.Process) error {
			for i := range 20_000 {
				if err := p.Redis().Set(ctx, fmt.Sprint("key", i), i, 0).Err(); err != nil {
					return err
				}
			}
			return nil
		},
		"in a pipeline": func(ctx context.Context, p *sim.Process) error {
			pipe := p.Redis().Pipeline()
			for i := range 20_000 {
				pipe.Set(ctx, fmt.Sprint("key", i), i, 0)
			}
			_, err := pipe.Exec(ctx)
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			job := program(noFaults, claimThenPay(0), atMostOneEffect)
			job.Setup = setup
			textcheck.Has(t, refusalOf(t, job), `Program.Setup sends more than 400 commands`)
		})
	}
}

// refusalOf returns the error with which a scenario that cannot be run is refused.
func refusalOf(t *testing.T, s locksim.Scenario) string {
	t.Helper()
	_, err := reporter.Explore(t.Context(), t, scenario.Of(s), reporter.Options{})
	return fmt.Sprint(err)
}

func TestEventsIsOnlyForInvariants(t *testing.T) {
	textcheck.Has(t, refusalOf(t, program(noFaults, func(_ context.Context, p *sim.Process) error {
		p.Events()
		return nil
	}, atMostOneEffect)), `p.Events is called outside an invariant at outside_test.go:\d+`)
}
