package process_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
)

const five = 5 * time.Second

// race says which of two channels is ready first.
func race[A, B any](p *process.Process, a <-chan A, b <-chan B) {
	select {
	case <-a:
		say(p, "a")
	case <-b:
		say(p, "b")
	}
}

func TestTimersThatTieFireInOneOrderOrTheOther(t *testing.T) {
	for _, c := range []struct {
		name           string
		run            code
		first, reverse string
	}{
		{"a context and a ticker", func(ctx context.Context, p *process.Process) {
			ctx, cancel := context.WithTimeout(ctx, five)
			defer cancel()
			ticker, ticks := time.NewTicker(time.Second), 0
			for ctx.Err() == nil {
				select {
				case <-ticker.C:
					ticks++
				case <-ctx.Done():
				}
			}
			say(p, ticks)
		}, "5s 4", "5s 5"},
		{"After and a ticker", func(_ context.Context, p *process.Process) {
			race(p, time.After(five), time.Tick(five))
		}, "5s a", "5s b"},
		{"two tickers", func(_ context.Context, p *process.Process) {
			slow, fast := time.Tick(five), time.Tick(five/2)
			<-fast
			race(p, slow, fast)
		}, "5s b", "5s a"},
		{"AfterFunc and After", func(_ context.Context, p *process.Process) {
			done := make(chan bool)
			time.AfterFunc(five, func() { close(done) })
			race(p, done, time.After(five))
		}, "5s a", "5s b"},
		{"two sleeps", func(_ context.Context, p *process.Process) {
			a, b := make(chan bool), make(chan bool)
			go func() { time.Sleep(five); close(a) }()
			go func() { time.Sleep(time.Second); time.Sleep(five - time.Second); close(b) }()
			race(p, a, b)
		}, "5s a", "5s b"},
		{"one stops the other", func(_ context.Context, p *process.Process) {
			timer := time.AfterFunc(five, func() { say(p, "fired") })
			time.Sleep(five)
			say(p, timer.Stop())
		}, "5s fired; 5s false", "5s true"},
	} {
		t.Run(c.name, func(t *testing.T) {
			rt, setup := open(t), setupOf(c.run)
			for range 40 {
				setup.Variant.Reverse = false
				expect(t, play(t, rt, setup, begin, wake), c.first)
				setup.Variant.Reverse = true
				expect(t, play(t, rt, setup, begin, wake), c.reverse)
			}
			if !rt.Tied() {
				t.Error("the tie was not noticed")
			}
		})
	}
}

func TestTwoAfterFuncsKeepTheirOrder(t *testing.T) {
	rt, setup := open(t), setupOf(func(_ context.Context, p *process.Process) {
		time.AfterFunc(five, func() { say(p, "a") })
		time.AfterFunc(five, func() { say(p, "b") })
	})
	first := transcript(play(t, rt, setup, begin, wake))
	other := map[string]string{"5s a; 5s b": "5s b; 5s a", "5s b; 5s a": "5s a; 5s b"}[first]
	for i := range 40 {
		setup.Variant.Reverse = i%2 == 1
		expect(t, play(t, rt, setup, begin, wake), []string{first, other}[i%2])
	}
}

// While the goroutine deals with the first of three, the other two must not both become ready.
func TestThreeTimersInOneSelect(t *testing.T) {
	rt, setup := open(t), setupOf(func(_ context.Context, p *process.Process) {
		c, once, slow, fast := dial(p), time.After(five), time.Tick(five), time.Tick(five/2)
		<-fast
		for range 3 {
			select {
			case <-once:
				_, _ = c.call("once")
			case <-slow:
				_, _ = c.call("slow")
			case <-fast:
				_, _ = c.call("fast")
			}
		}
	})
	for range 40 {
		expect(t, play(t, rt, setup, begin, wake, reply(""), wake, reply(""), wake), "5s [[once]]; 5s [[fast]]; 5s [[slow]]")
	}
}

func TestATickerKeepsItsBeatThroughATie(t *testing.T) {
	rt, setup := open(t), setupOf(func(_ context.Context, p *process.Process) {
		start, ticks := time.Now(), time.Tick(five)
		time.AfterFunc(five, func() {})
		say(p, []time.Duration{(<-ticks).Sub(start), time.Since(start), (<-ticks).Sub(start)})
	})
	expect(t, play(t, rt, setup, begin, wake), "10s [5s 5s 10s]")
}

func TestAFrozenProcessWakesLate(t *testing.T) {
	rt, setup := open(t), setupOf(func(_ context.Context, p *process.Process) {
		start, ticks := time.Now(), time.Tick(five)
		first := make(chan time.Duration, 1)
		time.AfterFunc(2*time.Second, func() { first <- time.Since(start).Round(time.Second) })
		var times []time.Duration
		for range 3 {
			<-ticks
			times = append(times, time.Since(start).Round(time.Second))
		}
		say(p, append(times, <-first))
	})
	stall := process.Input{Kind: process.Stall, Until: 12 * time.Second}
	expect(t, play(t, rt, setup, begin, stall, wake), "15s [5s 10s 15s 2s]")
	setup.Variant.Frozen = true
	for range 40 {
		expect(t, play(t, rt, setup, begin, stall, wake), "20s [12s 15s 20s 12s]")
	}
}

func TestAContextEndsBeforeASocketWithTheSameDeadline(t *testing.T) {
	rt, setup := open(t), setupOf(func(ctx context.Context, p *process.Process) {
		ctx, cancel := context.WithTimeout(ctx, five)
		defer cancel()
		c := dial(p)
		_ = c.SetDeadline(time.Now().Add(five))
		_, _ = c.call("get")
		say(p, ctx.Err())
	})
	for range 40 {
		expect(t, play(t, rt, setup, begin, wake), "[[get]]; 5s context deadline exceeded")
	}
	if rt.Tied() {
		t.Error("that counts as a tie, which costs another search")
	}
}

func TestAProcessWithNoTimerIsDormant(t *testing.T) {
	outputs := play(t, open(t), setupOf(func(_ context.Context, p *process.Process) {
		c := dial(p)
		time.AfterFunc(time.Hour, func() {}).Stop()
		_, _ = c.call("first")
		time.Sleep(time.Second)
		_, _ = c.call("second")
		time.AfterFunc(time.Hour, func() {})
	}), begin, reply(""), wake, reply(""))
	var got []bool
	for _, out := range outputs {
		got = append(got, out.Dormant)
	}
	if want := []bool{true, false, true, false}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestDriftEndsOnlyASleepUntilATimeOnTheWallClock(t *testing.T) {
	rt, drift := open(t), process.Input{Kind: process.Drift}
	for want, length := range map[string]func() time.Duration{
		"59.999s true": func() time.Duration { return time.Until(time.Now().Truncate(time.Minute).Add(time.Minute)) },
		"1m0s false":   func() time.Duration { return time.Minute },
	} {
		outputs := play(t, rt, setupOf(func(_ context.Context, p *process.Process) {
			end := time.Now().Add(length())
			time.Sleep(time.Until(end))
			say(p, time.Now().Before(end))
		}), begin, drift, wake)
		if expect(t, outputs, want); outputs[0].CanDrift != (want == "59.999s true") {
			t.Errorf("for %s CanDrift is %v", want, outputs[0].CanDrift)
		}
	}
}
