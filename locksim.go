// Package locksim checks distributed locks and elections, written as ordinary Go, against every
// schedule of a simulated world within stated bounds.
//
// A check borrows settings of the whole program, such as its number of cores and its sources of
// randomness, so checks in parallel tests take turns.
package locksim

import (
	"os"
	"testing"

	"github.com/locksim/locksim/internal/engine/host"
	"github.com/locksim/locksim/internal/output/render"
	"github.com/locksim/locksim/internal/output/report"
	"github.com/locksim/locksim/internal/output/reporter"
	"github.com/locksim/locksim/internal/output/verdict"
)

// Check fails the test, with the story, unless every required property is proved. It searches small
// cases first, and stops soon after it has found one violated.
//
// It first replays the schedules saved under testdata/locksim/<test name>/. A failure says how to
// save one there, and how to run only that one, in a debugger say.
func Check(t *testing.T, s Scenario) {
	t.Helper()
	only := os.Getenv(verdict.ReplayVariable)
	session := open(t, s, reporter.Options{Patient: only != "", Hurry: true})
	defer session.Close()
	if verdict.ReplaySaved(t, session, only) {
		verdict.Judge(t, explore(t, session), s.internal().AllowNotFound)
	}
}

// Explore gives a verdict on every property. A violation does not fail the test; a scenario that
// cannot be run does.
func Explore(t *testing.T, s Scenario) *Report {
	t.Helper()
	session := open(t, s, reporter.Options{})
	defer session.Close()
	r := explore(t, session)
	for _, incident := range r.Incidents {
		t.Log(render.Story(incident))
	}
	return &Report{r}
}

func open(t *testing.T, s Scenario, options reporter.Options) *reporter.Session {
	t.Helper()
	if s == nil {
		t.Fatal("locksim: the scenario is nil")
	}
	options.Subject, options.Progress = t.Name(), verdict.LogProgress(t)
	session, err := reporter.Open(t, s.internal(), options)
	if err != nil {
		t.Fatal("locksim:", render.PrintableLines(err.Error()))
	}
	return session
}

func explore(t *testing.T, session *reporter.Session) *report.Report {
	t.Helper()
	ctx, cancel := host.WithTestTimeout(t)
	defer cancel()
	r, err := session.Explore(ctx)
	if err != nil {
		t.Fatal("locksim:", render.PrintableLines(err.Error()))
	}
	return r
}
