package search

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"

	"pgregory.net/rapid"

	"github.com/locksim/locksim/internal/engine/world"
)

// Dice are the source of a random schedule's choices.
type Dice struct {
	draw        func() uint64
	seed        uint64
	faultWeight int
	beginWeight int
}

func newDice(seed uint64, draw func() uint64) *Dice {
	// Some schedules spend their faults and rounds at once, others keep them for later.
	d := &Dice{draw: draw, seed: seed}
	d.faultWeight, d.beginWeight = 1<<d.roll(5), 8<<d.roll(4)
	return d
}

// roll returns a number below n. Rapid favours small values, which would starve the later choices,
// so all but 0 are spread out.
func (d *Dice) roll(n int) int {
	value := d.draw()
	if value == 0 {
		return 0
	}
	return int(rand.NewPCG(value, d.seed).Uint64() % uint64(n))
}

// weight is that of all the choices of one move together, so that a fault with many variants is no
// likelier than one with few.
func (d *Dice) weight(c world.Choice) int {
	switch {
	case c.Costs():
		return d.faultWeight
	case c.Move == world.End, c.Move == world.EndEarly, c.Move == world.Drop:
		return 4
	case c.Move == world.Land, c.Move == world.Aftermath:
		return 24
	case c.Move == world.Begin:
		return d.beginWeight
	}
	return 64
}

// pick draws the choice for a step.
func (d *Dice) pick(choices []world.Choice) world.Choice {
	if len(choices) == 1 {
		return choices[0]
	}
	type kind struct {
		move world.Move
		way  world.Way
	}
	const grain = 1 << 10
	counts, total := map[kind]int{}, 0
	for _, c := range choices {
		counts[kind{c.Move, c.Way}]++
	}
	share := func(c world.Choice) int { return max(1, d.weight(c)*grain/counts[kind{c.Move, c.Way}]) }
	for _, c := range choices {
		total += share(c)
	}
	left := d.roll(total)
	for _, c := range choices {
		if left -= share(c); left < 0 {
			return c
		}
	}
	panic("unreachable: the shares add up to the total")
}

// Walk leads a world from s to the end of a schedule that begins with prefix. After each step it
// calls each, if not nil. It returns the steps and all the flags that they raised. If ctx
// ends, so does the walk, with its error.
func (d *Dice) Walk(ctx context.Context, w *world.World, s *world.State, prefix Path, found *Findings, each func(world.Choice, world.Flags) error) (Path, world.Flags, error) {
	var path Path
	var choices []world.Choice
	var raised world.Flags
	for step := 0; !s.Over(); step++ {
		err := ctx.Err()
		if err != nil {
			return path, raised, err
		}
		if step < len(prefix) {
			path = append(path, prefix[step])
		} else if choices, err = w.Choices(s, choices[:0]); err != nil || len(choices) == 0 {
			return path, raised, err
		} else {
			path = append(path, d.pick(choices))
		}
		flags, err := w.Step(s, path[step])
		if err == nil && each != nil {
			err = each(path[step], flags)
		}
		if err != nil {
			return path, raised, err
		}
		raised |= flags
		found.note(flags, path, s)
	}
	return path, raised, nil
}

// Seed derives that of the nth schedule. It is never 0, which rapid takes to mean the time of day.
func Seed(seed uint64, n int) uint64 { return rand.NewPCG(seed, uint64(n)).Uint64()>>33 + 1 }

var anyNumber = rapid.Uint64()

// Roll calls run once, with the dice that a seed gives, and returns the numbers that it drew.
func Roll(seed uint64, run func(*Dice)) (drawn []uint64) {
	// Rapid takes any panic for a reason to try again, so one is carried past it.
	var panicked string
	rapid.Custom(func(t *rapid.T) bool {
		defer func() {
			if cause := recover(); cause != nil {
				panicked = fmt.Sprintf("%v\n\n%s", cause, debug.Stack())
			}
		}()
		run(newDice(seed, func() uint64 {
			drawn = append(drawn, anyNumber.Draw(t, ""))
			return drawn[len(drawn)-1]
		}))
		return false
	}).Example(int(seed))
	if panicked != "" {
		panic(panicked)
	}
	return drawn
}

// Shrink calls fails with ever simpler dice, starting from those of a seed for which it reports true,
// at most the given number of times. It leaves out stretches of their numbers, or makes them 0, which
// picks the first choice: never a fault. Rapid's own shrinking takes its settings from flags that are the user's.
func Shrink(seed uint64, runs int, fails func(*Dice) bool) {
	best := Roll(seed, func(d *Dice) { fails(d) })
	try := func(numbers []uint64) bool {
		used := 0
		runs--
		if runs < 0 || !fails(newDice(seed, func() uint64 {
			if used++; used > len(numbers) {
				return 0
			}
			return numbers[used-1]
		})) {
			return false
		}
		best = numbers[:min(used, len(numbers))]
		return true
	}
	for size := len(best) / 2; size > 0; size /= 2 {
		for to := len(best); to >= size; to = min(to-size, len(best)) {
			zeroed := slices.Clone(best)
			clear(zeroed[to-size : to])
			if !try(slices.Delete(slices.Clone(best), to-size, to)) && !slices.Equal(zeroed, best) {
				try(zeroed)
			}
		}
	}
}
