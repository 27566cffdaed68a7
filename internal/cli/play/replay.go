package play

import (
	"errors"
	"fmt"
	"testing"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/cli/catalog"
	"github.com/locksim/locksim/internal/output/render"
	"github.com/locksim/locksim/internal/output/reporter"
	"github.com/locksim/locksim/internal/output/schedule"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/model"
)

// Replay tells the story of a catalog subject's schedule, under the conditions in its header. If the
// schedule no longer fits, it tells the steps that do, and also returns an *reporter.MisfitError.
func Replay(t *testing.T, saved *schedule.Schedule) (string, error) {
	subject, conditions, err := readHeader(saved)
	if err != nil {
		return "", err
	}
	session, err := reporter.Open(t, subject.Scenario(conditions), reporter.Options{Subject: subject.Name})
	if err != nil {
		return "", err
	}
	defer session.Close()
	position, err := session.Replay(saved)
	switch {
	case position == nil:
		return "", err
	case err == nil && saved.Property != "" && position.Violation != nil && position.Violation.Property == saved.Property:
		return render.Story(position.Violation) + render.Advice(position.Violation), nil
	case err == nil && saved.Property != "":
		return fmt.Sprintf("The file is about %s, which its steps do not violate.\n\n%s", saved.Property, wholeStory(position)), nil
	}
	return wholeStory(position), err
}

func readHeader(saved *schedule.Schedule) (subject catalog.Subject, conditions catalog.Row, err error) {
	if saved.Subject == "" {
		return subject, conditions, errors.New(`the header names no subject: add a line such as "subject: buggy/lock"`)
	}
	if subject, err = catalog.Find(saved.Subject); err != nil {
		return subject, conditions, fmt.Errorf("%w\nA schedule that a test saved is replayed by that test: LOCKSIM_REPLAY=FILE go test -run NAME", err)
	}
	conditions = catalog.Row{Processes: saved.Processes, Work: saved.Work, Search: locksim.Search{Seed: saved.Seed}}
	if saved.Faults != "" {
		conditions.Faults, err = scenario.ParseFaults(saved.Faults)
	}
	if saved.Property != "" {
		subject = requiring(subject, saved.Property)
	}
	return subject, conditions, err
}

// requiring makes the property the one whose story a replay tells, even if it is advisory.
// A program requires all its rules.
func requiring(subject catalog.Subject, p model.Property) catalog.Subject {
	switch {
	case subject.Lock != nil:
		subject.Lock = new(*subject.Lock)
		subject.Lock.Require = []model.Property{p}
	case subject.Election != nil:
		subject.Election = new(*subject.Election)
		subject.Election.Require = []model.Property{p}
	case subject.Leader != nil:
		subject.Leader = new(*subject.Leader)
		subject.Leader.Require = []model.Property{p}
	}
	return subject
}

// wholeStory tells every step, with all that they violate.
func wholeStory(p *reporter.Position) string {
	story := *p.Story
	if story.Headline = "these steps violate nothing"; len(p.Violated) > 0 {
		story.Headline = "these steps violate " + scenario.Join(p.Violated)
	}
	return render.Story(&story)
}
