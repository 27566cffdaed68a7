package reporter

import (
	"context"
	"errors"
	"slices"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/search"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/internal/output/report"
	"github.com/locksim/locksim/internal/output/schedule"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/model"
)

// Position is where some steps lead.
type Position struct {
	Story     *report.Story // all of them, with every violation marked
	Violation *report.Story // of the schedule's own property, or else a required one or an incident; or nil
	Fails     bool          // a required property is violated, or there is an incident
	Violated  []model.Property
	Now       report.Snapshot
	Options   []Option // none once the schedule has ended
}

// Option is a step that may come next.
type Option struct {
	Label  string // as in a schedule
	Detail string // the whole command, or the time to which a wait leads; may be ""
	Fault  bool
	Kind   fault.Kind // if it is one
}

// Replay runs a schedule's steps live, with its seed. With a *MisfitError it also returns the
// position before the step that does not fit.
func (s *Session) Replay(saved *schedule.Schedule) (p *Position, err error) {
	err = s.engine.Adapt(func() error {
		t, err := s.tell(saved.Pass, func(p *scenario.Prepared) world.Config { return s.configFor(p, saved) }, reading(saved.Steps))
		var misfit *MisfitError
		if errors.As(err, &misfit) {
			misfit.Wanted = saved.Steps[misfit.Step-1]
		} else if err != nil {
			return err
		}
		t.scripts, t.eitherMySQL = saved.Scripts, saved.EitherMySQL
		if p = t.position(saved.Property); slices.Contains(p.Violated, saved.Property) {
			return nil // the steps that fit have already shown what the file is about
		}
		return err
	})
	return p, err
}

// configFor gives a schedule its seed and its scripts, and its faults their lengths, whatever the code now teaches.
func (s *Session) configFor(p *scenario.Prepared, saved *schedule.Schedule) world.Config {
	cfg := s.in(world.Reductions{}, saved.Variant)(p)
	cfg.Seed = saved.Seed
	s.preloadScripts(&cfg, saved.Scripts)
	cfg.Lengths = slices.Compact(slices.Sorted(slices.Values(slices.Concat(cfg.Lengths, saved.Lengths()))))
	if saved.EitherMySQL {
		withEitherMySQL(&cfg)
	}
	return cfg
}

func (t *telling) position(about model.Property) *Position {
	p := &Position{Story: t.story(0), Now: t.names().snapshot(t.now), Options: t.next}
	for i := range p.Options {
		p.Options[i].Detail = t.names().Replace(p.Options[i].Detail)
	}
	for _, property := range t.prepared.Properties {
		if t.raised&t.prepared.Flag(property) != 0 {
			p.Violated = append(p.Violated, property)
		}
	}
	preferred := append([]model.Property{about}, t.prepared.Required...)
	if p.Fails = t.firstViolation(t.prepared.Required) != 0; p.Fails && !slices.Contains(t.prepared.Required, about) {
		preferred = t.prepared.Required
	}
	if flag := t.firstViolation(preferred); flag != 0 {
		p.Violation = t.story(flag)
	}
	return p
}

// Hint is the start of a shortest way to a violation.
type Hint struct {
	Label    string
	Steps    int
	Property model.Property
}

const hintStates = 2_000_000

// Hint looks, from where the steps lead, for the way with the fewest faults and then steps to violate
// a required property that they have not yet. If it finds none, certain says that there is none.
func (s *Session) Hint(ctx context.Context, steps []schedule.Step) (hint *Hint, certain bool, err error) {
	err = s.engine.Adapt(func() error {
		t, err := s.tell("", s.in(world.Reductions{}, process.Variant{}), reading(steps))
		if err != nil {
			return err
		}
		var wanted world.Flags
		for _, p := range s.engine.Main.Required {
			wanted |= s.engine.Main.Flag(p) &^ t.raised
		}
		var found search.Findings
		if certain, err = s.searchOn(ctx, t.path, wanted, &found); err != nil {
			return err
		}
		for flag := range search.Each(found.Seen & wanted) {
			rest := found.Path(flag)
			if t, err = s.tell("", s.in(world.Reductions{}, process.Variant{}), following(append(t.path, rest[0]))); err == nil {
				hint = &Hint{Label: t.steps[len(steps)].Label, Steps: len(rest), Property: s.property(flag)}
			}
			break
		}
		return err
	})
	return hint, certain, err
}

func (s *Session) searchOn(ctx context.Context, path search.Path, wanted world.Flags, found *search.Findings) (certain bool, err error) {
	// The steps so far need not have begun the processes in order.
	main := &s.engine.Main.Target
	err = s.engine.InWorld(s.engine.Config(main, world.Reductions{Forget: s.engine.Reductions(main).Forget}, process.Variant{}), nil, func(w *world.World) error {
		state := w.Start()
		for _, c := range path {
			if _, err := w.Step(state, c); err != nil {
				return err
			}
		}
		limits := search.Limits{States: hintStates, Work: hintStates}
		for faults := state.Faults(); faults <= s.engine.Main.World.Budget.Total && found.Seen&wanted == 0; faults++ {
			_, cutoff, err := search.Shortest(ctx, w, new(world.State).Set(state).Limit(faults), wanted, false, limits, found)
			if certain = cutoff == ""; err != nil || !certain {
				return err
			}
		}
		return nil
	})
	return certain, err
}
