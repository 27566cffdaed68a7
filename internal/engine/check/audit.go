package check

import (
	"cmp"
	"errors"
	"slices"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/replay"
	"github.com/locksim/locksim/internal/engine/search"
	"github.com/locksim/locksim/internal/engine/world"
)

var errMismatch = errors.New("the live run differs")

// An audit takes schedules until it has begun so many rounds, taken so many steps or done so much work.
// That of the main search gives code that acts at random no real chance to pass for deterministic. The
// other searches run the same code, and need only show that their own kind of step comes out the same.
var (
	mainSample = sample{rounds: 120, steps: 4000, work: 40_000}
	sideSample = sample{rounds: 8, steps: 200, work: 2000}
)

type sample struct{ rounds, steps, work int }

// Audit tests what a proof rests on. It takes a sample of a search's schedules, among them some that go on
// from each interesting moment, and runs them live, with all processes side by side and no
// reductions. Every step must come out as the search remembers it, and the referee must agree.
func (e *Exploration) Audit(s Search) (err error) {
	cached, want := e.world(s.Target), sideSample
	if cached.Config().Reductions.Twins {
		if alike, err := cached.Twins.Test(); err != nil || !alike {
			e.tellsServersApart = err == nil
			return cmp.Or(err, process.ErrLearned)
		}
	}
	var prefixes []search.Path
	if s.Target == e.main {
		want = mainSample
		for flag := range search.Each(cached.found.Seen) {
			prefixes = append(prefixes, nil, cached.found.Path(flag))
		}
	}
	prefixes = append(prefixes, nil)
	var done sample
	for n := 0; (n < len(prefixes) || done.rounds < want.rounds && done.steps < want.steps && done.work < want.work) && err == nil && !e.halted; n++ {
		search.Roll(search.Seed(^e.main.World.Seed, n), func(dice *search.Dice) {
			err = e.auditRun(s, cached, prefixes[n%len(prefixes)], dice, &done)
		})
		e.Audited++
	}
	e.collect(s, cached, false) // a schedule may have more processes than were searched with so many faults
	return e.stopped(err)
}

// RetestSelects is for the searches that were too small to notice a select that can go either way.
func (e *Exploration) RetestSelects() error {
	const fewReplays = 1000
	for _, w := range e.memories {
		if !e.Brief && w.Tree.Runs() < fewReplays {
			if err := w.Tree.Retest(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *Exploration) auditRun(s Search, searched *searchedWorld, prefix search.Path, dice *search.Dice, done *sample) error {
	cached, witness := searched.World, onlooker{s.Target.Referee()}
	return e.InWorld(e.liveConfig(s.Target), witness, func(live *world.World) error {
		remembered, actual := cached.Start().Limit(s.Faults), live.Start()
		defer func() { done.work += live.Work() }()
		var choices []world.Choice
		path, raised, err := dice.Walk(e.ctx, cached, remembered, prefix, &searched.found, func(_ world.Choice, want world.Flags) (err error) {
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

func (e *Exploration) explainMismatch(live, cached *world.World, path search.Path) error {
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
	case !e.failedAudit:
		e.failedAudit = true
		return process.ErrLearned
	}
	return &replay.DivergenceError{}
}
