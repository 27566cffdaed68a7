package check

import (
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/replay"
	"github.com/locksim/locksim/internal/engine/search"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/fault"
)

// OtherClocks are added to the epoch, which is noon, for code that reads the clock. The first lies a
// millisecond before a new second, minute, hour and day, where cutting a time down loses the most. The
// second is one that rounding moves down too.
var OtherClocks = [...]time.Duration{12*time.Hour - time.Millisecond, 7*time.Minute + 29400*time.Millisecond}

// vary searches again, with at most one fault, for each thing that is down to chance in production
// and that the code has been seen to go by. It reports whether all those searches came to their end.
func (e *exploration) vary(cached *world.World) (done bool, err error) {
	if doubt := e.Runtime.DoubtNames(e.ctx); doubt != "" {
		e.Reason, e.Completed = doubt, Size{}
		return false, nil
	}
	const fewReplays = 1000
	if !e.Brief && cached.Tree.Runs() < fewReplays {
		if err := cached.Tree.Retest(); err != nil {
			return false, err
		}
	}
	draws, err := cached.Tree.Jitter()
	if err != nil {
		return false, err
	}
	var variants []process.Variant
	for _, draw := range draws {
		variants = append(variants, process.Variant{Draw: draw})
	}
	orders, err := cached.Tree.Orders()
	if err != nil {
		return false, err
	}
	for _, order := range orders {
		variants = append(variants, process.Variant{Order: order})
	}
	if short, err := cached.Tree.DrawsOnlyShortValues(); err != nil {
		return false, err
	} else if short {
		variants = append(variants, process.Variant{Alike: true})
	}
	cfg := cached.Config()
	cfg.Probe = nil
	// Jitter can only be sampled, so the variants that are there for other reasons try more of it, at no
	// cost. Such draws go by the time, which rules them out under Shift.
	mixed := func(n int) int {
		if len(draws) == 0 || cfg.Reductions.Shift {
			return 0
		}
		return process.FirstMixedDraw + n
	}
	if !cfg.Reductions.Shift && !e.Plan.OwnClock {
		for i, clock := range OtherClocks {
			variants = slices.Insert(variants, i, process.Variant{Clock: clock, Draw: mixed(i)})
		}
	}
	variants = append(variants, e.Plan.Variants...)
	if cfg.Budget.Most[fault.Pause] > 0 && cached.Tree.ActsOnTimers() {
		variants = append(variants, process.Variant{Frozen: true})
	}
	if cfg.Reductions.Symmetry && cfg.Processes*cfg.Workers > 1 {
		if len(draws) > 0 { // other random values mean other times, so the two searches cannot be compared
			variants = append(variants, process.Variant{Mirror: true})
		} else if done, err := e.testSymmetry(cached); !done {
			return false, err
		}
	}
	if done, err := e.searchVariants(cfg, variants...); !done {
		return false, err
	}
	if done, err := e.searchTosses(cfg); !done {
		return false, err
	}
	if other := cfg; cfg.Reductions.PollOrder != 0 {
		other.Reductions.PollOrder = -1
		if done, _, err := e.searchVariant(other, 1); !done {
			return false, err
		}
	}
	if e.Runtime.Tied() { // asked last, as timers may tie in one of the other variants only
		return e.searchVariants(cfg, process.Variant{Reverse: true, Draw: mixed(len(OtherClocks))})
	}
	return true, nil
}

func (e *exploration) searchVariants(cfg world.Config, variants ...process.Variant) (done bool, err error) {
	for _, v := range variants {
		varied := e.Config(cfg.Reductions, v)
		if v.Frozen { // with any other fault, nothing would differ
			varied.Budget = world.Budget{Most: fault.Tally{fault.Pause: 1}, Total: 1}
		}
		if done, _, err := e.searchVariant(varied, 1); !done {
			return false, err
		}
		e.Variants = append(e.Variants, v)
	}
	return true, nil
}

// searchTosses allows one fault, or all of them if it takes more than one to toss any coin.
func (e *exploration) searchTosses(cfg world.Config) (done bool, err error) {
	listed := len(e.Variants)
	if done, err = e.searchSides(cfg, 1); !done || len(e.Variants) > listed || cfg.Budget.Total <= 1 {
		return done, err
	}
	return e.searchSides(cfg, cfg.Budget.Total)
}

// searchSides tries every way in which the coins of one history can fall. How many there are shows on the way.
func (e *exploration) searchSides(cfg world.Config, faults int) (done bool, err error) {
	const mostCoins = 3
	// It goes on to 2, where the first coin falls quiet, to learn whether a second follows that.
	for busy, coins := uint8(1), 0; len(e.tosses) > 0 && int(busy) < max(3, 1<<coins); busy++ {
		v := process.Variant{Tosses: true, Busy: busy}
		done, tossed, err := e.searchVariant(e.Config(cfg.Reductions, v), faults)
		if coins = max(coins, tossed); done && coins > mostCoins {
			return false, &replay.DivergenceError{}
		} else if !done {
			return false, err
		}
		if busy < 1<<coins {
			e.Variants = append(e.Variants, v)
		}
	}
	return true, nil
}

// searchVariant also returns world.World.Coins.
func (e *exploration) searchVariant(cfg world.Config, faults int) (done bool, coins int, err error) {
	err = e.InWorld(cfg, nil, func(w *world.World) (err error) {
		var found search.Findings
		if _, done, err = e.cover(w, Size{cfg.Processes, min(faults, cfg.Budget.Total)}, &found); err != nil {
			return err
		}
		if coins = w.Tree.MostRaces(); cfg.Variant.Busy != 0 {
			if err := w.Tree.Retest(); err != nil {
				return err
			}
		}
		return e.keepNew(w, &found)
	})
	return done && err == nil, coins, err
}

// keepNew is keep for what the first variant did not show.
func (e *exploration) keepNew(w *world.World, found *search.Findings) error {
	found.Seen &^= e.found.Seen
	return e.keep(w, found)
}

// testSymmetry finds out whether the code goes by the order of its random values or timestamps, as
// a queue in a sorted set does. Then it matters which process begins first, and all orders must be
// searched. Code that does not must give the very same search, of two processes and one fault, when
// they trade those values. It reports whether the test could be finished.
func (e *exploration) testSymmetry(cached *world.World) (done bool, err error) {
	var straight, traded search.Findings
	size := Size{2, 1}
	if _, done, err = e.cover(cached, size, &straight); !done {
		return false, err
	}
	err = e.InWorld(e.Config(cached.Config().Reductions, process.Variant{Mirror: true}), nil, func(mirrored *world.World) (err error) {
		_, done, err = e.cover(mirrored, size, &traded)
		return err
	})
	if done && err == nil && traded.Trace != straight.Trace {
		e.asymmetric, err = true, process.ErrLearned
	}
	return done && err == nil, err
}
