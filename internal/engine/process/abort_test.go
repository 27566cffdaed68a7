package process_test

import (
	"context"
	"crypto/rand"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
)

// hang begins processes until one hangs, and ends the check.
func hang(t *testing.T, want string, run code) {
	t.Helper()
	rt, err := process.Open(t, false)
	if err != nil {
		t.Fatal(err)
	}
	defer rt.Close()
	for index := 0; index < 2 && err == nil; index++ {
		live := rt.Start(setupOf(run), index, 0)
		defer live.Close()
		_, err = live.Do([]process.Input{begin})
	}
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want %q", err, want)
	}
}

func TestAnAbortedCheckGivesBackWhatItsProcessesHeld(t *testing.T) {
	var cleaned atomic.Int32
	shared := make(chan bool, 1)
	hang(t, "something outside the simulation", func(_ context.Context, p *process.Process) {
		p.Cleanup(func() { cleaned.Add(1) })
		shared <- true
		defer func() { <-shared }()
		_, _ = dial(p).call("get")
	})
	select {
	case shared <- true:
	case <-time.After(time.Minute):
		t.Error("the channel is still held")
	}
	if cleaned.Load() != 1 {
		t.Errorf("%d cleanups ran, want that of the process which did not hang", cleaned.Load())
	}
}

func TestAProcessThatWakesLateTouchesNothing(t *testing.T) {
	var ticks atomic.Int32
	variable, outside, called := "the test's", make(chan bool), make(chan error, 1)
	hang(t, "abort_test.go", func(_ context.Context, p *process.Process) {
		mine := "the process's"
		p.Bind(func() { variable, mine = mine, variable })
		time.AfterFunc(time.Second, func() { ticks.Add(1) })
		<-outside
		_, err := dial(p).call("get")
		random := rand.Reader // before the send, or this would race with the end of the test
		called <- err
		_, _ = random.Read(make([]byte, 16))
	})
	if variable != "the test's" {
		t.Errorf("the variable is still %s", variable)
	}
	rt := open(t)
	want := transcript(play(t, rt, setupOf(func(_ context.Context, p *process.Process) { say(p, rand.Text()) }), begin))
	expect(t, play(t, rt, setupOf(func(_ context.Context, p *process.Process) {
		close(outside)
		if err := <-called; err == nil {
			say(p, "its call went through")
		}
		process.AwaitStale()
		say(p, rand.Text())
	}), begin), want)
	if ticks.Load() != 0 || variable != "the test's" {
		t.Errorf("its timer fired %d times, and the variable is %s", ticks.Load(), variable)
	}
}
