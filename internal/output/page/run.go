package page

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/locksim/locksim/model"
)

// run is a Row with its stories, and the anchors that lead to them.
type run struct {
	Row
	ID         string
	Violations []*story
	Incidents  []*story
}

func newRun(row Row, taken anchors, views *porcupine) (*run, error) {
	if row.Report == nil {
		return nil, fmt.Errorf("%s under %s has no report", row.Subject, row.Faults)
	}
	id := taken.free(slug(row.Subject) + "." + slug(row.Faults))
	r := &run{Row: row, ID: id}
	for _, result := range row.Report.Results {
		if result.Story == nil {
			continue
		}
		s, err := newStory(result.Story, taken.free(id+"."+slug(string(result.Property))), row.Replay, views)
		if err != nil {
			return nil, err
		}
		r.Violations = append(r.Violations, s)
	}
	for i, incident := range row.Report.Incidents {
		s, err := newStory(incident, taken.free(fmt.Sprint(id, ".incident-", i+1)), row.Replay, views)
		if err != nil {
			return nil, err
		}
		r.Incidents = append(r.Incidents, s)
	}
	return r, nil
}

func (r *run) properties() (list []model.Property) {
	for _, result := range r.Report.Results {
		list = append(list, result.Property)
	}
	return list
}

// Link is the anchor of a property's story if it has one, or else of the run's bounds.
func (r *run) Link(p model.Property) string {
	for _, s := range r.Violations {
		if s.Property == p {
			return s.ID
		}
	}
	return r.ID
}

// anchors are made of names, not positions, so that a link outlives the addition of a row. Their
// dot keeps them apart from the page's own ids.
type anchors map[string]bool

var unlinkable = regexp.MustCompile(`[^a-z0-9]+`)

func slug(name string) string {
	return strings.Trim(unlinkable.ReplaceAllString(strings.ToLower(name), "-"), "-")
}

func (taken anchors) free(base string) string {
	id := base
	for n := 2; taken[id]; n++ {
		id = fmt.Sprint(base, "-", n)
	}
	taken[id] = true
	return id
}
