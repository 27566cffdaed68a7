package scenario

import (
	"errors"
	"fmt"
	"slices"

	"github.com/locksim/locksim/internal/engine/check"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/model"
)

type referee struct {
	prepared *Prepared
	recorder Recorder
}

func (r referee) Follow(o world.Observed) { r.recorder.Record(o) }

func (r referee) Agrees(raised world.Flags) error {
	return r.prepared.SecondOpinion(r.recorder.History(), raised)
}

// SecondOpinion has porcupine check a history, and compares that with what the monitor raised.
func (p *Prepared) SecondOpinion(history model.History, raised world.Flags) error {
	if len(history.Lease)+len(history.Ledger) == 0 && p.Bounds.Work == 0 { // not a lock, whatever its rules are called
		return nil
	}
	for _, property := range []model.Property{model.LeaseExclusion, model.NoLostUpdate} {
		if !slices.Contains(p.Properties, property) {
			continue
		}
		holds, err := history.Holds(property, 0)
		if errors.Is(err, model.ErrOutOfTime) {
			return fmt.Errorf("%w: %w", check.ErrNoOpinion, err)
		} else if err != nil {
			return err
		}
		if holds != (raised&p.Flag(property) == 0) {
			return fmt.Errorf("this is a bug in locksim: its monitor and porcupine disagree on %s, for the history %v", property, history)
		}
	}
	return nil
}
