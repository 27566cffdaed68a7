package program

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/check"
	"github.com/locksim/locksim/internal/engine/probe"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/scenario"
)

// alone is the world of one job of one process, in which no invariant is asked.
func (w *workload) alone(cfg world.Config) (world.Config, *workload) {
	lone := *w
	lone.processes, lone.workers, lone.rounds, lone.blind = 1, 1, 1, true
	cfg.Processes, cfg.Workers, cfg.Rounds, cfg.Budget = 1, 1, 1, world.Budget{}
	cfg.Run, cfg.Workload = lone.run, &lone
	return cfg, &lone
}

// setUp makes what Setup leaves the start of every schedule, for each reading of the clock that may be searched.
func (w *workload) setUp(b scenario.Bench, p *scenario.Plan) error {
	if w.Setup == nil {
		return nil
	}
	first, err := w.runSetup(b, p.World, 0)
	if err != nil {
		return err
	}
	starts := map[time.Duration][]world.Server{}
	p.OnVariant = func(cfg *world.Config) {
		if servers := starts[cfg.Variant.Clock]; servers != nil {
			cfg.Servers = servers
		}
	}
	for _, clock := range check.OtherClocks {
		other, err := w.runSetup(b, p.World, clock)
		if err != nil {
			return err
		}
		starts[clock] = other.Servers
		w.setupReadsClock = w.setupReadsClock ||
			!slices.EqualFunc(first.Servers, other.Servers, func(a, b world.Server) bool { return a.Start.Key() == b.Start.Key() })
	}
	p.World.Servers, p.World.Monitor, p.World.Epoch = first.Servers, first.Monitor, first.Epoch
	return nil
}

// runSetup returns the world that starts where Setup ends.
func (w *workload) runSetup(b scenario.Bench, start world.Config, clock time.Duration) (world.Config, error) {
	cfg, lone := w.alone(start)
	lone.Run, cfg.Variant.Clock = w.Setup, clock
	cfg.Seed = ^cfg.Seed // or it would draw the same values as the first job
	var failure error
	left := start
	err := b.Run(probe.Trial{World: cfg, Observe: func(o world.Observed, m world.Moment) {
		switch {
		case o.Kind == world.Noted && o.Note == noteFailed:
			failure = fmt.Errorf("Program.Setup fails: %s", o.Text)
		case o.Kind == world.Found:
			left.Servers, left.Monitor, left.Epoch = slices.Clone(start.Servers), m.Monitor(), start.Epoch.Add(o.At)
			for i := range left.Servers {
				left.Servers[i].Start = m.Server(int8(i))
			}
		}
	}})
	if failure == nil && err != nil && !errors.Is(err, process.ErrLearned) {
		failure = fmt.Errorf("in Program.Setup: %w", err)
	}
	if failure != nil {
		return left, failure
	}
	return left, err
}

// rehearse makes sure that the invariants hold at the start, and that a lone job comes to its end. It
// returns the times for which such a job, if it stopped dead after one of its commands, would turn the next one away.
func (w *workload) rehearse(b scenario.Bench, p *scenario.Plan) (waits []time.Duration, err error) {
	cfg, _ := w.alone(p.World)
	if err := b.Run(probe.Trial{World: cfg}); err != nil {
		return nil, err
	}
	cfg.Narrate = true
	const mostSteps = 30
	steps, ranCommand := 0, false
	err = b.Measure(probe.Trial{World: cfg, Until: func(m world.Moment, next world.Choice) bool {
		if steps == 0 {
			w.checkStart(m)
		} else if ranCommand {
			waits = append(waits, turnsAwayFor(m, cfg.Patience))
		}
		steps, ranCommand = steps+1, next.Move == world.Run && next.Server != process.Outside
		return steps > mostSteps
	}})
	return waits, err
}

// checkStart also tries the invariants that are only for the end, so that one which cannot be run is found at once.
func (w *workload) checkStart(m world.Moment) {
	for i, rule := range w.Invariants {
		if note := w.ask(m, i); note.Kind == noteBroken && !rule.AtEnd {
			m.Abort(fmt.Errorf("the invariant %q is broken before any job has run: %s. If it is meant for the end only, set AtEnd", rule.Name, note.Text))
		}
	}
}

// turnsAwayFor finds when a job that begins later would first go another way than one that begins now.
// It goes by what the job does before its first sleep, if that tells, and else by all that it does.
func turnsAwayFor(m world.Moment, patience time.Duration) time.Duration {
	for _, limit := range [...]time.Duration{0, patience} {
		job := world.Visit{Argument: runArgument, Limit: limit}
		now, unhindered := m.Ask(job), m.Ask(world.Visit{Argument: runArgument, Limit: limit, After: longestWait})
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
