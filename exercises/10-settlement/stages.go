package settlement

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/exercises/internal/grade"
	"github.com/locksim/locksim/sim"
)

// Job has the signature of Settle.
type Job func(ctx context.Context, client *redis.Client, order string, pay func(order, key string) error) error

const (
	order   = "order-7"
	noKey   = "pay " + order
	settled = "report " + order + " settled"
)

// Stages are what the test demands. They are not part of the code under review.
func Stages(job Job) []grade.Stage {
	stage := func(name string, faults *sim.Faults, more ...locksim.Invariant) grade.Stage {
		return grade.Stage{Name: name, Scenario: locksim.Program{Run: job.run, Faults: faults,
			Invariants: append(more, locksim.Invariant{Name: "paid-once", Holds: paidOnce}, locksim.Invariant{Name: "paid-if-settled", Holds: paidIfSettled})}}
	}
	return []grade.Stage{
		stage("no fault", &sim.Faults{}, locksim.Invariant{Name: "settled", Holds: isSettled, AtEnd: true}),
		stage("a process crashes", &sim.Faults{Crashes: 1}),
		stage("a reply is lost", &sim.Faults{LostReplies: 1}),
		stage("any two faults", nil),
	}
}

func (job Job) run(ctx context.Context, p *sim.Process) error {
	err := job(ctx, p.Redis(), order, func(order, key string) error {
		return p.Call(ctx, strings.TrimSuffix("pay "+order+" with key "+key, " with key "))
	})
	if err == nil {
		p.Effect(settled)
	}
	return err
}

// payments counts as the bank does.
func payments(effects []string) (n int) {
	for i, effect := range effects {
		if effect == noKey || strings.HasPrefix(effect, noKey+" ") && !slices.Contains(effects[:i], effect) {
			n++
		}
	}
	return n
}

func paidOnce(_ context.Context, _ *sim.Process, effects []string) error {
	if n := payments(effects); n > 1 {
		return fmt.Errorf("%s is paid %d times", order, n)
	}
	return nil
}

func paidIfSettled(_ context.Context, _ *sim.Process, effects []string) error {
	if slices.Contains(effects, settled) && payments(effects) == 0 {
		return errors.New(order + " has not been paid")
	}
	return nil
}

func isSettled(_ context.Context, _ *sim.Process, effects []string) error {
	if !slices.Contains(effects, settled) {
		return errors.New("no job succeeds")
	}
	return nil
}
