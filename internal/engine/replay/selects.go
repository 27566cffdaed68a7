package replay

import (
	"cmp"
	"errors"
	"slices"

	"github.com/locksim/locksim/internal/engine/abort"
	"github.com/locksim/locksim/internal/engine/message"
	"github.com/locksim/locksim/internal/engine/process"
)

// A goroutine that was delayed, say by a long wait for a reply, may come to a select with two ready
// cases, such as a tick and the order to stop. The runtime then picks one at random, and nothing can seed
// that. But the input can be given again. Where a replay has shown such a race, the input is run many
// times, and the Tree keeps the case that process.Variant.BusyCases asks for. A replay in which the select takes
// the other case is thrown away.
//
// Only what follows a delay is treated so. Code that differs from run to run without one is not proved.

// SelectRaces holds the places at which a select has been seen to take either of two cases.
type SelectRaces map[selectRace]bool

type selectRace struct {
	line  string // of the request that the input answers
	kind  process.InputKind
	delay delay
}

// delay says whether, in a history, time has passed or a context was cancelled while a goroutine may have been busy.
type delay uint8

const (
	notDelayed delay = iota
	delayedEarlier
	justDelayed // the process has not slept since
)

const (
	raceSamples = 32   // so many runs miss the third of three ready cases once in 400,000 times
	retests     = 16   // so many miss the second of two once in 65,000 times
	raceRetries = 1000 // so many are enough to repeat a history with six races
)

var errOtherCase = errors.New("a select took its other case")

func (t *Tree) delayAfter(in Input) delay {
	switch parent := &t.nodes[in.Parent]; {
	case in.Kind == process.Stall, in.Kind == process.Silence, in.Kind == process.Cancel, isAnswer(in.Kind) && in.At > parent.Now:
		return justDelayed
	case in.Kind == process.Wake && parent.Kind != process.Silence && len(t.Listening(in.Parent)) == 0: // and not by a timeout
		return min(parent.delay, delayedEarlier)
	default:
		return parent.delay
	}
}

func (t *Tree) raceAt(in Input) selectRace {
	race := selectRace{kind: in.Kind, delay: t.delayAfter(in)}
	if !isAnswer(in.Kind) {
		return race
	}
	race.kind = process.Deliver
	answered := Connection{message.SessionID(in.argument), int8(in.target)}
	if in.Kind == process.Deliver {
		answered.Session = t.messages.Reply(message.ReplyID(in.argument)).SessionID
	}
	for id := in.Parent; id != 0; id = t.nodes[id].Parent {
		sent := t.Output(id).Sent
		if at := slices.IndexFunc(sent, func(s Sent) bool { return s.Connection == answered }); at >= 0 {
			race.line = t.messages.Send(sent[at].Send).Source
			break
		}
	}
	return race
}

// mayRace holds after any delay in a story, since a saved schedule does not say where its races are.
func (t *Tree) mayRace(in Input) bool {
	return t.cfg.Variant.SelectRaces && t.delayAfter(in) != notDelayed && (t.cfg.Narrate || t.cfg.Races[t.raceAt(in)])
}

// MostRaces is the most that any history has been seen to have. It is exact only if Variant.BusyCases is not 0.
func (t *Tree) MostRaces() int { return int(t.mostRaces) }

// Raced returns the places at which a select has had two ready cases in this tree. It too is exact only if
// Variant.BusyCases is not 0.
func (t *Tree) Raced() SelectRaces { return t.raced }

// execute runs the code for an input.
func (t *Tree) execute(in Input) (*process.Output, *process.Live) {
	out, live := t.executeOnce(in)
	if len(out.ReadyCases) > 0 {
		abort.If(live.Close())
		picked, runs, work := t.pickCases(in), t.runs, t.work
		out, live = t.executeOnce(in)
		if t.runs, t.work = runs, work; picked {
			return out, live
		}
	}
	if !t.mayRace(in) {
		return out, live
	}
	kept, runs, work := false, t.runs, t.work
	defer func() {
		t.runs, t.work = runs, work+raceSamples*startWork // the counts of a report must not be down to chance
		if !kept {
			_ = live.Close() // the error that is on its way up explains
		}
	}()
	races, busy := t.nodes[in.Parent].races, t.cfg.Variant.BusyCases
	var other *process.Output // of the case that is not kept
	for range raceSamples {
		// If we always want the case that sends least, stop once we have seen both, or one that sends nothing.
		if busy == 0 && (other != nil || out.Silent()) {
			break
		}
		next, spare := t.executeOnce(in)
		order := compareEffort(next, out)
		isNew := !next.Equal(out) && (other == nil || !next.Equal(other))
		unfit := isNew && (other != nil || order == 0)
		if isNew && (order > 0) == (busy&(1<<races) != 0) {
			other, out, live, spare = out, next, spare, live
		} else if isNew {
			other = next
		}
		abort.If(spare.Close())
		if unfit { // there is a third case, or nothing to tell the two apart by
			abort.If(&DivergenceError{t.lastSource(in.Parent)})
		}
	}
	if other != nil {
		t.raced[t.raceAt(in)] = true
		t.racesAfter[in], t.mostRaces = races+1, max(t.mostRaces, races+1)
	}
	kept = true
	return out, live
}

// compareEffort puts the output that does less first.
func compareEffort(a, b *process.Output) int {
	return cmp.Or(cmp.Compare(len(a.Sends), len(b.Sends)), cmp.Compare(len(a.Notes), len(b.Notes)), cmp.Compare(a.Ended, b.Ended),
		slices.CompareFunc(a.Sends, b.Sends, func(x, y process.Send) int {
			return cmp.Or(cmp.Compare(x.Server, y.Server), cmp.Compare(x.Question.Kind, y.Question.Kind),
				slices.CompareFunc(x.Request.Commands, y.Request.Commands, slices.Compare))
		}),
		slices.CompareFunc(a.Notes, b.Notes, func(x, y process.Note) int { return cmp.Compare(x.Kind, y.Kind) }))
}

// learnRace is for a history whose last output was not the same in a replay. It returns process.ErrLearned
// if that output varies on one clock, and not in its time, as it would with jitter.
func (t *Tree) learnRace(id ID) error {
	if t.cfg.Races == nil || t.nodes[id].delay == notDelayed || t.nodes[id].raced {
		return nil
	}
	path := t.path(id)
	var first *process.Output
	for range 2 * raceSamples {
		outputs, err := t.replay(&t.cfg.Setup, id, 0)
		if at := t.firstDifference(path, outputs); at >= 0 && at < len(path)-1 {
			continue
		} else if err != nil {
			return err
		}
		switch last := &outputs[len(path)-1]; {
		case first == nil:
			first = last
		case first.Equal(last):
		case first.At != last.At:
			return nil
		case t.rt.LearnNames(first, last):
			return process.ErrLearned
		default:
			t.cfg.Races[t.raceAt(t.nodes[id].Input)] = true
			return process.ErrLearned
		}
	}
	return nil
}

// hasRaced reports whether a replay of the history may go another way.
func (t *Tree) hasRaced(id ID) bool {
	for ; id != 0 && t.nodes[id].delay != notDelayed; id = t.nodes[id].Parent {
		if t.nodes[id].raced {
			return true
		}
	}
	return false
}

// A small search replays a history too seldom to be sure of noticing a race. The two methods below replay
// more often where it matters most, and return process.ErrLearned if they find one.

// RetestThese is for the histories of one schedule. Each runs alone, so a story cannot rest on memory
// that processes share.
func (t *Tree) RetestThese(histories []ID) error {
	var ends []ID
	for _, id := range histories {
		if id != 0 && !slices.Contains(ends, id) {
			path := t.path(id)
			ends = append(slices.DeleteFunc(ends, func(end ID) bool { return slices.Contains(path, end) }), id)
		}
	}
	for _, id := range ends {
		if err := t.retest(id); err != nil {
			return err
		}
	}
	return nil
}

// Retest is for a few histories that between them have every kind of input that follows a delay, both
// before a race and after one.
func (t *Tree) Retest() error {
	type kind struct {
		selectRace
		afterRace bool
	}
	seen := map[kind]bool{}
	kindOf := func(id ID) kind { return kind{t.raceAt(t.nodes[id].Input), t.nodes[id].races > 0} }
	for last := ID(len(t.nodes) - 1); last > 0; last-- {
		if t.nodes[last].delay == notDelayed || seen[kindOf(last)] {
			continue
		}
		for _, id := range t.path(last) {
			seen[kindOf(id)] = true
		}
		if err := t.retest(last); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tree) retest(id ID) error {
	wanted := retests
	if t.nodes[id].delay == notDelayed {
		wanted = 1
	}
	for passed, try := 0, 0; passed < wanted && try < raceRetries; try++ {
		outputs, err := t.replay(&t.cfg.Setup, id, 0)
		if err = cmp.Or(t.compare(t.path(id), outputs, true), err); err == nil {
			passed++
		} else if !errors.Is(err, errOtherCase) {
			return err
		}
	}
	return nil
}
