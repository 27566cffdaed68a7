package check

import (
	"errors"

	"github.com/locksim/locksim/internal/engine/probe"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/search"
	"github.com/locksim/locksim/internal/engine/world"
)

// The runs in this file are live: each has a world of its own, in which nothing is remembered.

const shrinkRuns = 600

// onlooker is the witness of a run whose story nobody reads.
type onlooker struct{ Referee }

func (o onlooker) Event(_ *world.State, e world.Observed) { o.Follow(e) }
func (onlooker) Row(*world.State, world.Row)              {}

// liveConfig is for one run. Runs share the answers of their visitors, in a world that has no reductions
// either, and that is renewed before it grows large.
func (e *Exploration) liveConfig(p *Target) world.Config {
	const mostWork, mostBytes = 20_000, 100 << 20
	cfg := e.Config(p, e.LiveReductions(), process.Variant{})
	if e.visits != nil && (e.visits.Work() > mostWork || e.visits.Held() > mostBytes || e.Erratic || e.visitsCode != p.Code) {
		e.closeVisits()
	}
	if e.visits == nil && !e.Erratic {
		e.visits, e.visitsCode = probe.NewWorld(e.Runtime, cfg, nil), p.Code
	}
	if e.visits != nil {
		cfg.Probe = e.visits.Config().Probe
	}
	return cfg
}

func (e *Exploration) closeVisits() {
	if e.visits != nil {
		_ = e.visits.Tree.Close() // what can go wrong in that has gone wrong in the search's own world
	}
	e.visits = nil
}

// stopped turns the end of the context into the reason for there being no proof.
func (e *Exploration) stopped(err error) error {
	if err == nil || !errors.Is(err, e.ctx.Err()) {
		return e.Tolerate(err)
	}
	e.Reason, e.Exhaustive = e.describeCutoff(Search{}, search.Cancelled), false
	e.halted = true
	return nil
}

// randomRun returns the flags that one schedule raised.
func (e *Exploration) randomRun(dice *search.Dice, found *search.Findings) (raised world.Flags, err error) {
	witness := onlooker{e.main.Referee()}
	err = e.InWorld(e.liveConfig(e.main), witness, func(w *world.World) error {
		_, raised, err = dice.Walk(e.ctx, w, w.Start(), nil, found, nil)
		e.noteLines(w)
		return err
	})
	if err == nil {
		e.Random++
		err = witness.Agrees(raised)
	}
	return raised, e.stopped(err)
}

// runRandom runs random schedules, and keeps the stories that the search has not.
func (e *Exploration) runRandom(schedules int) (err error) {
	var found search.Findings
	for n := 0; n < schedules && err == nil && e.ctx.Err() == nil; n++ {
		seed, known := search.Seed(e.main.World.Seed, n), found.Seen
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
	if err := e.simplify(e.config(Search{Target: e.main}), fresh, &found); err != nil {
		return err
	}
	for flag := range search.Each(fresh) {
		e.Finds[flag] = Find{Path: found.Path(flag)}
	}
	return nil
}

// simplify looks for the shortest stories, and where those are too far shrinks the random schedules.
func (e *Exploration) simplify(cfg world.Config, flags world.Flags, found *search.Findings) error {
	if e.Brief {
		return nil
	}
	unsettled := flags &^ world.Stuck
	if !e.Erratic {
		cfg.Reductions.Polls, cfg.Reductions.Shift = false, false // so that its paths are like the random ones
		err := e.InWorld(cfg, nil, func(w *world.World) (err error) {
			unsettled, err = e.shorten(w, Search{Size: Size{Processes: cfg.Processes}}, 0, flags, found)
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
func (e *Exploration) shrink(flag world.Flags, found *search.Findings) (err error) {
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
