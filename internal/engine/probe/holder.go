package probe

import (
	"errors"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/world"
)

// This file measures for how long a dead holder keeps others out. It never reads the servers' data. It sees when
// another process gets in: one that arrives later (KeptOut), or one that was running all along (TimeToReplace).

// Newcomer is a job that tries to get in, on a copy of the servers.
type Newcomer struct {
	Visit  world.Visit
	GetsIn func(world.Answer) bool
}

// KeptOut returns, to the millisecond, how much later than m the newcomer must arrive to get in, if every other
// process stops dead at m with its connections open. The newcomer is taken not to get in at once. The result is 0 if
// it does not get in after most either. The guess is tried first.
func KeptOut(m world.Moment, n Newcomer, guess, most time.Duration) time.Duration {
	const grain = time.Millisecond
	getsIn := func(after time.Duration) bool {
		n.Visit.After = after
		return n.GetsIn(m.Ask(n.Visit))
	}
	guess = guess.Round(grain)
	if getsIn(guess+grain) && !getsIn(guess) {
		return guess + grain
	}
	low, high := time.Duration(0), max(grain, guess)
	for ; !getsIn(high); low, high = high, min(most, 4*high) {
		if high >= most {
			return 0
		}
	}
	for high-low > grain {
		if middle := ((low + high) / 2).Round(grain); getsIn(middle) {
			high = middle
		} else {
			low = middle
		}
	}
	return high
}

// MaxSteps is the most steps for which a trial of code that never ends is followed.
const MaxSteps = 10_000

// Replacement is what came of crashing the holder.
type Replacement struct {
	Replaced bool
	After    time.Duration // from the crash until another process won
	TooSlow  bool          // nobody had won when the trial reached MaxSteps
}

// TimeToReplace runs all the processes of a world, and crashes the first that wins once it is idle, but not before
// the given time. Wins reports whether an event makes its process the holder.
func (p *Prober) TimeToReplace(cfg world.Config, notBefore time.Duration, wins func(world.Observed) bool) (r Replacement, err error) {
	const nobody = -1
	holder, crashed, steps := int8(nobody), false, 0
	var now, crashedAt time.Duration
	err = p.Run(Trial{
		World: cfg,
		Observe: func(o world.Observed, _ world.Moment) {
			switch now = o.At; {
			case o.Kind == world.Crashed:
				crashed, crashedAt = true, now
			case !wins(o):
			case holder == nobody:
				holder = o.Process
			case crashed && !r.Replaced:
				r.Replaced, r.After = true, now-crashedAt
			}
		},
		Until: func(world.Moment, world.Choice) bool {
			steps++
			r.TooSlow = !r.Replaced && steps > MaxSteps
			return r.Replaced || r.TooSlow
		},
		crashes: func(process int8) bool { return process == holder && now >= notBefore },
	})
	if errors.Is(err, process.ErrLearned) {
		return r, err
	}
	return r, nil // whatever else goes wrong after a crash is for the search to tell
}
