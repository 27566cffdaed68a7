package process

import (
	"net"
	"os"
	"syscall"
	"time"

	"github.com/locksim/locksim/internal/engine/host"
)

// LocalCall is a call of a client that can fail on a real server, but is no step here, because it changes
// nothing that another process could see. It succeeds on the spot, and the output lists it. To make it
// fail, the same input is given again, after a FailLocalCall.
type LocalCall struct {
	Verb   string // its word in a schedule, in lower-case letters
	Server int
	Source string
	At     time.Duration
	Final  bool // the process has since said something, or closed a session, which cannot be taken back
}

// Same reports whether a FailLocalCall of one would be meant for the other too.
func (c LocalCall) Same(other LocalCall) bool {
	return c.Verb == other.Verb && c.Server == other.Server
}

// Fails makes a LocalCall. The client must return an error if it reports true.
func (p *Process) Fails(server int, verb string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	passed := LocalCall{Verb: verb, Server: server}
	switch {
	case p.stopping:
	case p.toFail != nil && p.toFail.Same(passed):
		p.toFail, p.out.FailedLocally = nil, true
		p.bubble.Signal()
		return true
	case p.tracing:
		passed.Source, passed.At = p.rt.host.Source(host.Callers()), p.now()
		p.out.LocalCalls = append(p.out.LocalCalls, passed)
	}
	return false
}

// Connecting is for whatever hands out a connection. It may fail only if the code has asked for one
// and nothing more: to fail on the way to a command is a fault of that command.
func (p *Process) Connecting(server int) error {
	if !p.asksForConnection() || !p.Fails(server, "connect") {
		return nil
	}
	return p.Explain(&net.OpError{Op: "dial", Net: "tcp", Err: os.NewSyscallError("connect", syscall.ECONNREFUSED)})
}

func (p *Process) asksForConnection() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.tracing && p.toFail == nil || !p.bubble.IsRunning() {
		return false
	}
	return p.rt.host.CalledDirectly(host.Callers(), connects)
}

// arm is called after every input.
func (p *Process) arm(in *Input) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.toFail = nil; in.Kind == FailLocalCall {
		p.toFail = &LocalCall{Verb: in.Verb, Server: in.Server}
	}
}

func (p *Process) commitLocalCalls() {
	for i := range p.out.LocalCalls {
		p.out.LocalCalls[i].Final = true
	}
}
