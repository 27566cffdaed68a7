package check

import (
	"errors"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/replay"
	"github.com/locksim/locksim/internal/engine/search"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/fault"
)

// Outcome is what an exploration found, and how much it covered.
type Outcome struct {
	Seen   world.Flags
	Struck fault.Tally          // the most of each kind in any schedule
	Finds  map[world.Flags]Find // for each violation or incident that was seen

	Exhaustive bool
	Reason     string // why nothing is proved, or ""
	Erratic    bool   // the code is not deterministic, so nothing remembered can be trusted
	Completed  Size   // the last part that was searched in full; its Processes is 0 if there is none

	States, Replays, Random, Audited int

	Reductions world.Reductions // that the search rested on
	Lines      map[string]bool  // as from replay.Tree.Lines
}

// Find is a schedule whose last step raises a flag, in the steps that a world without reductions offers.
type Find struct {
	Path    search.Path
	Variant process.Variant
	Pass    string // "" for a random schedule
}

// Size is a part of a scenario: the schedules with at most so many processes and faults.
type Size struct{ Processes, Faults int }

// Tolerate turns the errors that only rule a proof out into the reason for that.
func (o *Outcome) Tolerate(err error) error {
	divergence, erratic := errors.AsType[*replay.DivergenceError](err)
	switch {
	case erratic && !o.Erratic:
		o.Erratic, o.Reason, o.Completed, o.Exhaustive = true, divergence.Error(), Size{}, false
	case errors.Is(err, ErrNoOpinion):
		o.Reason, o.Exhaustive = err.Error(), false
	case !erratic:
		return err
	}
	return nil
}

// LiveReductions are the fewest that a run can do with. Going on from one round to the next takes a
// replay, which erratic code would not survive.
func (o *Outcome) LiveReductions() world.Reductions { return world.Reductions{Forget: o.Erratic} }
