package process

import (
	"net"
	"os"
	"syscall"
	"time"

	"github.com/locksim/locksim/internal/engine/host"
)

// Prelude is a call that can fail on a real server, but is no step here, because it changes nothing that
// another process could see. It succeeds on the spot, and the output says so. To make it fail, the
// world gives the same input again, after a Spoil.
type Prelude uint8

// The preludes.
const (
	Connect Prelude = iota
	BeginTx
	Prepare
)

// String is its word in a schedule.
func (c Prelude) String() string { return [...]string{"connect", "begin", "prepare"}[c] }

// Passed is a Prelude that succeeded.
type Passed struct {
	Prelude
	Server int
	Source string
	At     time.Duration
	Final  bool // the process has since said something, or closed a session, which cannot be taken back
}

// Same reports whether a Spoil of one would be meant for the other too.
func (c Passed) Same(other Passed) bool {
	return c.Prelude == other.Prelude && c.Server == other.Server
}

// Fails is for a client, which must return an error if it reports true.
func (p *Process) Fails(server int, call Prelude) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	passed := Passed{Prelude: call, Server: server}
	switch {
	case p.stopping:
	case p.spoil != nil && p.spoil.Same(passed):
		p.spoil, p.out.Spoiled = nil, true
		p.bubble.Signal()
		return true
	case p.tracing:
		passed.Source, passed.At = p.rt.host.Source(host.Callers()), p.now()
		p.out.Preludes = append(p.out.Preludes, passed)
	}
	return false
}

// Connecting is for whatever hands out a connection. It may fail only if the code has asked for one
// and nothing more: to fail on the way to a command is a fault of that command.
func (p *Process) Connecting(server int) error {
	if !p.asksForConnection() || !p.Fails(server, Connect) {
		return nil
	}
	return p.Explain(&net.OpError{Op: "dial", Net: "tcp", Err: os.NewSyscallError("connect", syscall.ECONNREFUSED)})
}

func (p *Process) asksForConnection() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.tracing && p.spoil == nil || !p.bubble.IsRunning() {
		return false
	}
	return p.rt.host.CalledDirectly(host.Callers(), connects)
}

// arm is called after every input.
func (p *Process) arm(in *Input) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.spoil = nil; in.Kind == Spoil {
		p.spoil = &Passed{Prelude: Prelude(in.Argument), Server: in.Server}
	}
}

func (p *Process) commitPreludes() {
	for i := range p.out.Preludes {
		p.out.Preludes[i].Final = true
	}
}
