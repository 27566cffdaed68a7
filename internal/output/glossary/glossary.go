// Package glossary explains the words of a verdict table, so that its text and its HTML agree.
package glossary

import (
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/internal/output/render"
	"github.com/locksim/locksim/internal/output/report"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/model"
)

// Kind is a kind of scenario.
type Kind uint8

// The kinds, in the order in which they are shown.
const (
	Lock Kind = iota
	Election
	Leader
	Program
)

var kinds = [...]struct{ name, title, setting string }{
	Lock: {"lock", "Locks", "Each process runs a job: it takes the lock, reads a shared counter (the ledger), works, " +
		"writes what it read plus one, and releases the lock."},
	Election: {"election", "Elections", "Once a period (a tick) every process runs the election, " +
		"and the winner alone should do that tick's work (raise the alarm)."},
	Leader: {"leader", "Leaders", "Every process campaigns in a loop of its own, and one of them at a time should lead."},
	Program: {"program", "Programs", "Every process runs the same job, which is judged by its author's own rules. " +
		"An effect is something that it cannot take back, such as a payment."},
}

// KindOf tells by a scenario's properties. Those of a program are whatever its author has named.
func KindOf(properties []model.Property) Kind {
	switch {
	case slices.Equal(properties, model.LockProperties()):
		return Lock
	case slices.Equal(properties, model.ElectionProperties()):
		return Election
	case slices.Equal(properties, model.LeaderProperties()):
		return Leader
	}
	return Program
}

func (k Kind) String() string { return kinds[k].name }

// Title heads a table of that kind.
func (k Kind) Title() string { return kinds[k].title }

// Setting says what the processes do, in the words that the properties and the stories use.
func (k Kind) Setting() string { return kinds[k].setting }

// Requirement is one of the four things that are asked of a lock.
type Requirement struct {
	Name  string // as model.Property.Requirement gives it
	Short string
	Rule  string
}

// Requirements lists them in order.
func Requirements() []Requirement {
	return []Requirement{
		{"R1", "one at a time", "two processes never work on one resource at once"},
		{"R2", "never stuck", "a dead holder does not lock it for ever"},
		{"R3", "own lock", "nobody releases another's lock"},
		{"R4", "no late write", "a holder whose lock has expired does not corrupt the resource with a late write"},
	}
}

// Entry is a word with its meaning.
type Entry struct{ Term, Meaning string }

// Conditions explains the name of a row: each kind of fault that it allows, and then the name itself
// unless that only lists them.
func Conditions(name string, b report.Bounds) (entries []Entry) {
	listed := true
	for kind := range fault.Kinds {
		row := kind.Row()
		word := kind.Word()
		if slices.ContainsFunc(b.Faults, func(f scenario.FaultBound) bool { return f.Kind == row.Name }) {
			entries = append(entries, Entry{word, row.Help})
			listed = listed && strings.Contains(name, word)
		}
	}
	budget, _, _ := strings.Cut(render.Faults(b), ";")
	switch {
	case name == budget: // as "none" is
	case b.Total == 0 && b.Work > b.TTL:
		entries = append(entries, Entry{name, "no fault, but the work takes " + b.Work.String() + ", and the lock expires after " + b.TTL.String()})
	case !listed:
		entries = append(entries, Entry{name, budget})
	}
	return entries
}

// Merge adds the entries that the list does not have yet.
func Merge(list, more []Entry) []Entry {
	for _, e := range more {
		if !slices.Contains(list, e) {
			list = append(list, e)
		}
	}
	return list
}
