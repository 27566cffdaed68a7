// Package catalog holds the named subjects: each lock or election wired into a scenario.
package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// Subject is a named scenario: exactly one of the four kinds is set.
type Subject struct {
	Name     string
	About    string // one short line
	Note     string // optional: when to choose it, or what its verdicts might be mistaken for
	Lock     *locksim.Lock
	Election *locksim.Election
	Program  *locksim.Program
	Leader   *locksim.Leader
	Rows     []Row // the conditions under which it is shown
}

// Row is a set of conditions. Its zero fields leave the subject's own.
type Row struct {
	Name      string // "none", "crash", "crash+pause", "slow-work"
	Faults    *sim.Faults
	Work      time.Duration
	Processes int
	Search    locksim.Search
}

// All lists the subjects in the order in which they are shown.
func All() []Subject {
	return slices.Concat(locks(), elections(), programs(), leaders(), shippedElections(), shippedLocks(), shippedOthers(), mysqlLocks())
}

// Find returns the subject of that name, in any letter case. The error lists the valid names.
func Find(name string) (Subject, error) {
	var names []string
	for _, s := range All() {
		if strings.EqualFold(s.Name, name) {
			return s, nil
		}
		names = append(names, s.Name)
	}
	return Subject{}, fmt.Errorf("unknown subject %q; choose from:\n  %s", name, strings.Join(names, "\n  "))
}

// Under returns the row for faults written as scenario.ParseFaults reads them, which must be valid.
func Under(faults string) Row {
	parsed, err := scenario.ParseFaults(faults)
	if err != nil {
		panic(err)
	}
	return Row{Name: faults, Faults: parsed}
}

func under(faults ...string) []Row {
	rows := make([]Row, len(faults))
	for i, f := range faults {
		rows[i] = Under(f)
	}
	return rows
}

// Properties lists those that apply to the subject.
func (s Subject) Properties() []model.Property {
	switch {
	case s.Lock != nil:
		return model.LockProperties()
	case s.Leader != nil:
		return model.LeaderProperties()
	case s.Program != nil:
		var names []model.Property
		for _, rule := range s.Program.Invariants {
			names = append(names, rule.Name)
		}
		return names
	}
	return model.ElectionProperties()
}

// Scenario returns the subject under a row's conditions, for the engine.
func (s Subject) Scenario(r Row) scenario.Scenario { return scenario.Of(s.Public(r)) }

// Public returns the same as a user would write it, for locksim.Check and locksim.Explore.
func (s Subject) Public(r Row) locksim.Scenario {
	switch {
	case s.Program != nil:
		p := *s.Program
		r.apply(&p.Processes, &p.Faults, &p.Search)
		return p
	case s.Leader != nil:
		l := *s.Leader
		r.apply(&l.Processes, &l.Faults, &l.Search)
		return l
	case s.Lock != nil:
		l := *s.Lock
		r.apply(&l.Processes, &l.Faults, &l.Search)
		l.Work = cmp.Or(r.Work, l.Work)
		return l
	}
	e := *s.Election
	r.apply(&e.Processes, &e.Faults, &e.Search)
	return e
}

func (r Row) apply(processes *int, faults **sim.Faults, search *locksim.Search) {
	*processes, *faults = cmp.Or(r.Processes, *processes), cmp.Or(r.Faults, *faults)
	skip := slices.Concat(search.Skip, r.Search.Skip)
	*search = r.Search // a subject sets only Skip
	search.Skip = skip
}
