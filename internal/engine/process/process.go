package process

import (
	"context"
	"reflect"
	"sync"
	"time"

	"github.com/locksim/locksim/internal/engine/host"
)

// Process is the view from inside the bubble. Its methods are for the code that runs there.
type Process struct {
	rt     *Runtime
	setup  *Setup
	index  int
	offset time.Duration // added to its clock, to see whether that changes what it does
	bubble *host.Bubble

	ctx    context.Context
	cancel context.CancelFunc
	ahead  time.Duration // the most that replies have put its clock ahead in this round

	mu               sync.Mutex // never held while blocked
	public           hasHandle
	job              int // the last that was begun
	workers          []worker
	running          int  // jobs that have not returned
	tracing          bool // the lines behind sends are wanted
	out              Output
	failure          error
	connected        bool // to a server, ever
	ends             []*endpoint
	numbers          map[int][]bool // by server: this round's session numbers that are taken
	settlers         []chan struct{}
	resume           time.Time // the end of the stall, if the process is in one
	stopping         bool
	refusals         int // calls turned away since stopping
	ownRefusals      int // those of them that came from the code under test
	clients          map[ownedKey]local
	closings         []func()
	locals           map[reflect.Type]local
	cleanups         []func()
	bindings         []Binding
	bound            bool    // the bindings are applied
	cases            []uint8 // of the input in hand
	aliases          []alias
	toFail           *LocalCall // in the next input
	heardMachineName bool       // in a reply
	remembers        bool
	events           *[]Event // nil unless it runs an invariant
}

// Name returns "A", "B", and so on. A process that asks is no longer interchangeable with the rest.
func (p *Process) Name() string {
	p.rt.learn(&p.rt.named)
	return Name(p.index)
}

// Note tells the scenario something, at no cost in time or steps.
func (p *Process) Note(n Note) {
	p.mu.Lock()
	defer p.mu.Unlock()
	n.Job = p.workers[p.workerIndex()].job
	p.out.Notes = append(p.out.Notes, n)
	p.commitLocalCalls()
	p.bubble.Signal()
}

// Narrating reports whether anyone will read the text of a Note.
func (p *Process) Narrating() bool { return p.setup.Narrate }

// Fail ends the check: the scenario cannot be run.
func (p *Process) Fail(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fail(err)
	p.bubble.Signal()
}

func (p *Process) fail(err error) {
	if p.failure == nil && !p.stopping {
		p.failure = err
	}
}

// Settle returns once every other goroutine of the process is blocked, so that what the caller
// looks at next does not depend on the order in which they happened to run.
func (p *Process) Settle() {
	settled := make(chan struct{})
	p.mu.Lock()
	if p.stopping {
		p.mu.Unlock()
		return
	}
	p.settlers = append(p.settlers, settled)
	p.bubble.Signal()
	p.mu.Unlock()
	<-settled
}

// Cleanup registers a function to run when the process is taken down, last first.
func (p *Process) Cleanup(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cleanups = append(p.cleanups, f)
}

// local holds a *T under the key T.
type local struct{ value reflect.Value }

// Local returns the process's one T, which create makes on first use.
func Local[T any](p *Process, create func() T) T {
	key := reflect.TypeFor[T]()
	p.mu.Lock()
	found, ok := p.locals[key]
	p.mu.Unlock()
	if !ok {
		// create may send commands, so no lock is held, and the first to finish wins.
		made := create()
		p.mu.Lock()
		if found, ok = p.locals[key]; !ok {
			if p.locals == nil {
				p.locals = map[reflect.Type]local{}
			}
			found = local{reflect.ValueOf(&made)}
			p.locals[key], p.remembers = found, true
		}
		p.mu.Unlock()
	}
	value, _ := reflect.TypeAssert[*T](found.value)
	return *value
}

// Binding exchanges a shared variable with the process's own copy of it.
type Binding func()

// Bind applies swap now, and again whenever the process stops or starts running.
func (p *Process) Bind(swap Binding) {
	if p.bubble.Abandoned() {
		host.Halt()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.bindings, p.remembers = append(p.bindings, swap), true
	swap()
}
