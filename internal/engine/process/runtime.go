package process

import (
	"context"
	"fmt"
	"sync"
	"testing"

	"github.com/locksim/locksim/internal/engine/host"
	"github.com/locksim/locksim/internal/engine/wire"
)

// Runtime starts processes, and keeps what has been learned about their code. Only one is open at a
// time, and only one process runs at a time.
type Runtime struct {
	host *host.Host

	started, closed int // processes
	leaks           int // processes that left goroutines behind
	leak            string
	repeats         repeatBudget
	tied            bool

	testedPlaces int    // in commands, when the values there were last compared with those of fresh runs
	doubt        string // what came of that

	readsEvents     bool // guarded by mu, as is optionalServers
	optionalServers []wire.Service

	mu       sync.Mutex
	named    bool
	mathRand mathRand
	opaque   opaque
	machine  machineNames
	learned  bool // during the current call of Live.Do
}

// Open waits until no other Runtime is open. Unless patient, as for someone in a debugger, it
// gives up on a process that hangs.
func Open(t *testing.T, patient bool) (*Runtime, error) {
	h, err := host.Open(t, patient)
	if err != nil {
		return nil, err
	}
	forgetDoubt(h.ID())
	return &Runtime{host: h, mathRand: mathRand{banded: map[uint64]int64{}}, machine: newMachineNames()}, nil
}

// Close gives back what Open borrowed. Every Live must have been closed.
func (rt *Runtime) Close() {
	if rt.leaks > 0 {
		host.ForgetLeaks()
	}
	rt.host.Close()
}

// DoubtProofs returns why no search of this code can be a proof, or "".
func (rt *Runtime) DoubtProofs(ctx context.Context) string {
	if doubt := rt.host.Doubt(); doubt != "" {
		return doubt
	}
	return rt.doubtUniqueness(ctx)
}

// Named reports whether any process has asked for its name.
func (rt *Runtime) Named() bool {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	return rt.named
}

// Tied reports whether timers of one process have fallen due together, so that Variant.Reverse
// may make a difference.
func (rt *Runtime) Tied() bool { return rt.tied }

func (rt *Runtime) learn(fact *bool) {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	if !*fact {
		*fact, rt.learned = true, true
	}
}

// takeLessons returns ErrLearned if the process that has just run has taught anything.
func (rt *Runtime) takeLessons() error {
	if err := child.ended(rt); err != nil {
		return err
	}
	if !rt.mathRand.used && rt.host.MathRand.EverDrawn() {
		rt.learn(&rt.mathRand.used)
	}
	rt.mu.Lock()
	defer rt.mu.Unlock()
	if rt.learned {
		rt.learned = false
		return ErrLearned
	}
	return nil
}

// maxLeaks keeps the goroutines that cannot be ended to a few hundred megabytes.
const maxLeaks = 3000

func (rt *Runtime) leaked() error {
	if rt.leaks++; rt.leaks == 1 {
		rt.leak = host.DescribeLeak()
	}
	if rt.leaks > maxLeaks {
		return fmt.Errorf("too many goroutines were left running after their processes stopped: %s", rt.leak)
	}
	return nil
}

// Leaks counts the processes that left goroutines behind, and says where the first did.
func (rt *Runtime) Leaks() (count int, where string) { return rt.leaks, rt.leak }

// DivergenceAdvice lists what may make code behave differently on the same inputs.
func DivergenceAdvice() string {
	const always = "a variable that processes share, a random generator of its own, "
	if host.Patched() {
		return always + "or selects that can go too many ways"
	}
	return always + "a select with two ready cases, map order or math/rand/v2; " + host.PatchedCommand + " controls the last three"
}
