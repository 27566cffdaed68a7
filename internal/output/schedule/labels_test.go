package schedule_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/locksim/locksim/internal/cli/catalog"
	"github.com/locksim/locksim/internal/output/reporter"
	"github.com/locksim/locksim/internal/output/schedule"
)

// The engine writes labels and this package recognises them. A label that it did not would make a
// freshly saved file look damaged.
func TestEveryLabelOfTheEngineParses(t *testing.T) {
	const (
		network  = "crash+pause+lost-reply+late-request=2+partition+skew+clock-jump"
		election = "buggy/election-first-serializable"
		all      = network + "+restart+failover"
	)
	labels := map[string]bool{}
	for _, c := range []struct {
		subject, faults string
		processes       int
		start           string
	}{
		{subject: "buggy/lock", faults: "none", processes: 1},
		{subject: "fixed/lock", faults: all},
		{subject: "fixed/lock", faults: "failover"},
		{subject: "fixed/lock", faults: "outage+refusal+slow"},
		{subject: "shipped/redlock", faults: all},
		{subject: "shipped/redisson-775-repair", faults: "partition"},
		{subject: election, faults: "none", start: "A joins at tick 0,B joins at tick 0,wait,A begins,B begins"},
		{subject: election, faults: "late-request=2"},
		{subject: election, faults: network},
	} {
		conditions := catalog.Under(c.faults)
		conditions.Processes = c.processes
		collectLabels(t, c.subject, conditions, c.start, labels)
	}
	sorted := slices.Sorted(maps.Keys(labels))
	for _, label := range sorted {
		if s := parse(t, "locksim schedule 1\n"+label); s.Steps[0].Label != label {
			t.Errorf("%q is read as %q", label, s.Steps[0].Label)
		}
	}
	for _, words := range []string{"begins", "joins at tick", "ahead", "behind", "runs", " on redis2", "wakes", "pauses", " after ",
		"resumes", "crashes", "loses the reply", "delays", "lands late", "drops late", "cut off from db", "cut off from any server",
		"restarts", "stalls its replica", "fails over", "jumps", "takes option", "wait", "newcomer", "end"} {
		if !slices.ContainsFunc(sorted, func(label string) bool { return strings.Contains(label, words) }) {
			t.Errorf("no walk was offered a label with %q", words)
		}
	}
}

// collectLabels takes random walks that go on from some steps, and notes all that is offered.
func collectLabels(t *testing.T, name string, conditions catalog.Row, start string, labels map[string]bool) {
	const walks, length = 8, 20
	subject, err := catalog.Find(name)
	if err != nil {
		t.Fatal(err)
	}
	session, err := reporter.Open(t, subject.Scenario(conditions), reporter.Options{Brief: true})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	random := rand.New(rand.NewPCG(1, 2))
	for range walks {
		var walk schedule.Schedule
		for label := range strings.FieldsFuncSeq(start, func(r rune) bool { return r == ',' }) {
			walk.Steps = append(walk.Steps, schedule.Step{Label: label})
		}
		for range length {
			position, err := session.Replay(&walk)
			if err != nil {
				t.Fatal(err)
			}
			if len(position.Options) == 0 {
				break
			}
			for _, o := range position.Options {
				labels[o.Label] = true
			}
			walk.Steps = append(walk.Steps, schedule.Step{Label: position.Options[random.IntN(len(position.Options))].Label})
		}
	}
}
