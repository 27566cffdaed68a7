package world

import (
	"slices"
	"time"
)

// Scheduled is a Workload whose rounds are due at set times on each process's own clock, on one worker.
// The rounds of any other Workload may begin whenever time stops.
type Scheduled interface {
	// Openings lists the ways in which a process may come up, given those before it. Each process takes one before anything runs.
	Openings(m Moment, process int) []Opening
	// FirstRound is that of a process which comes up at an opening, with its clock off by skew.
	FirstRound(opening int16, skew time.Duration) int16
	// Due is when a round begins, and DueAfter the first such time after t.
	Due(round int16) time.Duration
	DueAfter(t time.Duration) time.Duration
	// FaultsEnd is the time from which none strikes.
	FaultsEnd() time.Duration
	// Waited is called for each process when time has passed, and Resumed when its pause has ended. They deal
	// with the rounds that have come due while it could not begin them.
	Waited(m Moment, process int)
	Resumed(m Moment, process int)
}

// Opening is a way for a process to come up.
type Opening struct {
	Number int16
	Label  string // for a schedule, after the name of the process
	Text   string // for a story; may be ""
}

// SkipRound passes over the process's next round.
func (m Moment) SkipRound(i int) {
	m.w.emit(m.s, Event{Kind: Skipped, Job: Job{Process: int8(i), Round: m.s.procs[i].next[0]}})
	m.s.procs[i].next[0]++
}

// BeginRound begins the process's next round at a time during the pause that has just ended.
func (m Moment) BeginRound(i int, at time.Duration) {
	m.w.begin(m.s, beginning{process: int8(i), at: at})
}

// RunOn makes known what the process did from such a time on, until now or until its next round was due.
func (m Moment) RunOn(i int, from time.Duration) {
	m.w.advance(m.s, int8(i), m.w.stall(m.s, int8(i), from, m.s.now))
}

// due returns when the process's next round must begin, on the clock of the world, if there is such a time.
func (w *World) due(s *State, i int8) (at time.Duration, ok bool) {
	if w.scheduled == nil {
		return 0, false
	}
	return w.scheduled.Due(s.procs[i].next[0]) - s.procs[i].offset, true
}

func (w *World) hasRoundsLeft(s *State, i int8) bool {
	_, roundDue := w.due(s, i)
	return roundDue || int(slices.Min(s.procs[i].next[:w.cfg.Workers])) < w.cfg.Rounds
}

// joinChoices settles, before anything runs, when the next process comes up and what its clock says.
func (w *World) joinChoices(s *State, faults allowed, list []Choice) []Choice {
	first := len(list)
	for _, opening := range w.scheduled.Openings(Moment{w, s}, int(s.joined)) {
		list = append(list, Choice{Move: Join, Process: s.joined, Option: opening.Number})
	}
	for _, c := range list[first:] {
		list = w.offer(s, atBegin, faults, c, list)
	}
	return list
}

func (w *World) opening(s *State, c Choice) Opening {
	openings := w.scheduled.Openings(Moment{w, s}, int(c.Process))
	return openings[slices.IndexFunc(openings, func(o Opening) bool { return o.Number == c.Option })]
}

func (w *World) join(s *State, c Choice) {
	opening, p := w.opening(s, c), &s.procs[c.Process]
	if opening.Text != "" {
		w.story.process(s, c.Process, Row{Text: opening.Text})
	}
	p.next[0] = w.scheduled.FirstRound(c.Option, p.offset)
	s.joined++
}

func (w *World) beginChoices(s *State, i int8, o *outlook, list []Choice) []Choice {
	p := &s.procs[i]
	offer := func(worker int) {
		c := Choice{Move: Begin, Process: i, Worker: int8(worker)}
		list = w.offer(s, atBegin, o.faults, c, append(list, c))
	}
	if at, ok := w.due(s, i); ok {
		switch {
		case p.paused():
		case at > s.now:
			o.stopAt(at)
		case p.running == 0:
			o.due = true
			offer(0)
		}
		return list
	}
	for worker, round := range p.next[:w.cfg.Workers] {
		if int(round) == w.cfg.Rounds {
			continue
		}
		o.canAct = true
		if p.running&(1<<worker) == 0 && !p.paused() && !s.onlyPolls && w.inTurn(s, i, worker) && !w.waitsForLastRound(s, i) {
			offer(worker)
		}
	}
	return list
}

// waitsForLastRound reports whether a round must wait for the goroutines that the last one left, since nothing
// would show which of the two a command is for. What that leaves out, a round beside such goroutines, is searched
// with the round on another process. Only what the process keeps, or its name, could tell the two apart, so
// code that has either does not wait. Nor does it where there is no other process, or each has its own rounds to run.
func (w *World) waitsForLastRound(s *State, i int8) bool {
	return w.cfg.Workers == 1 && w.cfg.Processes > 1 && !w.cfg.AllBegin && w.busy(s, i) &&
		!w.Tree.Output(s.procs[i].history).Remembers && !w.runtime.Named()
}

// inTurn applies Symmetry. Processes that never ask for their names run the same code, and so do the
// workers of one, so any schedule can be renamed to one in which they first begin in order. Only their
// random values and their clocks' last digits differ, and a search must test that the code does not go by those.
func (w *World) inTurn(s *State, i int8, worker int) bool {
	return !w.cfg.Reductions.Symmetry || (i == 0 || s.procs[i-1].begun()) && (worker == 0 || s.procs[i].next[worker-1] > 0)
}
