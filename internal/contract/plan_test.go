package contract_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/output/report"
	"github.com/locksim/locksim/internal/testkit/child"
	"github.com/locksim/locksim/internal/testkit/textcheck"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// These tests are about which passes a check runs, and what it says of them.

const fewSeats model.Property = "few-seats"

// seats lets each job take a seat, and allows so many. Only the number of jobs can break that.
func seats(most int) locksim.Program {
	return locksim.Program{
		Run: func(_ context.Context, p *sim.Process) error {
			p.Effect("seat")
			return nil
		},
		Invariants: []locksim.Invariant{{Name: fewSeats, Holds: func(_ context.Context, _ *sim.Process, effects []string) error {
			if len(effects) > most {
				return errors.New("too many")
			}
			return nil
		}}},
	}
}

// passesOf lists those that vary the scenario and were searched to their end.
func passesOf(t *testing.T, r *locksim.Report) (names []string) {
	t.Helper()
	var parsed struct{ Coverage report.Coverage }
	text, err := json.Marshal(r)
	if err = errors.Join(err, json.Unmarshal(text, &parsed)); err != nil {
		t.Fatal(err)
	}
	for _, p := range parsed.Coverage.Passes {
		if p.Complete {
			names = append(names, p.Name)
		}
	}
	return names
}

func TestThePlanRunsUnlessFaultsIsALiteral(t *testing.T) {
	changed := *sim.DefaultFaults()
	changed.Pauses, changed.Total = 0, 1
	for name, c := range map[string]struct {
		faults *sim.Faults
		want   model.Verdict
	}{
		"nil":                {nil, model.Violated},
		"default":            {sim.DefaultFaults(), model.Violated},
		"copied and changed": {&changed, model.Violated},
		"none":               {&sim.Faults{}, model.Proved},
		"the same by hand":   {&sim.Faults{Crashes: 1, Pauses: 1, LostReplies: 1, LateRequests: 1, FailedCalls: 1, Total: 2}, model.Proved},
	} {
		program := seats(2)
		program.Faults = c.faults
		if r := locksim.Explore(t, program); r.Verdict(fewSeats) != c.want || (len(passesOf(t, r)) == 0) != (c.want == model.Proved) {
			t.Errorf("with the faults %s, want %s:\n%s", name, c.want, r)
		}
	}
}

func TestAFieldThatIsSetIsHonoured(t *testing.T) {
	for name, c := range map[string]struct {
		change      func(*locksim.Program)
		has, hasNot string
	}{
		"nothing set":    {func(*locksim.Program) {}, "workers crowd", "rounds"},
		"Workers":        {func(p *locksim.Program) { p.Workers = 1 }, "crowd", "workers"},
		"Processes":      {func(p *locksim.Program) { p.Processes = 2 }, "workers", "crowd"},
		"a lone process": {func(p *locksim.Program) { p.Processes = 1 }, "cancel", "workers crowd"},
		"Name":           {first(func(p *sim.Process) { p.Name() }), "crowd", "workers rounds"},
		"Local":          {first(func(p *sim.Process) { sim.Local(p, func() int { return 0 }) }), "workers rounds", "skew"},
		"Local and Rounds": {func(p *locksim.Program) {
			first(func(p *sim.Process) { sim.Local(p, func() int { return 0 }) })(p)
			p.Rounds = 1
		}, "workers", "rounds"},
	} {
		program := seats(10)
		c.change(&program)
		ran := passesOf(t, locksim.Explore(t, program))
		for pass := range strings.FieldsSeq(c.has + " " + c.hasNot) {
			if slices.Contains(ran, pass) != strings.Contains(c.has, pass) {
				t.Errorf("with %s, the passes are %q: want %s, and not %s", name, ran, c.has, c.hasNot)
			}
		}
	}
}

func TestALoneProcessNeedsASecondRoundOnlyIfItHasOneWorker(t *testing.T) {
	for workers, want := range map[int]bool{1: true, 2: false} {
		faults := sim.DefaultFaults()
		faults.Total, faults.Pauses = 1, 0
		ran := passesOf(t, locksim.Explore(t, locksim.Lock{Acquire: plainLock, Processes: 1, Workers: workers, Faults: faults}))
		if slices.Contains(ran, "rounds") != want {
			t.Errorf("with %d workers, the passes are %q", workers, ran)
		}
	}
}

// first has every job begin with f.
func first(f func(*sim.Process)) func(*locksim.Program) {
	return func(program *locksim.Program) {
		run := program.Run
		program.Run = func(ctx context.Context, p *sim.Process) error {
			f(p)
			return run(ctx, p)
		}
	}
}

func TestAFailureNamesItsPassAndTheWayToAcceptIt(t *testing.T) {
	const skipVariable = "LOCKSIM_TEST_SKIP"
	if child.Inside() {
		program := seats(2)
		program.Search.Skip = strings.Fields(os.Getenv(skipVariable))
		locksim.Check(t, program)
		return
	}
	dir := t.TempDir()
	run := func(wantPass bool, env ...string) string {
		t.Helper()
		output, passed := child.Test{Dir: dir, Env: env}.Run(t)
		if passed != wantPass {
			t.Fatalf("with %q, passed is %v:\n%s", env, passed, output)
		}
		return strings.Join(strings.Fields(output), " ")
	}
	textcheck.Has(t, run(false, "LOCKSIM_SAVE=1"), "pass crowd", "assumes that there are only two processes", `Skip: \[\]string\{"crowd"\}`, "set Processes")
	textcheck.Has(t, run(false), "the saved schedule .* fails")
	textcheck.Has(t, run(true, skipVariable+"=crowd"), "skipped: crowd", "can delete")
	textcheck.Has(t, run(false, skipVariable+"=crowds"), `"crowds", which is not a pass; choose from faults, workers, crowd, .*planner`)
}

func TestSkippingEveryPassStillSearchesWithNoFault(t *testing.T) {
	program := seats(1)
	program.Search.Skip = strings.Fields("faults partition cancel disconnect outage refusal slow skew drift workers rounds crowd neighbour last-moment long chance planner")
	r := locksim.Explore(t, program)
	if r.Verdict(fewSeats) != model.Violated || len(passesOf(t, r)) > 0 {
		t.Errorf("want a violation, and no other pass:\n%s", r)
	}
	textcheck.Has(t, r.String(), `faults: +none`, `not tried: crash, pause`)
}

func TestPairsOfFaultsHaveAThirdProcessIfThatIsCheapOrAskedFor(t *testing.T) {
	for _, c := range []struct {
		acquire   acquireFunc
		processes int
		fewer     bool
	}{{plainLock, 0, false}, {watchLock(true), 0, true}, {watchLock(true), 3, false}} {
		t.Run(fmt.Sprint(c.processes, c.fewer), func(t *testing.T) {
			text := locksim.Explore(t, locksim.Lock{Acquire: c.acquire, Processes: c.processes}).String()
			if strings.Contains(text, "more than one fault only with 2 processes") != c.fewer || !strings.Contains(text, "every schedule") {
				t.Error(text)
			}
			textcheck.Has(t, text, "assumed: +Redis keeps what it has acknowledged")
		})
	}
}

func TestFaultsThatOnlyAPassThatDidNotRunAllowsAreNotTried(t *testing.T) {
	r := locksim.Explore(t, locksim.Lock{Acquire: plainLock, Search: locksim.Search{Skip: []string{"faults"}}})
	textcheck.Has(t, r.String(), `no need: .*rounds`, `not tried: crash, pause, lost reply, late request`)
}
