package process_test

import (
	"context"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/testkit/effort"
)

func TestPatchedTimePassesUnderAMutex(t *testing.T) {
	effort.Patched(t)
	var mu sync.Mutex
	var rw sync.RWMutex
	rt := open(t)
	for _, pair := range [][2]sync.Locker{{&mu, &mu}, {&rw, &rw}, {&rw, rw.RLocker()}, {rw.RLocker(), &rw}} {
		expect(t, play(t, rt, setupOf(func(_ context.Context, p *process.Process) {
			pair[0].Lock()
			defer pair[0].Unlock()
			go func() {
				pair[1].Lock()
				defer pair[1].Unlock()
				say(p, "got it")
			}()
			_, _ = dial(p).call("get")
			time.Sleep(time.Second)
		}), begin, reply(""), wake), "[[get]]; 1s got it")
	}
}

func TestPatchedV2IsSeededForEachProcessAndJob(t *testing.T) {
	effort.Patched(t)
	rt, setup := open(t), setupOf(func(_ context.Context, p *process.Process) { say(p, rand.Uint64()) })
	if rand.Uint64(); rt.UsesMathRand() {
		t.Error("a draw by the test counts as the code's")
	}
	seen := map[string]bool{}
	for index := range 2 {
		for job := range 2 {
			in := process.Input{Kind: process.Begin, Job: job}
			value := transcript(playAs(t, rt, setup, index, in))
			expect(t, playAs(t, rt, setup, index, in), value)
			seen[value] = true
		}
	}
	if len(seen) != 4 || !rt.UsesMathRand() {
		t.Errorf("got the values %v, and UsesMathRand is %v", seen, rt.UsesMathRand())
	}
}

func TestPatchedV2KeepsToItsBand(t *testing.T) {
	effort.Patched(t)
	rt := open(t)
	for _, draw := range []func() float64{rand.Float64, func() float64 { return rand.N(time.Second).Seconds() }} {
		setup := setupOf(func(_ context.Context, p *process.Process) {
			say(p, draw())
			_, _ = dial(p).call("get")
			say(p, draw())
		})
		for setup.Variant.Draw = 1; setup.Variant.Draw <= 32; setup.Variant.Draw++ {
			for _, out := range play(t, rt, setup, begin, reply("")) {
				value, err := strconv.ParseFloat(out.Notes[0].Text, 64)
				if off := value - float64(setup.Variant.Draw%4)/3; err != nil || max(off, -off) > 1.0/32 {
					t.Errorf("draw %d gave %v (%v)", setup.Variant.Draw, value, err)
				}
			}
		}
	}
}
