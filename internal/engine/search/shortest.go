package search

import (
	"context"
	"reflect"
	"slices"

	"github.com/locksim/locksim/internal/engine/world"
)

// Shortest goes breadth first from start until each of the wanted flags has been raised, or any one
// of them if not all. Its findings have the fewest steps. It returns the flags that it did not find.
func Shortest(ctx context.Context, w *world.World, start *world.State, wanted world.Flags, all bool, limits Limits, found *Findings) (world.Flags, Cutoff, error) {
	type link struct {
		choice world.Choice
		parent int32
	}
	type entry struct {
		state *world.State
		link  int32
	}
	var links []link
	pathTo := func(at int32, last world.Choice) Path {
		path := Path{last}
		for ; at >= 0; at = links[at].parent {
			path = append(path, links[at].choice)
		}
		slices.Reverse(path)
		return path
	}
	seen, m := newVisited(w), newMeter(ctx, w, limits)
	seen.add(start)
	var choices []world.Choice
	var spare []*world.State
	next := new(world.State)
	for queue := []entry{{new(world.State).Set(start), -1}}; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		m.held = len(queue)*queuedBytes + cap(links)*int(reflect.TypeFor[link]().Size())
		if cutoff := m.check(seen.count); cutoff != "" {
			return wanted, cutoff, nil
		}
		var err error
		if choices, err = w.Choices(from.state, choices[:0]); err != nil {
			return wanted, "", err
		}
		for _, c := range choices {
			flags, err := w.Step(next.Set(from.state), c)
			if err != nil {
				return wanted, "", err
			}
			if flags&wanted != 0 {
				found.note(flags, pathTo(from.link, c), next)
				if wanted &^= flags; wanted == 0 || !all {
					return wanted, "", nil
				}
			}
			if next.Over() || !seen.add(next) {
				continue
			}
			links = append(links, link{c, from.link})
			queue = append(queue, entry{next, int32(len(links) - 1)})
			if len(spare) == 0 {
				spare = append(spare, new(world.State))
			}
			next, spare = spare[len(spare)-1], spare[:len(spare)-1]
		}
		spare = append(spare, from.state)
	}
	return wanted, "", nil
}
