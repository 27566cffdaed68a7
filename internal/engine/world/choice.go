package world

import (
	"math/bits"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/replay"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/fault"
)

// Choice is one step of a schedule. It means the same in any World made for the same scenario.
type Choice struct {
	Length  time.Duration // of a fault, or of a Wait
	Request int16         // a place in the queue
	Option  int16         // a place in the list that the move picks from: a server's actions, say
	Process int8
	Worker  int8
	Server  int8
	Move    Move
	Way     Way // in which a fault strikes; 0 for none
	stop    stopReason
}

// Move is the kind of a Choice.
type Move uint8

// The moves. Run, Begin and Join may come with a fault, and Strike is nothing else.
const (
	Run       Move = iota // a request is answered
	Wake                  // a timer of a process fires
	Resume                // a pause ends
	Choose                // a server takes a wire.Choice
	Begin                 // a round begins
	Join                  // a process takes an Opening
	Wait                  // time passes
	End                   // the schedule ends
	EndEarly              // it ends with processes still at work
	Land                  // a late request arrives
	Drop                  // a late request is lost for good
	Aftermath             // a server takes a wire.Aftermath
	RunPart               // a server takes a wire.Part
	Strike                // a fault strikes a process or a server
)

// Costs reports whether the choice is a fault, and so spends some of the budget.
func (c Choice) Costs() bool { return c.Way != 0 }

// Fault is the kind of a choice that Costs.
func (c Choice) Fault() fault.Kind { return ways[c.Way].fault }

// event is about a choice that Costs.
func (c Choice) event(kind EventKind) Event {
	return Event{Kind: kind, Job: Job{Process: c.Process}, Server: c.Server, Fault: c.Fault(), Length: c.Length}
}

// outlook is what the processes and servers have ahead of them.
type outlook struct {
	Stage
	faults  allowed
	due     bool          // something must happen before time may pass
	active  bool          // something is still going to happen by itself
	canAct  bool          // something may happen later by choice
	overdue bool          // a process has outlasted all patience
	pending bool          // a request is waiting
	stop    time.Duration // the next time at which anything but a process's timer is due; 0 if none
	timer   time.Duration // the next at which one of those is
}

// earlier takes 0 for never.
func earlier(a, b time.Duration) time.Duration {
	if a == 0 || b != 0 && b < a {
		return b
	}
	return a
}

func (o *outlook) stopAt(t time.Duration) { o.stop = earlier(o.stop, t) }

func (w *World) choices(s *State, list []Choice) []Choice {
	if s.over {
		return list
	}
	for i := range int8(len(s.servers)) {
		if w.server(s, i).Has(wire.Choice) {
			return w.actionChoices(s, i, wire.Choice, Choose, list)
		}
	}
	o := outlook{Stage: w.workload(s).Stage(Moment{w, s})}
	if o.Faults {
		o.faults = w.cfg.Budget.allows(s)
	}
	if w.scheduled != nil && int(s.joined) < w.cfg.Processes {
		return w.joinChoices(s, o.faults, list)
	}
	first := len(list)
	var sending uint32 // the processes with a request that can run
	for at, it := range s.queue {
		if w.runnable(s, at) && (s.focus == nobody || s.focus == it.process) {
			list = append(list, Choice{Move: Run, Process: it.process, Server: it.Server, Request: int16(at)})
			sending |= 1 << it.process
		}
	}
	if bits.OnesCount32(sending) > 1 {
		list = w.polls.keepOrder(s, list, first)
	}
	requests := len(list)
	if s.focus == nobody {
		o.due, o.pending = sending != 0, sending != 0
		for i := range int8(len(s.procs)) {
			list = w.processChoices(s, i, sending&(1<<i) != 0, &o, list)
		}
		list = w.timeChoices(s, &o, w.lateChoices(s, &o, list))
	}
	if !s.visited { // a visitor takes the first choice, so the rest would be wasted
		list = w.partChoices(s, list, first, requests)
	}
	if o.faults != 0 {
		list = w.faultChoices(s, o.faults, list, first, requests)
	}
	if s.focus == nobody && o.allowsAftermath() && w.anyServerOffers(s, wire.Aftermath) {
		for i := range int8(len(s.servers)) {
			list = w.actionChoices(s, i, wire.Aftermath, Aftermath, list)
		}
	}
	if o.OneSchedule {
		return list[:min(len(list), first+1)]
	}
	return list
}

// spinLimit is how many calls a process makes at one instant of an outage before it is taken to retry without
// sleeping. Its next call then waits for the outage to end, as such a loop would.
const spinLimit = replay.MaxBurst / 4

func (w *World) runnable(s *State, at int) bool {
	it := s.queue[at]
	p := &s.procs[it.process]
	if it.kind != request || it.late || p.paused() {
		return false
	}
	if len(s.blocks) > 0 && (s.isHeld(it) || s.isShutOut(it) && w.Tree.At(p.history).Burst > spinLimit) {
		return false
	}
	return w.reaches(s, at)
}

// reaches reports whether the item is the next that its server would read from its session.
func (w *World) reaches(s *State, at int) bool {
	it := s.queue[at]
	if it.Server == process.Outside {
		return true
	}
	_, waiting := w.server(s, it.Server).Session(it.Session)
	return !waiting && s.first(at)
}

func (w *World) processChoices(s *State, i int8, sending bool, o *outlook, list []Choice) []Choice {
	p := &s.procs[i]
	switch {
	case p.crashed:
		return list
	case p.absent:
		o.canAct = o.canAct || o.Begins // so that time stops as it does in the world that will tell the story
		return list
	case p.paused():
		o.active = true
		if p.resume > s.now {
			o.stopAt(p.resume)
		} else {
			o.due, list = true, append(list, Choice{Move: Resume, Process: i})
		}
	case sending:
		o.active = true
	case w.overdue(s, i):
		o.overdue = true
	case p.history != 0:
		list = w.idleChoices(s, i, o, list)
	}
	if !o.Begins {
		return list
	}
	return w.beginChoices(s, i, o, list)
}

// idleChoices is for a process that has nothing to send.
func (w *World) idleChoices(s *State, i int8, o *outlook, list []Choice) []Choice {
	p := &s.procs[i]
	next := w.Tree.Wake(p.history)
	if next == 0 {
		if p.running != 0 || s.expects(i) {
			o.active = true
			// A server that has yet to get over a fault may be what it waits for, and must do so in the end.
			if !w.anyServerOffers(s, wire.Aftermath) {
				o.stopAt(w.deadline(p) + process.Resolution)
			}
		}
		return list
	}
	// A goroutine that outlives the last of a Scheduled workload's rounds has until the next would be due.
	at := w.Tree.At(next).Now - p.offset
	due, roundDue := w.due(s, i)
	o.active = o.active || p.running != 0 || !roundDue || at < due
	if at > s.now {
		o.timer = earlier(o.timer, at)
		return list
	}
	o.due = true
	return append(list, Choice{Move: Wake, Process: i})
}

func (w *World) lateChoices(s *State, o *outlook, list []Choice) []Choice {
	for at, it := range s.queue {
		if !it.late || it.kind != request {
			continue
		}
		o.canAct = true
		if !s.first(at) {
			continue
		}
		c := Choice{Move: Land, Process: it.process, Server: it.Server, Request: int16(at)}
		known, waiting := w.server(s, it.Server).Session(it.Session)
		if !waiting && o.Lands && !s.onlyPolls {
			list = append(list, c)
		}
		// Never landing needs no step, unless the server holds something for the session until then.
		// That may not outlast the faults.
		if known {
			c.Move = Drop
			list = append(list, c)
			o.due = o.due || !o.Faults
		}
	}
	return list
}
