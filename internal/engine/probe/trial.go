package probe

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/replay"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/fault"
)

// Trial is one schedule with no fault, in which each step is the first that is offered.
type Trial struct {
	World world.Config
	// Observe, if not nil, is shown every event.
	Observe func(world.Observed, world.Moment)
	// Until, if not nil, is called before each step, and ends the trial by returning true. It may send in visitors.
	Until func(m world.Moment, next world.Choice) bool

	// crashes, if not nil, is asked before time passes whether a process is to crash now.
	crashes func(process int8) bool
}

// Run runs the trial, and returns an error for code that cannot be checked: code that panics, never
// ends or leaves goroutines behind even when nothing is in its way.
func (p *Prober) Run(t Trial) error {
	t.World.Narrate, t.World.Farsighted = true, true
	r := p.start(t)
	r.strict = true
	err := r.takeSteps()
	if err == nil {
		p.learn(r.w, r.usedServers)
		// A second run shows at once which values cannot be seeded.
		err = unlessErratic(r.w.Tree.Recheck())
	}
	if err = cmp.Or(err, r.w.Tree.Close()); err == nil && !r.visited {
		return r.leak()
	}
	return err
}

// Measure runs the trial without the checks of Run, for code that has passed those.
func (p *Prober) Measure(t Trial) error {
	r := p.start(t)
	return unlessErratic(cmp.Or(r.takeSteps(), r.w.Tree.Close()))
}

// unlessErratic drops the error for code that is not deterministic, which the search will report.
func unlessErratic(err error) error {
	if _, erratic := errors.AsType[*replay.DivergenceError](err); erratic {
		return nil
	}
	return err
}

// run is a trial under way, and the witness of its world.
type run struct {
	Trial
	w           *world.World
	rt          *process.Runtime
	strict      bool // a panic, a leak or a job that never ends is an error
	leaksBefore int
	usedServers uint32
	visited     bool // a visitor has begun
	problem     error
}

func (p *Prober) start(t Trial) *run {
	t.World.Budget = world.Budget{}
	if t.crashes != nil {
		t.World.Budget = world.Budget{Most: fault.Tally{fault.Crash: 1}, Total: 1}
	}
	r := &run{Trial: t, rt: p.rt}
	r.leaksBefore, _ = p.rt.Leaks()
	r.w = NewWorld(p.rt, t.World, r)
	return r
}

func (r *run) takeSteps() error {
	for s := r.w.Start(); !s.Over(); {
		choices, err := r.w.Choices(s, nil)
		if err != nil {
			return err
		}
		if overdue := r.w.At(s).Overdue(); r.strict && overdue != "" {
			return fmt.Errorf("with no fault and no rival, %s", overdue)
		}
		next, done := r.choose(choices), false
		if r.Until != nil {
			if err := r.w.Look(s, func(m world.Moment) { done = r.Until(m, next) }); err != nil || done {
				return err
			}
		}
		if _, err := r.w.Step(s, next); err != nil {
			return err
		}
		if r.strict && r.problem != nil {
			return r.problem
		}
	}
	return nil
}

func (r *run) choose(choices []world.Choice) world.Choice {
	crash := slices.IndexFunc(choices, func(c world.Choice) bool { return c.Costs() && r.crashes(c.Process) })
	if crash >= 0 && choices[0].Move == world.Wait {
		return choices[crash]
	}
	return choices[slices.IndexFunc(choices, func(c world.Choice) bool { return c.Move != world.EndEarly })]
}

func (r *run) Event(s *world.State, o world.Observed) {
	if o.Kind == world.Ran {
		r.usedServers |= 1 << o.Server
	}
	if r.Observe != nil {
		r.Observe(o, r.w.At(s))
	}
	// A visitor is taken down in the middle of its job, so what it leaves behind does not count.
	if o.Kind == world.Began && int(o.Process) == r.World.Processes && !r.visited {
		r.visited, r.problem = true, cmp.Or(r.problem, r.leak())
	}
}

func (r *run) Row(_ *world.State, row world.Row) {
	if row.Flag == world.Panicked && r.problem == nil {
		r.problem = fmt.Errorf("the code under test panics with no fault and no rival: %s", row.Result)
	}
}

func (r *run) leak() error {
	if leaks, where := r.rt.Leaks(); leaks > r.leaksBefore {
		return fmt.Errorf("a goroutine or ticker is left running after the process has ended: %s. "+
			"Stop it in Release, or with p.Cleanup", where)
	}
	return nil
}
