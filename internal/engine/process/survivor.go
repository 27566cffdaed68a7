package process

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/locksim/locksim/internal/engine/host"
)

// A client that a library keeps in a package-level variable outlives the process that made it. When the
// next process touches one of its channels, the runtime ends the program, and nothing can recover. But
// a channel points to its bubble, so a bubble that survives a garbage collection is a warning. It may be
// harmless, and so a child runs the test first, to see whether it dies.

const (
	watchedProcesses = 2 // only the first few of a check are looked at, as a collection takes time
	childProcesses   = 8 // that the child starts before it takes the survivor for harmless
)

const (
	bindAdvice = "It is kept in a package-level variable, perhaps a library's cache of clients. " + bindCure
	bindCure   = "Give each process its own copy of that variable with sim.Bind. If it is a map with string keys, as in go-zero, " +
		host.PatchedCommand + " does that for you"
)

// watchSurvival is told of a process that has been taken down.
func (rt *Runtime) watchSurvival(p *Process) {
	if rt.closed++; rt.closed > watchedProcesses || child != nil || !testing.Testing() {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	// Its client, if it had one, went elsewhere or was never closed.
	if !p.connected || slices.ContainsFunc(p.ends, func(e *endpoint) bool { return !e.closed }) {
		rt.host.Suspect(p.bubble)
	}
}

// knowsSurvivors reports whether the first processes, which are the ones that are watched, have ended.
func (rt *Runtime) knowsSurvivors() bool { return rt.closed >= watchedProcesses }

// checkSurvivor returns an error if running another process would end the program.
func (rt *Runtime) checkSurvivor() error {
	if !rt.host.SuspectSurvives() {
		return nil
	}
	rt.closed = watchedProcesses
	// If the child cannot be run, or dies of something else, nothing is known, and the check goes on.
	printed, err := rt.runChild(context.Background(), instructions{Starts: rt.started + childProcesses})
	if errors.Is(err, host.ErrTestMain) {
		return fmt.Errorf("not-found: a client, channel or timer outlives the process that made it, and would end the test binary "+
			"if another process used it. %s. A fresh run of the test would show whether it is harmless, but %w", bindAdvice, err)
	}
	if where, died := host.DiedOfSharing(printed); died {
		return fmt.Errorf("a process uses a client, channel or timer that another process made%s, which would end the test binary. %s",
			host.At(where), bindAdvice)
	}
	return nil
}
