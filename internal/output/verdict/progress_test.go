package verdict_test

import (
	"slices"
	"testing"

	"github.com/locksim/locksim/internal/cli/catalog"
	"github.com/locksim/locksim/internal/output/reporter"
	"github.com/locksim/locksim/internal/output/verdict"
	"github.com/locksim/locksim/internal/testkit/textcheck"
)

func TestProgressNamesThePassAndCountsDown(t *testing.T) {
	subject, err := catalog.Find("buggy/lock-scripted")
	if err != nil {
		t.Fatal(err)
	}
	var text string
	var left []int
	if _, err := reporter.Explore(t.Context(), t, subject.Scenario(catalog.Row{Processes: 2}), reporter.Options{Brief: true, Progress: func(p reporter.Progress) {
		text, left = text+verdict.Progress(p)+"\n", append(left, -p.PassesLeft)
	}}); err != nil {
		t.Fatal(err)
	}
	textcheck.Has(t, text, `in the pass faults, with at most \d+ more to come, \d+ states`, `in the pass partition`)
	if !slices.IsSorted(left) {
		t.Errorf("the number of passes that are left goes up:\n%s", text)
	}
}
