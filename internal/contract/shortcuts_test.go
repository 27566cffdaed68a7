package contract_test

import (
	"flag"
	"fmt"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/engine/check"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/search"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/plan"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/internal/server/redisd"
	"github.com/locksim/locksim/internal/testkit/effort"
)

var scale = flag.Int("scale", 1, "how many times the usual number of generated scenarios to check")

// bench is a scenario in the engine, and what the search with all its shortcuts made of it.
type bench struct {
	*plan.Session
	outcome *plan.Outcome
}

func explored(t *testing.T, public locksim.Scenario) *bench {
	t.Helper()
	redis, b := redisd.New(), new(bench)
	t.Cleanup(redis.Close)
	var err error
	b.Session, err = plan.Open(t, scenario.Of(public), redis, false)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	err = b.Adapt(func() (err error) {
		b.outcome, err = b.Explore(t.Context(), check.Options{Brief: true})
		return err
	})
	if err != nil || !b.outcome.Exhaustive {
		t.Fatalf("the search did not finish: %v %s", err, b.outcome.Reason)
	}
	return b
}

func (b *bench) plainConfig() world.Config {
	return b.Config(&b.Main.Target, world.Reductions{}, process.Variant{})
}

// expectSame leaves out what only a further variant showed.
func (b *bench) expectSame(t *testing.T, raised world.Flags) {
	t.Helper()
	for _, p := range b.Main.Properties {
		find, found := b.outcome.Finds[b.Main.Flag(p)]
		if found = found && find.Variant == (process.Variant{}); found != (raised&b.Main.Flag(p) != 0) {
			t.Errorf("%s: violated is %t, but %t without shortcuts", p, found, !found)
		}
	}
}

type onlooker struct{ check.Referee }

func (o onlooker) Event(_ *world.State, e world.Observed) { o.Follow(e) }
func (onlooker) Row(*world.State, world.Row)              {}

// plainSearch runs every schedule from scratch: no cache, no merging of states, no reductions.
// The referee checks each.
func (b *bench) plainSearch(t *testing.T) (raised world.Flags, schedules int) {
	t.Helper()
	var taken, offered []int
	for {
		witness, flags := onlooker{b.Main.Referee()}, world.Flags(0)
		err := b.InWorld(b.plainConfig(), witness, func(w *world.World) error {
			for state, step := w.Start(), 0; !state.Over(); step++ {
				choices, err := w.Choices(state, nil)
				if err != nil {
					return err
				}
				if step == len(taken) {
					taken, offered = append(taken, 0), append(offered, len(choices))
				}
				more, err := w.Step(state, choices[taken[step]])
				if flags |= more; err != nil {
					return err
				}
			}
			return witness.Agrees(flags)
		})
		if err != nil {
			t.Fatal(err)
		}
		raised, schedules = raised|flags, schedules+1
		for n := len(taken) - 1; ; n-- {
			if n < 0 {
				return raised, schedules
			}
			if taken[n]++; taken[n] < offered[n] {
				taken, offered = taken[:n+1], offered[:n+1]
				break
			}
		}
	}
}

// unreducedSearch has the cache, and nothing else.
func (b *bench) unreducedSearch(t *testing.T) world.Flags {
	t.Helper()
	var found search.Findings
	err := b.InWorld(b.plainConfig(), nil, func(w *world.World) error {
		states, cutoff, err := search.Exhaust(t.Context(), w, w.Start(), search.Limits{States: math.MaxInt, Work: math.MaxInt}, &found)
		if t.Log(b.outcome.States, "states,", states, "without reductions"); cutoff != "" {
			t.Fatalf("the search was cut short: %s", cutoff)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found.Seen
}

// generated runs a subtest for some scenarios of each kind.
func generated(t *testing.T, tiny bool, locks int, compare func(*testing.T, *bench)) {
	run := func(kind string, n int, draw func(seed int) (string, locksim.Scenario)) {
		for seed := range n * *scale {
			t.Run(fmt.Sprint(kind, seed), func(t *testing.T) {
				about, s := draw(seed)
				t.Log(about)
				compare(t, explored(t, s))
			})
		}
	}
	run("lock", locks, func(seed int) (string, locksim.Scenario) {
		d := designs(tiny).Example(seed)
		return fmt.Sprintf("%+v", d), d.scenario()
	})
	for kind, draw := range map[string]func(oneOf, bool) locksim.Scenario{"election": drawElection, "program": drawProgram, "leader": drawLeader} {
		run(kind, locks/3, func(seed int) (about string, s locksim.Scenario) {
			s = rapid.Custom(func(t *rapid.T) locksim.Scenario {
				pick := evenly(t)
				return draw(func(words ...string) string {
					word := pick(words...)
					about += word + " "
					return word
				}, tiny)
			}).Example(seed)
			return about, s
		})
	}
}

func TestAgreesWithPlainSearch(t *testing.T) {
	generated(t, true, effort.Size(3, 24), func(t *testing.T, b *bench) {
		raised, schedules := b.plainSearch(t)
		t.Log(b.outcome.States, "states,", schedules, "schedules")
		b.expectSame(t, raised)
	})
}

func TestReductionsChangeNoVerdict(t *testing.T) {
	generated(t, false, effort.Size(3, 36), func(t *testing.T, b *bench) { b.expectSame(t, b.unreducedSearch(t)) })
}
