package process

import (
	"errors"
	"time"

	"github.com/locksim/locksim/internal/engine/host"
)

// Live is a running process, seen from outside its bubble. It runs only during Do and Close.
type Live struct {
	rt      *Runtime
	process *Process
	past    []exchange // for repeating it
}

// exchange is one call of Do.
type exchange struct {
	inputs  []Input
	outputs []Output
}

// ErrLearned means that the code turned out to do something that calls for other handling. The
// Runtime has adapted, and everything derived from earlier outputs must be thrown away.
var ErrLearned = errors.New("the search must start again")

// Start makes the process with this index, whose clock is off by offset. It has yet to be told to Begin.
func (rt *Runtime) Start(setup *Setup, index int, offset time.Duration) *Live {
	rt.started++
	return &Live{rt: rt, process: rt.newProcess(setup, index, offset)}
}

func (rt *Runtime) newProcess(setup *Setup, index int, offset time.Duration) *Process {
	p := &Process{rt: rt, setup: setup, index: index, offset: offset}
	p.bubble = rt.host.Start(guest{p}, p.order())
	return p
}

// Do gives the process its inputs, and returns an output for each.
func (l *Live) Do(inputs []Input) ([]Output, error) {
	if err := l.rt.checkSurvivor(); err != nil {
		return nil, err
	}
	outputs, interrupted, err := l.process.run(inputs)
	if l.rt.repeats.earn(len(inputs)); interrupted && err == nil {
		outputs, err = l.repeat(inputs, outputs)
	}
	l.past = append(l.past, exchange{inputs, outputs})
	return outputs, err
}

func (p *Process) run(inputs []Input) (outputs []Output, interrupted bool, err error) {
	var result struct { // an abandoned controller may still write to it
		outputs []Output
		failure error
	}
	if interrupted, err = p.bubble.Run(func() { result.outputs, result.failure = p.serve(inputs) }); err != nil {
		return nil, false, err
	}
	p.rt.tied = p.rt.tied || p.bubble.Tied()
	if err := p.rt.takeLessons(); err != nil {
		return nil, false, err
	}
	return result.outputs, interrupted, result.failure
}

// Close takes the process down. What a dying process does teaches nothing.
func (l *Live) Close() error {
	err := l.process.bubble.Stop()
	if errors.Is(err, host.ErrLeak) {
		err = l.rt.leaked()
	}
	if err == nil {
		l.rt.watchSurvival(l.process)
	}
	l.process = nil // or it would be this that keeps its bubble alive
	return err
}

// Where names the lines of the code under test at which the process's goroutines are waiting.
// It is "" unless the Setup narrates.
func (l *Live) Where() string { return l.process.bubble.Where() }

// HasGoroutines reports whether any that the code under test started is left, or one of a library's
// Loops. The Setup must narrate.
func (l *Live) HasGoroutines() bool { return l.process.bubble.HasGoroutines(loops) }
