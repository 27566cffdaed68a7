package world

import (
	"fmt"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/replay"
)

// The faults that strike a process: crash, pause, drift, skew and cancel.

// offerCrash leaves out a process that rests between rounds, or has only just begun its first and has
// yet to send anything, if it is free never to begin: that comes to the same.
func offerCrash(w *World, s *State, c Choice, list []Choice) []Choice {
	_, roundDue := w.due(s, c.Process)
	if roundDue || w.busy(s, c.Process) && (s.focus == nobody || s.procs[c.Process].next[0] > 1 || w.cfg.AllBegin) {
		return append(list, c)
	}
	return list
}

func crash(w *World, s *State, c Choice) {
	w.story.process(s, c.Process, Row{Text: "crashes", Fault: true, Crash: true})
	w.kill(s, c.Process)
}

// offerPause offers it once for all the requests of a process.
func offerPause(w *World, s *State, c Choice, list []Choice) []Choice {
	for at := range int(c.Request) {
		if s.queue[at].process == c.Process && w.runnable(s, at) {
			return list
		}
	}
	return withLengths(w, s, Choice{Move: Strike, Process: c.Process, Way: c.Way}, list)
}

// pause lets the process's own clock run ahead at once. Its output is seen when it resumes.
func pause(w *World, s *State, c Choice) {
	if w.story != nil {
		w.story.process(s, c.Process, Row{Text: "pauses for " + c.Length.String(), Fault: true})
	}
	p := &s.procs[c.Process]
	p.resume = s.now + c.Length
	w.emit(s, c.event(Paused))
	p.history = w.stall(s, c.Process, s.now, p.resume)
}

func pauseAfter(w *World, s *State, c Choice) {
	w.run(s, int(c.Request), heard)
	pause(w, s, c)
}

// offerLateBegin is for a pause before the first line of a round. Under Shift the code cannot tell that
// from a pause before its first request, but for the timers that it has started by then.
func offerLateBegin(w *World, s *State, c Choice, list []Choice) []Choice {
	if c.Move != Begin || w.cfg.Reductions.Shift {
		return list
	}
	return withLengths(w, s, c, list)
}

func beginLate(w *World, s *State, c Choice) {
	w.begin(s, beginning{process: c.Process, worker: c.Worker, at: s.now, heldFor: c.Length})
	pause(w, s, c)
}

// offerOversleep is for a process that has just begun to wait for a timer. Only a frozen one can tell that
// from a pause before its next request: it reads the late time when it wakes.
func offerOversleep(w *World, s *State, c Choice, list []Choice) []Choice {
	if !w.cfg.Variant.Frozen || !fallsAsleep(w, s, c.Process) {
		return list
	}
	return withLengths(w, s, c, list)
}

// fallsAsleep reports whether the process has just begun to wait for a timer, and for nothing else.
func fallsAsleep(w *World, s *State, i int8) bool {
	p := &s.procs[i]
	return p.history != 0 && !p.paused() && !s.expects(i) && w.Tree.At(p.history).Now == s.now+p.offset &&
		!w.overdue(s, i) && w.Tree.Wake(p.history) != 0
}

// offerDrift is for a process that has just begun to sleep until a time on its wall clock.
func offerDrift(w *World, s *State, c Choice, list []Choice) []Choice {
	if w.Tree.At(s.procs[c.Process].history).CanDrift && fallsAsleep(w, s, c.Process) {
		return append(list, c)
	}
	return list
}

func drift(w *World, s *State, c Choice) {
	if w.story != nil {
		w.story.process(s, c.Process, Row{Text: fmt.Sprintf("its sleep will end %v before its clock reaches the time", process.DriftLength), Fault: true})
	}
	w.advance(s, c.Process, w.Tree.Child(s.input(c.Process).Drift()))
}

// offerSkew is for a process that has yet to run, and whose clock has not been settled by a Join.
func offerSkew(w *World, s *State, c Choice, list []Choice) []Choice {
	if c.Move == Begin && (c.Process < s.joined || s.procs[c.Process].begun()) {
		return list
	}
	for _, length := range w.cfg.Lengths {
		for _, c.Length = range [...]time.Duration{length, -length} {
			list = append(list, c)
		}
	}
	return list
}

func skew(w *World, s *State, c Choice) {
	if w.story != nil {
		w.story.process(s, c.Process, Row{Text: "clock is " + describeOffset(c.Length), Fault: true})
	}
	s.procs[c.Process].offset = c.Length
	w.move(s, c)
}

func describeOffset(skew time.Duration) string {
	if skew < 0 {
		return fmt.Sprintf("%v behind", -skew)
	}
	return fmt.Sprintf("%v ahead", skew)
}

// offerCancel is for each worker whose job, or a goroutine that it left, may still be at work.
func offerCancel(w *World, s *State, c Choice, list []Choice) []Choice {
	p := &s.procs[c.Process]
	if p.paused() || !w.busy(s, c.Process) {
		return list
	}
	for worker, round := range p.next[:w.cfg.Workers] {
		if round != 0 || w.cfg.Workers == 1 {
			c.Worker = int8(worker)
			list = append(list, c)
		}
	}
	return list
}

func cancel(w *World, s *State, c Choice) {
	tellCancel(w, s, c)
	w.advance(s, c.Process, cancelled(w, s, c))
}

func tellCancel(w *World, s *State, c Choice) {
	row := Row{Text: "its context is cancelled", Fault: true}
	if w.cfg.Workers > 1 {
		row.Worker = int(c.Worker) + 1
	}
	w.story.process(s, c.Process, row)
}

func cancelled(w *World, s *State, c Choice) replay.ID {
	return w.Tree.Child(s.input(c.Process).Cancel(c.Worker))
}

// offerCancelledBegin is for a context that ends before the first line of a round. A client that looks
// at its context only before it sends would otherwise never return that error from the first call.
func offerCancelledBegin(_ *World, _ *State, c Choice, list []Choice) []Choice {
	if c.Move != Begin {
		return list
	}
	return append(list, c)
}

func beginCancelled(w *World, s *State, c Choice) {
	tellCancel(w, s, c)
	w.begin(s, beginning{process: c.Process, worker: c.Worker, at: s.now, argument: process.CancelledAlready})
}

// offerCancelUnsent is for a client that gives a request up when its context ends. After a plain
// cancel that request still runs; here it had not left yet.
func offerCancelUnsent(w *World, s *State, c Choice, list []Choice) []Choice {
	it := s.queue[c.Request]
	c.Worker = w.sender(it).Worker
	if slices.ContainsFunc(w.Tree.Output(cancelled(w, s, c)).Sent, func(sent replay.Sent) bool { return sent.Close && sent.Connection == it.Connection }) {
		return append(list, c)
	}
	return list
}

func cancelUnsent(w *World, s *State, c Choice) {
	it := s.queue[c.Request]
	tellCancel(w, s, c)
	w.story.request(s, it, Row{Result: "(not sent)"})
	s.dropRequests(it)
	w.advance(s, c.Process, cancelled(w, s, c))
}
