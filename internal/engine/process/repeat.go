package process

import (
	"errors"
	"slices"

	"github.com/locksim/locksim/internal/engine/host"
)

// When two goroutines of a process race, the same one wins every time, unless Go's scheduler interrupts
// it. That happens on a busy machine, and must not change a report. So outputs from an interrupted run are
// not trusted until a copy of the process has been given the same history. Nothing of this is counted.

const maxRepeats = 4

// repeatBudget keeps code that is so slow that it is always interrupted from being run more than about
// twice as much. It is in inputs.
type repeatBudget struct{ earned, spent int }

func (b *repeatBudget) earn(inputs int) { b.earned += inputs }

func (b *repeatBudget) spend(inputs int) bool {
	const allowance = 1000
	if b.spent+inputs > b.earned+allowance {
		return false
	}
	b.spent += inputs
	return true
}

// repeat returns the outputs of a run that was not interrupted, or that two runs agree on, and goes on
// with the process of that run. If there is none, it returns the first outputs.
func (l *Live) repeat(inputs []Input, first []Output) ([]Output, error) {
	if !l.rt.knowsSurvivors() { // a copy might use a client that this process keeps in a package-level variable
		return first, nil
	}
	var history exchange
	for _, e := range l.past {
		history.inputs, history.outputs = append(history.inputs, e.inputs...), append(history.outputs, e.outputs...)
	}
	known, all := len(history.inputs), slices.Concat(history.inputs, inputs)
	seen := [][]Output{first}
	for try := 0; try < maxRepeats && l.rt.repeats.spend(len(all)); try++ {
		spare := l.rt.newProcess(l.process.setup, l.process.index, l.process.offset)
		outputs, interrupted, err := spare.run(all)
		accepted := false
		if err == nil && sameOutputs(outputs[:known], history.outputs) {
			outputs = outputs[known:]
			accepted = !interrupted || slices.ContainsFunc(seen, func(other []Output) bool { return sameOutputs(other, outputs) })
			seen = append(seen, outputs)
		}
		if accepted {
			l.process, spare = spare, l.process
		}
		if stopErr := l.rt.discard(spare); err == nil {
			err = stopErr
		}
		if err != nil {
			return nil, err
		} else if accepted {
			return outputs, nil
		}
	}
	return first, nil
}

func sameOutputs(a, b []Output) bool {
	return slices.EqualFunc(a, b, func(x, y Output) bool { return x.Equal(&y) })
}

// discard takes a process down that the search knows nothing of. What it leaves behind is not held against the code.
func (rt *Runtime) discard(p *Process) error {
	err := p.bubble.Stop()
	if !errors.Is(err, host.ErrLeak) {
		return err
	}
	if rt.leaks == 0 {
		host.ForgetLeaks()
	}
	return nil
}
