package program

import (
	"fmt"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/server/outside"
)

// workload lets each worker begin each of its rounds at any stop, until all have. After every step it
// sends in a visitor to ask each invariant.
type workload struct {
	Program
	rules
	processes, workers, rounds int
	asksNothing                bool // as in a trial
	setupReadsClock            bool
	// longestDelay, if not 0, has the first job begin after Setup's records have expired one by one, or this much later.
	longestDelay time.Duration
}

// install makes a copy of the workload that of a world, with the world's sizes.
func (w workload) install(cfg *world.Config) {
	w.processes, w.workers, w.rounds = cfg.Processes, cfg.Workers, cfg.Rounds
	cfg.Run, cfg.Workload, cfg.AllBegin = w.run, w, true
}

// alone returns the world of one job of one process, in which no invariant is asked.
func (w workload) alone(cfg world.Config) world.Config {
	cfg.Processes, cfg.Workers, cfg.Rounds, w.asksNothing = 1, 1, 1, true
	w.install(&cfg)
	return cfg
}

// Reductions rest on what an invariant can see: the servers and the effects, and nothing of the
// processes. So it cannot tell when a job began, which allows Focus. Shift is tested on invariants as
// on jobs. One that calls Events also sees times and names, which rules out Shift and Symmetry.
func (w workload) Reductions() world.Reductions {
	return world.Reductions{Symmetry: !w.detailed, Focus: true, Forget: true, Merge: true, Polls: true,
		Shift: !w.detailed && !w.setupReadsClock && w.longestDelay == 0}
}

func (w workload) Stage(m world.Moment) world.Stage {
	stage := world.Stage{Faults: true, Begins: true, Lands: true, End: world.MayWhenIdle}
	if !m.Begun() && m.Now() < w.longestDelay {
		stage.WaitsFirst, stage.Stop, stage.Begins = true, w.longestDelay, m.Now() > 0
	}
	for i := range w.processes {
		if p := m.Process(i); !p.Crashed && !p.Absent && int(slices.Min(p.Next[:w.workers])) < w.rounds {
			stage.End = world.NotYet
		}
	}
	return stage
}

func (w workload) Inspect(m world.Moment, c world.Change) world.Event {
	switch {
	case c.Kind == world.Asked:
		c.Value = int64(w.lists.addText(c.Text))
	case c.Kind == world.Ran && c.Wrote && m.Server(c.Server) == outside.Server{}:
		c.Note, c.Value = noteCallHappened, int64(w.lists.addText(outside.What(m.Request(c))))
	case c.Kind == world.Ran && m.Altered(c):
		c.Note = noteChangedServer
	}
	return c.Event
}

func (w workload) AfterStep(m world.Moment) { w.judge(m, false) }

func (w workload) Finish(m world.Moment, _ bool) {
	m.HangUp()
	m.Tell(world.Job{}, noteRunEnded, 0, "")
	for i := range w.processes {
		if m.Process(i).Absent {
			return
		}
	}
	w.judge(m, true)
}

func (w workload) judge(m world.Moment, atEnd bool) {
	for i, rule := range w.Invariants {
		if w.asksNothing || rule.AtEnd && !atEnd {
			continue
		}
		if note := w.ask(m, i); note.Kind == answerBroken {
			m.Tell(world.Job{}, noteRuleBroken, int64(i), note.Text)
		}
	}
}

func (w workload) ask(m world.Moment, i int) process.Note {
	a, name := m.Ask(world.Visit{Argument: question{i, m.Monitor().(monitor).events}.encode()}), w.Invariants[i].Name
	switch {
	case a.Panic != "":
		m.Abort(fmt.Errorf("the invariant %q panics: %s", name, a.Panic))
	case a.Wrote:
		m.Abort(fmt.Errorf("the invariant %q writes to a server, or has an effect: it may only read", name))
	case a.Note.Kind == 0:
		m.Abort(fmt.Errorf("the invariant %q blocks: it takes no time, so it may not sleep, or wait for a row, a lock or a channel", name))
	}
	return a.Note
}
