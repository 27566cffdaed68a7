package world_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/replay"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/internal/testkit/toy"
)

// expect plays steps that are separated by commas.
func expect(t *testing.T, cfg world.Config, steps, said string) toy.Transcript {
	t.Helper()
	got := toy.Play(t, cfg, strings.Split(steps, ", ")...)
	if got.Said != said {
		t.Errorf("%q gives\n%s, want\n%s", steps, got.Said, said)
	}
	return got
}

// firstError takes the first choice at every step, until one fails or the schedule ends.
func firstError(t *testing.T, cfg world.Config) (err error) {
	toy.In(t, cfg, nil, func(w *world.World) {
		var choices []world.Choice
		for s := w.Start(); !s.Over() && err == nil; {
			if choices, err = w.Choices(s, nil); err == nil {
				_, err = w.Step(s, choices[0])
			}
		}
	})
	return err
}

func TestWorkersRunSideBySide(t *testing.T) {
	cfg := toy.Config(1, adding)
	cfg.Workers = 2
	expect(t, cfg, "A begins on worker 1, A begins on worker 2, A runs ADD (2), A runs ADD", "0s A2: 1; 0s A: 2; 0s A2: 2; 0s A: 2")
}

func TestWorkersShareTheirProcessAndNoOther(t *testing.T) {
	cfg := toy.Config(2, func(_ context.Context, p *process.Process, _ process.Job) {
		count := process.Local(p, func() *int { return new(int) })
		*count++
		toy.Say(p, fmt.Sprint(*count))
	})
	cfg.Workers = 2
	expect(t, cfg, "A begins on worker 1, B begins on worker 1, A begins on worker 2", "0s A: 1; 0s B: 1; 0s A2: 2")
}

func TestACancelHitsOneWorkerAndACrashAll(t *testing.T) {
	cfg := toy.Config(1, calling("GET n"), fault.Cancel, fault.Crash)
	cfg.Workers = 2
	const both = "A begins on worker 1, A begins on worker 2, "
	expect(t, cfg, both+"A is cancelled on worker 2", "0s A2: context canceled; 0s A: 0")
	expect(t, cfg, both+"A crashes", "")
}

func TestAGoroutineBelongsToTheWorkerThatStartedIt(t *testing.T) {
	cfg := toy.Config(1, func(ctx context.Context, p *process.Process, job process.Job) {
		go func() {
			time.Sleep(time.Duration(1+job.Worker) * time.Second)
			toy.Say(p, toy.Call(ctx, p, "ADD n"))
		}()
	})
	cfg.Workers = 2
	expect(t, cfg, "A begins on worker 1, A begins on worker 2", "1s A: 1; 2s A2: 2")
}

// watching has the first process listen to a stream for ten seconds, while the others add.
func watching(ctx context.Context, p *process.Process, _ process.Job) {
	if toy.Call(ctx, p, "ADD arrivals") != "1" {
		toy.Call(ctx, p, "ADD x")
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	stream := p.Link(0, 0)
	var value wire.Value
	for err := stream.Send(wire.Command{"WATCH"}); err == nil; {
		value, err = stream.Receive(ctx)
		toy.Say(p, toy.Text(value, err))
	}
}

func TestStreams(t *testing.T) {
	const adds, over = "B begins, B runs ADD, B runs ADD", "10s A: context deadline exceeded"
	cfg := toy.Config(2, watching, fault.Partition, fault.Disconnect)
	for steps, said := range map[string]string{
		adds:                                    "0s A: arrivals; 0s A: x; " + over,
		"A is cut off from toy for 7s, " + adds: "7s A: arrivals; 7s A: x; " + over,
		"B begins, B runs ADD, A is dropped by toy, B runs ADD": "0s A: arrivals; 0s A: connection is broken",
	} {
		expect(t, cfg, "A begins, A runs ADD, A runs WATCH, "+steps, "0s A: watching; "+said)
	}
}

func TestAServersFreeChoiceIsAStep(t *testing.T) {
	cfg := toy.Config(1, calling("TOSS"))
	expect(t, cfg, "A begins, A runs TOSS, toy takes option 1", "0s A: heads")
	expect(t, cfg, "A begins, A runs TOSS, toy takes option 2", "0s A: tails")
}

func TestTimeStopsWhenARecordExpires(t *testing.T) {
	cfg := toy.Config(2, calling("ADD n 3s"))
	expect(t, cfg, "A begins, A runs ADD, wait, B begins", "0s A: 1; 3s B: 1")
}

func forEver(ctx context.Context, p *process.Process, _ process.Job) {
	for ctx.Err() == nil {
		toy.Say(p, toy.Call(ctx, p, "ADD n"))
		select {
		case <-ctx.Done():
		case <-time.After(4 * time.Second):
		}
	}
}

func TestAProcessMayRunForEverIfTheWorkloadEndsTheSchedule(t *testing.T) {
	cfg := toy.Config(1, forEver)
	cfg.Workload = toy.Workload{Until: 10 * time.Second}
	if got := expect(t, cfg, "A begins", "0s A: 1; 4s A: 2; 8s A: 3"); got.Flags != 0 {
		t.Errorf("the flags are %b", got.Flags)
	}
}

func TestAProcessThatOutlastsAllPatienceIsStuck(t *testing.T) {
	if got := toy.Play(t, toy.Config(1, forEver), "A begins"); got.Flags != world.Stuck {
		t.Errorf("the flags are %b", got.Flags)
	}
}

func TestAPanicIsAFlagAndEndsOnlyItsProcess(t *testing.T) {
	cfg := toy.Config(2, func(ctx context.Context, p *process.Process, _ process.Job) {
		sum := toy.Call(ctx, p, "ADD n")
		if sum == "1" {
			panic("first")
		}
		toy.Say(p, sum)
	})
	if got := expect(t, cfg, "A begins, A runs ADD, B begins", "0s B: 2"); got.Flags != world.Panicked {
		t.Errorf("the flags are %b", got.Flags)
	}
}

func TestATimetableSkipsTheRoundsOfABusyProcess(t *testing.T) {
	cfg := toy.Config(1, func(_ context.Context, p *process.Process, job process.Job) {
		toy.Say(p, fmt.Sprint("round ", job.Round))
		if job.Round == 0 {
			time.Sleep(toy.Period * 3 / 2)
		}
	})
	cfg.Workload = toy.Timetable{Workload: toy.Workload{Until: 45 * time.Second}}
	expect(t, cfg, "A comes up", "10s A: round 0; 30s A: round 2; 40s A: round 3")
}

func TestWhatCannotBeSimulatedIsAnError(t *testing.T) {
	if err := firstError(t, toy.Config(1, calling("FLY"))); err == nil || !strings.Contains(err.Error(), "no command FLY") {
		t.Errorf("an unknown command gives %v", err)
	}
	busy := func(ctx context.Context, p *process.Process, _ process.Job) {
		for toy.Call(ctx, p, "GET n") == "0" {
			continue
		}
	}
	if err := firstError(t, toy.Config(1, busy)); !errors.Is(err, replay.ErrBusy) {
		t.Errorf("a loop that never sleeps gives %v", err)
	}
}

// The process takes real time over every tick, as it would on a slow machine. Its distant timer must
// be found all the same.
func TestADistantTimerIsFoundOnASlowMachine(t *testing.T) {
	const distance = 100 * toy.Patience
	ask, done := make(chan struct{}), make(chan struct{}) // made outside the bubble, whose clock stops for them
	defer close(ask)
	go func() {
		for range ask {
			time.Sleep(2 * time.Millisecond)
			done <- struct{}{}
		}
	}()
	cfg := toy.Config(1, func(ctx context.Context, p *process.Process, _ process.Job) {
		go func() {
			for range distance / toy.Patience {
				select {
				case <-ctx.Done():
					return
				case <-time.After(toy.Patience):
				}
				ask <- struct{}{}
				<-done
			}
			toy.Call(ctx, p, "ADD n")
		}()
	})
	for farsighted, want := range map[bool]world.Flags{false: 0, true: world.Stuck} {
		cfg.Farsighted = farsighted
		if got := toy.Play(t, cfg, "A begins"); got.Flags != want {
			t.Errorf("with Farsighted %v the flags are %b, want %b", farsighted, got.Flags, want)
		}
	}
}

func TestATimerWeeksAwayIsFound(t *testing.T) {
	cfg := toy.Config(1, func(ctx context.Context, p *process.Process, _ process.Job) {
		timer := time.AfterFunc(20*24*time.Hour, func() { toy.Call(ctx, p, "ADD n") })
		p.Cleanup(func() { timer.Stop() })
	})
	cfg.Farsighted = true
	toy.In(t, cfg, nil, func(w *world.World) {
		s := w.Start()
		toy.Step(t, w, s, toy.Choices(t, w, s)[0])
		if choices := toy.Choices(t, w, s); !slices.ContainsFunc(choices, func(c world.Choice) bool { return c.Length == 20*24*time.Hour }) {
			t.Errorf("the choices are %+v", choices)
		}
	})
}

func TestOthersComeBetweenThePartsOfARequest(t *testing.T) {
	cfg := toy.Config(2, calling("NEXT n"), fault.Pause)
	want := toy.Transcript{Said: "0s B: 0; 0s A: 0", Records: "n=2"}
	if got := toy.Play(t, cfg, "A begins", "A starts NEXT", "B begins", "B runs NEXT", "A runs NEXT"); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	toy.In(t, cfg, nil, func(w *world.World) {
		eachState(t, w, w.Start(), func(s *world.State, choices []world.Choice) {
			at := slices.IndexFunc(choices, func(c world.Choice) bool { return c.Move == world.RunPart })
			if at < 0 {
				return
			}
			started := new(world.State).Set(s)
			_, err := w.Step(started, choices[at])
			next, again := w.Choices(started, nil)
			if err != nil || again != nil || slices.ContainsFunc(next, func(c world.Choice) bool { return c.Costs() || c.Move == world.Wait }) {
				t.Fatalf("a fault or time comes between the parts: %v (%v, %v)", next, err, again)
			}
		})
	})
}

// A schedule that is found with two processes is told in a world that has them all.
func TestTimeStopsAlikeWhenAProcessIsLeftOut(t *testing.T) {
	cfg := toy.Config(3, keeping)
	cfg.IdleJump = 3 * time.Second
	toy.In(t, cfg, nil, func(w *world.World) {
		firstWait := func(s *world.State) time.Duration {
			for {
				choices, err := w.Choices(s, nil)
				if err != nil {
					t.Fatal(err)
				}
				next := choices[slices.IndexFunc(choices, func(c world.Choice) bool { return c.Process < 2 })]
				if next.Move == world.Wait {
					return next.Length
				} else if _, err := w.Step(s, next); err != nil {
					t.Fatal(err)
				}
			}
		}
		if pair, all := firstWait(w.Start().Pair()), firstWait(w.Start()); pair != all || all != cfg.IdleJump {
			t.Errorf("time first passes for %v with two processes and %v with three, want %v", pair, all, cfg.IdleJump)
		}
	})
}
