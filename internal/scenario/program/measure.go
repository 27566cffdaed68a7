package program

import (
	"fmt"
	"time"

	"github.com/locksim/locksim/internal/engine/probe"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/scenario"
)

// measured is what Setup and one lone job show of a program.
type measured struct {
	workload  workload
	setup     setup
	loneError string // that a lone job returns, if it does
	// waits has, for each of the job's commands, how long a job that stopped dead after it would turn the next away.
	waits []time.Duration
}

// measure also makes sure that a lone job comes to its end, and that the invariants hold at the start.
func (g Program) measure(b scenario.Bench, cfg world.Config) (seen measured, err error) {
	seen.workload = workload{Program: g, rules: rules{lists: newEventLists(), detailed: b.Runtime.ReadsEvents()}}
	if seen.setup, err = seen.workload.runSetups(b, cfg); err != nil {
		return seen, err
	}
	seen.workload.setupReadsClock = seen.setup.readsClock()
	cfg = seen.workload.alone(cfg)
	seen.setup[0].install(&cfg, seen.workload.rules)
	err = b.Run(probe.Trial{World: cfg, Observe: func(o world.Observed, _ world.Moment) {
		if decode(o.Event) == (jobFailed{}) {
			seen.workload.loneJobFails, seen.loneError = true, o.Text
		}
	}})
	if err != nil {
		return seen, err
	}
	const mostSteps = 30
	steps, ranCommand := 0, false
	cfg.Narrate = true
	err = b.Measure(probe.Trial{World: cfg, Until: func(m world.Moment, next world.Choice) bool {
		if steps == 0 {
			seen.workload.checkStart(m)
		} else if ranCommand {
			seen.waits = append(seen.waits, turnsAwayFor(m, cfg.Patience))
		}
		steps, ranCommand = steps+1, next.Move == world.Run && next.Server != process.Outside
		return steps > mostSteps
	}})
	return seen, err
}

// checkStart also tries the invariants that are only for the end, so that one which cannot be run is found at once.
func (w workload) checkStart(m world.Moment) {
	for i, rule := range w.Invariants {
		if note := w.ask(m, i); note.Kind == answerBroken && !rule.AtEnd {
			m.Abort(fmt.Errorf("the invariant %q is broken before any job has run: %s. If it is meant for the end only, set AtEnd", rule.Name, note.Text))
		}
	}
}

// turnsAwayFor finds when a job that begins later would first go another way than one that begins now.
// It goes by what the job does before its first sleep, if that tells, and else by all that it does.
func turnsAwayFor(m world.Moment, patience time.Duration) time.Duration {
	for _, limit := range [...]time.Duration{0, patience} {
		job := world.Visit{Argument: runsAJob, Limit: limit}
		now, unhindered := m.Ask(job), m.Ask(world.Visit{Argument: runsAJob, Limit: limit, After: longestWait})
		if now.Path == unhindered.Path {
			continue
		}
		getsIn := func(a world.Answer) bool { return a.Path != now.Path }
		if now.Took > unhindered.Took { // it waits, and any head start saves it a poll
			getsIn = func(a world.Answer) bool { return a.Path == unhindered.Path }
		}
		return probe.KeptOut(m, probe.Newcomer{Visit: job, GetsIn: getsIn}, usualLease, longestWait)
	}
	return 0
}
