package plan_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/engine/check"
	"github.com/locksim/locksim/internal/engine/probe"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/internal/plan"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/internal/testkit/toy"
	"github.com/locksim/locksim/sim"
)

// bad is the one violation of these tests.
const bad world.Flags = 1

// referee counts the flags for itself, and then has the last word if it has one.
type referee struct {
	raised world.Flags
	last   func() error
}

func (r *referee) Follow(o world.Observed) { r.raised |= toy.Flags(o.Event) }

func (r *referee) Agrees(raised world.Flags) error {
	if raised&^(world.Panicked|world.Stuck) != r.raised {
		return fmt.Errorf("the monitor raised %b, and the referee %b", raised, r.raised)
	}
	if r.last != nil {
		return r.last()
	}
	return nil
}

func targetFor(processes int, job toy.Job, faults ...fault.Kind) check.Target {
	cfg := toy.Config(processes, job, faults...)
	cfg.Workload = toy.Workload{Sound: world.Reductions{Symmetry: true, Focus: true, Forget: true, Shift: true, Polls: true}}
	return check.Target{
		World: cfg, Violations: bad, Required: bad, Fewer: true,
		Referee: func() check.Referee { return new(referee) }, Covers: func(time.Duration) bool { return true },
	}
}

// fixedKind is a scenario.Kind that is always prepared in the same way.
type fixedKind struct{ check.Target }

func (k fixedKind) Prepare(scenario.Settings, scenario.Bench) (*scenario.Prepared, error) {
	return &scenario.Prepared{Target: k.Target}, nil
}

func inSession(t *testing.T, target check.Target, f func(*plan.Session) error) error {
	s, err := plan.Open(t, scenario.Scenario{Kind: fixedKind{target}, Settings: scenario.Settings{Faults: new(sim.Faults)}}, nil, true)
	if err != nil {
		return err
	}
	defer s.Close()
	return s.Adapt(func() error { return f(s) })
}

func try(ctx context.Context, t *testing.T, target check.Target) (outcome *plan.Outcome, err error) {
	err = inSession(t, target, func(s *plan.Session) (err error) {
		outcome, err = s.Explore(ctx, check.Options{})
		return err
	})
	return outcome, err
}

func explore(t *testing.T, target check.Target) *plan.Outcome {
	t.Helper()
	outcome, err := try(t.Context(), t, target)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

// story takes a find's steps in a world without reductions. The last must raise the flag.
func story(t *testing.T, target check.Target, find check.Find) string {
	t.Helper()
	cfg := target.World
	cfg.Narrate, cfg.Variant = true, find.Variant
	var labels []string
	var flags world.Flags
	err := inSession(t, target, func(session *plan.Session) error {
		return session.InWorld(cfg, nil, func(w *world.World) (err error) {
			s := w.Start()
			labels = nil
			for i := 0; i < len(find.Path) && err == nil; i++ {
				labels = append(labels, w.At(s).Labels(find.Path[i:i+1])...)
				flags, err = w.Step(s, find.Path[i])
			}
			return err
		})
	})
	if err != nil || flags&bad == 0 {
		t.Errorf("%q does not end in a violation: %v", labels, err)
	}
	return strings.Join(labels, ", ")
}

// retrying adds once, or so it thinks: after an error it tries again. It raises bad if the sum is
// more than there are processes.
func retrying(processes int) toy.Job {
	return func(ctx context.Context, p *process.Process, _ process.Job) {
		sum := toy.Call(ctx, p, "ADD n")
		if len(sum) > 1 {
			sum = toy.Call(ctx, p, "ADD n")
		}
		if sum == fmt.Sprint(processes+1) {
			toy.Raise(p, bad)
		}
	}
}

func TestAProofCoversTheWholeAndIsAudited(t *testing.T) {
	o := explore(t, targetFor(3, retrying(3), fault.Crash, fault.Pause))
	if !o.Exhaustive || o.Seen != 0 || o.Reason != "" || o.Completed != (check.Size{Processes: 3, Faults: 2}) || o.Audited == 0 ||
		o.Struck[fault.Crash] != 1 || o.Struck[fault.Pause] != 1 || !o.Reductions.Shift || !o.Reductions.Symmetry {
		t.Errorf("the outcome is %+v", o)
	}
}

func TestAStoryHasTheFewestFaultsAndSteps(t *testing.T) {
	const want = "A begins, A fails after ADD, A runs ADD"
	for _, random := range []int{0, 100} {
		target := targetFor(1, retrying(1), fault.Pause, fault.LostReply, fault.FailedCall)
		target.Random = random
		o := explore(t, target)
		if got := story(t, target, o.Finds[bad]); got != want || o.Exhaustive != (random == 0) || o.Random != random {
			t.Errorf("the story is %q, and the outcome %+v", got, o)
		}
	}
}

func TestAStoryHasThePollsThatTheSearchPassedOver(t *testing.T) {
	target := targetFor(1, func(ctx context.Context, p *process.Process, _ process.Job) {
		for range 9 {
			toy.Call(ctx, p, "GET n")
			time.Sleep(time.Second)
		}
		toy.Raise(p, bad)
	})
	for _, target.EveryPoll = range []bool{false, true} {
		o := explore(t, target)
		if got := story(t, target, o.Finds[bad]); strings.Count(got, "A runs GET") != 9 || o.Reductions.Polls == target.EveryPoll {
			t.Errorf("the story is %q, and the outcome %+v", got, o)
		}
	}
}

func TestASearchThatIsCutShortProvesNothing(t *testing.T) {
	target := targetFor(3, retrying(3), fault.Crash, fault.Pause)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if o, err := try(cancelled, t, target); err != nil || o.Exhaustive || !strings.Contains(o.Reason, "stopped") {
		t.Errorf("once cancelled, the outcome is %+v, %v", o, err)
	}
	target.MaxStates = 20
	if o := explore(t, target); o.Exhaustive || !strings.Contains(o.Reason, "state limit") || o.Random == 0 {
		t.Errorf("with a limit, the outcome is %+v", o)
	}
}

func TestCodeThatReadsTheClockIsSearchedOnOtherClocks(t *testing.T) {
	target := targetFor(2, func(ctx context.Context, p *process.Process, _ process.Job) {
		toy.Call(ctx, p, fmt.Sprint("ADD ", time.Now().Unix()))
		if time.Now().Nanosecond() > 900e6 {
			toy.Raise(p, bad)
		}
	}, fault.Crash)
	o := explore(t, target)
	if story(t, target, o.Finds[bad]); o.Reductions.Shift || o.Finds[bad].Variant.Clock == 0 || !o.Exhaustive {
		t.Errorf("the outcome is %+v", o)
	}
}

func TestProcessesThatKnowTheirNamesBeginInEveryOrder(t *testing.T) {
	target := targetFor(2, func(ctx context.Context, p *process.Process, _ process.Job) {
		if toy.Call(ctx, p, "ADD n") == "1" && p.Name() == "B" {
			toy.Raise(p, bad)
		}
	})
	o := explore(t, target)
	if got := story(t, target, o.Finds[bad]); got != "B begins, B runs ADD" || o.Reductions.Symmetry {
		t.Errorf("the story is %q, and the outcome %+v", got, o)
	}
}

func TestCodeThatIsNotDeterministicIsNeverProved(t *testing.T) {
	runs := 0
	o := explore(t, targetFor(2, func(ctx context.Context, p *process.Process, _ process.Job) {
		runs++
		time.Sleep(time.Duration(runs%7) * time.Second)
		toy.Call(ctx, p, "ADD n")
	}, fault.Crash))
	if o.Exhaustive || !o.Erratic || !strings.Contains(o.Reason, "behaves differently") {
		t.Errorf("the outcome is %+v", o)
	}
}

func TestAProofNeedsTheReferee(t *testing.T) {
	judged := func(last func() error) (*plan.Outcome, error) {
		target := targetFor(1, retrying(1))
		target.Referee = func() check.Referee { return &referee{last: last} }
		return try(t.Context(), t, target)
	}
	objection := errors.New("objection")
	if _, err := judged(func() error { return objection }); !errors.Is(err, objection) {
		t.Errorf("if it disagrees, the error is %v", err)
	}
	if o, err := judged(func() error { return check.ErrNoOpinion }); err != nil || o.Exhaustive || o.Reason == "" {
		t.Errorf("if it has no opinion, the outcome is %+v, %v", o, err)
	}
	calls := 0
	defer func() {
		if cause := fmt.Sprint(recover()); !strings.Contains(cause, "a bug") {
			t.Errorf("if it panics once, the audit's panic is %s", cause)
		}
	}()
	_, err := judged(func() error {
		if calls++; calls == 1 {
			panic("a bug")
		}
		return nil
	})
	t.Errorf("the audit returned %v", err)
}

func TestATrialRefusesCodeThatFailsOnItsOwn(t *testing.T) {
	for want, job := range map[string]toy.Job{
		"panics with no fault": func(context.Context, *process.Process, process.Job) { panic("at once") },
		"never returns":        func(ctx context.Context, _ *process.Process, _ process.Job) { <-ctx.Done() },
		"still sends commands": func(ctx context.Context, p *process.Process, _ process.Job) {
			timer := time.AfterFunc(24*time.Hour, func() { toy.Call(ctx, p, "ADD n") })
			p.Cleanup(func() { timer.Stop() })
		},
	} {
		target := targetFor(1, job)
		err := inSession(t, target, func(s *plan.Session) error {
			return s.Run(probe.Trial{World: target.World})
		})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want one with %q", err, want)
		}
	}
}
