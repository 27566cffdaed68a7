package replay

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/wire"
)

// DivergenceError means that a process did not do the same when it was told the same again.
type DivergenceError struct{ Where string }

func (e *DivergenceError) Error() string {
	return "the code behaves differently on the same inputs" + e.Where + " (look for " + process.DivergenceAdvice() + ")"
}

// ErrReadsClock means that Shift does not hold: the code, or a server for it, goes by what a clock reads.
var ErrReadsClock = fmt.Errorf("the code reads the clock: %w", process.ErrLearned)

// clockOffset tests what Shift rests on. Under it, histories are timed from their own start, which
// is right only for code that does the same whatever its clock reads. So each replay has a clock of
// its own, off by any part of a second and up to a year either way, and must still match what is remembered.
func (t *Tree) clockOffset() time.Duration {
	if !t.cfg.Shift {
		return 0
	}
	const year = 365 * 24 * time.Hour
	return time.Duration(rand.NewPCG(uint64(t.runs), 0).Uint64()%uint64(2*year)).Truncate(process.Resolution) - year
}

// compare checks a replay against what is remembered. Every replay is thus a test of determinism.
// If lenient, it returns errOtherCase for a difference at a select that is known to go either way.
func (t *Tree) compare(path []ID, outputs []process.Output, lenient bool) error {
	i := t.firstDifference(path, outputs)
	if i < 0 {
		return nil
	}
	id := path[i]
	if lenient && t.nodes[id].raced {
		return errOtherCase
	}
	if err := t.learnRace(id); err != nil {
		return err
	}
	want, got := t.remembered(id), outputs[i]
	if t.cfg.Shift { // two more replays, on one clock, show whether the clock was the cause
		first, err := t.replay(&t.cfg.Setup, id, 0)
		second, again := t.replay(&t.cfg.Setup, id, 0)
		if err = cmp.Or(err, again); err != nil {
			return err
		}
		if want, got = first[i], second[i]; want.Equal(&got) {
			return ErrReadsClock
		}
	}
	if t.rt.LearnNames(&want, &got) {
		return process.ErrLearned
	}
	return &DivergenceError{t.lastSource(id)}
}

// firstDifference is a place in the path, or -1.
func (t *Tree) firstDifference(path []ID, outputs []process.Output) int {
	for i := range min(len(path), len(outputs)) {
		if want := t.remembered(path[i]); !want.Equal(&outputs[i]) {
			return i
		}
	}
	return -1
}

func (t *Tree) remembered(id ID) process.Output {
	out := t.Output(id).Output
	out.At = t.nodes[id].Now
	return out
}

// replay runs a history from its start, and returns the output for each input.
func (t *Tree) replay(setup *process.Setup, id ID, offset time.Duration) ([]process.Output, error) {
	live := t.rt.Start(setup, int(t.nodes[id].Process), offset)
	outputs, err := live.Do(t.inputs(t.path(id)))
	return outputs, cmp.Or(err, live.Close())
}

// Recheck replays the latest history of each process, alone, and compares.
func (t *Tree) Recheck() error {
	for _, index := range slices.Sorted(maps.Keys(t.latest)) {
		t.runs++
		outputs, err := t.replay(&t.cfg.Setup, t.latest[index], t.clockOffset())
		if err = cmp.Or(t.compare(t.path(t.latest[index]), outputs, true), err); err != nil && !errors.Is(err, errOtherCase) {
			return err
		}
	}
	return nil
}

// retell replays a history with narration, for the sake of a message. Its errors only make the
// message poorer.
func (t *Tree) retell(id ID) (sends []process.Send, waiting string) {
	setup := t.cfg.Setup
	setup.Narrate, setup.UsersLines = true, true
	live := t.rt.Start(&setup, int(t.nodes[id].Process), 0)
	defer live.Close()
	outputs, _ := live.Do(t.inputs(t.path(id)))
	for _, out := range outputs {
		sends = append(sends, out.Sends...)
	}
	return sends, live.Where()
}

// lastSource is " near" the line behind the last command of a history, or "".
func (t *Tree) lastSource(id ID) string {
	sends, _ := t.retell(id)
	for _, s := range slices.Backward(sends) {
		if s.Source != "" {
			return " near " + s.Source
		}
	}
	return ""
}

// Where is " at" the lines at which the process waits, or else " near" that of its next or last command, or "".
func (t *Tree) Where(id ID) string {
	if _, waiting := t.retell(id); waiting != "" {
		return " at " + waiting
	}
	return t.lastSource(max(id, t.nodes[id].wake))
}

// SentAt is " (sent at" the line behind a request of the history ")", or "".
func (t *Tree) SentAt(id ID, request wire.Request) string {
	if id == 0 {
		return ""
	}
	sends, _ := t.retell(id)
	for _, sent := range slices.Backward(sends) {
		if sent.Source != "" && slices.EqualFunc(sent.Request.Commands, request.Commands, slices.Equal) {
			return fmt.Sprintf(" (sent at %s)", sent.Source)
		}
	}
	return ""
}
