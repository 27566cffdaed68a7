package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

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

// Progress is how far a search has come.
type Progress struct {
	Size
	States, Schedules int
}

// exploration is one attempt at an Outcome.
type exploration struct {
	*Session
	Outcome
	Options
	ctx     context.Context
	size    Size                   // of the search under way
	found   search.Findings        // in the first variant
	seeds   map[world.Flags]uint64 // of the random schedules that first raised each flag
	visits  *world.World           // see liveConfig
	visited int                    // states, in the searches that have ended
	enough  int                    // the effort at which to stop in a hurry; 0 until something fails
}

// Explore looks for every flag. If ctx ends, the outcome says what was covered. It is for use inside Adapt.
func (s *Session) Explore(ctx context.Context, options Options) (*Outcome, error) {
	e := &exploration{Session: s, Options: options, ctx: ctx, seeds: map[world.Flags]uint64{}}
	e.Finds, e.Outcome.Reductions = map[world.Flags]Find{}, s.Reductions()
	defer e.closeVisits()
	return &e.Outcome, s.InWorld(s.Config(s.Reductions(), process.Variant{}), nil, e.search)
}

func (e *exploration) search(cached *world.World) error {
	schedules := e.Plan.Random
	if schedules > 0 {
		e.Reason = "random search"
	} else if err := e.Tolerate(e.exhaust(cached)); err != nil {
		return err
	}
	if schedules == 0 && e.Reason != "" && (e.enough == 0 || e.Erratic) {
		schedules = fallbackSchedules
		if e.found.Seen&world.Stuck != 0 {
			schedules /= 25
		}
	}
	if e.Erratic {
		e.tosses = nil // tossing again takes replays, which such code would not survive
		e.found, e.Seen, e.Finds = search.Findings{}, 0, map[world.Flags]Find{}
	} else if err := e.Tolerate(e.keep(cached, &e.found)); err != nil {
		return err
	}
	e.Outcome.Reductions.Polls = cached.Polling().PassedOver
	return e.wander(cached, schedules)
}

// sizes lists the parts to search, small ones first. The last is the whole.
func (e *exploration) sizes() (list []Size) {
	all := e.Plan.World.Processes
	for faults := range e.Plan.World.Budget.Total + 1 {
		if e.Plan.Fewer && all > 2 {
			list = append(list, Size{2, faults})
		}
		list = append(list, Size{all, faults})
	}
	return list
}

func start(w *world.World, size Size) *world.State {
	s := w.Start().Limit(size.Faults)
	if size.Processes < w.Config().Processes {
		s.Pair()
	}
	return s
}

func (e *exploration) maxStates() int { return cmp.Or(e.Plan.MaxStates, DefaultMaxStates) }

func (e *exploration) limits(states int) search.Limits {
	limits := search.Limits{States: states, Work: max(minWork, states/statesPerWork)}
	if e.Progress != nil {
		limits.Progress = func(n int) { e.Progress(Progress{Size: e.size, States: max(n, e.States)}) }
	}
	return limits
}

// cover searches one part, and reports whether it came to its end.
func (e *exploration) cover(w *world.World, size Size, found *search.Findings) (states int, done bool, err error) {
	limits := e.limits(e.maxStates())
	if e.Hurry {
		limits.Enough = func(states int) bool {
			effort := e.visited + states + statesPerWork*w.Work()
			if e.enough == 0 && found.Seen&(e.Plan.Required|world.Panicked) != 0 {
				e.enough = effort + shortLook
			}
			return e.enough != 0 && effort > e.enough
		}
	}
	doubles := func() bool {
		return size.Faults == 0 && w.Polling().InStep && e.beat == 0 && !e.Plan.EveryPoll && w.Tree.Runs() > plainReplays*size.Processes
	}
	enough := limits.Enough
	limits.Enough = func(states int) bool { return doubles() || enough != nil && enough(states) }
	e.size = size
	states, cutoff, err := search.Exhaust(e.ctx, w, start(w, size), limits, found)
	if err == nil && doubles() {
		e.beat = 1
		return states, false, process.ErrLearned
	}
	if e.visited += states; cutoff != "" {
		e.Reason = e.describeCutoff(cutoff)
	}
	return states, cutoff == "" && err == nil, err
}

func (e *exploration) exhaust(w *world.World) error {
	defer func() { e.Lines = w.Tree.Lines() }()
	for _, size := range e.sizes() {
		states, done, err := e.cover(w, size, &e.found)
		if e.States, e.Replays = states, w.Tree.Runs(); !done {
			return err
		}
		if slices.ContainsFunc(e.noteExpiries(w), func(expiry time.Duration) bool { return !e.Plan.Covers(expiry) }) {
			return process.ErrLearned
		}
		e.Completed = size
	}
	if e.enough != 0 && e.found.Seen&e.Plan.Required == e.Plan.Required {
		e.Reason = e.describeCutoff(search.HadEnough)
		return nil
	}
	if done, err := e.vary(w); !done {
		return err
	}
	e.Exhaustive = true
	return e.audit(w)
}

func (e *exploration) describeCutoff(cutoff search.Cutoff) string {
	switch cutoff {
	case search.HadEnough:
		return "not finished, because the check had already failed; Explore gives every verdict"
	case search.OutOfStates:
		return fmt.Sprintf("state limit: the search outgrew %d states; raise Search.MaxStates, or else %s", e.maxStates(), e.advice())
	case search.OutOfWork:
		return fmt.Sprintf("state limit: the search ran the code as often as %d states allow; raise Search.MaxStates, or else %s", e.maxStates(), e.advice())
	case search.OutOfMemory:
		return "state limit: the search outgrew its memory, 800 MB of states and their values; use smaller values, or else " + e.advice()
	case search.GotStuck:
		return "in one schedule a process never ends"
	}
	return "the search was stopped: " + context.Cause(e.ctx).Error()
}

// advice names the one setting with which the search is most likely to finish.
func (e *exploration) advice() string {
	const prefix = "the setting most likely to finish is "
	switch cfg := e.Plan.World; {
	case e.Plan.EveryPoll:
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
