package process_test

import (
	"context"
	"math/rand"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
)

func TestADrawAtItsLowestAndHighest(t *testing.T) {
	rt := open(t)
	for _, c := range []struct {
		extreme process.Extreme
		draw    func() any
		want    string
	}{
		{process.Extreme{}, func() any { return rand.Intn(9973) }, "0"},
		{process.Extreme{}, func() any { return rand.Float64() < 1e-9 }, "true"},
		{process.Extreme{Highest: true}, func() any { return rand.Intn(1000) }, "999"},
		{process.Extreme{Highest: true}, func() any { return rand.Float64() > 0.998 }, "true"},
		{process.Extreme{Wide: true}, func() any { return rand.Int63n(int64(time.Second)) }, "0"},
		{process.Extreme{Wide: true, Highest: true}, func() any { return rand.Int63() % 100 }, "99"},
		{process.Extreme{Place: 2}, func() any { rand.Int63(); rand.Int63(); return rand.Intn(9973) }, "0"},
		{process.Extreme{Only: 1}, func() any { return rand.Intn(9973) }, "0"},
	} {
		setup := setupOf(func(_ context.Context, p *process.Process) { say(p, c.draw()) })
		setup.Variant.Draw = c.extreme.Draw()
		expect(t, play(t, rt, setup, begin), c.want)
		if second := transcript(playAs(t, rt, setup, 1, begin)); (second == c.want) != (c.extreme.Only == 0) {
			t.Errorf("%+v gives the second process %s", c.extreme, second)
		}
	}
}

func TestEveryThirdDrawIsLeftToChance(t *testing.T) {
	setup := setupOf(func(_ context.Context, p *process.Process) {
		for c := dial(p); ; {
			say(p, rand.Intn(9973) == 0)
			if _, err := c.call("get"); err != nil {
				return
			}
		}
	})
	setup.Variant.Draw = process.Extreme{}.Draw()
	outputs := play(t, open(t), setup, begin, reply(""), reply(""), reply(""))
	if got := strings.ReplaceAll(transcript(outputs), "; [[get]]", ""); got != "true; true; false; true" {
		t.Errorf("got %s", got)
	}
}
