package process

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/host"
	"github.com/locksim/locksim/internal/engine/wire"
)

// DefaultTimeout is how long a caller with no deadline of its own waits for a reply that was lost.
const DefaultTimeout = 5 * time.Second

// ErrStopped is what every call gets once the process is being taken down. No client retries it.
var ErrStopped = errors.New("the simulated process has stopped")

// How often a stopping process is turned away before its callers are ended by force. A client's own goroutine
// may hold a mutex that the others need, and ends when the client is closed, so it gets far longer.
const (
	maxRefusals       = 100
	maxClientRefusals = 100_000
)

// endpoint is the process's end of a connection. Its fields are guarded by the process's mutex.
type endpoint struct {
	p      *Process
	server int
	wake   chan struct{}

	// Which pooled connection a goroutine gets is down to chance, so a connection has a name only
	// while the server could tell it from another. One that was closed or went silent keeps its name.
	session  wire.Session
	named    bool
	inFlight int
	open     bool // the server keeps something for the session

	unsent   []Send
	receive  func(*wire.Reply)
	deadline time.Time
	timer    *time.Timer   // for the one goroutine that reads
	timeout  time.Duration // for a lost reply, if there is no deadline; 0 for none
	silent   bool          // nothing more will arrive
	failure  error         // why it can no longer be used
	closed   bool
}

func (p *Process) connect(server int, timeout time.Duration) *endpoint {
	p.mu.Lock()
	defer p.mu.Unlock()
	e := &endpoint{p: p, server: server, timeout: timeout, wake: make(chan struct{}, 1)}
	p.ends, p.connected = append(p.ends, e), p.connected || server != Outside
	return e
}

func (e *endpoint) send(s Send) {
	s.Server, s.worker = e.server, e.p.workerIndex()
	if e.p.tracing && !s.Close {
		s.callers = host.Callers()
	}
	if s.Close {
		e.p.commitLocalCalls()
	}
	e.unsent = append(e.unsent, s)
	e.p.bubble.Signal()
}

func (e *endpoint) signal() {
	select {
	case e.wake <- struct{}{}:
	default:
	}
}

func (e *endpoint) close() {
	e.p.mu.Lock()
	defer e.p.mu.Unlock()
	if e.closed {
		return
	}
	e.closed = true
	if (e.named || len(e.unsent) > 0) && e.failure == nil && !e.p.stopping {
		e.send(Send{Close: true})
	}
	e.signal()
}

func (e *endpoint) listening() bool { return e.named && !e.closed && !e.silent && e.failure == nil }

// setDeadline does not count the part of a stall that is still to come. The deadline strikes a
// nanosecond late, so that it does not tie with a context's of the same length. One that has passed is how a
// client interrupts a read. That works in a stall too, or database/sql would wait for the read on a mutex.
func (e *endpoint) setDeadline(t time.Time) {
	if t.After(time.Now()) {
		if t = t.Add(time.Nanosecond); !e.p.resume.IsZero() {
			t = t.Add(time.Until(e.p.resume))
		}
	}
	e.deadline = t
}

// await is called with the mutex held, and gives it up while blocked. It returns nil once ready
// reports true, and otherwise why it never will.
func (e *endpoint) await(ready func() bool, done <-chan struct{}) error {
	for !ready() {
		if e.silent && e.deadline.IsZero() && e.timeout > 0 {
			e.setDeadline(time.Now().Add(e.timeout))
		}
		switch {
		case e.p.stopping:
			return ErrStopped
		case e.closed:
			return wire.ErrBroken
		case e.failure != nil:
			return e.failure
		case !e.deadline.IsZero() && !time.Now().Before(e.deadline):
			return wire.ErrTimeout
		}
		if !e.block(done) {
			return errCancelled
		}
	}
	return nil
}

var errCancelled = errors.New("cancelled")

func (e *endpoint) block(done <-chan struct{}) bool {
	var expired <-chan time.Time
	if !e.deadline.IsZero() {
		e.timer = restart(e.timer, time.Until(e.deadline))
		defer e.timer.Stop()
		expired = e.timer.C
	}
	e.p.mu.Unlock()
	defer e.p.mu.Lock()
	select {
	case <-e.wake:
	case <-expired:
	case <-done:
		return false
	}
	return true
}

func restart(timer *time.Timer, d time.Duration) *time.Timer {
	if timer == nil {
		return time.NewTimer(d)
	}
	timer.Reset(d)
	return timer
}

// countRefusal counts a call made by a stopping process. Code that retries for ever would outlive the
// check, so in the end its goroutine is made to exit. The caller defers its unlocking.
func (p *Process) countRefusal() {
	if p.refusals++; p.refusals <= maxRefusals { // too few to be worth a look at who calls
		return
	}
	if !p.bubble.IsRunning() || p.rt.host.Source(host.Callers()) != "" {
		p.ownRefusals++
	}
	if p.ownRefusals > maxRefusals || p.refusals > maxClientRefusals {
		runtime.Goexit()
	}
}

func (p *Process) find(server int, session wire.Session) *endpoint {
	for _, e := range p.ends {
		if e.server == server && e.session == session && e.listening() {
			return e
		}
	}
	return nil
}

func (e *endpoint) deliver(r *wire.Reply) {
	if e.inFlight == 0 && !r.Push && !r.Reset { // in a replay that has left its history, as the world is about to find
		return
	}
	e.p.heardMachineName = e.p.heardMachineName || len(e.p.rt.machine.sender) > 0 && e.p.rt.machine.isAmong(r.Values)
	if r.Reset {
		if e.failure = wire.ErrBroken; len(r.Values) > 0 {
			e.receive(e.p.unalias(r))
		}
		return
	}
	e.receive(e.p.unalias(r))
	if r.Push {
		return
	}
	e.inFlight--
	e.open = r.Open
	if e.inFlight == 0 && !e.open && len(e.unsent) == 0 {
		e.named = false
		if e.session.Round == e.p.job {
			e.p.numbers[e.server][e.session.Number] = false
		}
	}
}

// MaxBurst is more commands than any code sends without waiting, short of a busy loop.
const MaxBurst = 400

// ErrLongPipeline means that a process sent more than MaxBurst commands on one connection at once.
var ErrLongPipeline = fmt.Errorf("the code under test sends more than %d commands at once, which is the limit", MaxBurst)

// collectSends gathers what the goroutines have sent, in an order that does not depend on which
// of them ran first.
func (p *Process) collectSends() {
	var senders []*endpoint
	for _, e := range p.ends {
		if len(e.unsent) > MaxBurst { // the replies would pass the limit too, but only after a long time
			p.fail(ErrLongPipeline)
			e.unsent = nil
		}
		if len(e.unsent) > 0 {
			senders = append(senders, e)
			for _, s := range e.unsent {
				p.alias(s.Request.Commands)
				p.noteMachineNames(s.Request.Commands)
			}
		}
	}
	slices.SortFunc(senders, compareSenders)
	for _, e := range senders {
		if !e.named {
			e.session, e.named = p.newSession(e.server), true
		}
		for _, s := range e.unsent {
			s.Request.Session, s.Job = e.session, p.workers[s.worker].job
			if !s.Close {
				e.inFlight++
			}
			s.Source, s.callers = p.sendSource(s), nil
			p.out.Sends = append(p.out.Sends, s)
		}
		e.unsent = e.unsent[:0]
	}
	p.ends = slices.DeleteFunc(p.ends, func(e *endpoint) bool { return e.closed })
	for _, e := range p.ends {
		if e.listening() {
			p.out.Listening = append(p.out.Listening, Address{e.server, e.session})
		}
	}
	slices.SortFunc(p.out.Listening, func(a, b Address) int {
		return cmp.Or(cmp.Compare(a.Server, b.Server), a.Session.Compare(b.Session))
	})
}

// sendSource is the line behind a send, if its callers were noted.
func (p *Process) sendSource(s Send) string {
	switch {
	case s.callers == nil:
		return ""
	case p.setup.UsersLines && s.Server != Outside:
		return p.bubble.SourceFor(s.callers, "process.(*Process).Guard")
	}
	return p.rt.host.Source(s.callers)
}

func compareSenders(a, b *endpoint) int {
	switch {
	case a.server != b.server:
		return cmp.Compare(a.server, b.server)
	case a.named && b.named:
		return a.session.Compare(b.session)
	case a.named:
		return -1
	case b.named:
		return 1
	}
	return slices.CompareFunc(a.unsent, b.unsent, func(x, y Send) int {
		return cmp.Or(cmp.Compare(x.worker, y.worker), cmp.Compare(x.Question.Kind, y.Question.Kind), cmp.Compare(x.Question.Value, y.Question.Value),
			slices.CompareFunc(x.Request.Commands, y.Request.Commands, slices.Compare))
	})
}

func (p *Process) newSession(server int) wire.Session {
	taken := p.numbers[server]
	number := slices.Index(taken, false)
	if number < 0 {
		number = len(taken)
		p.numbers[server] = append(taken, true)
	} else {
		taken[number] = true
	}
	return wire.Session{Process: p.index, Round: p.job, Number: number}
}
