package search_test

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/locksim/locksim/internal/engine/search"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/internal/testkit/toy"
)

// crowded has far more steps and faults than any one flag needs.
func crowded() world.Config {
	return toy.Config(3, toy.Script{"ADD a", "GET a", "ADD a", "GET a"}.Run, fault.Pause, fault.Pause, fault.LostReply, fault.FailedCall)
}

func walk(t *testing.T, w *world.World, dice *search.Dice) search.Path {
	path, _, err := dice.Walk(t.Context(), w, w.Start(), nil, new(search.Findings), nil)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestASeedDecidesASchedule(t *testing.T) {
	toy.In(t, crowded(), nil, func(w *world.World) {
		schedules := map[string]bool{}
		for n := range 20 {
			var first, second search.Path
			search.Roll(search.Seed(0, n), func(d *search.Dice) { first = walk(t, w, d) })
			search.Roll(search.Seed(0, n), func(d *search.Dice) { second = walk(t, w, d) })
			if schedules[fmt.Sprint(first)] = true; !slices.Equal(first, second) {
				t.Errorf("one seed gives\n%v and\n%v", first, second)
			}
		}
		if len(schedules) < 15 {
			t.Errorf("20 seeds give only %d schedules", len(schedules))
		}
	})
}

// Rapid would try again after a panic, and an audit would then pass over a bug in the engine.
func TestAPanicComesOutOfRollAndIsNotRetried(t *testing.T) {
	calls := 0
	defer func() {
		if cause := fmt.Sprint(recover()); calls != 1 || !strings.Contains(cause, "a bug") || !strings.Contains(cause, "random_test.go") {
			t.Errorf("after %d calls the panic is %s", calls, cause)
		}
	}()
	search.Roll(1, func(*search.Dice) {
		if calls++; calls == 1 {
			panic("a bug")
		}
	})
}

func rapidFlags() map[string]string {
	values := map[string]string{}
	flag.VisitAll(func(f *flag.Flag) {
		if strings.HasPrefix(f.Name, "rapid.") {
			values[f.Name] = f.Value.String()
		}
	})
	return values
}

func TestShrinkShrinksAndLeavesTheUsersFlagsAlone(t *testing.T) {
	const schedules, runs = 20, 600
	users := rapidFlags()
	if len(users) == 0 {
		t.Fatal("rapid has no flags")
	}
	toy.In(t, crowded(), nil, func(w *world.World) {
		fails := func(path search.Path) bool {
			s := w.Start()
			for _, c := range path {
				toy.Step(t, w, s, c)
			}
			return s.Spent()[fault.LostReply] > 0
		}
		var tried, minimal int
		var before, after search.Path // of all the schedules together
		for n := 0; n < 200 && tried < schedules; n++ {
			var original, last search.Path
			search.Roll(search.Seed(0, n), func(d *search.Dice) { original = walk(t, w, d) })
			if original.Faults() < 3 || !fails(original) {
				continue
			}
			tried++
			calls := 0
			search.Shrink(search.Seed(0, n), runs, func(d *search.Dice) bool {
				if calls++; !maps.Equal(rapidFlags(), users) {
					t.Fatalf("the user's flags have become %v", rapidFlags())
				}
				path := walk(t, w, d)
				if !fails(path) {
					return false
				}
				last = path
				return true
			})
			if before, after = append(before, original...), append(after, last...); last.Faults() == 1 {
				minimal++
			}
			if calls > runs+1 {
				t.Errorf("it took %d runs", calls)
			}
		}
		// Leaving a fault out changes the choices after it, so not every schedule gets down to one.
		if tried < schedules || minimal < schedules/4 || after.Faults() > before.Faults()*2/3 || len(after) >= len(before) {
			t.Errorf("in %d schedules, %d steps and %d faults became %d and %d, and %d have one fault",
				tried, len(before), before.Faults(), len(after), after.Faults(), minimal)
		}
		if !maps.Equal(rapidFlags(), users) {
			t.Errorf("the user's flags are left at %v", rapidFlags())
		}
	})
}
