package world

import (
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/servers"
	"github.com/locksim/locksim/internal/engine/wire"
)

// Visit is a job for an extra process, which meets no fault. It ends when the job says a Note whose
// Kind is at least Verdict.
type Visit struct {
	Argument int64         // for process.Job
	After    time.Duration // that passes first
	Limit    time.Duration // that the job may take
}

// Verdict is the lowest Kind of a Note that ends a Visit.
const Verdict = 128

// Answer is what came of a Visit.
type Answer struct {
	Note  process.Note // zero if the job said none in time
	Took  time.Duration
	Wrote bool // it changed a server's data, or had an effect
	Panic string
	Path  uint32 // a hash of the lines from which it sent
}

// Prober carries out visits. Package probe has the one there is.
type Prober interface {
	// Ask finds out what a visitor would meet on a copy of the servers, with no other process at work.
	Ask(Snapshot, Visit) Answer
	// SendIn is a visit within a schedule. The other processes go on beside it.
	SendIn(Moment, Visit) Answer
	// Held is as World.Held, for the answers that it remembers.
	Held() int
}

// Snapshot is the servers at some time. It is good only during the call that it is given to.
type Snapshot struct {
	Now    time.Duration
	states []servers.ID
	cache  *servers.Cache
}

// In returns the numbers that the servers' states have in a Memory.
func (s Snapshot) In(m *Memory) []servers.ID {
	if m.Servers == s.cache {
		return s.states
	}
	theirs := slices.Clone(s.states)
	for i, id := range s.states {
		theirs[i] = m.Servers.Add(s.cache.State(id).Service, s.cache.State(id).Server)
	}
	return theirs
}

// Ask finds out what a visitor would meet, were every other process to stand still. The schedule is left as it is.
func (m Moment) Ask(v Visit) Answer {
	return m.w.cfg.Probe.Ask(Snapshot{m.s.now, m.s.servers, m.w.Servers}, v)
}

// AskAtStart is Ask for the servers as every schedule finds them.
func (m Moment) AskAtStart(v Visit) Answer {
	return m.w.cfg.Probe.Ask(Snapshot{m.s.now, m.w.start, m.w.Servers}, v)
}

// AskBefore is Ask for the servers as they were before a Ran or Changed.
func (m Moment) AskBefore(c Change, v Visit) Answer { return m.askWith(c.Server, c.before, v) }

// AskIfHungUp is Ask for the servers as they would be had the session of a Ran ended instead of sending
// its request. The Answer is zero if the server kept nothing for that session.
func (m Moment) AskIfHungUp(c Change, v Visit) Answer {
	session := m.w.Messages.Send(c.send).SessionID
	if known, _ := m.w.Servers.State(c.before).Session(session); !known {
		return Answer{}
	}
	return m.askWith(c.Server, m.w.outcome(m.s, c.before, servers.Kill(session)).Next, v)
}

func (m Moment) askWith(server int8, state servers.ID, v Visit) Answer {
	actual := m.s.servers[server]
	defer func() { m.s.servers[server] = actual }()
	m.s.servers[server] = state
	return m.Ask(v)
}

// SendIn is a Visit within the schedule. It is for Workload.Finish.
func (m Moment) SendIn(v Visit) Answer { return m.w.cfg.Probe.SendIn(m, v) }

// SendInLast is SendIn for when no other process will do anything unprompted. Unless one of them is
// listening to a server, the answer then depends on the servers alone, and may be a remembered one.
func (m Moment) SendInLast(v Visit) Answer {
	if m.w.judge.witness != nil || slices.ContainsFunc(m.s.procs, func(p participant) bool { return len(m.w.Tree.Listening(p.history)) > 0 }) {
		return m.SendIn(v)
	}
	a := m.Ask(v)
	if a.Panic != "" {
		m.w.flags |= Panicked
	}
	return a
}

// The rest of this file is for a Prober.

// VisitorWitness is told what a visitor does.
type VisitorWitness interface {
	Output(*process.Output)
	Write() // it has changed a server's data, or had an effect
}

// Alone makes s a state with these servers and no process at work. The servers' clocks read later than
// they have in any step of that instant.
func (w *World) Alone(s *State, now time.Duration, states []servers.ID) Moment {
	return Moment{w, s.Set(&State{now: now, readings: maxReadings, focus: nobody, servers: states, procs: make([]participant, w.cfg.Processes)})}
}

// Admit lets the visit's time pass, and begins its job. From then on the Workload has no say, so no
// fault strikes and no round begins.
func (m Moment) Admit(v Visit, witness VisitorWitness) {
	w, s := m.w, m.s
	s.visited, w.visitor = true, witness
	w.takeFirstActions(s, wire.Choice)
	for left := v.After; left > 0; {
		length := left
		for i := range int8(len(s.servers)) {
			length = earlier(length, w.server(s, i).Timer)
		}
		w.elapse(s, length)
		w.takeFirstActions(s, wire.Choice)
		left -= length
	}
	s.procs = append(s.procs, participant{})
	w.begin(s, beginning{process: int8(w.cfg.Processes), at: s.now, argument: v.Argument})
	w.flush(s)
}

// VisitorRuns reports whether the visitor's job has yet to return.
func (m Moment) VisitorRuns() bool { return m.s.procs[m.w.cfg.Processes].running != 0 }

// FirstChoice returns the first that is open, if there is any.
func (m Moment) FirstChoice() (Choice, bool) {
	m.w.scratch = m.w.choices(m.s, m.w.scratch[:0])
	if len(m.w.scratch) == 0 {
		return Choice{}, false
	}
	return m.w.scratch[0], true
}

// Take takes a step.
func (m Moment) Take(c Choice) { m.w.step(m.s, c) }

// noWorkload takes the Workload's place during a visit. It leaves the servers as it finds them, even after a fault.
type noWorkload struct{}

func (noWorkload) Reductions() Reductions           { return Reductions{} }
func (noWorkload) Stage(Moment) Stage               { return Stage{Aftermath: true} }
func (noWorkload) Inspect(_ Moment, c Change) Event { return c.Event }
func (noWorkload) AfterStep(Moment)                 {}
func (noWorkload) Finish(Moment, bool)              {}

func (w *World) workload(s *State) Workload {
	if s.visited {
		return noWorkload{}
	}
	return w.cfg.Workload
}
