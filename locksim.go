// Package locksim checks a distributed lock, leader election or job from a Go test. It runs your unmodified code
// against simulated servers, and tries every order of events, with faults such as crashes and lost replies, within
// stated bounds.
//
// Describe your code as a scenario, and pass it to [Check]:
//
//   - [Lock] is for a function that acquires a lock.
//   - [Election] is for a scheduled job that only one process should run.
//   - [Leader] is for a loop that campaigns for leadership and renews it.
//   - [Program] is for any other code, with rules of your own.
//
// A schedule is one order of steps and faults. A property, such as "no two leases overlap", is proved if no schedule
// breaks it. If one does, the test fails with that schedule told as a story. Start with docs/guide.md in this module.
//
// A check changes settings of the whole program while it runs, such as GOMAXPROCS and the sources of randomness. Checks
// in parallel tests therefore take turns.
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

// Check fails the test unless every required property is proved. It searches small cases first, and stops soon after it
// finds a violation, whose story it prints.
//
// Before it searches, it replays any schedules saved under testdata/locksim/<test name>/. Set LOCKSIM_SAVE=1 to save
// the schedules of a failure there. Set LOCKSIM_REPLAY to a file to run only that schedule, for example in a debugger.
func Check(t *testing.T, s Scenario) {
	t.Helper()
	only := os.Getenv(verdict.ReplayVariable)
	session := open(t, s, reporter.Options{Patient: only != "", Hurry: true})
	defer session.Close()
	if verdict.ReplaySaved(t, session, only) {
		verdict.Judge(t, explore(t, session), s.internal().AllowNotFound)
	}
}

// Explore returns a verdict on every property. Unlike [Check], it does not stop at a violation or fail the test for
// one. It fails the test only if the scenario cannot be run.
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
