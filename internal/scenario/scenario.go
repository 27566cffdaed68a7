// Package scenario is what the kinds of scenario have in common: their settings, and the prepared form that
// each hands to the engine and to whoever reports on it.
package scenario

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/engine/check"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/model"
)

// Scenario is a lock, an election, a program or a leader.
type Scenario struct {
	Settings
	Kind
	Shape Shape
}

// Of returns the Scenario behind a locksim.Scenario, a type that cannot be named here because its package imports this one.
var Of func(public any) Scenario

// Shape says which of those a scenario is.
type Shape uint8

// The shapes.
const (
	Lock Shape = iota
	Election
	Program
	Leader
)

// Kind is what is particular to one of those.
type Kind interface {
	// Prepare checks the scenario, and runs the code to learn what it leaves unsaid.
	Prepare(Settings, Bench) (*Prepared, error)
}

// Bench is where a scenario is prepared.
type Bench struct {
	*check.Session
	Redis wire.Service
}

// Prepared is a scenario made ready to run.
type Prepared struct {
	check.Target
	Properties []model.Property // the nth is violated when PropertyFlag(n) is raised
	Required   []model.Property
	Sightings  []Sighting // the nth is seen when SightingFlag(n) is raised
	Bounds     Bounds
	Warnings   []string
	Recorder   func(clock time.Duration) Recorder // for a schedule with this Variant.Clock
	Abridged   []model.Property                   // whose stories run on through many uneventful instants
	Hang       string                             // advice for a job that never returns
	Lane       string                             // the name of what its questions go to: "ledger"
	// What the two ways to end a schedule lead to, for someone who is choosing.
	Ending, EarlyEnding string

	fixedLengths bool // the user gave them
}

// Sighting is something that a search should get to see.
type Sighting struct {
	What    string
	Warning string           // if it does not; "" if that is nothing to worry about
	Tests   []model.Property // that nothing has put to the test unless it does
}

// Recorder follows one schedule, and turns its events into lines for a story.
type Recorder interface {
	// Record returns the line for an event, if it has one.
	Record(world.Observed) Line
	// History is a second opinion: it shares no state with the monitor.
	History() model.History
	// Annotate says what only the scenario knows of this moment.
	Annotate(world.Moment) Annotation
}

// Line is a step of a story. It is left out if its Text is "", or if it is Only for other properties.
type Line struct {
	Text, Result string
	Quote        string // if not "", the words for what the event violates
	Nobody       bool   // no process takes the step
	Begins       bool   // a round does
	Milestone    bool   // one of these, alone, is what an uneventful instant has
	Tag          int64
	Only         []model.Property
}

// Annotation is the scenario's own part of a snapshot.
type Annotation struct {
	Store    string   // what the prepared scenario's Lane holds
	Believes uint32   // a bit for each process that works on as holder or leader
	Holds    uint32   // and for each whose claim to be that has not run out
	Owners   []string // for each server, the process whose lock it holds, or ""
	Expired  bool     // that lock's records are still there, but a rival could take it
}

// MaxProperties is the most that a scenario can have.
const MaxProperties = 48

// PropertyFlag is the flag of the nth property.
func PropertyFlag(n int) world.Flags { return 1 << n }

// SightingFlag is the flag of the nth sighting.
func SightingFlag(n int) world.Flags { return 1 << (MaxProperties + n) }

// Flag is the flag of a property of the scenario.
func (p *Prepared) Flag(property model.Property) world.Flags {
	return PropertyFlag(slices.Index(p.Properties, property))
}

// Join lists properties for a message.
func Join(properties []model.Property) string {
	names := make([]string, len(properties))
	for i, p := range properties {
		names[i] = string(p)
	}
	return strings.Join(names, ", ")
}

// WorkerName is what a story calls one of several workers of a process, which are numbered from 1.
func WorkerName(process string, worker int) string { return process + "." + strconv.Itoa(worker) }

// JustPast is a little longer than d: 31 s for 30 s. It allows for a server that keeps a record
// through its last millisecond.
func JustPast(d time.Duration) time.Duration {
	return d + max(2*time.Millisecond, min(time.Second, (d/30).Round(time.Millisecond)))
}
