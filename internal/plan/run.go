package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/engine/check"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/replay"
	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/internal/scenario"
)

// Outcome is what a check found, and what its passes covered.
type Outcome struct {
	check.Outcome
	Passes   []Coverage        // of the passes that vary the scenario, as far as the check came
	Variants []process.Variant // that Chance searched
	Tried    fault.Tally       // not 0 for each kind that was allowed in some search, or cannot matter
	// FewerProcesses, if not 0, is the number with which several faults were searched, since more would have cost too much.
	FewerProcesses int
}

// Coverage is what became of one pass.
type Coverage struct {
	Name, What string
	States     int
	Complete   bool
	NotNeeded  string // why it was not run; "" if it was
}

// run is one attempt at an Outcome.
type run struct {
	*Session
	*check.Exploration
	outcome  Outcome
	row      pass
	searched map[check.Size]check.Searched // of Main
	varied   []check.Search                // of the passes that vary the scenario
	draws    []int                         // see replay.Tree.Jitter
}

// Explore runs the passes. If ctx ends, the outcome says what was covered. It is for use inside Adapt.
func (s *Session) Explore(ctx context.Context, options check.Options) (_ *Outcome, err error) {
	r := &run{Session: s, Exploration: s.Session.Explore(ctx, &s.Main.Target, options), searched: map[check.Size]check.Searched{}}
	defer func() { err = cmp.Or(err, r.Close()) }()
	if !r.skips(Faults) {
		r.outcome.Tried = s.Main.World.Budget.Most
	}
	if s.Main.Random > 0 {
		r.Reason = "random search"
	} else if err := r.Tolerate(r.runPasses()); err != nil {
		return nil, err
	}
	err = r.Conclude()
	r.outcome.Outcome = r.Outcome
	return &r.outcome, err
}

func (r *run) skips(name string) bool { return slices.Contains(r.Scenario.Skip, name) }

func (r *run) runPasses() error {
	rows := slices.DeleteFunc(slices.Clone(passes), func(p pass) bool {
		return p.name != Faults && r.skips(p.name) || p.vary != nil && !r.Scenario.Planned() && (p.always == nil || !p.always(r))
	})
	for i, row := range rows {
		if r.Halted() {
			return nil
		}
		r.row, r.PassesLeft = row, passesAfter(rows, i)
		search := row.search
		if search == nil {
			search = (*run).searchVaried
		}
		if err := search(r); err != nil {
			return r.inPass(err)
		}
	}
	r.Exhaustive = r.Reason == ""
	return nil
}

func passesAfter(rows []pass, i int) int {
	left := map[string]bool{}
	for _, row := range rows[i+1:] {
		left[row.name] = true
	}
	delete(left, rows[i].name)
	delete(left, Planner)
	return len(left)
}

// inPass adds the name of the pass to an error, since the scenario as it was written may run without it.
func (r *run) inPass(err error) error {
	if r.row.vary == nil || errors.Is(err, process.ErrLearned) {
		return err
	}
	where := fmt.Sprintf("in the pass %q (%s), which Search.Skip can leave out", r.row.name, r.row.what)
	if divergence, ok := errors.AsType[*replay.DivergenceError](err); ok {
		return &replay.DivergenceError{Where: divergence.Where + ", " + where}
	}
	return fmt.Errorf("%s: %w", where, err)
}

// searchVaried is the search of a row that varies the scenario.
func (r *run) searchVaried() error {
	covered := Coverage{Name: r.row.name, What: r.row.what}
	defer func() { r.outcome.Passes = append(r.outcome.Passes, covered) }()
	if r.row.needless != nil {
		covered.NotNeeded = r.row.needless(r)
	}
	settings := r.Scenario.Settings
	r.row.vary(r.Session, &settings)
	// A pass that raises a number only borrows the scenario's faults, and may not run at all.
	if r.row.field == "" {
		for kind, n := range scenario.Most(settings.Faults) {
			r.outcome.Tried[kind] |= n
		}
	}
	if covered.NotNeeded != "" {
		return nil
	}
	p, err := r.Prepared(r.row.name)
	if errors.Is(err, scenario.ErrNotNeeded) {
		covered.NotNeeded = strings.TrimPrefix(err.Error(), scenario.ErrNotNeeded.Error()+": ")
		return nil
	} else if err != nil {
		return err
	}
	s := check.Search{Pass: r.row.name, Target: &p.Target, Size: check.Size{Processes: p.World.Processes, Faults: p.World.Budget.Total}}
	result, err := r.Run(s)
	covered.States, covered.Complete = result.States, result.Done
	r.States += result.States
	r.varied = append(r.varied, s)
	return err
}

// searchMain searches a part of the scenario as it was written.
func (r *run) searchMain(size check.Size) error {
	if r.Halted() {
		return nil
	}
	result, err := r.Run(check.Search{Pass: Faults, Target: &r.Main.Target, Size: size})
	// Each search includes the one before it, or has at least grown far beyond it.
	r.States += result.States - r.searched[r.Completed].States
	if r.searched[size] = result; result.Done {
		r.Completed = size
	}
	return err
}

// hasPairs reports whether a search of two processes is a part of the whole.
func (r *run) hasPairs() bool { return r.Main.Fewer && r.Main.World.Processes > 2 }

func (r *run) mostFaults() int {
	if r.skips(Faults) {
		return 0
	}
	return r.Main.World.Budget.Total
}

// singleFaults searches with no fault and then with one, each time with two processes first.
func (r *run) singleFaults() error {
	for faults := range min(1, r.mostFaults()) + 1 {
		if r.hasPairs() {
			if err := r.searchMain(check.Size{Processes: 2, Faults: faults}); err != nil {
				return err
			}
		}
		if err := r.searchMain(check.Size{Processes: r.Main.World.Processes, Faults: faults}); err != nil {
			return err
		}
	}
	return nil
}

// severalFaults goes on from there. In a plan, it leaves out the third process from the first size at
// which that is not cheap, unless the user has asked for so many.
func (r *run) severalFaults() error {
	for faults := 2; faults <= r.mostFaults(); faults++ {
		if r.hasPairs() {
			if err := r.searchMain(check.Size{Processes: 2, Faults: faults}); err != nil || r.Halted() {
				return err
			}
			if r.Scenario.Planned() && r.Scenario.Processes == 0 && (r.outcome.FewerProcesses != 0 || !r.isCheap(faults)) {
				r.outcome.FewerProcesses = 2
				continue
			}
		}
		if err := r.searchMain(check.Size{Processes: r.Main.World.Processes, Faults: faults}); err != nil {
			return err
		}
	}
	return nil
}

// isCheap estimates the search of all processes with so many faults: it is larger than that of two by
// about as much as it was with one fault less. It goes by counts, so it is the same on every machine.
func (r *run) isCheap(faults int) bool {
	const cheapStates, cheapEffort = 80_000, 60_000
	pair := r.searched[check.Size{Processes: 2, Faults: faults}]
	allBefore := r.searched[check.Size{Processes: r.Main.World.Processes, Faults: faults - 1}]
	pairBefore := r.searched[check.Size{Processes: 2, Faults: faults - 1}]
	return pair.States*allBefore.States <= cheapStates*pairBefore.States && pair.Effort <= cheapEffort
}

// verify tests what the searches so far rest on. No Skip leaves it out.
func (r *run) verify() (err error) {
	if r.Reason != "" {
		return nil
	}
	if doubt := r.Session.Runtime.DoubtProofs(r.Context()); doubt != "" {
		r.GiveUp(doubt)
		r.Completed = check.Size{}
		return nil
	}
	if err := r.RetestSelects(); err != nil {
		return err
	}
	main := r.World(&r.Main.Target)
	if r.draws, err = main.Tree.Jitter(); err != nil {
		return err
	}
	// With jitter, other random values mean other times, so the two searches of that test cannot be compared.
	if r.usesSymmetry() && len(r.draws) == 0 {
		if err := r.TestSymmetry(Faults); err != nil || r.Halted() {
			return err
		}
	}
	if err := r.Audit(check.Search{Pass: Faults, Target: &r.Main.Target, Size: check.Size{Processes: r.Main.World.Processes, Faults: r.mostFaults()}}); err != nil {
		return err
	}
	for _, s := range r.varied {
		if err := r.Audit(s); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) usesSymmetry() bool {
	return r.Outcome.Reductions.Symmetry && r.Main.World.Processes*r.Main.World.Workers > 1
}
