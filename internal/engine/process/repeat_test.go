package process_test

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
)

// The job starts a goroutine and looks whether it has run, which on one core it has not. Once, the job
// loses the core for a while, as on a busy machine.
func TestAnInterruptedRunIsNotTrusted(t *testing.T) {
	ask, over := make(chan bool, 1), new(atomic.Bool)
	go func() {
		<-ask
		time.Sleep(30 * time.Millisecond)
		over.Store(true)
	}()
	runs, interruptIn := 0, 3
	rt := openRepeating(t)
	setup := setupOf(func(_ context.Context, p *process.Process) {
		_, _ = dial(p).call("get")
		var ran atomic.Bool
		go ran.Store(true)
		if runs++; runs == interruptIn {
			for ask <- true; !over.Load(); {
				runtime.Gosched()
			}
		}
		say(p, ran.Load())
	})
	for range 2 { // the first two processes of a check are not repeated
		play(t, rt, setup, begin, reply(""))
	}
	live := rt.Start(setup, 0, 0)
	defer live.Close()
	if _, err := live.Do([]process.Input{begin}); err != nil {
		t.Fatal(err)
	}
	outputs, err := live.Do([]process.Input{reply("")})
	if err != nil || runs <= interruptIn {
		t.Fatalf("after %d runs: %v", runs, err)
	}
	expect(t, outputs, "false")
}
