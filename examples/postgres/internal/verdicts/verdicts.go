// Package verdicts checks a list of searches against their expected verdicts.
package verdicts

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// Row is one search. Every property that it does not list must be proved.
type Row struct {
	Subject, Faults string
	Scenario        func(*sim.Faults) locksim.Scenario
	// Violated lists properties. "ledger" stands for three of them, and the advisory ones are between asterisks.
	Violated string
}

var faults = map[string]*sim.Faults{
	"none": {}, "default": nil, "crash": {Crashes: 1}, "pause": {Pauses: 1}, "lost reply": {LostReplies: 1},
	"late request": {LateRequests: 1}, "failed call": {FailedCalls: 1}, "cancel": {Cancels: 1}, "skew": {Skews: 1},
	"refusal": {Refusals: 1}, "disconnect": {Disconnects: 1}, "partition": {Partitions: 1}, "clock jump": {ClockJumps: 1},
	"crash+pause": {Crashes: 1, Pauses: 1}, "disconnect+pause": {Disconnects: 1, Pauses: 1},
}

// Lock makes a Row's Scenario.
func Lock(l locksim.Lock) func(*sim.Faults) locksim.Scenario {
	return func(f *sim.Faults) locksim.Scenario {
		l.Faults = f
		return l
	}
}

// Check runs the searches, those of the whole default plan only for a release.
func Check(t *testing.T, rows []Row) {
	for _, row := range rows {
		name := row.Subject + "/" + row.Faults
		t.Run(name, func(t *testing.T) {
			kind, _, _ := strings.Cut(row.Faults, ",") // the rest says which passes the scenario skips
			f, known := faults[kind]
			if !known {
				t.Fatal("no such faults")
			} else if f == nil {
				effort.Long(t)
			}
			r := locksim.Explore(t, row.Scenario(f))
			if got, stories := violated(r); got != row.Violated {
				t.Errorf("violated: %s\nwant: %s\n%s%s", got, row.Violated, r, stories)
			}
		})
	}
}

func violated(r *locksim.Report) (list, stories string) {
	var names []string
	for _, p := range slices.Concat(model.LockProperties(), model.ElectionProperties()) {
		name := string(p)
		switch verdict := r.Verdict(p); {
		case verdict == model.Proved || verdict == model.NotApplicable:
			continue
		case verdict == model.NotFound:
			name += " (not-found)"
		case p.Advisory():
			name = "*" + name + "*"
		}
		names, stories = append(names, name), stories+r.Story(p)
	}
	ledger := []string{string(model.ExclusiveAccess), string(model.NoStaleWrite), string(model.NoLostUpdate)}
	if others := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(ledger, name) }); len(others) == len(names)-3 {
		names = slices.Insert(others, slices.Index(names, ledger[0]), "ledger")
	}
	return cmp.Or(strings.Join(names, ", "), "nothing"), stories
}
