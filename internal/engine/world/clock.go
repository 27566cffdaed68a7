package world

import (
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/servers"
	"github.com/locksim/locksim/internal/engine/wire"
)

// stopReason says why time stops at the end of a Wait.
type stopReason uint8

const (
	forAnything stopReason = iota
	forIdling              // nothing is due, and time jumps
	forTimers              // of processes, and nothing else
)

// timeChoices offers to let time pass to its next stop, or to end the schedule.
func (w *World) timeChoices(s *State, o *outlook, list []Choice) []Choice {
	if o.Early && !o.pending {
		list = append(list, Choice{Move: EndEarly})
	}
	roundsAreDue := o.Begins && w.scheduled != nil
	switch {
	case o.due:
		return list
	case o.End == Now, o.End == WhenIdle && !o.active, o.End == NotYet && o.overdue && !o.active && !roundsAreDue:
		return append(list, Choice{Move: End})
	case w.scheduled == nil && !o.WaitsFirst && !(Moment{w, s}).Begun(): // nothing has started that could tell how long it waited
		return list
	case o.End == MayWhenIdle && !o.active:
		// Processes that have rounds left may never begin them, and late requests may never land.
		list = append(list, Choice{Move: End})
		if !o.canAct {
			return list
		}
	}
	for _, b := range s.blocks {
		o.stopAt(b.until)
	}
	for i := range int8(len(s.servers)) {
		if timer := w.server(s, i).Timer; timer > 0 {
			o.stopAt(s.now + timer)
		}
	}
	if !s.visited && w.judge.stop(s) > 0 {
		o.stopAt(s.now + w.judge.stop(s))
	}
	if o.Stop > s.now {
		o.stopAt(o.Stop)
	}
	stop, reason := earlier(o.stop, o.timer), forAnything
	if stop != o.stop {
		reason = forTimers
	}
	// Code may keep a deadline in a value, where the world cannot see it. So time also jumps, and once
	// more if the servers still hold something that may be in the way, for deadlines that have some slack.
	if jump := s.now + w.cfg.IdleJump; o.canAct && w.cfg.IdleJump > 0 && (stop == 0 || jump < stop) &&
		(s.idled == 0 || s.idled == 1 && o.Linger) {
		stop, reason = jump, forIdling
	}
	if stop == 0 {
		return list
	}
	return append(list, Choice{Move: Wait, Length: stop - s.now, stop: reason})
}

func (w *World) wait(s *State, c Choice) {
	if c.stop == forIdling {
		s.idled++
	}
	for i := range int8(len(s.procs)) {
		// Forget: a process that keeps nothing in a Local, has no session open and no timer with a
		// visible effect can pass nothing to its next round, short of sharing a variable, which the
		// audit looks for. Its randomness starts anew with each round, and its clock is set.
		if p := &s.procs[i]; w.cfg.Reductions.Forget && p.history != 0 && p.running == 0 &&
			!w.Tree.Output(p.history).Remembers && w.finished(s, i) {
			p.history = 0
		}
	}
	w.elapse(s, c.Length)
	s.blocks = slices.DeleteFunc(s.blocks, func(b block) bool {
		if b.until <= s.now {
			w.story.unblocked(s, b)
		}
		return b.until <= s.now
	})
	if w.anyServerOffers(s, wire.Recover) && !w.workload(s).Stage(Moment{w, s}).allowsAftermath() {
		w.takeFirstActions(s, wire.Recover)
	}
	w.flush(s)
	for i := range int8(len(s.procs)) {
		w.wakeToSend(s, i)
		if w.scheduled != nil && !s.visited {
			w.scheduled.Waited(Moment{w, s}, int(i))
		}
	}
}

// elapse moves the clock, by no more than any server's timer.
func (w *World) elapse(s *State, length time.Duration) {
	e := w.workload(s).Inspect(Moment{w, s}, Change{Event: Event{Kind: Elapsed, Length: length}})
	s.now, s.readings = s.now+length, 0
	w.emit(s, e)
	for i := range int8(len(s.servers)) {
		switch server := w.server(s, i); {
		case server.Timer == length:
			w.disturb(s, servers.Elapse(length), Event{Server: i, Cause: TimedOut})
		case server.Timer > 0 || server.Brief || server.Has(wire.Recover):
			w.post(s, i, w.change(s, i, servers.Elapse(length)).Replies, nil)
		}
	}
}

// wakeToSend wakes a process whose timer is due, if all that it does is send. That touches nothing but
// its own part of the state, so it commutes with every other step of the instant, and need not be
// one. Waking with something to tell the monitor remains a choice.
func (w *World) wakeToSend(s *State, i int8) {
	p := &s.procs[i]
	if p.history == 0 || p.paused() || w.overdue(s, i) || w.isSending(s, i) {
		return
	}
	if next := w.Tree.Wake(p.history); next != 0 && w.Tree.At(next).Now-p.offset <= s.now {
		if out := w.Tree.Output(next); len(out.Notes) == 0 && out.Ended == 0 && out.Panic == "" {
			w.advance(s, i, next)
		}
	}
}
