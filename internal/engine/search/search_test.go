package search_test

import (
	"context"
	"fmt"
	"maps"
	"math"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/search"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/internal/testkit/toy"
)

var unlimited = search.Limits{States: math.MaxInt, Work: math.MaxInt}

// generated calls f with small worlds in which each kind of fault strikes, alone and beside another.
func generated(t *testing.T, f func(*testing.T, world.Config)) {
	kinds := int(fault.Kinds)
	for seed := range kinds * effort.Size(1, kinds) {
		first, second := fault.Kind(seed%kinds), fault.Kind((seed+seed/kinds+5)%kinds)
		short, long := toy.Generate(uint64(seed), 2), toy.Generate(uint64(seed), 3)
		t.Run(fmt.Sprint(first, short), func(t *testing.T) { f(t, toy.Config(2, short.Run, first)) })
		t.Run(fmt.Sprint(first, "+", second, long), func(t *testing.T) { f(t, toy.Config(1, long.Run, first, second)) })
	}
}

// ending is what one schedule raised, and left on the server.
type ending struct {
	raised  world.Flags
	records string
}

// endings gathers those of all the schedules that lead takes to their end.
func endings(t *testing.T, cfg world.Config, lead func(*world.World)) map[ending]bool {
	all := map[ending]bool{}
	cfg.Workload = toy.Workload{Last: func(m world.Moment) { all[ending{m.Monitor().(toy.Monitor).Raised, toy.Records(m)}] = true }}
	toy.In(t, cfg, nil, lead)
	delete(all, ending{}) // a reduction may leave out the schedule in which nothing happens
	return all
}

func exhaust(t *testing.T, w *world.World) (states int, found *search.Findings) {
	t.Helper()
	found = new(search.Findings)
	states, cutoff, err := search.Exhaust(t.Context(), w, w.Start(), unlimited, found)
	if err != nil || cutoff != "" {
		t.Fatalf("the search stopped short: %q, %v", cutoff, err)
	}
	return states, found
}

// follow returns the flags of a path's last step.
func follow(t *testing.T, w *world.World, path search.Path) (flags world.Flags) {
	s := w.Start()
	for _, c := range path {
		flags = toy.Step(t, w, s, c)
	}
	return flags
}

func TestExhaustMissesNothingByMergingStates(t *testing.T) {
	generated(t, func(t *testing.T, cfg world.Config) {
		want := endings(t, cfg, func(w *world.World) { toy.Every(t, w, func([]world.Choice, world.Flags) {}) })
		got := endings(t, cfg, func(w *world.World) {
			_, found := exhaust(t, w)
			for flag := range search.Each(found.Seen) {
				if follow(t, w, found.Path(flag))&flag == 0 {
					t.Errorf("the path for %b does not raise it", flag)
				}
			}
		})
		if len(want) == 0 || !maps.Equal(got, want) {
			t.Errorf("the search comes to\n%v, and taking every schedule to\n%v", got, want)
		}
	})
}

// After its first call the process is in one and the same state, whether that call failed or its
// connection was dropped. The search must go on from both, since each leaves the other fault to spend.
func TestEqualStatesWithOtherFaultsLeftAreBothSearched(t *testing.T) {
	const refused, broken world.Flags = 1, 2
	job := func(ctx context.Context, p *process.Process, job process.Job) {
		if job.Round == 0 {
			if toy.Call(ctx, p, "GET a") != "0" {
				toy.Call(ctx, p, "ADD failed")
			}
		} else if toy.Call(ctx, p, "GET failed") == "1" {
			toy.Raise(p, map[string]world.Flags{"connection refused": refused, "connection is broken": broken}[toy.Call(ctx, p, "GET a")])
		}
	}
	cfg := toy.Config(1, job, fault.FailedCall, fault.Disconnect)
	cfg.Rounds, cfg.IdleJump, cfg.Reductions.Forget = 2, time.Second, true
	toy.In(t, cfg, nil, func(w *world.World) {
		if _, found := exhaust(t, w); found.Seen != refused|broken || found.Struck != cfg.Budget.Most {
			t.Errorf("it saw %b, with the faults %v", found.Seen, found.Struck)
		}
	})
}

func TestShortestIsShortest(t *testing.T) {
	generated(t, func(t *testing.T, cfg world.Config) {
		toy.In(t, cfg, nil, func(w *world.World) {
			fewest := map[world.Flags]int{}
			toy.Every(t, w, func(path []world.Choice, flags world.Flags) {
				for flag := range search.Each(flags) {
					if steps, known := fewest[flag]; !known || len(path) < steps {
						fewest[flag] = len(path)
					}
				}
			})
			const impossible = world.Flags(1) << 60
			for flag, steps := range fewest {
				var found search.Findings
				missing, _, err := search.Shortest(t.Context(), w, w.Start(), flag|impossible, false, unlimited, &found)
				if path := found.Path(flag); err != nil || missing != impossible || len(path) != steps || follow(t, w, path)&flag == 0 {
					t.Errorf("%b takes %d steps, but the search misses %b and gives %v, %v", flag, steps, missing, path, err)
				}
			}
		})
	})
}

func TestASearchSaysWhyItStoppedShort(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for want, limits := range map[search.Cutoff]search.Limits{
		search.OutOfStates: {States: 5, Work: math.MaxInt},
		search.OutOfWork:   {States: math.MaxInt, Work: 5},
		search.HadEnough:   {States: math.MaxInt, Work: math.MaxInt, Enough: func(states int) bool { return states > 5 }},
		search.Cancelled:   unlimited,
	} {
		ctx := t.Context()
		if want == search.Cancelled {
			ctx = cancelled
		}
		cfg := toy.Config(2, toy.Script{"ADD a", "GET a"}.Run, fault.Crash)
		toy.In(t, cfg, nil, func(w *world.World) {
			if _, got, err := search.Exhaust(ctx, w, w.Start(), limits, new(search.Findings)); got != want || err != nil {
				t.Errorf("Exhaust gives %q and %v, want %q", got, err, want)
			}
		})
		toy.In(t, cfg, nil, func(w *world.World) {
			if _, got, err := search.Shortest(ctx, w, w.Start(), 1<<60, true, limits, new(search.Findings)); got != want || err != nil {
				t.Errorf("Shortest gives %q and %v, want %q", got, err, want)
			}
		})
	}
}
