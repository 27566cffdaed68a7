// Package world is the clock, the network and the faults. It lists the choices that are open in a state
// and takes one; every kind of search is a different way of choosing. What the servers do, when jobs begin
// and what is right are behind three interfaces: wire.Server, Workload and Monitor.
//
// A State is a handful of numbers that refer to a Memory, so code runs only for a history that is new.
// A World with an empty Memory that is led down one schedule is thus a live run.
package world

import (
	"errors"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/abort"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/replay"
	"github.com/locksim/locksim/internal/engine/servers"
	"github.com/locksim/locksim/internal/engine/wire"
)

// Config describes a world.
type Config struct {
	process.Setup
	Servers  []Server // in the order of Setup.Services
	Workload Workload
	Monitor  Monitor
	Probe    Prober
	Budget   Budget
	Lengths  []time.Duration // of the faults that take time
	Rounds   int             // for each worker, unless the Workload is Scheduled
	AllBegin bool            // a process is not free to stay out of a schedule
	IdleJump time.Duration   // how far time may jump when nothing stops it sooner
	Skip     []string        // a server's choices that belong to these passes are not offered

	Reductions Reductions
	Farsighted bool               // as in replay.Config
	Races      replay.SelectRaces // as in replay.Config
}

// Server is a server's name and first state.
type Server struct {
	Name  string
	Start wire.Server
}

// Reductions are the shortcuts that a World may take. Each is argued for where it is applied.
type Reductions struct {
	Symmetry bool // processes, and the workers of each, first begin in order
	Focus    bool // a round that begins goes straight on to its first step
	Forget   bool // a process that keeps nothing between rounds loses its history
	Merge    bool // replies that arrive together from several servers are heard in one order
	Twins    bool // states that differ only in which of several servers of one kind is which are one
	Shift    bool // schedules that differ only in what the clocks read are one
	Polls    bool // nothing strikes or begins in the middle of a run of polls that change nothing
	// PollOrder, if not 0, is the one order of polls that keep falling at the same instant: 1 for the first
	// process first, -1 for the last.
	PollOrder int8
	// Unused has a bit for each server that the code has never sent anything to. No fault strikes those.
	Unused uint32
}

// Only keeps the reductions that are also in other, and takes its PollOrder and Unused.
func (r Reductions) Only(other Reductions) Reductions {
	return Reductions{r.Symmetry && other.Symmetry, r.Focus && other.Focus, r.Forget && other.Forget,
		r.Merge && other.Merge, r.Twins && other.Twins, r.Shift && other.Shift, r.Polls && other.Polls, other.PollOrder, other.Unused}
}

// World is not safe for concurrent use.
type World struct {
	Memory
	cfg       Config
	scheduled Scheduled // nil if rounds may begin at any time
	start     []servers.ID
	spending  Spending
	judge     judge
	story     *narrator // nil unless a story is being told
	polls     pollSkipper
	twins     twinKeys
	visitor   VisitorWitness
	flags     Flags // raised by the step under way
	scratch   []Choice
	onAdvance func(to replay.ID) // see Histories
}

// New makes a world. The witness may be nil.
func New(memory *Memory, cfg Config, witness Witness) *World {
	cfg.Workers = max(1, cfg.Workers)
	w := &World{Memory: *memory, cfg: cfg, spending: newSpending(cfg.Budget), judge: judge{witness: witness}}
	w.polls.w, w.twins.w = w, w
	w.scheduled, _ = cfg.Workload.(Scheduled)
	if cfg.Narrate && witness != nil {
		w.story = &narrator{w, witness}
	}
	for i, server := range cfg.Servers {
		w.start = append(w.start, w.Servers.Add(cfg.Services[i].Name(), server.Start))
	}
	return w
}

// Config returns what the world was made from.
func (w *World) Config() Config { return w.cfg }

// Start returns the state in which nothing has happened.
func (w *World) Start() *State {
	return &State{cap: uint8(w.cfg.Budget.Total), focus: nobody, monitor: w.judge.add(w.cfg.Monitor),
		procs: make([]participant, w.cfg.Processes), servers: slices.Clone(w.start)}
}

// Choices appends those open in s, the faults last. There are none once the schedule has ended.
func (w *World) Choices(s *State, list []Choice) (_ []Choice, err error) {
	defer abort.Catch(&err)
	all := w.choices(s, list)
	if len(all) == len(list) && !s.over { // a search would take that for an end, at which nothing is judged
		return nil, errors.New("this is a bug in locksim: a schedule can neither go on nor end")
	}
	if w.cfg.Reductions.Twins {
		all = w.twins.withoutRepeats(s, all, len(list))
	}
	return all, nil
}

// Step changes s by one of its choices, and returns the flags that the step raised.
func (w *World) Step(s *State, c Choice) (_ Flags, err error) {
	defer abort.Catch(&err)
	w.flags = 0
	w.polls.take(s, c)
	return w.flags, nil
}
