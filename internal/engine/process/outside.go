package process

import (
	"fmt"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
)

// This file has what a scenario provides only once the code has been seen to ask for it, so that other code does not pay for it.

// OptionalServer returns the index of the service's server. If the scenario does not have it yet, the check starts
// again with it, and what the caller sends meanwhile goes nowhere.
func (p *Process) OptionalServer(service wire.Service) int {
	if index := slices.IndexFunc(p.Services(), func(s wire.Service) bool { return s == service }); index >= 0 {
		return index
	}
	p.StartAgain()
	p.rt.mu.Lock()
	defer p.rt.mu.Unlock()
	if !slices.Contains(p.rt.optionalServers, service) {
		p.rt.optionalServers = append(p.rt.optionalServers, service)
	}
	return Outside
}

// OptionalServers lists the services that the code has asked for.
func (rt *Runtime) OptionalServers() []wire.Service {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	return slices.Clone(rt.optionalServers)
}

// Event is as the public type of that name.
type Event struct {
	At      time.Duration
	Process string
	What    string
	Fault   bool
}

// ShowEvents sets what Events returns.
func (p *Process) ShowEvents(events []Event) { p.events = &events }

// Events returns what the scenario has shown. The first call starts the check again, so that the scenario records events.
func (p *Process) Events() []Event {
	if p.events == nil {
		p.Fail(fmt.Errorf("p.Events is called outside an invariant%s: real code cannot see other processes' effects and faults", CalledAt()))
		return nil
	}
	p.rt.learn(&p.rt.readsEvents)
	return *p.events
}

// ReadsEvents reports whether Events has been called.
func (rt *Runtime) ReadsEvents() bool {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	return rt.readsEvents
}
