package locksim

import (
	"encoding/json"

	"github.com/locksim/locksim/internal/output/render"
	"github.com/locksim/locksim/internal/output/report"
	"github.com/locksim/locksim/model"
)

// Report holds the verdicts on one scenario. The same scenario and seed give the same report.
type Report struct{ value *report.Report }

// Verdict returns the verdict for property p.
func (r *Report) Verdict(p model.Property) model.Verdict { return r.value.Result(p).Verdict }

// Story returns the shortest schedule found that violates p, told step by step. It returns "" if p is not violated.
func (r *Report) Story(p model.Property) string {
	if story := r.value.Result(p).Story; story != nil {
		return render.Story(story)
	}
	return ""
}

// History returns what the jobs did in the story of p, in a form that the linearizability checker porcupine can check
// or draw. It is empty unless p is a violated property of a lock.
func (r *Report) History(p model.Property) model.History {
	if story := r.value.Result(p).Story; story != nil {
		return story.History
	}
	return model.History{}
}

// String lists the verdicts, the reason for any not-found, the bounds, and what the search covered.
func (r *Report) String() string { return render.Summary(r.value) }

// MarshalJSON returns the whole report, including its stories. docs/cli.md lists the keys.
func (r *Report) MarshalJSON() ([]byte, error) { return json.Marshal(r.value) }
