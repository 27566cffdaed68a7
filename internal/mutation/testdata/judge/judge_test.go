// Package judge checks one mutant. It builds only in the mutation run, which supplies the package shapes.
package judge

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/fixed"
	"github.com/locksim/locksim/internal/cli/catalog"
	"github.com/locksim/locksim/internal/mutation/testdata/shapes"
	"github.com/locksim/locksim/internal/output/reporter"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simsql"
)

// TestFile has a subtest for each file, which prints the first outcome of its scenarios that is not a proof.
func TestFile(t *testing.T) {
	for file, scenarios := range scenarios() {
		t.Run(file, func(t *testing.T) {
			outcome := "proved"
			for i := 0; i < len(scenarios) && outcome == "proved"; i++ {
				t.Run(fmt.Sprint(i), func(t *testing.T) { outcome = judge(t, scenarios[i]) })
			}
			fmt.Println("outcome:", outcome)
		})
	}
}

// judge asks what Check does, and tells its ways to fail apart.
func judge(t *testing.T, s locksim.Scenario) string {
	r, err := reporter.Explore(t.Context(), t, scenario.Of(s), reporter.Options{Hurry: true, Brief: true})
	if err != nil {
		return fmt.Sprint("refused ", err)
	}
	outcome := "proved"
	for _, result := range r.Results {
		if result.Required && result.Verdict == model.Violated {
			return fmt.Sprint("violated ", result.Property)
		} else if result.Required && result.Verdict != model.Proved {
			outcome = "not-found " + result.Reason
		}
	}
	if len(r.Incidents) > 0 {
		return "incident"
	}
	return outcome
}

func shipped(name string) catalog.Subject {
	subject, err := catalog.Find(name)
	if err != nil {
		panic(err)
	}
	return subject
}

// scenarios ends each file's list with the default check, so that only the mutants that survive the rest pay for it.
// The others check what a file promises beyond the defaults, or set it up as its doc allows.
func scenarios() map[string][]locksim.Scenario {
	none, crash, pause := &sim.Faults{}, &sim.Faults{Crashes: 1}, &sim.Faults{Pauses: 1}
	fenced := []model.Property{model.NoStaleWrite, model.NoLostUpdate, model.RisingTokens}

	onRedis := shipped("fixed/lock-extend").Lock.Acquire
	keysLost := locksim.Lock{Acquire: onRedis, Processes: 2, Faults: &sim.Faults{Restarts: 1}, Require: fenced}
	row := locksim.Lock{Acquire: acquireRow, Database: simsql.MySQL(fixed.RowLockSchema)}
	named := locksim.Lock{Acquire: acquireNamed, Database: simsql.MySQL(fixed.NamedLockSchema)}
	watched := locksim.Lock{Acquire: acquireWatched, Require: model.Unfenced()}

	election := func(name string, faults *sim.Faults, require ...model.Property) locksim.Election {
		e := *shipped("fixed/election-" + name).Election
		e.Faults, e.Require = faults, require
		return e
	}
	with := func(tick func(context.Context, *sim.Process, time.Time, func(time.Time)) error, e locksim.Election) locksim.Election {
		e.Tick = tick
		return e
	}
	epochs := locksim.Lock{Acquire: acquireEpoch, Database: simsql.MySQL(fixed.LeaseSchema), Processes: 2, Faults: none,
		Require: []model.Property{model.RisingTokens}}
	// The lease asks that no process stalls, and that clocks agree.
	inStep := election("lease", sim.DefaultFaults())
	inStep.Faults.Pauses, inStep.Search.Skip = 0, []string{"skew"}
	twoDie := election("tick-retry", &sim.Faults{Crashes: 2}, model.AtLeastOnce)
	twoDie.Processes, twoDie.Takeover = 3, 2

	settlement := *shipped("fixed/settlement").Program
	settlement.Run = settleAtABankThatCanFail
	paid := settlement
	paid.Faults, paid.Invariants = none, []locksim.Invariant{{Name: "paid", AtEnd: true, Holds: hasEffect}}

	return map[string][]locksim.Scenario{
		"lock.go":           {keysLost, afterAClockWentBack, locksim.Lock{Acquire: onRedis}},
		"mysql_row.go":      {row},
		"mysql_named.go":    {named},
		"election_lease.go": {epochs, inStep},
		"election_tickrow.go": {with(tickForgetfully, election("tick-row", pause)), with(tickBesideAForgetfulJob, election("tick-row", pause)),
			election("tick-row", nil)},
		"election_retry.go": {with(retryBesideAnotherJob(errors.New("down")), election("tick-retry", none)),
			with(retryBesideAnotherJob(nil), election("tick-retry", crash, model.AtLeastOnce)),
			election("tick-retry", &sim.Faults{Crashes: 1, Pauses: 1, Total: 1}, model.Takeover, model.AtLeastOnce), twoDie,
			election("tick-retry", nil, model.Takeover)},
		"leader.go":     {*shipped("fixed/leader").Leader},
		"settlement.go": {paid, settlement},
		"key.go":        {watched},
		"watched.go":    {watched},
	}
}

// afterAClockWentBack starts with a last token that is ahead of the server's clock.
var afterAClockWentBack = locksim.Program{Processes: 1, Faults: &sim.Faults{},
	Run: func(ctx context.Context, p *sim.Process) error {
		last := uint64(time.Now().Add(time.Hour).UnixMicro())
		if err := p.Redis().Set(ctx, "fence:61336:lock:order", last, 0).Err(); err != nil {
			return err
		}
		lock, err := fixed.Acquire(ctx, p.Redis(), "order", time.Minute)
		if err == nil && lock.Token() > last {
			p.Effect("a higher token")
		}
		return err
	},
	Invariants: []locksim.Invariant{{Name: "token-rises", AtEnd: true, Holds: hasEffect}},
}

func tickForgetfully(ctx context.Context, p *sim.Process, tick time.Time, fire func(time.Time)) error {
	return fixed.TickRow{DB: p.SQL(), Job: "alarm", Keep: 40 * time.Second}.Tick(ctx, tick, fire)
}

func tickBesideAForgetfulJob(ctx context.Context, p *sim.Process, tick time.Time, fire func(time.Time)) error {
	return errors.Join(fixed.TickRow{DB: p.SQL(), Job: "alarm"}.Tick(ctx, tick, fire),
		fixed.TickRow{DB: p.SQL(), Job: "other", Keep: 10 * time.Second}.Tick(ctx, tick, func(time.Time) {}))
}

// retryBesideAnotherJob shares the table with a job whose every delivery has this result.
func retryBesideAnotherJob(result error) func(context.Context, *sim.Process, time.Time, func(time.Time)) error {
	return func(ctx context.Context, p *sim.Process, tick time.Time, fire func(time.Time)) error {
		return errors.Join(fixed.TickRetry{DB: p.SQL(), Job: "alarm"}.Tick(ctx, tick, fire),
			fixed.TickRetry{DB: p.SQL(), Job: "other"}.Deliver(ctx, tick, func(time.Time) error { return result }))
	}
}

// settleAtABankThatCanFail takes no lock, since Settle must be right without one.
func settleAtABankThatCanFail(ctx context.Context, p *sim.Process) error {
	return fixed.Settle(ctx, p.Redis(), func(ctx context.Context, order, key string) error {
		return p.Call(ctx, "pay "+order+" with key "+key)
	}, "order-7")
}

// acquireEpoch presents the lease's epoch as a token.
func acquireEpoch(ctx context.Context, p *sim.Process, _ string, ttl time.Duration) (*model.Lease, error) {
	epoch, err := fixed.Lease{DB: p.SQL(), Owner: p.Name(), TTL: ttl}.Acquire(ctx)
	if epoch == 0 {
		return nil, err
	}
	return &model.Lease{Token: epoch, Release: func(context.Context) error { return nil }}, nil
}

func hasEffect(_ context.Context, _ *sim.Process, effects []string) error {
	if len(effects) == 0 {
		return errors.New("nothing has happened")
	}
	return nil
}

func acquireRow(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
	l, err := fixed.AcquireRow(ctx, p.SQL(), resource, ttl)
	if err != nil {
		return nil, err
	}
	return &model.Lease{Release: l.Release, Extend: l.Extend, Token: l.Token()}, nil
}

func acquireNamed(ctx context.Context, p *sim.Process, resource string, _ time.Duration) (*model.Lease, error) {
	l, err := fixed.AcquireNamed(ctx, p.SQL(), resource)
	if err != nil {
		return nil, err
	}
	return &model.Lease{Release: l.Release, Token: l.Token(), Renews: true}, nil
}

func acquireWatched(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
	held, unlock, err := shapes.WatchedLock(ctx, p.Redis(), resource, ttl)
	if err != nil {
		return nil, err
	}
	return &model.Lease{Release: unlock, Lost: held.Done(), Renews: true}, nil
}
