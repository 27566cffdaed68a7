package check

import (
	"errors"
	"slices"

	"github.com/locksim/locksim/internal/engine/probe"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/replay"
	"github.com/locksim/locksim/internal/engine/search"
	"github.com/locksim/locksim/internal/engine/world"
)

// The runs in this file are live: each has a world of its own, in which nothing is remembered.

const (
	// An audit takes schedules until it has begun this many rounds, taken this many steps or done this much work, which gives
	// code that tosses a coin no real chance to pass for deterministic.
	auditRounds = 120
	auditSteps  = 4000
	auditWork   = 40_000
	shrinkRuns  = 600
)

// onlooker is the witness of a run whose story nobody reads.
type onlooker struct{ Referee }

func (o onlooker) Event(_ *world.State, e world.Observed) { o.Follow(e) }
func (onlooker) Row(*world.State, world.Row)              {}

// liveConfig is for one run. Runs share the answers of their visitors, in a world that has no reductions
// either, and that is renewed before it grows large.
func (e *exploration) liveConfig() world.Config {
	const mostWork, mostBytes = 20_000, 100 << 20
	cfg := e.Config(e.LiveReductions(), process.Variant{})
	if e.visits != nil && (e.visits.Work() > mostWork || e.visits.Held() > mostBytes || e.Erratic) {
		e.closeVisits()
	}
	if e.visits == nil && !e.Erratic {
		e.visits = probe.NewWorld(e.Runtime, cfg, nil)
	}
	if e.visits != nil {
		cfg.Probe = e.visits.Config().Probe
	}
	return cfg
}

func (e *exploration) closeVisits() {
	if e.visits != nil {
		_ = e.visits.Tree.Close() // what can go wrong in that has gone wrong in the search's own world
	}
	e.visits = nil
}

// stopped turns the end of the context into the reason for there being no proof.
func (e *exploration) stopped(err error) error {
	if err == nil || !errors.Is(err, e.ctx.Err()) {
		return e.Tolerate(err)
	}
	e.Reason, e.Exhaustive = e.describeCutoff(search.Cancelled), false
	return nil
}

// randomRun returns the flags that one schedule raised.
func (e *exploration) randomRun(dice *search.Dice, found *search.Findings) (raised world.Flags, err error) {
	witness := onlooker{e.Plan.Referee()}
	err = e.InWorld(e.liveConfig(), witness, func(w *world.World) error {
		_, raised, err = dice.Walk(e.ctx, w, w.Start(), nil, found, nil)
		if e.Lines == nil {
			e.Lines = map[string]bool{}
		}
		for line, failed := range w.Tree.Lines() {
			e.Lines[line] = e.Lines[line] || failed
		}
		return err
	})
	if err == nil {
		e.Random++
		err = witness.Agrees(raised)
	}
	return raised, e.stopped(err)
}

// wander runs random schedules, and keeps the stories that the search has not.
func (e *exploration) wander(cached *world.World, schedules int) (err error) {
	var found search.Findings
	for n := 0; n < schedules && err == nil && e.ctx.Err() == nil; n++ {
		seed, known := search.Seed(e.Plan.World.Seed, n), found.Seen
		search.Roll(seed, func(dice *search.Dice) { _, err = e.randomRun(dice, &found) })
		for flag := range search.Each(found.Seen &^ known) {
			e.seeds[flag] = seed
		}
		if e.Progress != nil {
			e.Progress(Progress{States: e.States, Schedules: n + 1})
		}
	}
	if schedules > 0 && err == nil {
		err = e.stopped(e.ctx.Err())
	}
	fresh := e.stories(found.Seen &^ e.Seen)
	if e.note(&found); err != nil || fresh == 0 {
		return err
	}
	if err := e.simplify(cached.Config(), fresh, &found); err != nil {
		return err
	}
	for flag := range search.Each(fresh) {
		e.Finds[flag] = Find{Path: found.Path(flag)}
	}
	return nil
}

// simplify looks for the shortest stories, and where those are too far shrinks the random schedules.
func (e *exploration) simplify(cfg world.Config, flags world.Flags, found *search.Findings) error {
	if e.Brief {
		return nil
	}
	unsettled := flags &^ world.Stuck
	if !e.Erratic {
		cfg.Probe = nil
		cfg.Reductions.Polls, cfg.Reductions.Shift = false, false // so that its paths are like the random ones
		err := e.InWorld(cfg, nil, func(w *world.World) (err error) {
			unsettled, err = e.shorten(w, flags, found)
			return err
		})
		if err = e.Tolerate(err); err != nil {
			return err
		}
	}
	for flag := range search.Each(unsettled) {
		if err := e.shrink(flag, found); err != nil {
			return err
		}
	}
	return nil
}

// shrink simplifies the random schedule that raised a flag. The findings keep the best.
func (e *exploration) shrink(flag world.Flags, found *search.Findings) (err error) {
	defer func(counted int) { e.Random = counted }(e.Random)
	search.Shrink(e.seeds[flag], shrinkRuns, func(dice *search.Dice) bool {
		if err != nil || e.ctx.Err() != nil {
			return false
		}
		var raised world.Flags
		raised, err = e.randomRun(dice, found)
		return raised&flag != 0
	})
	return err
}

var errMismatch = errors.New("the live run differs")

// audit tests what a proof rests on. It takes a sample of the schedules, among them some that go on
// from each interesting moment, and runs them live, with all processes side by side and no
// reductions. Every step must come out as the search remembers it, and the referee must agree.
func (e *exploration) audit(cached *world.World) (err error) {
	var prefixes []search.Path
	for flag := range search.Each(e.found.Seen) {
		prefixes = append(prefixes, nil, e.found.Path(flag))
	}
	prefixes = append(prefixes, nil)
	var done sample
	for n := 0; (n < len(prefixes) || done.rounds < auditRounds && done.steps < auditSteps && done.work < auditWork) && err == nil; n++ {
		search.Roll(search.Seed(^e.Plan.World.Seed, n), func(dice *search.Dice) {
			err = e.auditRun(cached, prefixes[n%len(prefixes)], dice, &done)
		})
		e.Audited++
	}
	return e.stopped(err)
}

type sample struct{ rounds, steps, work int }

func (e *exploration) auditRun(cached *world.World, prefix search.Path, dice *search.Dice, done *sample) error {
	witness := onlooker{e.Plan.Referee()}
	return e.InWorld(e.liveConfig(), witness, func(live *world.World) error {
		remembered, actual := cached.Start(), live.Start()
		defer func() { done.work += live.Work() }()
		var choices []world.Choice
		path, raised, err := dice.Walk(e.ctx, cached, remembered, prefix, &e.found, func(_ world.Choice, want world.Flags) (err error) {
			var got world.Flags
			for _, c := range cached.Trail() {
				if choices, err = live.Choices(actual, choices[:0]); err != nil {
					return err
				}
				if !slices.Contains(choices, c) {
					return errMismatch
				}
				if done.steps++; c.Move == world.Begin {
					done.rounds++
				}
				flags, err := live.Step(actual, c)
				if got |= flags; err != nil {
					return err
				}
			}
			// After the last step the two may differ, since only a run with a witness shows its visitors.
			if got != want || !actual.Over() && live.At(actual).Fingerprint() != cached.At(remembered).Fingerprint() {
				return errMismatch
			}
			return nil
		})
		if errors.Is(err, errMismatch) {
			return e.explainMismatch(live, cached, path)
		} else if err != nil {
			return err
		}
		return witness.Agrees(raised)
	})
}

func (e *exploration) explainMismatch(live, cached *world.World, path search.Path) error {
	if err := retest(cached, path); err != nil {
		return err
	}
	for _, w := range []*world.World{live, cached} {
		if err := w.Tree.Recheck(); err != nil {
			return err
		}
	}
	switch {
	case cached.Config().Reductions.Shift:
		return replay.ErrReadsClock
	case !e.caughtOut:
		e.caughtOut = true
		return process.ErrLearned
	}
	return &replay.DivergenceError{}
}
