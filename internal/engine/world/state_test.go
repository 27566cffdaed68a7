package world

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/servers"
	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/internal/testkit/keytest"
)

// fullState has something in every list.
func fullState() *State {
	return &State{
		procs:   []participant{{history: 1, resume: time.Second}},
		servers: make([]servers.ID, 1), queue: make([]item, 1), blocks: make([]block, 1),
	}
}

// budgetOf allows so many of every kind.
func budgetOf(most uint8, total int) Budget {
	b := Budget{Total: total}
	for kind := range fault.Kinds {
		b.Most[kind] = most
	}
	return b
}

// A field that the key left out would merge states that differ, and could prove what is false.
func TestKeyCoversTheState(t *testing.T) {
	exempt := []string{
		"faults",              // the sum of spent
		"cap", "procs.absent", // fixed for a search
		"visited", "over", // the schedule has ended, so a search does not keep the state
		"queue.Connection.Session", "queue.process", // the message has them
	}
	for _, shift := range []bool{false, true} {
		cfg := Config{Setup: process.Setup{Workers: process.MaxWorkers}, Reductions: Reductions{Shift: shift}}
		covers := func(exempt ...string) {
			w, s := New(new(Memory), cfg, nil), fullState()
			keytest.Covers(t, s, func() string { return string(w.AppendKey(nil, s)) }, exempt...)
		}
		cfg.Budget = budgetOf(1, 2)
		covers(append(slices.Clip(exempt), "spent")...) // which is in the FaultsSpent
		cfg.Budget = budgetOf(200, 2)
		covers(exempt...) // too large for a FaultsSpent
	}
}

func TestOnlyShiftLeavesTheTimeOutOfTheKey(t *testing.T) {
	for _, shift := range []bool{false, true} {
		w := New(new(Memory), Config{Reductions: Reductions{Shift: shift}}, nil)
		early, late := fullState(), fullState()
		late.now += time.Hour
		late.procs[0].resume += time.Hour
		late.procs[0].offset -= time.Hour
		late.blocks[0].until += time.Hour
		if equal := bytes.Equal(w.AppendKey(nil, early), w.AppendKey(nil, late)); equal != shift {
			t.Errorf("with Shift %v, equal keys an hour apart: %v", shift, equal)
		}
	}
}

func TestACopyOfAStateSharesNothing(t *testing.T) {
	original := fullState()
	copied := new(State).Set(original)
	if !reflect.DeepEqual(copied, original) {
		t.Fatalf("the copy is %+v", copied)
	}
	for i := range reflect.TypeFor[State]().NumField() {
		a, b := reflect.ValueOf(*original).Field(i), reflect.ValueOf(*copied).Field(i)
		if a.Kind() == reflect.Slice && a.Pointer() == b.Pointer() {
			t.Errorf("%s is shared, or fullState leaves it empty", reflect.TypeFor[State]().Field(i).Name)
		}
	}
}

// standsFor reports whether a search that has seen a state with the first faults spent passes over one
// that differs only in having spent the second.
func standsFor(w *World, seen, next fault.Tally) bool {
	state := func(spent fault.Tally) *State {
		return &State{spent: spent, faults: uint8(spent.Sum()), cap: uint8(w.cfg.Budget.Total)}
	}
	a, b := state(seen), state(next)
	return bytes.Equal(w.AppendKey(nil, a), w.AppendKey(nil, b)) && w.spending.Within(w.spending.Of(a), w.spending.Of(b))
}

func TestNoKindOfFaultIsTakenForAnother(t *testing.T) {
	for _, most := range []uint8{1, 2, 3, 4, 200} { // from 4 on, the counts do not fit a FaultsSpent
		w := New(new(Memory), Config{Budget: budgetOf(most, 3)}, nil)
		for i := range fault.Kinds {
			var one fault.Tally
			one[i] = 1
			if standsFor(w, one, fault.Tally{}) {
				t.Errorf("with %d of each, having spent a %v stands for having spent nothing", most, i)
			}
			if fits := w.spending.spare != 0; standsFor(w, fault.Tally{}, one) != fits || most == 1 && !fits {
				t.Errorf("with %d of each, having spent nothing must stand for a %v exactly if the counts fit (%v)", most, i, fits)
			}
			for j := range fault.Kinds {
				var other fault.Tally
				other[j] = 1
				if standsFor(w, one, other) != (i == j) {
					t.Errorf("with %d of each, a %v standing for a %v is wrong", most, i, j)
				}
			}
		}
	}
}

func TestAStateStandsOnlyForOneWithNoMoreFaultsLeft(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var merged, unfit int
	for range 2000 {
		b := Budget{Total: 1 + random.IntN(12)}
		for kind := range int(fault.Kinds) {
			b.Most[kind] = []uint8{0, 0, 1, 1, 2, 3, 4, 9}[random.IntN(8)]
		}
		w := New(new(Memory), Config{Budget: b}, nil)
		if w.spending.spare == 0 {
			unfit++
		}
		spend := func(spent fault.Tally) fault.Tally {
			for range random.IntN(b.Total + 1) {
				if kind := random.IntN(int(fault.Kinds)); spent[kind] < b.Most[kind] && spent.Sum() < b.Total {
					spent[kind]++
				}
			}
			return spent
		}
		left := func(spent fault.Tally, kind int) int { return min(int(b.Most[kind]-spent[kind]), b.Total-spent.Sum()) }
		shared := spend(fault.Tally{})
		seen, next := spend(shared), spend(shared)
		if packed := w.spending.Of(&State{spent: seen, cap: 255}); packed>>FaultsSpentBits != 0 {
			t.Fatalf("under %v the packed form of %v is %b", b, seen, packed)
		}
		if !standsFor(w, seen, next) {
			continue
		}
		if seen != next {
			merged++
		}
		for kind := range int(fault.Kinds) {
			if left(seen, kind) < left(next, kind) {
				t.Fatalf("under %v, %v stands for %v", b, seen, next)
			}
		}
	}
	if merged < 100 || unfit < 100 {
		t.Errorf("only %d pairs were merged, and %d budgets did not fit", merged, unfit)
	}
}
