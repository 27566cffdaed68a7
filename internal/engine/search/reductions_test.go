package search_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/replay"
	"github.com/locksim/locksim/internal/engine/search"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/internal/testkit/toy"
)

func TestReductionsChangeNoEnding(t *testing.T) {
	for name, reductions := range map[string]world.Reductions{
		"symmetry": {Symmetry: true},
		"focus":    {Focus: true},
		"shift":    {Shift: true},
		"all":      {Symmetry: true, Focus: true, Forget: true, Shift: true},
	} {
		t.Run(name, func(t *testing.T) {
			var plain, reduced int
			generated(t, func(t *testing.T, cfg world.Config) {
				cfg.IdleJump, cfg.Rounds = 10*time.Second, 3-cfg.Processes
				counting := func(sum *int) func(*world.World) {
					return func(w *world.World) {
						states, _ := exhaust(t, w)
						*sum += states
					}
				}
				want := endings(t, cfg, counting(&plain))
				cfg.Reductions = reductions
				if got := endings(t, cfg, counting(&reduced)); !maps.Equal(got, want) {
					t.Errorf("the search comes to\n%v, and without reductions to\n%v", got, want)
				}
			})
			if reduced >= plain {
				t.Errorf("it took %d states, and %d without", reduced, plain)
			}
		})
	}
}

func TestShiftNoticesAClockBeingRead(t *testing.T) {
	for name, job := range map[string]toy.Job{
		"in a command": func(ctx context.Context, p *process.Process, _ process.Job) {
			toy.Call(ctx, p, fmt.Sprint("ADD ", time.Now().Unix()))
		},
		"for a timer": func(ctx context.Context, p *process.Process, _ process.Job) {
			time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
			toy.Call(ctx, p, "ADD a")
		},
		"by the server": toy.Script{"TIME"}.Run,
	} {
		cfg := toy.Config(2, job, fault.LostReply)
		cfg.Reductions.Shift = true
		toy.In(t, cfg, nil, func(w *world.World) {
			if _, _, err := search.Exhaust(t.Context(), w, w.Start(), unlimited, new(search.Findings)); !errors.Is(err, replay.ErrReadsClock) {
				t.Errorf("a clock that is read %s gives %v", name, err)
			}
		})
	}
}

func TestShiftAllowsCodeToMeasureDurations(t *testing.T) {
	const quick, slow world.Flags = 1, 2
	cfg := toy.Config(2, func(ctx context.Context, p *process.Process, _ process.Job) {
		start := time.Now()
		toy.Call(ctx, p, "ADD a")
		toy.Raise(p, map[bool]world.Flags{true: quick, false: slow}[time.Since(start) < time.Second])
	}, fault.Pause)
	cfg.Reductions.Shift = true
	toy.In(t, cfg, nil, func(w *world.World) {
		if _, found := exhaust(t, w); found.Seen != quick|slow {
			t.Errorf("it saw %b", found.Seen)
		}
	})
}

// polling marks its arrival with a record that lasts for 3 s, and polls until no mark is left.
func polling(ctx context.Context, p *process.Process, _ process.Job) {
	const cleared, gaveUp, failed, joined = 1, 2, 4, 8
	if toy.Call(ctx, p, "ADD a 3s") == "2" {
		toy.Raise(p, joined)
	}
	for range 10 {
		switch toy.Call(ctx, p, "GET a") {
		case "0":
			toy.Raise(p, cleared)
			return
		case "1", "2":
			time.Sleep(410 * time.Millisecond)
		default:
			toy.Raise(p, failed)
			return
		}
	}
	toy.Raise(p, gaveUp)
}

func TestPassingOverIdlePollsChangesNoFlag(t *testing.T) {
	for kind := range fault.Kinds {
		row := kind.Row()
		t.Run(row.Name, func(t *testing.T) {
			cfg := toy.Config(2, polling, kind)
			cfg.Reductions = world.Reductions{Symmetry: true, Focus: true}
			var plain int
			var want *search.Findings
			toy.In(t, cfg, nil, func(w *world.World) { plain, want = exhaust(t, w) })
			cfg.Reductions.Polls = true
			toy.In(t, cfg, nil, func(w *world.World) {
				states, got := exhaust(t, w)
				if got.Seen != want.Seen || states >= plain || !w.Polling().PassedOver {
					t.Errorf("it saw %b in %d states, and with every poll %b in %d", got.Seen, states, want.Seen, plain)
				}
			})
		})
	}
}
