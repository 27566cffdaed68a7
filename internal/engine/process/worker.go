package process

import (
	"context"
	"fmt"
	"time"

	"github.com/locksim/locksim/internal/engine/host"
)

// worker is one of the goroutines of a process that run jobs.
type worker struct {
	job    int // the last that it began
	random randomStream
	cancel context.CancelFunc // of the context from Cancellable
	doomed bool               // the next such context ends at once
}

// workerIndex is that of the worker which started the calling goroutine, or 0 if that is not known,
// as in a function that time.AfterFunc runs.
func (p *Process) workerIndex() int {
	if len(p.workers) > 1 {
		return min(host.Label(), len(p.workers)-1)
	}
	return 0
}

func (p *Process) begin(in *Input) {
	p.mu.Lock()
	defer p.mu.Unlock()
	job := Job{Round: in.Job / len(p.workers), Worker: in.Job % len(p.workers), Visitor: p.index == p.setup.Processes, Argument: in.Argument}
	if p.running == 0 {
		p.ahead = 0
	}
	p.job = in.Job
	p.running++
	clear(p.numbers)
	// A round depends on those before it only through what the code itself keeps.
	p.workers[job.Worker] = worker{job: in.Job, random: p.newRandomStream(in.Job), doomed: in.Argument == CancelledAlready}
	if p.stream().draw >= FirstMixedDraw {
		p.workers[job.Worker].random.seed += uint64(in.At)
	}
	p.seedMathRand(in)
	var start time.Time
	if in.Kind == BeginLate {
		start = p.clock(in.Until)
	}
	go p.runJob(job, start)
}

func (p *Process) runJob(job Job, start time.Time) {
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.running--
		p.out.Ended |= 1 << job.Worker
		p.bubble.Signal()
	}()
	if len(p.workers) > 1 {
		host.SetLabel(job.Worker)
	}
	if !start.IsZero() {
		time.Sleep(time.Until(start))
	}
	p.Guard(func() { p.setup.Run(p.ctx, p, job) })
}

// Cancellable returns the context that the caller's job hands to the code under test. A fault may end it.
func (p *Process) Cancellable(ctx context.Context) context.Context {
	p.mu.Lock()
	defer p.mu.Unlock()
	w := &p.workers[p.workerIndex()]
	ctx, w.cancel = context.WithCancel(ctx) // it ends with the process
	if w.doomed {
		w.doomed = false
		w.cancel()
	}
	return ctx
}

func (p *Process) cancelJob(job int) {
	p.mu.Lock()
	cancel := p.workers[job%len(p.workers)].cancel
	p.mu.Unlock()
	if cancel != nil {
		cancel()
	}
}

// Guard runs code under test. A panic in it is the process's output, not the end of the program.
func (p *Process) Guard(f func()) {
	returned := false
	defer func() {
		cause := recover()
		if cause == nil && !returned {
			p.Fail(fmt.Errorf("the code under test ended its goroutine%s, as t.Fatal, t.Skip and "+
				"runtime.Goexit do; return an error instead", CalledAt()))
		}
		if cause != nil {
			p.notePanic(cause)
		}
	}()
	f()
	returned = true
}

// notePanic is called by the goroutine that panics.
func (p *Process) notePanic(cause any) {
	message := fmt.Sprint(cause) + CalledAt()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.out.Panic = message
	p.bubble.Signal()
}
