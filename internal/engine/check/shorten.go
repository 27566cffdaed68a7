package check

import (
	"cmp"
	"maps"
	"slices"

	"github.com/locksim/locksim/internal/engine/search"
	"github.com/locksim/locksim/internal/engine/world"
)

// shortenStates is how far to look for a shorter story than one that is known.
const shortenStates = 400_000

// candidate is the search that has raised a flag with the fewest faults. Of several, it is the first.
type candidate struct {
	Search
	w      *searchedWorld
	faults int
	fewest bool // every schedule of its world that has fewer faults has been searched
}

// stories are the flags that each call for one.
func (e *Exploration) stories(seen world.Flags) world.Flags {
	return seen & (e.main.Violations | world.Panicked | world.Stuck)
}

// collect adds to the outcome what a search has found.
func (e *Exploration) collect(s Search, w *searchedWorld, done bool) {
	e.note(&w.found)
	for flag := range search.Each(e.stories(w.found.Seen)) {
		faults := w.found.Path(flag).Faults()
		if old, known := e.best[flag]; !known || faults < old.faults {
			e.best[flag] = candidate{s, w, faults, done || s.Target == e.main && w == e.worlds[e.main] && e.Completed.Faults >= faults-1}
		}
	}
}

func (e *Exploration) note(found *search.Findings) {
	e.Seen |= found.Seen
	for kind, n := range found.Struck {
		e.Struck[kind] = max(e.Struck[kind], n)
	}
}

// shortenAll gives each candidate its shortest schedule. Those of one world are looked for together.
func (e *Exploration) shortenAll() error {
	flags := slices.Sorted(maps.Keys(e.best))
	for _, first := range flags {
		if _, done := e.Finds[first]; done {
			continue
		}
		c, together := e.best[first], world.Flags(0)
		for _, flag := range flags {
			if other := e.best[flag]; other.w == c.w && other.faults == c.faults && other.fewest == c.fewest {
				together |= flag
			}
		}
		if err := cmp.Or(e.keep(c, together), c.w.Tree.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (e *Exploration) keep(c candidate, flags world.Flags) error {
	from := 0
	if c.fewest {
		from = c.faults
	}
	if _, err := e.shorten(c.w.World, c.Search, from, flags, &c.w.found); err != nil {
		return err
	}
	for flag := range search.Each(flags) {
		path := c.w.found.Path(flag)
		plain, err := unfold(c.w.World, path)
		if err == nil && !e.Brief && flag != world.Stuck { // or its saved schedule might depend on a select's case
			err = retest(c.w.World, path)
		}
		if err != nil {
			return err
		}
		e.Finds[flag] = Find{plain, c.w.Config().Variant, c.Pass}
	}
	return nil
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

// retest replays the histories of a schedule, to notice a select that can go either way, or memory that processes share.
func retest(w *world.World, path search.Path) error {
	histories, err := w.Histories(path)
	if err != nil {
		return err
	}
	return w.Tree.RetestThese(histories)
}

// shorten looks for each story with the fewest faults, from so many on, and then the fewest steps. It
// returns those that it did not come across again.
func (e *Exploration) shorten(w *world.World, s Search, from int, flags world.Flags, found *search.Findings) (unsettled world.Flags, err error) {
	if e.Brief {
		return 0, nil
	}
	unsettled = flags &^ world.Stuck // which is long by nature
	limits := e.limits(shortenStates)
	if e.Exhaustive {
		limits.States = max(limits.States, min(e.States, 10*shortenStates))
	} else if e.failed {
		limits.States, limits.Work = shortLook, shortLook/statesPerWork
	}
	for s.Faults = from; unsettled != 0 && s.Faults <= w.Config().Budget.Total; s.Faults++ {
		var wanted world.Flags
		for flag := range search.Each(unsettled) {
			if found.Path(flag).Faults() >= s.Faults {
				wanted |= flag
			}
		}
		if wanted == 0 {
			break
		}
		// A third process can make a story shorter, but is left out where the check could not afford it.
		if s.Faults <= 1 || e.Completed.Processes > s.Processes && e.Completed.Faults >= s.Faults {
			s.Processes = w.Config().Processes
		}
		missing, cutoff, err := search.Shortest(e.ctx, w, s.start(w), wanted, true, limits, found)
		if unsettled &^= wanted &^ missing; err != nil || cutoff == search.Cancelled {
			return 0, err
		}
	}
	return unsettled, nil
}
