package replay

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
)

// Some things that are down to chance are worth a search only if they make a difference to this code. The
// methods in this file find that out by replaying a sample of the histories.

// change is one way in which a replay differs from what is remembered.
type change struct {
	at      ID
	pattern uint32 // in place of at, once the replay has been off in its times
	what    string // "time", the place of a word, or what was sent instead
	name    bool   // the word looks like a unique name
}

// changes replays the histories in another variant.
func (t *Tree) changes(histories []ID, vary func(*process.Variant)) (map[change]bool, error) {
	setup := t.cfg.Setup
	vary(&setup.Variant)
	found := map[change]bool{}
	for _, id := range histories {
		outputs, err := t.replay(&setup, id, 0)
		if err != nil {
			return nil, err
		}
		var late time.Duration
		onTime := true
		for i, at := range t.path(id) {
			want, got := t.remembered(at), outputs[i]
			// How far a replay gets after another sleep is down to chance, so there a change is known only by its lines.
			place := change{pattern: t.nodes[at].pattern}
			if onTime {
				place = change{at: at}
			}
			note := func(what string, name bool) { found[change{place.at, place.pattern, what, name}] = true }
			if got.At-want.At != late && got.At != want.At {
				onTime = false
				note("time", false)
			}
			late, got.At = got.At-want.At, want.At
			if verbs := verbsOf(&got); !want.SameShape(&got) || verbs != verbsOf(&want) {
				// Once the times differ, the inputs may no longer fit, and what follows means nothing.
				if late == 0 {
					note(verbs, false)
				}
				break
			}
			for j, send := range got.Sends {
				these, those := slices.Concat(send.Request.Commands...), slices.Concat(want.Sends[j].Request.Commands...)
				for k := range min(len(these), len(those)) {
					if _, name := process.RandomPart(these[k], those[k]); these[k] != those[k] {
						note(fmt.Sprint("word ", j, k), name)
					}
				}
			}
		}
	}
	return found, nil
}

func verbsOf(out *process.Output) string {
	verbs := fmt.Sprint(len(out.Notes), out.Ended, out.Panic != "")
	for _, send := range out.Sends {
		for _, cmd := range send.Request.Commands {
			verbs += " " + cmd[0]
		}
	}
	return verbs
}

// longestSamples leaves out the samples that lead to another.
func (t *Tree) longestSamples() []ID {
	samples, inner := slices.Concat(t.samples(), slices.DeleteFunc(t.samplesByLine(), t.hasRaced)), map[ID]bool{}
	for _, id := range samples {
		for id = t.nodes[id].Parent; id != 0 && !inner[id]; id = t.nodes[id].Parent {
			inner[id] = true
		}
	}
	slices.Sort(samples)
	return slices.DeleteFunc(slices.Compact(samples), func(id ID) bool { return inner[id] })
}

// extremeDraws returns the values of Variant.Draw that are a process.Extreme, and make the code do something
// that ordinary draws do not. It also reports whether the code makes names with math/rand.
func (t *Tree) extremeDraws() (draws []int, names bool, err error) {
	if !t.rt.UsesMathRand() {
		return nil, false, nil
	}
	histories, ordinary := t.longestSamples(), map[change]bool{}
	for draw := 1; draw <= 4; draw++ {
		found, err := t.changes(histories, func(v *process.Variant) { v.Draw = draw })
		if err != nil {
			return nil, false, err
		}
		maps.Copy(ordinary, found)
	}
	var useful []process.Extreme
	known := maps.Clone(ordinary)
	for _, extreme := range process.Extremes(process.ExtremePlaces) {
		found, err := t.changes(histories, func(v *process.Variant) { v.Draw = extreme.Draw() })
		if err != nil {
			return nil, false, err
		}
		isNew := false
		for c := range found {
			asName := change{c.at, c.pattern, c.what, true}
			names = names || ordinary[asName] // an extreme draw changes nothing that comes from crypto/rand
			isNew = isNew || !known[c] && !known[asName]
			known[c] = true
		}
		if isNew {
			useful = append(useful, extreme)
		}
	}
	for _, extreme := range useful {
		if !names {
			draws = append(draws, extreme.Draw())
		}
		for extreme.Only = 1; names && extreme.Only <= min(2, t.cfg.Processes); extreme.Only++ {
			draws = append(draws, extreme.Draw())
		}
	}
	return draws, names, nil
}

// Orders returns the values of Variant.Order that are worth a search: all, if any makes a difference.
func (t *Tree) Orders() ([]int, error) {
	orders := process.OtherOrders()
	if len(orders) == 0 {
		return nil, nil
	}
	histories := t.longestSamples()
	for _, order := range orders {
		if found, err := t.changes(histories, func(v *process.Variant) { v.Order = order }); err != nil || len(found) > 0 {
			return orders, err
		}
	}
	return nil, nil
}
