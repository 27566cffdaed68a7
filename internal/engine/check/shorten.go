package check

import (
	"github.com/locksim/locksim/internal/engine/replay"
	"github.com/locksim/locksim/internal/engine/search"
	"github.com/locksim/locksim/internal/engine/world"
)

// shortenStates is how far to look for a shorter story than one that is known.
const shortenStates = 400_000

// stories are the flags that each call for one.
func (e *exploration) stories(seen world.Flags) world.Flags {
	return seen & (e.Plan.Violations | world.Panicked | world.Stuck)
}

// keep adds to the outcome what was found in a world, with the shortest schedule for each new story.
func (e *exploration) keep(w *world.World, found *search.Findings) error {
	var fresh world.Flags
	for flag := range search.Each(e.stories(found.Seen)) {
		if old, known := e.Finds[flag]; !known || found.Path(flag).Faults() < old.Path.Faults() {
			fresh |= flag
		}
	}
	if _, err := e.shorten(w, fresh, found); err != nil {
		return err
	}
	e.note(found)
	for flag := range search.Each(fresh) {
		plain, err := unfold(w, found.Path(flag))
		if err == nil && !e.Brief && flag != world.Stuck { // or its saved schedule might hang on a coin
			err = retest(w, found.Path(flag))
		}
		if err != nil {
			return err
		}
		e.Finds[flag] = Find{plain, w.Config().Variant}
	}
	return nil
}

func (e *exploration) note(found *search.Findings) {
	e.Seen |= found.Seen
	for kind, n := range found.Struck {
		e.Struck[kind] = max(e.Struck[kind], n)
	}
}

// unfold adds to a path the polls that its world passed over.
func unfold(w *world.World, path search.Path) (plain search.Path, err error) {
	s := w.Start()
	for _, c := range path {
		if _, err := w.Step(s, c); err != nil {
			return nil, err
		}
		plain = append(plain, w.Trail()...)
	}
	return plain, nil
}

// retest replays the histories of a schedule often enough to notice a select that can go either way.
func retest(w *world.World, path search.Path) error {
	var histories []replay.ID
	s := w.Start()
	for _, c := range path {
		if _, err := w.Step(s, c); err != nil {
			return err
		}
		histories = s.Histories(histories)
	}
	return w.Tree.RetestThese(histories)
}

// shorten looks for each story with the fewest faults, then the fewest steps. It returns those that
// it did not come across again.
func (e *exploration) shorten(w *world.World, flags world.Flags, found *search.Findings) (unsettled world.Flags, err error) {
	if e.Brief {
		return 0, nil
	}
	unsettled = flags &^ world.Stuck // which is long by nature
	limits := e.limits(shortenStates)
	if e.Exhaustive {
		limits.States = max(limits.States, min(e.States, 10*shortenStates))
	} else if e.enough != 0 {
		limits.States, limits.Work = shortLook, shortLook/statesPerWork
	}
	covered := 0 // below this, the fewest faults are known exactly
	if e.Completed.Processes == e.Plan.World.Processes {
		covered = e.Completed.Faults + 1
	}
	for faults := 0; unsettled != 0 && faults <= e.Plan.World.Budget.Total; faults++ {
		var wanted world.Flags
		for flag := range search.Each(unsettled) {
			if best := found.Path(flag).Faults(); best == faults || best > faults && faults >= covered {
				wanted |= flag
			}
		}
		if wanted == 0 {
			continue
		}
		missing, cutoff, err := search.Shortest(e.ctx, w, w.Start().Limit(faults), wanted, true, limits, found)
		if unsettled &^= wanted &^ missing; err != nil || cutoff == search.Cancelled {
			return 0, err
		}
	}
	return unsettled, nil
}
