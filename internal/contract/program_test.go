package contract_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/testkit/textcheck"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

type (
	jobFunc  = func(ctx context.Context, p *sim.Process) error
	ruleFunc = func(ctx context.Context, p *sim.Process, effects []string) error
)

const rule model.Property = "the-rule"

func program(faults *sim.Faults, run jobFunc, holds ruleFunc) locksim.Program {
	return locksim.Program{Faults: faults, Run: run, Invariants: []locksim.Invariant{{Name: rule, Holds: holds}}}
}

func atEnd(p locksim.Program) locksim.Program {
	p.Invariants = slices.Clone(p.Invariants)
	p.Invariants[0].AtEnd = true
	return p
}

func with(p locksim.Program, change func(*locksim.Program)) locksim.Program {
	change(&p)
	return p
}

func atMostOneEffect(_ context.Context, _ *sim.Process, effects []string) error {
	if len(effects) > 1 {
		return fmt.Errorf("%d payments", len(effects))
	}
	return nil
}

func someEffect(_ context.Context, _ *sim.Process, effects []string) error {
	if len(effects) == 0 {
		return errors.New("no payment")
	}
	return nil
}

func claimThenPay(ttl time.Duration) jobFunc {
	return func(ctx context.Context, p *sim.Process) error {
		won, err := p.Redis().SetNX(ctx, "paid", 1, ttl).Result()
		if won {
			p.Effect("pay")
		}
		return err
	}
}

func checkThenPay(ctx context.Context, p *sim.Process) error {
	if n, err := p.Redis().Exists(ctx, "paid").Result(); n > 0 || err != nil {
		return err
	}
	p.Effect("pay")
	return p.Redis().Set(ctx, "paid", 1, 0).Err()
}

// oneAtATime keeps the workers of a process apart, with a channel that they share.
func oneAtATime(run jobFunc) jobFunc {
	return func(ctx context.Context, p *sim.Process) error {
		turn := sim.Local(p, func() chan struct{} { return make(chan struct{}, 1) })
		turn <- struct{}{}
		defer func() { <-turn }()
		return run(ctx, p)
	}
}

// deadlineJob holds a lease of ten minutes whose end is in a value, so that no server's timer shows it.
func deadlineJob(ctx context.Context, p *sim.Process) error {
	const take = `if tonumber(redis.call('get', KEYS[1]) or 0) > tonumber(ARGV[1]) then return false end
return redis.call('set', KEYS[1], ARGV[1] + 600)`
	if err := p.Redis().Eval(ctx, take, []string{"until"}, time.Now().Unix()).Err(); err != nil {
		return err
	}
	return checkThenPay(ctx, p)
}

func counterIs(want func(effects []string) int) ruleFunc {
	return func(ctx context.Context, p *sim.Process, effects []string) error {
		if got, _ := p.Redis().Get(ctx, "n").Int(); got != want(effects) {
			return fmt.Errorf("the counter is %d, want %d", got, want(effects))
		}
		return nil
	}
}

func TestPrograms(t *testing.T) {
	increment := func(ctx context.Context, p *sim.Process) error { return p.Redis().Incr(ctx, "n").Err() }
	readThenWrite := func(ctx context.Context, p *sim.Process) error {
		n, _ := p.Redis().Get(ctx, "n").Int()
		return p.Redis().Set(ctx, "n", n+1, 0).Err()
	}
	two := counterIs(func([]string) int { return 2 })
	workers := func(processes int) func(*locksim.Program) {
		return func(p *locksim.Program) { p.Processes, p.Workers = processes, 2 }
	}
	for _, c := range []struct {
		name    string
		program locksim.Program
		want    model.Verdict
		shows   []string
	}{
		{"check, then pay", program(noFaults, checkThenPay, atMostOneEffect), model.Violated, []string{`the-rule is violated: 2 payments`, `effect: pay`, `effect: pay <- 2 payments`}},
		{"claim, then pay", program(nil, claimThenPay(0), atMostOneEffect), model.Proved, nil},
		{"a claim that expires", program(noFaults, claimThenPay(time.Hour), atMostOneEffect), model.Violated, []string{`paid expires`}},
		{"a crash after the claim loses the payment", atEnd(program(oneCrash, claimThenPay(0), someEffect)), model.Violated, []string{`crashes`, `every job has ended <- no payment`}},
		{"a rule for the end waits for every job", atEnd(program(noFaults, increment, two)), model.Proved, nil},
		{"a job may crash before its first step", atEnd(program(oneCrash, increment, two)), model.Violated, []string{`crashes`}},
		{"a resent command counts twice", atEnd(program(&sim.Faults{LostReplies: 1}, increment, two)), model.Violated, []string{`the counter is 3`}},
		{"a lost update", atEnd(program(noFaults, readThenWrite, two)), model.Violated, []string{`the counter is 1`}},
		{"rounds", with(atEnd(program(noFaults, increment, two)), func(p *locksim.Program) { p.Processes, p.Rounds = 1, 2 }), model.Proved, nil},
		{"a rule is asked between any two steps", program(noFaults, func(ctx context.Context, p *sim.Process) error {
			p.Effect("pay")
			return increment(ctx, p)
		}, counterIs(func(effects []string) int { return len(effects) })), model.Violated, []string{`effect: pay <- the counter is 0`}},
		{"a rule about the order of effects", program(noFaults, func(_ context.Context, p *sim.Process) error {
			p.Effect("open " + p.Name())
			p.Effect("close " + p.Name())
			return nil
		}, func(_ context.Context, _ *sim.Process, effects []string) error {
			if strings.Join(effects, ", ") == "open B, open A, close A, close B" {
				return errors.New("A ran inside B")
			}
			return nil
		}), model.Violated, nil},
		{"Setup", with(atEnd(program(noFaults, increment, counterIs(func([]string) int { return 42 }))), func(p *locksim.Program) {
			p.Setup = func(ctx context.Context, p *sim.Process) error { return p.Redis().Set(ctx, "n", 40, 0).Err() }
		}), model.Proved, nil},
		{"a deadline that Setup writes is in force at every reading of the clock", with(program(noFaults, func(ctx context.Context, p *sim.Process) error {
			if until, _ := p.Redis().Get(ctx, "until").Int64(); time.Now().Unix() > until {
				p.Effect("late")
			}
			return increment(ctx, p)
		}, atMostOneEffect), func(p *locksim.Program) {
			p.Setup = func(ctx context.Context, p *sim.Process) error {
				return p.Redis().Set(ctx, "until", strconv.FormatInt(time.Now().Add(time.Hour).Unix(), 10), 0).Err()
			}
		}), model.Proved, nil},
		{"a lease in a value is outlasted", program(onePause, deadlineJob, atMostOneEffect), model.Violated, []string{`pauses for 10m`}},
		{"workers race", with(program(noFaults, checkThenPay, atMostOneEffect), workers(1)), model.Violated, []string{`A\.\d effect`, `A\.\d effect`}},
		{"workers share their Locals", with(program(noFaults, oneAtATime(checkThenPay), atMostOneEffect), workers(1)), model.Proved, nil},
		{"processes do not", with(program(noFaults, oneAtATime(checkThenPay), atMostOneEffect), workers(2)), model.Violated, nil},
		{"a cancel between the payment and its mark", with(program(&sim.Faults{Cancels: 1}, checkThenPay, atMostOneEffect),
			func(p *locksim.Program) { p.Processes, p.Rounds = 1, 2 }), model.Violated, []string{`its context is cancelled`, `Run fails context canceled`}},
		{"a job that always fails unless a fault strikes tests nothing", program(&sim.Faults{FailedCalls: 1}, func(ctx context.Context, p *sim.Process) error {
			if increment(ctx, p) != nil {
				return nil
			}
			return errors.New("it fails before its payment")
		}, atMostOneEffect), model.NotFound, nil},
		{"a job that does nothing tests nothing", program(noFaults, func(ctx context.Context, p *sim.Process) error {
			return p.Redis().Get(ctx, "nothing").Err()
		}, atMostOneEffect), model.NotFound, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := locksim.Explore(t, c.program)
			if got := r.Verdict(rule); got != c.want {
				t.Fatalf("the verdict is %s, want %s\n%s%s", got, c.want, r, r.Story(rule))
			}
			textcheck.Shows(t, r.Story(rule), c.shows...)
		})
	}
}
