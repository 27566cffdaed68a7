package process

import (
	"context"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
)

// The functions in this file are the controller's: the one goroutine in the bubble that takes
// orders from outside. While it waits for one, the bubble's clock stands still.

// prepare does what has to be done inside the bubble, before anything else.
func (p *Process) prepare() {
	if p.workers != nil {
		return
	}
	p.ctx, p.cancel = context.WithCancel(p.rt.host.Context())
	p.numbers, p.workers = map[int][]bool{}, make([]worker, max(1, p.setup.Workers))
	if p.setup.Narrate {
		p.bubble.Identify()
	}
}

// serve returns an output for each input, up to one that ends the check.
func (p *Process) serve(inputs []Input) (outputs []Output, failure error) {
	p.prepare()
	p.swapBindings(false)
	defer p.swapBindings(true)
	outputs = make([]Output, len(inputs))
	for i := range inputs {
		in, last := &inputs[i], i == len(inputs)-1
		p.seedMathRand(in)
		p.expect(in, p.setup.Narrate || last)
		p.apply(in)
		p.ownCachedClients()
		if outputs[i], failure = p.collect(); failure != nil {
			return outputs[:i+1], failure
		}
		p.arm(in)
		outputs[i].Undrawn = p.noteDraws(in, last)
	}
	return outputs, nil
}

// swapBindings undoes them in the opposite order, in case a variable was bound twice.
func (p *Process) swapBindings(undo bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bound != undo || !undo && p.bubble.Abandoned() {
		return
	}
	p.bound = !undo
	for i := range p.bindings {
		if undo {
			i = len(p.bindings) - 1 - i
		}
		p.bindings[i]()
	}
}

// clock is what the process's clock reads at a time of the world. Each is a nanosecond later than
// the one before, so that timestamps do not tie.
func (p *Process) clock(at time.Duration) time.Time {
	return p.setup.Epoch.Add(p.setup.Variant.Clock + p.offset + at + time.Duration(p.identity()+1))
}

// now is the time of the world that the process's clock stands for.
func (p *Process) now() time.Duration { return time.Since(p.clock(0)).Round(Resolution) }

// identity decides all that tells the process from the others, but for its name.
func (p *Process) identity() int {
	if p.setup.Variant.Mirror && p.index < 2 {
		return 1 - p.index
	}
	return p.index
}

func (p *Process) apply(in *Input) {
	if in.Kind == Wake {
		p.bubble.RunUntil(p.clock(in.Until), true)
		// Timers that are due at this instant but for the nanoseconds that replies took fire now too.
		// With none, a process that has idled until Until stays there: it may be given its next round,
		// and must then read the same time as a replay, which does not idle first.
		limit := p.clock(p.now() + p.ahead)
		if p.bubble.MayFireBy(limit) || p.now() < in.Until {
			p.bubble.RunUntil(limit, false)
		}
		return
	}
	target := p.clock(in.At)
	if p.takesTime(in) {
		// A reply takes a few nanoseconds, too few for the world to see. Otherwise a poll every
		// 100 ms would fall due together with its 5 s deadline, and the runtime would pick one at random.
		// The step is more than any two clocks differ by, so they still never read the same.
		if soonest := time.Now().Add(time.Duration(p.setup.Processes + 1)); target.Before(soonest) {
			target = soonest
		}
	}
	p.bubble.RunUntil(target, false)
	switch in.Kind {
	case Begin, BeginLate:
		p.begin(in)
	case Cancel:
		p.cancelJob(in.Job)
	case Deliver, Silence, Refuse, Unanswered:
		p.hear(in)
	case Drift:
		p.bubble.WakeEarly(DriftLength)
	case Stall:
		p.stall(p.clock(in.Until + p.ahead))
	}
	p.settle()
}

// takesTime holds for a server's answer, and for whatever sets one of several workers going, whose
// timers would otherwise fall due with another's.
func (p *Process) takesTime(in *Input) bool {
	switch in.Kind {
	case Deliver, Refuse, Unanswered:
		return in.Server != Outside || len(p.workers) > 1
	case Begin:
		return len(p.workers) > 1
	}
	return false
}

func (p *Process) expect(in *Input, tracing bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cases, p.tracing = in.Cases, tracing
}

func (p *Process) hear(in *Input) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := range p.workers {
		p.workers[i].random.drawn = false
	}
	e := p.find(in.Server, in.Reply.Session)
	if e == nil { // a timer that fired just now has closed the connection
		return
	}
	switch in.Kind {
	case Silence:
		e.silent = true
	case Refuse:
		e.failure = wire.ErrRefused
	case Unanswered:
		e.failure = wire.ErrUnanswered
	default:
		e.deliver(in.Reply)
	}
	e.signal()
}

func (p *Process) stall(until time.Time) {
	p.mu.Lock()
	p.resume = until
	for _, e := range p.ends {
		e.setDeadline(e.deadline)
	}
	p.mu.Unlock()
	if p.setup.Variant.Frozen {
		p.bubble.FreezeUntil(until)
	}
	p.bubble.RunUntil(until, false)
	p.mu.Lock()
	p.resume = time.Time{}
	p.mu.Unlock()
}

// settle waits until every goroutine is blocked, and reports whether there is output.
func (p *Process) settle() bool {
	for {
		p.bubble.Wait()
		p.mu.Lock()
		settlers := p.settlers
		p.settlers = nil
		output := !p.out.Silent() || p.failure != nil ||
			slices.ContainsFunc(p.ends, func(e *endpoint) bool { return len(e.unsent) > 0 })
		p.mu.Unlock()
		if len(settlers) == 0 {
			return output
		}
		for _, settled := range settlers {
			close(settled)
		}
	}
}

func (p *Process) collect() (Output, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.collectSends()
	out := p.out
	slices.SortStableFunc(out.Notes, func(a, b Note) int { return a.Job%len(p.workers) - b.Job%len(p.workers) }) // whichever worker ran first
	p.out = Output{}
	out.At = p.now()
	if ahead := time.Since(p.clock(out.At)); ahead < Resolution/10 { // more is a timer's doing
		p.ahead = max(p.ahead, ahead)
	}
	out.Remembers, out.Dormant = p.remembers, p.bubble.Dormant()
	out.CanDrift = p.bubble.CanWakeEarly(DriftLength)
	return out, p.failure
}
