package plan

import (
	"slices"

	"github.com/locksim/locksim/internal/engine/check"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/replay"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/fault"
)

// chance has a row for each thing that is down to chance in production. If the code has been seen to go by
// that thing, the scenario is searched again with other outcomes of it, and at most one fault.
var chance = []pass{
	{name: Chance, search: (*run).otherClocks,
		assumes: "it does not matter what the clock reads, which random values come up, or which of two ready goroutines or timers goes first"},
	{name: Chance, search: (*run).otherDraws},
	{name: Chance, search: (*run).otherOrders},
	{name: Chance, search: (*run).equalDraws},
	{name: Chance, search: func(r *run) error { return r.searchVariants(r.Main.Variants...) }},
	{name: Chance, search: (*run).frozenTimers},
	{name: Chance, search: (*run).tradedDraws},
	{name: Chance, search: (*run).otherSelectCases},
	{name: Chance, search: (*run).otherPollOrder},
	{name: Chance, search: (*run).otherTimerOrder}, // last, as timers may tie in one of the other variants only
}

// chanceSearch is the scenario as it was written, with at most one fault.
func (r *run) chanceSearch(v process.Variant) check.Search {
	return check.Search{Pass: Chance, Target: &r.Main.Target, Variant: v, Size: check.Size{Processes: r.Main.World.Processes, Faults: min(1, r.mostFaults())}}
}

func (r *run) searchVariants(variants ...process.Variant) error {
	for _, v := range variants {
		if _, err := r.searchVariant(r.chanceSearch(v)); err != nil {
			return err
		}
	}
	return nil
}

// searchVariant lists the variant as covered if its search comes to an end.
func (r *run) searchVariant(s check.Search) (check.Searched, error) {
	if r.Halted() {
		return check.Searched{}, nil
	}
	result, err := r.Run(s)
	if result.Done && s.Variant != (process.Variant{}) && !s.Variant.SelectRaces {
		r.outcome.Variants = append(r.outcome.Variants, s.Variant)
	}
	return result, err
}

// extraDraw is for the nth of the variants that are there for another reason. Jitter can only be sampled,
// so they try more of it, at no cost. Such draws go by the time, which rules them out under Shift.
func (r *run) extraDraw(n int) int {
	if len(r.draws) == 0 || r.Outcome.Reductions.Shift {
		return 0
	}
	return process.FirstMixedDraw + n
}

func (r *run) otherClocks() error {
	if r.Outcome.Reductions.Shift || r.Main.OwnClock {
		return nil
	}
	for i, clock := range check.OtherClocks {
		if err := r.searchVariants(process.Variant{Clock: clock, Draw: r.extraDraw(i)}); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) otherDraws() error {
	for _, draw := range r.draws {
		if err := r.searchVariants(process.Variant{Draw: draw}); err != nil {
			return err
		}
	}
	return nil
}

// otherOrders is for maps and goroutines, whose order only locksim test can change.
func (r *run) otherOrders() error {
	orders, err := r.World(&r.Main.Target).Tree.Orders()
	for i := 0; i < len(orders) && err == nil; i++ {
		err = r.searchVariants(process.Variant{Order: orders[i]})
	}
	return err
}

// equalDraws is for random values that are too short to be unique.
func (r *run) equalDraws() error {
	if short, err := r.World(&r.Main.Target).Tree.DrawsOnlyShortValues(); err != nil || !short {
		return err
	}
	return r.searchVariants(process.Variant{Alike: true})
}

// frozenTimers allows only a pause, since with any other fault nothing would differ.
func (r *run) frozenTimers() error {
	if r.Main.World.Budget.Most[fault.Pause] == 0 || r.mostFaults() == 0 || !r.World(&r.Main.Target).Tree.ActsOnTimers() {
		return nil
	}
	s := r.chanceSearch(process.Variant{Frozen: true})
	s.Budget = &world.Budget{Most: fault.Tally{fault.Pause: 1}, Total: 1}
	_, err := r.searchVariant(s)
	return err
}

// tradedDraws stands in for the test of symmetry where jitter rules that out.
func (r *run) tradedDraws() error {
	if !r.usesSymmetry() || len(r.draws) == 0 {
		return nil
	}
	return r.searchVariants(process.Variant{Mirror: true})
}

// otherSelectCases goes through every pass, since any fault may leave a select with two ready cases. Then it
// allows all the scenario's faults, if that is cheap, or if some select has not had two ready cases so far.
func (r *run) otherSelectCases() error {
	const cheapStates = 5000
	unseen := r.Session.SelectRaces()
	if len(unseen) == 0 {
		return nil
	}
	for _, s := range append([]check.Search{r.chanceSearch(process.Variant{})}, r.varied...) {
		if err := r.everyCase(s, unseen); err != nil {
			return err
		}
	}
	if r.Completed.Faults <= 1 || len(unseen) == 0 && r.searched[r.Completed].States > cheapStates {
		return nil
	}
	return r.everyCase(check.Search{Pass: Chance, Target: &r.Main.Target, Size: r.Completed}, unseen)
}

// everyCase tries every way in which the selects of one history can go. How many there are shows on the way.
// It deletes the places of those selects from unseen.
func (r *run) everyCase(s check.Search, unseen replay.SelectRaces) error {
	const mostRaces = 4
	// After one race it goes on to 2, where that takes the quiet case, to learn whether a second follows.
	for busy, races := uint8(1), 0; busy == 1 || races > 0 && int(busy) < max(3, 1<<races); busy++ {
		s.Variant = process.Variant{SelectRaces: true, BusyCases: busy}
		result, err := r.searchVariant(s)
		if err != nil || !result.Done {
			return err
		}
		for place := range result.World.Tree.Raced() {
			delete(unseen, place)
		}
		if races = max(races, result.World.Tree.MostRaces()); races > mostRaces {
			return &replay.DivergenceError{}
		}
		if busy < 1<<races && !slices.Contains(r.outcome.Variants, s.Variant) {
			r.outcome.Variants = append(r.outcome.Variants, s.Variant)
		}
	}
	return nil
}

// otherPollOrder is for each search that had to keep polls in one order.
func (r *run) otherPollOrder() error {
	for _, s := range append([]check.Search{r.chanceSearch(process.Variant{})}, r.varied...) {
		if !r.KeepsPollOrder(s.Target) {
			continue
		}
		s.OtherPollOrder = true
		if _, err := r.searchVariant(s); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) otherTimerOrder() error {
	if !r.Session.Runtime.Tied() {
		return nil
	}
	return r.searchVariants(process.Variant{Reverse: true, Draw: r.extraDraw(len(check.OtherClocks))})
}
