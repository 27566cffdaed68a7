// Package probe runs the code under test before it is searched, to learn what a scenario leaves unsaid:
// whether the code works at all, and for how long a dead holder keeps others out.
package probe

import (
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/world"
)

// Prober runs the trials of one session, and remembers their results.
type Prober struct {
	rt      *process.Runtime
	learn   func(w *world.World, usedServers uint32)
	results map[string]any // each has the type that its caller of Once asks for
}

// New returns a Prober. After each trial it calls learn with the trial's world, and with a bit for each
// server that ran a request.
func New(rt *process.Runtime, learn func(w *world.World, usedServers uint32)) *Prober {
	return &Prober{rt: rt, learn: learn, results: map[string]any{}}
}

// Forget drops all results. It is called when something has been learned that changes how the code runs.
func (p *Prober) Forget() { clear(p.results) }

// Once returns the result that is remembered under the name, or else calls measure. A scenario is prepared
// again for each pass, so the name must include every setting on which the result depends and that a pass may change.
func Once[T any](p *Prober, name string, measure func() (T, error)) (T, error) {
	if result, known := p.results[name].(T); known {
		return result, nil
	}
	result, err := measure()
	if err == nil {
		p.results[name] = result
	}
	return result, err
}
