package world

import (
	"time"

	"github.com/locksim/locksim/internal/engine/abort"
	"github.com/locksim/locksim/internal/engine/message"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/servers"
	"github.com/locksim/locksim/internal/engine/wire"
)

// Workload says what may begin when, and when a schedule is over. All that it keeps of a schedule
// must be in the state of its Monitor.
type Workload interface {
	// Reductions are those that are sound for it.
	Reductions() Reductions
	// Stage says what is open at this moment.
	Stage(Moment) Stage
	// Inspect may add to a Ran, Changed, Asked or Elapsed before the monitor hears of it. It is called
	// after the server has changed, but before time passes.
	Inspect(Moment, Change) Event
	// AfterStep is called when a step has had all its consequences.
	AfterStep(Moment)
	// Finish is the last step. Unless early, no fault is left in force and no request on its way.
	Finish(m Moment, early bool)
}

// Stage is what a Workload allows at some moment.
type Stage struct {
	Stop        time.Duration // a time at which the clock must stop, or 0
	Faults      bool          // may strike
	Begins      bool          // rounds may begin
	Lands       bool          // late requests may arrive
	Aftermath   bool          // servers may still take the steps that earlier faults made possible, though no new fault may strike
	OneSchedule bool          // only the first choice is open
	WaitsFirst  bool          // time may pass although no round has begun
	Early       bool          // the schedule may end here, with processes still at work
	Linger      bool          // something is left on the servers that time alone may clear away
	End         Ending
}

func (s Stage) allowsAftermath() bool { return s.Faults || s.Aftermath }

// Ending says when a schedule ends.
type Ending uint8

// A process is active while it is going to do something unprompted.
const (
	NotYet      Ending = iota
	MayWhenIdle        // it may end if no process is active, though rounds could still begin
	WhenIdle           // it ends if no process is active
	Now                // it ends once nothing more is due at this instant
)

// Change is an event that a Workload may add to.
type Change struct {
	Event
	Text    string // of an effect
	Answers bool   // a Changed makes the server send something
	Wrote   bool   // a Ran changed data
	source  string // of a question
	before  servers.ID
	send    message.SendID // of a Ran
}

// Moment is a state, as a Workload may look at it and act on it.
type Moment struct {
	w *World
	s *State
}

// At returns the moment that a state is.
func (w *World) At(s *State) Moment { return Moment{w, s} }

// Look calls f with the moment that a state is, outside any step.
func (w *World) Look(s *State, f func(Moment)) (err error) {
	defer abort.Catch(&err)
	f(Moment{w, s})
	return nil
}

// Now is the time since the schedule began.
func (m Moment) Now() time.Duration { return m.s.now }

// ClockWasRead reports whether a server has used the time of this instant, so that its clock has moved on a little.
func (m Moment) ClockWasRead() bool { return m.s.readings > 0 }

// Monitor returns its state.
func (m Moment) Monitor() Monitor { return m.w.Monitor(m.s) }

// Symmetric reports whether processes are taken to be interchangeable.
func (m Moment) Symmetric() bool { return m.w.cfg.Reductions.Symmetry }

// Standing is where a process is in its rounds.
type Standing struct {
	Next            [process.MaxWorkers]int16 // round of each worker
	Skew            time.Duration             // of its clock, under a Scheduled workload
	Running, Paused bool
	Crashed, Absent bool
}

// Process describes the one with this index.
func (m Moment) Process(i int) Standing {
	p := &m.s.procs[i]
	return Standing{p.next, p.offset, p.running != 0, p.paused(), p.crashed, p.absent}
}

// Begun reports whether any round has.
func (m Moment) Begun() bool {
	for i := range m.s.procs {
		if m.s.procs[i].begun() {
			return true
		}
	}
	return false
}

// Drained reports whether the job has no request on its way, and its process will do nothing unprompted.
func (m Moment) Drained(job Job) bool {
	for _, it := range m.s.queue {
		if it.process == job.Process && it.kind == request && m.w.sender(it) == job {
			return false
		}
	}
	return !m.w.busy(m.s, job.Process)
}

// Request returns that of a Ran.
func (m Moment) Request(c Change) wire.Request { return m.w.Messages.Send(c.send).Request }

// Altered reports whether the event has left its server other than it was.
func (m Moment) Altered(c Change) bool { return m.s.servers[c.Server] != c.before }

// Entries lists the records of a server.
func (m Moment) Entries(server int8) []wire.Entry { return m.Server(server).Entries() }

// Count is the number of a server's records that have this name, or if that is "", an expiry.
func (m Moment) Count(server int8, name string) int { return m.w.server(m.s, server).Count(name) }

// CountBefore is Count from before a Ran or Changed.
func (m Moment) CountBefore(c Change, name string) int {
	return m.w.Servers.State(c.before).Count(name)
}

// Server returns the state of one.
func (m Moment) Server(server int8) wire.Server { return m.w.server(m.s, server).Server }

// Servers counts them.
func (m Moment) Servers() int8 { return int8(len(m.s.servers)) }

// Tell has the monitor hear of something that the Workload has found out. The text is for a story.
func (m Moment) Tell(job Job, note uint8, value int64, text string) {
	m.w.tell(m.s, Change{Event: Event{Kind: Found, Job: job, Note: note, Value: value}, Text: text})
}

// HangUp closes every connection of every process, as when they exit.
func (m Moment) HangUp() {
	for i := range m.s.procs {
		m.s.procs[i].history = 0
		m.w.closeSessions(m.s, int8(i))
	}
	m.w.flush(m.s)
}

// Abort ends the check: the scenario cannot be run.
func (Moment) Abort(err error) { abort.If(err) }
