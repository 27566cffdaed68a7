package process_test

import (
	"context"
	"crypto/rand"
	"fmt"
	mathrand "math/rand"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
)

func TestRandomValuesAndClocksBelongToAProcessAndAJob(t *testing.T) {
	rt := open(t)
	for name, value := range map[string]func() string{
		"crypto/rand": rand.Text,
		"math/rand":   func() string { return fmt.Sprint(mathrand.Int63()) },
		"the clock":   func() string { return fmt.Sprint(time.Now().UnixNano()) },
	} {
		setup, seen := setupOf(func(_ context.Context, p *process.Process) { say(p, value()) }), map[string]bool{}
		for i := range 4 {
			in := process.Input{Kind: process.Begin, Job: i / 2, At: time.Duration(i/2) * time.Second}
			first := playAs(t, rt, setup, i%2, in)
			expect(t, playAs(t, rt, setup, i%2, in), transcript(first))
			seen[first[0].Notes[0].Text] = true
		}
		if len(seen) != 4 {
			t.Errorf("%s gave two processes with two jobs each only %v", name, seen)
		}
		second := transcript(playAs(t, rt, setup, 1, begin))
		setup.Variant.Mirror = true
		expect(t, play(t, rt, setup, begin), second)
	}
}

func TestLocalsAndBindingsLastFromRoundToRound(t *testing.T) {
	variable := 100
	outputs := play(t, open(t), setupOf(func(_ context.Context, p *process.Process) {
		count := process.Local(p, func() *int {
			own := 10
			p.Bind(func() { variable, own = own, variable })
			return new(int)
		})
		*count++
		variable++
		say(p, []int{*count, variable})
	}), begin, process.Input{Kind: process.Begin, Job: 1})
	if expect(t, outputs, "[1 11]; [2 12]"); variable != 100 || !outputs[0].Remembers {
		t.Errorf("the variable is %d outside, and Remembers is %v", variable, outputs[0].Remembers)
	}
}

func TestASendBelongsToTheWorkerThatStartedItsGoroutine(t *testing.T) {
	setup := setupOf(func(_ context.Context, p *process.Process) {
		go func() {
			time.Sleep(time.Second)
			_, _ = dial(p).call("get")
		}()
	})
	setup.Workers = 2
	var jobs []int
	for _, out := range play(t, open(t), setup, process.Input{Kind: process.Begin, Job: 1}, process.Input{Kind: process.Begin, At: time.Millisecond}, wake, wake) {
		for _, send := range out.Sends {
			jobs = append(jobs, send.Job)
		}
	}
	if !slices.Equal(jobs, []int{1, 0}) {
		t.Errorf("the sends are of the jobs %v", jobs)
	}
}

func TestAPanicIsAnOutput(t *testing.T) {
	out := play(t, open(t), setupOf(func(context.Context, *process.Process) { panic("boom") }), begin)[0]
	if !strings.HasPrefix(out.Panic, "boom at process_test.go:") || out.Ended != 1 {
		t.Errorf("got %+v", out)
	}
}

func TestAProcessIsTakenDownInOrder(t *testing.T) {
	var steps []string
	rt := open(t)
	play(t, rt, setupOf(func(ctx context.Context, p *process.Process) {
		process.Client(p, 0, func() (bool, func()) { return true, func() { steps = append(steps, "client") } })
		p.Cleanup(func() { steps = append(steps, "first cleanup") })
		p.Cleanup(func() { steps = append(steps, "second cleanup") })
		go time.Sleep(time.Second)
		_, err := dial(p).call("get")
		steps = append(steps, fmt.Sprint(err, ", ", ctx.Err()))
		<-ctx.Done()
		steps = append(steps, "context")
	}), begin)
	want := []string{"the simulated process has stopped, <nil>", "context", "second cleanup", "first cleanup", "client"}
	if leaks, _ := rt.Leaks(); !slices.Equal(steps, want) || leaks != 0 {
		t.Errorf("got %q and %d leaks, want %q", steps, leaks, want)
	}
}

func TestAGoroutineThatIsLeftIsNamed(t *testing.T) {
	rt := open(t)
	play(t, rt, setupOf(func(context.Context, *process.Process) { go func() { select {} }() }), begin)
	if leaks, where := rt.Leaks(); leaks != 1 || !strings.HasPrefix(where, "process_test.go:") {
		t.Errorf("got %d leaks at %q", leaks, where)
	}
}

func TestAValueThatCannotBeSeededGetsAStandIn(t *testing.T) {
	runs := 0
	rt, setup := open(t), setupOf(func(_ context.Context, p *process.Process) {
		runs++
		own := fmt.Sprint("unseeded", runs)
		answer, _ := dial(p).call("set id:" + own)
		say(p, answer == own)
	})
	first, second := play(t, rt, setup, begin), play(t, rt, setup, begin)
	if !rt.LearnNames(&first[0], &second[0]) {
		t.Fatal("nothing was learned")
	}
	for range 2 {
		expect(t, play(t, rt, setup, begin, reply("unseeded3")), "[[set id:unseeded3]]; true")
	}
}
