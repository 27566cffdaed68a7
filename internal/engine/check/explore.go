package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/probe"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/search"
	"github.com/locksim/locksim/internal/engine/world"
)

const (
	// DefaultMaxStates is where exhaustive search stops unless it is told otherwise.
	DefaultMaxStates = 20_000_000
	// Running code costs much more than visiting a state, so a state limit implies one on that too.
	statesPerWork = 4
	minWork       = 500_000
	// A search with no fault needs a few replays for each process. More than this means that polls in
	// step are doubling its histories, and turns world.Reductions.PollOrder on.
	plainReplays = 100
	// shortLook is how much further a search in a hurry goes after its first failure, in states.
	shortLook = 40_000

	fallbackSchedules = 500 // when exhaustive search gives up
)

// Options say how to explore.
type Options struct {
	Brief    bool           // only verdicts are wanted, so the schedules are not shortened
	Hurry    bool           // stop soon after a required flag is raised
	Progress func(Progress) // optional; called often, from the goroutine that searches
}

// Progress is how far a check has come.
type Progress struct {
	Pass       string
	PassesLeft int // at most
	Size
	States, Schedules int
}

// Search is one exhaustive search.
type Search struct {
	Pass   string // for its finds
	Target *Target
	Size
	Variant process.Variant
	// Budget, if not nil, takes the place of the Target's.
	Budget *world.Budget
	// OtherPollOrder has polls in step run in the opposite order.
	OtherPollOrder bool
}

// Searched is what one Search covered.
type Searched struct {
	Done   bool
	States int
	Effort int // states and the running of code together, in states
	World  *world.World
}

// Exploration is one attempt at an Outcome, by any number of searches.
type Exploration struct {
	*Session
	Outcome
	Options
	PassesLeft int // for Progress

	ctx      context.Context
	main     *Target
	progress Progress

	worlds   map[*Target]*searchedWorld // of the searches in the first variant
	memories []*searchedWorld           // the first of those with each memory
	ordered  map[*Target]bool           // polls in step keep one order
	best     map[world.Flags]candidate

	failed bool                   // in a hurry, a required flag has been raised
	halted bool                   // no further search is worth making
	seeds  map[world.Flags]uint64 // of the random schedules that first raised each flag
	// visits has the answers that live runs share, for targets with that Code.
	visits     *world.World
	visitsCode string
}

// searchedWorld is a world with all that has been found in it.
type searchedWorld struct {
	*world.World
	found search.Findings
	key   memoryKey
}

type memoryKey struct {
	code       string
	patience   time.Duration
	reductions world.Reductions
}

// Explore begins an exploration, which must be closed. Main is the scenario as the user wrote it. If ctx
// ends, the outcome says what was covered. It is for use inside Adapt.
func (s *Session) Explore(ctx context.Context, main *Target, options Options) *Exploration {
	return &Exploration{Session: s, Options: options, ctx: ctx, main: main,
		Outcome: Outcome{Finds: map[world.Flags]Find{}, Reductions: s.Reductions(main), Lines: map[string]bool{}},
		worlds:  map[*Target]*searchedWorld{}, ordered: map[*Target]bool{},
		best: map[world.Flags]candidate{}, seeds: map[world.Flags]uint64{}}
}

// Close takes down the processes that are still alive.
func (e *Exploration) Close() (err error) {
	e.closeVisits()
	for _, w := range e.memories {
		err = cmp.Or(err, w.Tree.Close())
	}
	return err
}

// Context ends when the exploration must.
func (e *Exploration) Context() context.Context { return e.ctx }

// Halted reports whether there is no point in further searches.
func (e *Exploration) Halted() bool { return e.halted }

// GiveUp rules out a proof, and halts.
func (e *Exploration) GiveUp(reason string) { e.Reason, e.halted = reason, true }

// KeepsPollOrder reports whether it was the search of this target that had to put polls in one order.
func (e *Exploration) KeepsPollOrder(p *Target) bool { return e.ordered[p] }

func (e *Exploration) config(s Search) world.Config {
	r := e.Session.Reductions(s.Target)
	switch {
	case s.OtherPollOrder:
		r.PollOrder = -1
	case e.ordered[e.main] || e.ordered[s.Target]:
		r.PollOrder = 1
	}
	cfg := e.Config(s.Target, r, s.Variant)
	if s.Budget != nil {
		cfg.Budget = *s.Budget
	}
	return cfg
}

// world returns that of a target in the first variant. Targets that run the same code share what is remembered of it.
func (e *Exploration) world(p *Target) *searchedWorld {
	if w := e.worlds[p]; w != nil {
		return w
	}
	cfg := e.config(Search{Target: p})
	k := memoryKey{p.Code, cfg.Patience, cfg.Reductions}
	k.reductions.PollOrder = 0
	w := &searchedWorld{key: k}
	if at := slices.IndexFunc(e.memories, func(other *searchedWorld) bool { return other.key == k }); at >= 0 {
		first := e.memories[at]
		cfg.Probe = first.Config().Probe
		w.World = world.New(&first.Memory, cfg, nil)
	} else {
		w.World, e.memories = probe.NewWorld(e.Runtime, cfg, nil), append(e.memories, w)
	}
	e.worlds[p] = w
	return w
}

// World returns the one in which a target's first variant is searched.
func (e *Exploration) World(p *Target) *world.World { return e.world(p).World }

// Run makes a search, and adds what it finds to the outcome.
func (e *Exploration) Run(s Search) (result Searched, err error) {
	w := e.world(s.Target)
	varied := s != (Search{Pass: s.Pass, Target: s.Target, Size: s.Size})
	if varied {
		w = &searchedWorld{World: probe.NewWorld(e.Runtime, e.config(s), nil)}
		defer func() { err = cmp.Or(err, w.Tree.Close()) }()
	}
	runs := w.Tree.Runs()
	doubles := func() bool {
		return s.Faults == 0 && w.Polling().InStep && w.Config().Reductions.PollOrder == 0 && !s.Target.EveryPoll &&
			w.Tree.Runs()-runs > plainReplays*s.Processes
	}
	reason, halted := e.Reason, e.halted
	if result, err = e.cover(s, w, doubles); err != nil {
		return result, err
	}
	if !varied {
		e.Replays += w.Tree.Runs() - runs
	}
	if doubles() {
		e.Reason, e.halted, e.ordered[s.Target] = reason, halted, true
		delete(e.worlds, s.Target)
		return e.Run(s)
	}
	e.collect(s, w, result.Done)
	if s.Variant.BusyCases != 0 && result.Done { // another select may follow the case that has only now been taken
		if err := w.Tree.Retest(); err != nil {
			return result, err
		}
	}
	if !varied && !e.halted && slices.ContainsFunc(e.noteExpiries(w.World), func(expiry time.Duration) bool { return !e.main.Covers(expiry) }) {
		return result, process.ErrLearned
	}
	return result, nil
}

func (e *Exploration) cover(s Search, w *searchedWorld, enough func() bool) (Searched, error) {
	work, stopAt := w.Work(), 0
	effort := func(states int) int { return states + statesPerWork*(w.Work()-work) }
	limits := e.limits(e.maxStates())
	limits.Enough = func(states int) bool {
		if e.Hurry && stopAt == 0 && w.found.Seen&(e.main.Required|world.Panicked) != 0 {
			stopAt = effort(states) + shortLook
		}
		return stopAt != 0 && effort(states) > stopAt || enough()
	}
	e.progress = Progress{Pass: s.Pass, PassesLeft: e.PassesLeft, Size: s.Size}
	states, cutoff, err := search.Exhaust(e.ctx, w.World, s.start(w.World), limits, &w.found)
	if e.Hurry && w.found.Seen&(e.main.Required|world.Panicked) != 0 {
		e.failed = true
		e.GiveUp(e.describeCutoff(s, search.HadEnough))
	} else if cutoff != "" {
		// If only a side search is cut short, the others may still find violations.
		e.Reason, e.halted = cmp.Or(e.Reason, e.describeCutoff(s, cutoff)), e.halted || s.Target == e.main || cutoff == search.Cancelled
	}
	return Searched{Done: cutoff == "" && err == nil, States: states, Effort: effort(states), World: w.World}, err
}

func (s Search) start(w *world.World) *world.State {
	state := w.Start().Limit(s.Faults)
	if s.Processes < w.Config().Processes {
		state.Pair()
	}
	return state
}

// TestSymmetry finds out whether the code goes by the order of its random values or timestamps, as
// a queue in a sorted set does. Then it matters which process begins first, and all orders must be
// searched. Code that does not must give the very same search, of two processes and one fault, when
// they trade those values.
func (e *Exploration) TestSymmetry(pass string) error {
	s := Search{Pass: pass, Target: e.main, Size: Size{2, 1}}
	straight := &searchedWorld{World: e.World(e.main)}
	s.Variant.Mirror = true
	traded := &searchedWorld{World: probe.NewWorld(e.Runtime, e.config(s), nil)}
	defer func(hurry bool) { e.Hurry = hurry }(e.Hurry)
	e.Hurry = false // what these two find is not kept
	for _, w := range [...]*searchedWorld{straight, traded} {
		result, err := e.cover(s, w, func() bool { return false })
		if err = cmp.Or(err, traded.Tree.Close()); err != nil || !result.Done {
			return err
		}
	}
	if traded.found.Trace != straight.found.Trace {
		e.asymmetric = true
		return process.ErrLearned
	}
	return nil
}

// Conclude finds the shortest stories, and runs random schedules if the main search was not exhaustive.
func (e *Exploration) Conclude() error {
	schedules := e.main.Random
	if schedules == 0 && (e.Erratic || e.halted && !e.failed) {
		schedules = fallbackSchedules
		if e.Seen&world.Stuck != 0 {
			schedules /= 25
		}
	}
	if e.Erratic {
		e.races = nil // taking a select's case again takes replays, which such code would not survive
		e.Seen = 0
	} else if err := e.Tolerate(e.shortenAll()); err != nil {
		return err
	}
	e.Outcome.Reductions.Polls = false
	for _, w := range e.worlds {
		e.Outcome.Reductions.Polls = e.Outcome.Reductions.Polls || w.Polling().PassedOver
		e.Outcome.Reductions.PollOrder = max(e.Outcome.Reductions.PollOrder, w.Config().Reductions.PollOrder)
		e.noteLines(w.World)
	}
	return e.runRandom(schedules)
}

func (e *Exploration) noteLines(w *world.World) {
	for line, failed := range w.Tree.Lines() {
		e.Lines[line] = e.Lines[line] || failed
	}
}

func (e *Exploration) maxStates() int { return cmp.Or(e.main.MaxStates, DefaultMaxStates) }

func (e *Exploration) limits(states int) search.Limits {
	limits := search.Limits{States: states, Work: max(minWork, states/statesPerWork)}
	if e.Progress != nil {
		limits.Progress = func(n int) {
			e.progress.States = max(n, e.States)
			e.Progress(e.progress)
		}
	}
	return limits
}

func (e *Exploration) describeCutoff(s Search, cutoff search.Cutoff) string {
	advice := e.advice()
	if s.Target != e.main {
		advice = fmt.Sprintf("leave out the pass %q with Search.Skip", s.Pass)
	}
	switch cutoff {
	case search.HadEnough:
		return "not finished, because the check had already failed; Explore gives every verdict"
	case search.OutOfStates:
		return fmt.Sprintf("state limit: the search outgrew %d states; raise Search.MaxStates, or else %s", e.maxStates(), advice)
	case search.OutOfWork:
		return fmt.Sprintf("state limit: the search ran the code as often as %d states allow; raise Search.MaxStates, or else %s", e.maxStates(), advice)
	case search.OutOfMemory:
		return "state limit: the search outgrew its memory, 800 MB of states and their values; use smaller values, or else " + advice
	case search.GotStuck:
		return "in one schedule a process never ends"
	}
	return "the search was stopped: " + context.Cause(e.ctx).Error()
}

// advice names the one setting with which the search is most likely to finish.
func (e *Exploration) advice() string {
	const prefix = "the setting most likely to finish is "
	switch cfg := e.main.World; {
	case e.main.EveryPoll:
		return prefix + "Search.EveryPoll: false"
	case e.Completed.Processes != 0 && e.Completed.Faults == cfg.Budget.Total:
		return fmt.Sprint(prefix, "Processes: ", e.Completed.Processes)
	case cfg.Rounds > 1:
		return fmt.Sprint(prefix, "Rounds: ", min(2, cfg.Rounds-1))
	case cfg.Workers > 1 && cfg.Processes > 1:
		return prefix + "Processes: 1"
	case e.Completed.Faults > 0 && e.Completed.Processes == cfg.Processes:
		return fmt.Sprint(prefix, "Faults.Total: ", e.Completed.Faults)
	case cfg.Processes > 2:
		return prefix + "Processes: 2"
	case e.Completed.Processes == 0:
		return prefix + "a longer wait between the code's polls"
	}
	return prefix + "Faults with one kind of fault"
}
