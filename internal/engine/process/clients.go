package process

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/locksim/locksim/internal/engine/host"
	"github.com/locksim/locksim/internal/engine/wire"
)

// The functions in this file are for the packages that connect a client library to a simulated server.

// Library is what a process has to know of a client library.
type Library struct {
	// Plumbing lists the starts of the names of functions that a story never blames.
	Plumbing []string
	// Loops names the functions in which the library's own goroutines keep waking while they idle.
	Loops []string
	// Connects names the functions by which code asks for a connection, and for nothing else.
	Connects []string
	// KeepsDialErrors lists the starts of the names of functions whose dials must succeed even in a process that is being taken
	// down. Their client would otherwise fail later calls by itself, and a loop that retries at once could no longer be ended.
	KeepsDialErrors []string
}

var loops, connects, keepsDialErrors []string

// Register is for an init function.
func Register(l Library) {
	host.AddPlumbing(l.Plumbing...)
	loops, connects = append(loops, l.Loops...), append(connects, l.Connects...)
	keepsDialErrors = append(keepsDialErrors, l.KeepsDialErrors...)
}

// CalledAt is " at " and the caller's line of the code under test, or "", for a client's errors.
func CalledAt() string { return host.At(host.CallerSource()) }

// Services lists the kind of each server, by its index.
func (p *Process) Services() []wire.Service { return p.setup.Services }

// Server returns the first server whose kind is an S, and its index. If there is none the check
// ends, with an error that names the calling line, and Server panics.
func Server[S wire.Service](p *Process, problem string) (S, int) {
	for i, service := range p.setup.Services {
		if found, ok := service.(S); ok {
			return found, i
		}
	}
	p.Fail(fmt.Errorf("%s%s", problem, CalledAt()))
	panic(problem)
}

// Identity is for a value that differs between processes, and whose order the code might go by. It is
// the process's index, except where a search has the first two trade theirs.
func (p *Process) Identity() int { return p.identity() }

// StartAgain throws away all that has been remembered, because the process would now answer otherwise.
func (p *Process) StartAgain() { p.rt.learn(new(bool)) }

type ownedKey struct {
	kind   reflect.Type
	server int
}

// Client returns the process's one T for a server, which create makes on first use without waiting
// for anything. Its closing runs when the process is taken down, after the code's own cleanups.
// Unlike a Local, it must pass nothing on from one round to the next but open sessions.
func Client[T any](p *Process, server int, create func() (client T, closing func())) T {
	key := ownedKey{reflect.TypeFor[T](), server}
	p.mu.Lock()
	found, ok := p.clients[key]
	p.mu.Unlock()
	if !ok {
		made, closing := create()
		p.mu.Lock()
		p.closings = append(p.closings, closing)
		if found, ok = p.clients[key]; !ok {
			if p.clients == nil {
				p.clients = map[ownedKey]local{}
			}
			found = local{reflect.ValueOf(&made)}
			p.clients[key] = found
		}
		p.mu.Unlock()
	}
	value, _ := reflect.TypeAssert[*T](found.value)
	return *value
}

// ownCachedClients binds the entries that the process has made in a library's cache of clients. It closes
// those clients after all else that it cleans up, as the end of a real process would.
func (p *Process) ownCachedClients() {
	for _, entry := range p.bubble.NewCacheEntries() {
		p.mu.Lock()
		p.bindings, p.remembers = append(p.bindings, entry.Swap), true
		p.cleanups = slices.Insert(p.cleanups, 0, func() {
			defer func() { _ = recover() }() // the code may have closed it already
			_ = entry.Client.Close()
		})
		p.mu.Unlock()
	}
}

func (p *Process) closeClients() {
	p.mu.Lock()
	closings := p.closings
	p.mu.Unlock()
	for _, closing := range slices.Backward(closings) {
		closing()
	}
}

// Admit is for a client that hears of a call before it touches anything that belongs to its bubble.
// It ends the check if the calling goroutine is another process's.
func (p *Process) Admit() error {
	if err := p.checkCaller(); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopping { // with its context cancelled, a command gets no further than this
		p.countRefusal()
	}
	return nil
}

// checkCaller ends the check if the calling goroutine, which is using one of p's clients, is not p's.
func (p *Process) checkCaller() error {
	switch {
	case p.bubble.IsRunning():
		return nil
	case p.bubble.Abandoned():
		p.mu.Lock()
		defer p.mu.Unlock()
		p.countRefusal()
		return ErrStopped
	case p.bubble.HasCaller(): // it is p's, but p is not running
		err := fmt.Errorf("a process waited for a mutex that another process held, and then made a call%s. Real processes share no "+
			"variables: give each its own mutex, with sim.Local or sim.Bind", CalledAt())
		p.rt.host.Fail(err)
		return err
	}
	err := fmt.Errorf("a process uses a client of another process%s. Get it from p each time, or keep it with "+
		"sim.Local. Does it have to be in a package-level variable? %s", CalledAt(), bindCure)
	if running, ok := p.rt.host.Running().(guest); ok {
		running.p.mu.Lock() // with no Signal, which from outside its bubble would be fatal
		defer running.p.mu.Unlock()
		running.p.fail(err)
	}
	return err
}

// Explain implements wire.Link's method of that name, for any kind of connection.
func (p *Process) Explain(err error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.noteFailure(err)
	return err
}

func (p *Process) noteFailure(err error) {
	if p.tracing && !p.stopping {
		p.out.FailedAt = append(p.out.FailedAt, p.rt.host.Source(host.Callers()))
	}
	if p.setup.Narrate {
		p.out.Failure = err.Error()
	}
}
