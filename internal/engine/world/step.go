package world

import (
	"slices"

	"github.com/locksim/locksim/internal/engine/servers"
	"github.com/locksim/locksim/internal/engine/wire"
)

// step takes one choice, and lets all that follows from it happen.
func (w *World) step(s *State, c Choice) {
	s.focus, s.onlyPolls = nobody, s.onlyPolls && (c.Move == Run || c.Move == RunPart) && !c.Costs()
	if c.Costs() {
		s.spent[c.Fault()]++
		s.faults++
		w.emit(s, c.event(Faulted))
		ways[c.Way].strike(w, s, c)
	} else {
		w.move(s, c)
	}
	if !s.over {
		w.flush(s)
		w.tidy(s)
	}
}

func (w *World) move(s *State, c Choice) {
	switch c.Move {
	case Run:
		s.idled = 0
		w.run(s, int(c.Request), heard)
	case Land:
		s.idled = 0
		w.run(s, int(c.Request), unheard)
	case RunPart:
		it := &s.queue[c.Request]
		it.started = true
		w.serve(s, *it, servers.ActOn(it.send(), c.Option), notYet)
	case Wake:
		w.advance(s, c.Process, w.Tree.Wake(s.procs[c.Process].history))
	case Resume:
		w.resume(s, c.Process)
	case Choose, Aftermath:
		w.story.action(s, c)
		w.act(s, c.Server, c.Option, 0)
	case Begin:
		w.focusOn(s, c.Process, w.begin(s, beginning{process: c.Process, worker: c.Worker, at: s.now}))
	case Join:
		w.join(s, c)
	case Wait:
		w.wait(s, c)
	case End:
		w.end(s)
	case EndEarly:
		w.cfg.Workload.Finish(Moment{w, s}, true)
		s.over = true
	case Drop:
		w.story.request(s, s.queue[c.Request], Row{Result: "(never arrives)"})
		s.dropRequests(s.queue[c.Request])
	}
}

// tidy drops what can no longer matter, and lets the Workload look at the result.
func (w *World) tidy(s *State) {
	if s.visited {
		return
	}
	for i := range int8(len(s.procs)) {
		p := &s.procs[i]
		if p.history != 0 && p.running == 0 && !w.hasRoundsLeft(s, i) && w.finished(s, i) {
			p.history, p.offset = 0, 0
			s.unblock(i)
		}
	}
	w.cfg.Workload.AfterStep(Moment{w, s})
}

// end heals what faults remain, and leaves the last word to the Workload.
func (w *World) end(s *State) {
	for i := range int8(len(s.procs)) {
		if w.overdue(s, i) {
			w.flags |= Stuck
			w.story.process(s, i, Row{Text: "is still not done", Flag: Stuck, Crash: true})
			w.kill(s, i)
		}
	}
	s.queue = slices.DeleteFunc(s.queue, func(it item) bool { return it.late && it.kind == request })
	s.blocks = s.blocks[:0]
	w.takeFirstActions(s, wire.Recover)
	w.flush(s)
	w.takeFirstActions(s, wire.Choice)
	w.tidy(s)
	w.cfg.Workload.Finish(Moment{w, s}, false)
	s.over = true
}
