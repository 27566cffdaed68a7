// Package verdict turns a report into the outcome of a test, and tells its reader what to do next.
package verdict

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/locksim/locksim/internal/output/render"
	"github.com/locksim/locksim/internal/output/report"
	"github.com/locksim/locksim/model"
)

// Judge fails the test unless every required property is proved, or else allowed to be not-found.
func Judge(t *testing.T, r *report.Report, allowNotFound bool) {
	t.Helper()
	var b strings.Builder
	stories, unproved := slices.Clone(r.Incidents), false
	for _, story := range r.Incidents {
		fmt.Fprintf(&b, "\n%s", render.Story(story))
	}
	for i, result := range r.Results {
		unproved = unproved || result.Required && result.Verdict == model.NotFound
		if !result.Required || result.Story == nil {
			continue
		}
		stories = append(stories, result.Story)
		fmt.Fprintf(&b, "\n%s", render.Story(result.Story))
		// Properties that share their advice get it once, after the last of their stories.
		if !slices.ContainsFunc(r.Results[i+1:], func(later report.Result) bool { return later.Required && later.Advice == result.Advice }) {
			b.WriteString(render.Advice(result.Story))
		}
	}
	switch {
	case len(stories) > 0:
		t.Errorf("locksim: the check failed\n%s\n%s\n%s", &b, render.Failed(r), howToReplay(t, stories))
		saveReport(t, r)
	case unproved && !allowNotFound:
		t.Errorf("locksim: no violation was found, but that is not a proof\n%s\n"+
			"What to do: remove the cause given as not-found, or set Search.AllowNotFound to accept it.", render.Unproved(r))
		saveReport(t, r)
	default:
		t.Logf("locksim: the check passed\n%s", render.Passed(r))
	}
}
