package report

import (
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/model"
)

// Story is one schedule, told for people. Its texts come from the code under test: a rendering
// must escape them.
type Story struct {
	Property model.Property `json:"property,omitempty"` // "" for an incident
	Headline string         `json:"headline"`           // "owner-release is violated: ..."
	Setting  string         `json:"setting"`            // "buggy/lock, 2 processes, 1 pause"
	Pass     string         `json:"pass,omitempty"`     // of a default check, in which it was found
	Assumes  string         `json:"assumes,omitempty"`  // what the code takes for granted, and the Skip that accepts it
	Steps    []Step         `json:"steps"`
	Why      []string       `json:"why,omitempty"` // two or three sentences
	Schedule string         `json:"schedule"`      // the contents of a schedule file

	Advice    string           `json:"-"` // if the story shows a cause with a known cure
	Judged    []model.Property `json:"-"` // all the properties of its scenario
	Lane      string           `json:"-"` // what the scenario's own steps act on: "ledger", "alarms", "effects"; may be ""
	Processes []string         `json:"-"` // the names of those that appear, in order
	Servers   []string         `json:"-"`
	History   model.History    `json:"-"`
}

// Step is a line of a story.
type Step struct {
	At        Duration `json:"at"`
	Who       string   `json:"who"`              // a process or a server; "" for the end of the run
	Worker    int      `json:"worker,omitempty"` // from 1, if the process has several
	Text      string   `json:"step"`
	Result    string   `json:"result,omitempty"`
	Source    string   `json:"source,omitempty"` // the line of the code under test
	Fault     bool     `json:"fault,omitempty"`
	Violation string   `json:"violation,omitempty"` // what is wrong with this step

	Kind      StepKind   `json:"-"`
	Cause     fault.Kind `json:"-"` // if it is a Fault
	Verb      string     `json:"-"` // of the command that it is about, whether or not that ran; may be ""
	Target    string     `json:"-"` // the server, or the story's Lane, that it acts on; may be ""
	Milestone bool       `json:"-"` // it is what the scenario is there to do, such as an alarm
	File      string     `json:"-"` // the full path of Source
	Routine   bool       `json:"-"` // it adds nothing to this story, and a short rendering leaves it out
	After     Snapshot   `json:"-"`
	Exchange  *Exchange  `json:"-"` // if a server ran or answered something
}

// StepKind says what sort of thing a Step is.
type StepKind uint8

// The kinds of Step.
const (
	Remark   StepKind = iota // none of those below
	Request                  // to the Target
	Reply                    // from the Target, later than its request
	Question                 // to the scenario: a ledger operation, an alarm, an effect
	Begins                   // a round that comes by the clock
	Crash
)

// Snapshot is the world at one moment.
type Snapshot struct {
	At        Duration
	Processes []ProcessState
	Servers   []ServerState
	Store     string // what the story's Lane holds
}

// ProcessState is one process in a Snapshot.
type ProcessState struct {
	Name                          string
	Running, Paused, Crashed, Cut bool
	CutBy                         fault.Kind // the fault that keeps it from a server, if Cut
	Believes                      bool       // that it has the lock, and so works on
	Holds                         bool       // a lease that has not run out
	Requests                      []string   // on their way
}

// ServerState is one server in a Snapshot.
type ServerState struct {
	Name    string
	Owner   string // the process to whose job the lock's key belongs, or ""
	Expired bool   // the Owner's record is still there, but its time is up and another process can take it
	Entries []wire.Entry
	Behind  bool         // its replica has stopped following, and has missed a write
	Replica []wire.Entry // what that replica has
	Unused  bool         // by the code under test, so that it is not shown
}

// Exchange is the raw form of a step, with the real random values.
type Exchange struct {
	Server  int
	Request *wire.Request // nil for a reply that came later
	Reply   *wire.Reply   // nil while the request waits
}
