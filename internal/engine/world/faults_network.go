package world

import (
	"fmt"
	"math/bits"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/fault"
)

// The faults that lose, delay or fail a call.

func loseReply(w *World, s *State, c Choice) {
	lost := s.queue[c.Request]
	w.struck(s, c)
	w.run(s, int(c.Request), unheard)
	w.interrupt(s, lost, process.Silence)
}

func delay(w *World, s *State, c Choice) {
	delayed := s.queue[c.Request]
	w.story.request(s, delayed, Row{Result: "(delayed in the network)", Fault: true})
	w.struck(s, c)
	for at := range s.queue {
		it := &s.queue[at]
		it.late = it.late || it.kind != reply && it.sameSession(delayed)
	}
	w.interrupt(s, delayed, process.Silence)
}

func failBefore(w *World, s *State, c Choice) {
	w.story.request(s, s.queue[c.Request], Row{Result: "(fails, and does not run)", Fault: true})
	w.struck(s, c)
	w.failCall(s, s.queue[c.Request], process.Refuse)
}

func failAfter(w *World, s *State, c Choice) {
	failed := s.queue[c.Request]
	w.struck(s, c)
	w.run(s, int(c.Request), unheard)
	w.failCall(s, failed, process.Unanswered)
}

// offerLocalFailure is for the local calls of package replay, as long as none of the requests that followed them has run.
func offerLocalFailure(w *World, s *State, c Choice, list []Choice) []Choice {
	p := &s.procs[c.Process]
	calls := w.Tree.LocalCalls(p.history)
	if len(calls) == 0 || p.paused() || w.Tree.At(p.history).Now != s.now+p.offset {
		return list
	}
	for _, sent := range w.Tree.Output(p.history).Sent {
		if !sent.Close && !slices.Contains(s.queue, itemOf(c.Process, sent)) {
			return list
		}
	}
	for i, call := range calls {
		c.Server, c.Option = int8(call.Server), int16(i)
		list = append(list, c)
	}
	return list
}

func localCall(w *World, s *State, c Choice) process.LocalCall {
	return w.Tree.LocalCalls(s.procs[c.Process].history)[c.Option]
}

func failLocally(w *World, s *State, c Choice) {
	history, call := s.procs[c.Process].history, localCall(w, s, c)
	w.story.process(s, c.Process, Row{Text: "tries to " + call.Verb + " with " + w.cfg.serverName(c.Server), Result: "(fails)", Source: call.Source, Fault: true})
	w.struck(s, c)
	taken := w.Tree.Output(history)
	for _, sent := range taken.Sent {
		s.queue = slices.DeleteFunc(s.queue, func(it item) bool { return it.kind == request && it == itemOf(c.Process, sent) })
	}
	notesHeard := len(taken.Notes)
	w.advancePast(s, c.Process, w.Tree.FailLocalCall(history, call), notesHeard)
}

// severalServers reports whether a partition from all of them differs from a partition from one.
func severalServers(w *World) bool { return bits.OnesCount32(w.usedServers()) > 1 }

func offerCutAfter(w *World, s *State, c Choice, list []Choice) []Choice {
	list = withLengths(w, s, c, list)
	if severalServers(w) {
		c.Server = everyServer
		list = withLengths(w, s, c, list)
	}
	return list
}

// offerCut offers the partitions that would be noticed at once: those that hold back a request or a
// reply. One that began sooner would differ only in ending sooner, except that it may be too late
// for faults by the process's next round.
func offerCut(w *World, s *State, c Choice, list []Choice) []Choice {
	talking := missesFaults(w, s, c.Process)
	for _, listener := range w.Tree.Listening(s.procs[c.Process].history) {
		if listener.Server >= 0 {
			talking |= 1 << listener.Server
		}
	}
	for c.Server = range int8(len(s.servers)) {
		if talking&(1<<c.Server) != 0 && !s.hasBlock(fault.Partition, c.Process, c.Server) {
			list = withLengths(w, s, c, list)
		}
	}
	c.Server = everyServer
	if talking != 0 && severalServers(w) && !s.hasBlock(fault.Partition, c.Process, everyServer) {
		list = withLengths(w, s, c, list)
	}
	return list
}

// missesFaults has a bit for each server in use if the process's next round is due only when faults have ended.
func missesFaults(w *World, s *State, i int8) uint32 {
	if due, ok := w.due(s, i); ok && due >= w.scheduled.FaultsEnd() {
		return w.usedServers()
	}
	return 0
}

func cutAfter(w *World, s *State, c Choice) {
	w.run(s, int(c.Request), heard)
	cutOff(w, s, c)
}

func cutOff(w *World, s *State, c Choice) {
	if w.story != nil {
		w.story.process(s, c.Process, Row{Text: fmt.Sprintf("cannot reach %s for %v", w.cfg.serverName(c.Server), c.Length), Fault: true})
	}
	s.blocks = append(s.blocks, block{until: s.now + c.Length, kind: fault.Partition, process: c.Process, server: c.Server})
	w.struck(s, c)
}

// slowMargin is how long before its caller would give up a slow call is answered.
const slowMargin = time.Millisecond

// offerSlow finds out for how long the caller would wait.
func offerSlow(w *World, s *State, c Choice, list []Choice) []Choice {
	it, p := s.queue[c.Request], &s.procs[c.Process]
	if !w.listens(s, it) {
		return list
	}
	c.Length = process.DefaultTimeout
	if end, givesUp := w.Tree.GivesUp(p.history, it.Connection); givesUp {
		c.Length = end - p.offset - s.now - slowMargin
	}
	if c.Length <= 0 {
		return list
	}
	return append(list, c)
}

func slowRequest(w *World, s *State, c Choice) {
	it := s.queue[c.Request]
	if w.story != nil {
		w.story.request(s, it, Row{Result: fmt.Sprintf("(takes %v to arrive)", c.Length), Fault: true})
	}
	slowDown(w, s, c, it)
}

func slowReply(w *World, s *State, c Choice) {
	it := s.queue[c.Request]
	w.run(s, int(c.Request), heard)
	if w.story != nil {
		w.story.process(s, c.Process, Row{Text: fmt.Sprintf("waits %v for that reply", c.Length), Fault: true})
	}
	slowDown(w, s, c, it)
}

func slowDown(w *World, s *State, c Choice, it item) {
	s.blocks = append(s.blocks, block{until: s.now + c.Length, kind: fault.Slow, process: c.Process, server: c.Server, session: it.Session})
	w.struck(s, c)
}
