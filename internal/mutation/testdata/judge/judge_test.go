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

func scenarios() map[string][]locksim.Scenario {
	pause := &sim.Faults{Pauses: 1}
	anyOne := &sim.Faults{Crashes: 1, Pauses: 1, LostReplies: 1, LateRequests: 1, FailedCalls: 1, Partitions: 1, Cancels: 1, Total: 1}
	noStall := &sim.Faults{Crashes: 1, FailedCalls: 1}

	onRedis := shipped("fixed/lock-extend").Lock.Acquire
	row := func(processes int, faults *sim.Faults) locksim.Lock {
		return locksim.Lock{Acquire: acquireRow, Database: simsql.MySQL(fixed.RowLockSchema), Processes: processes, Faults: faults}
	}
	named := func(workers int, faults *sim.Faults) locksim.Lock {
		return locksim.Lock{Acquire: acquireNamed, Database: simsql.MySQL(fixed.NamedLockSchema), Processes: 3 - workers, Workers: workers, Faults: faults}
	}
	election := func(name string, faults *sim.Faults, require ...model.Property) locksim.Election {
		e := *shipped(name).Election
		e.Faults, e.Require = faults, require
		return e
	}
	forgetful := election("fixed/election-tick-row", pause)
	forgetful.Tick = func(ctx context.Context, p *sim.Process, tick time.Time, fire func(time.Time)) error {
		return fixed.TickRow{DB: p.SQL(), Job: "alarm", Keep: 40 * time.Second}.Tick(ctx, tick, fire)
	}
	twoDie := election("fixed/election-tick-retry", &sim.Faults{Crashes: 2}, model.AtLeastOnce)
	twoDie.Processes, twoDie.Takeover = 3, 2
	watched := locksim.Lock{Acquire: acquireWatched, Processes: 2, Faults: anyOne, Require: model.Unfenced()}
	undisturbed := locksim.Lock{Acquire: acquireWatched, Processes: 2, Faults: &sim.Faults{}}
	dropped := named(1, &sim.Faults{Disconnects: 1})
	dropped.Require = []model.Property{model.NoStaleWrite, model.NoLostUpdate, model.RisingTokens}
	paid := *shipped("fixed/settlement").Program
	paid.Faults, paid.Invariants = &sim.Faults{}, []locksim.Invariant{{Name: "paid", AtEnd: true, Holds: hasEffect}}
	return map[string][]locksim.Scenario{
		"lock.go":             {locksim.Lock{Acquire: onRedis, Processes: 2}, locksim.Lock{Acquire: onRedis, Faults: pause}},
		"mysql_row.go":        {row(2, nil), row(3, pause)},
		"mysql_named.go":      {named(1, nil), named(2, anyOne), dropped},
		"election_lease.go":   {election("fixed/election-lease", noStall)},
		"election_tickrow.go": {election("fixed/election-tick-row", anyOne), forgetful},
		"election_retry.go":   {election("fixed/election-tick-retry", &sim.Faults{}), election("fixed/election-tick-retry", &sim.Faults{Crashes: 1, Pauses: 1, Total: 1}, model.Takeover, model.AtLeastOnce), election("fixed/election-tick-retry", &sim.Faults{FailedCalls: 1}, model.Takeover), twoDie},
		"leader.go":           {*shipped("fixed/leader").Leader},
		"settlement.go":       {paid, *shipped("fixed/settlement").Program},
		"key.go":              {undisturbed, watched},
		"watched.go":          {undisturbed, watched},
	}
}

func hasEffect(_ context.Context, _ *sim.Process, effects []string) error {
	if len(effects) == 0 {
		return errors.New("nobody has paid")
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
	return &model.Lease{Release: unlock, Lost: held.Done()}, nil
}
