package world

import (
	"time"

	"github.com/locksim/locksim/internal/engine/key"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/fault"
)

// Monitor is one immutable state of whatever judges a schedule. Its reactions are remembered, so
// it keeps durations, not times, and no more than it needs.
type Monitor interface {
	// Key is equal for two states exactly when they react alike from here on.
	Key() string
	Observe(Event) Reaction
	// Stop is how soon the monitor wants time to stop, or 0.
	Stop() time.Duration
}

// Job is one round of one worker of one process.
type Job struct {
	Round   int16
	Process int8
	Worker  int8
}

func (c *Config) job(process int8, number int) Job {
	return Job{Process: process, Round: int16(number / c.Workers), Worker: int8(number % c.Workers)}
}

// Event is something that the monitor hears of. Fields that its kind does not name are zero.
type Event struct {
	Length time.Duration // of Elapsed, or of a fault that lasts
	// Value and Note are the scenario's own, and mean nothing to the world. They come from a job in Noted
	// and Asked, and from the Workload in Found and in the events that it inspects.
	Value int64
	Job
	Note     uint8
	Kind     EventKind
	Server   int8
	Fault    fault.Kind
	Cause    Cause
	Rollback wire.Rollback
	Heard    bool // the caller will get the reply
}

// EventKind says what happened.
type EventKind uint8

// The kinds of Event.
const (
	Began    EventKind = iota // Job began
	Skipped                   // the time for Job came while the process was busy
	Noted                     // Job said Note and Value
	Asked                     // Job asks Note and Value, which the monitor may refuse
	Ran                       // Server ran a request of Job, and Heard says whether that will get its reply
	Finished                  // Job returned
	Faulted                   // a Fault of some Length strikes Process, or Server if its row has ByServer. Each fault says so once, first
	Struck                    // a Fault has come between Process and Server, for Length if it lasts; or a job begins during one that does
	Paused                    // Process pauses for Length
	Crashed                   // Process is gone
	Changed                   // Server changed for some Cause other than a request, perhaps with a Rollback
	Elapsed                   // Length passes
	Found                     // the Workload has found out Note and Value
)

// Cause says why a server Changed.
type Cause uint8

// The causes.
const (
	Acted    Cause = iota + 1 // it took an action of its own
	TimedOut                  // its timer ran out
	Closed                    // Process closed a session
	Dropped                   // a fault ended a session of Process
)

// Flags is a set of things that happened. The monitor gives meaning to all but the two below.
type Flags uint64

// The flags that the world itself raises.
const (
	Panicked Flags = 1 << (63 - iota) // the code under test did; its process counts as crashed
	Stuck                             // the schedule ended with a process that would not
)

// Reaction is a monitor's answer to an event.
type Reaction struct {
	Next     Monitor
	Refused  bool
	Findings []Finding
}

// Finding is a flag with its reason in a few words.
type Finding struct {
	Flag Flags
	Text string
	// The rest is optional, and for the story.
	Rule, Advice string // in place of the property's usual ones
	Blames       int64  // if not 0, the story ends at the last line with this tag
}

type monitorID int32

type monitorRow struct {
	Monitor
	stop time.Duration
}

type monitorMove struct {
	flags   Flags
	next    monitorID
	refused bool
}

// judge numbers the states of a monitor, and remembers its reactions.
type judge struct {
	states    key.Table[monitorID, monitorRow]
	reactions key.Steps[monitorID, Event, monitorMove]
	witness   Witness // may be nil
}

func (j *judge) add(state Monitor) monitorID {
	return j.states.Add(key.Builder(state.Key()), func() monitorRow { return monitorRow{state, state.Stop()} })
}

func (j *judge) stop(s *State) time.Duration { return j.states.Rows[s.monitor].stop }

func (j *judge) hear(s *State, c *Change) monitorMove {
	move, known := j.reactions.Get(s.monitor, c.Event)
	var findings []Finding
	if !known || j.witness != nil {
		r := j.states.Rows[s.monitor].Observe(c.Event)
		move, findings = monitorMove{next: j.add(r.Next), refused: r.Refused}, r.Findings
		for _, f := range findings {
			move.flags |= f.Flag
		}
	}
	if !known {
		j.reactions.Add(s.monitor, c.Event, move)
	}
	s.monitor = move.next
	if j.witness != nil {
		j.witness.Event(s, Observed{Event: c.Event, At: s.now, Text: c.Text, Source: c.source, Refused: move.refused, Findings: findings})
	}
	return move
}

// Monitor returns the state of the monitor in s.
func (w *World) Monitor(s *State) Monitor { return w.judge.states.Rows[s.monitor].Monitor }

// tell has the monitor, if there is one, hear of an event.
func (w *World) tell(s *State, c Change) (refused bool) {
	if w.cfg.Monitor == nil {
		return false
	}
	move := w.judge.hear(s, &c)
	w.flags |= move.flags
	return move.refused
}

func (w *World) emit(s *State, e Event) { w.tell(s, Change{Event: e}) }

// report has the Workload inspect an event, and then the monitor hear of it.
func (w *World) report(s *State, c Change) (refused bool) {
	c.Event = w.workload(s).Inspect(Moment{w, s}, c)
	return w.tell(s, c)
}
