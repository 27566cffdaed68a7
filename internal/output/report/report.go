// Package report holds the result of a check as a plain value. Text, JSON and HTML are renderings
// of it. The JSON keys are public: they may be added to, but not changed.
package report

import (
	"github.com/locksim/locksim/internal/scenario"

	"github.com/locksim/locksim/model"
)

// Report is the same, byte for byte, for the same scenario and seed.
type Report struct {
	Subject     string   `json:"subject"`
	Bounds      Bounds   `json:"bounds"`
	Results     []Result `json:"results"`
	Incidents   []*Story `json:"incidents,omitempty"` // a panic, or a process that never ends
	Coverage    Coverage `json:"coverage"`
	Assumptions []string `json:"assumptions,omitempty"`
	Warnings    []string `json:"warnings,omitempty"`
}

// Result is the verdict on one property.
type Result struct {
	Property model.Property `json:"property"`
	Verdict  model.Verdict  `json:"verdict"`
	Required bool           `json:"required"`
	Reason   string         `json:"reason,omitempty"` // for not-found
	Advice   string         `json:"advice,omitempty"` // for violated
	Story    *Story         `json:"story,omitempty"`  // for violated
}

// Result returns the one for a property, which is not-applicable if the report has none.
func (r *Report) Result(p model.Property) Result {
	for _, result := range r.Results {
		if result.Property == p {
			return result
		}
	}
	return Result{Property: p, Verdict: model.NotApplicable}
}

// Bounds is what "every schedule" ranges over.
type Bounds = scenario.Bounds

// Coverage says how much was searched, and whether that got anywhere interesting.
type Coverage struct {
	Exhaustive  bool       `json:"exhaustive"`
	Complete    string     `json:"complete,omitempty"` // the part that a search which was cut short did finish
	States      int        `json:"states"`
	Replays     int        `json:"replays"` // runs of one process, for the exhaustive search
	Random      int        `json:"random_schedules"`
	Audited     int        `json:"audited_schedules"` // run live, and compared with the cache
	Passes      []Pass     `json:"passes,omitempty"`
	Skipped     []string   `json:"skipped_passes,omitempty"` // by Search.Skip
	Sightings   []Sighting `json:"sightings"`
	NeverFailed []string   `json:"never_failed,omitempty"`   // the lines of the code under test that no failed call struck
	Untried     []string   `json:"untried_faults,omitempty"` // the kinds that the bounds leave out
}

// Pass is what became of one of those that vary the scenario.
type Pass struct {
	Name      string `json:"name"`
	What      string `json:"what"` // happens in it
	States    int    `json:"states"`
	Complete  bool   `json:"complete"`
	NotNeeded string `json:"not_needed,omitempty"` // why it was not run
}

// Sighting says whether something happened in any schedule.
type Sighting struct {
	What string `json:"what"`
	Seen bool   `json:"seen"`
}

// Duration is written as in "1m30s".
type Duration = scenario.Duration
