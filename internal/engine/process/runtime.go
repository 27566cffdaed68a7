package process

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"weak"
)

// Runtime starts processes, and keeps what has been learned about their code. It borrows
// process-wide settings, so only one is open at a time, and only one process runs at a time.
type Runtime struct {
	t       *testing.T
	id      checkID
	restore []func()

	current  atomic.Pointer[Process]
	progress atomic.Uint64
	tied     atomic.Bool
	stray    atomic.Pointer[error] // a process has run out of turn
	aborted  chan struct{}
	abortOne sync.Once
	cause    error
	hung     []*Live // abandoned in the middle of something
	waiting  []*Live // closed after the abort, and yet to be taken down
	leaks    int
	leak     string
	sources  map[uint64]string // by a hash of the calls that lead there
	connects map[uint64]bool   // the same for whether they ask for a connection

	started, closed int                     // processes
	suspect         weak.Pointer[timerHeap] // of one whose client may have outlived it

	testedPlaces int    // in commands, when the values there were last compared with those of fresh runs
	doubt        string // what came of that

	mu       sync.Mutex
	named    bool
	mathRand mathRand
	opaque   opaque
	learned  bool // since the running process was entered
}

var exclusive sync.Mutex

// Open waits until no other Runtime is open. Unless patient, as for someone in a debugger, it
// gives up on a process that hangs.
func Open(t *testing.T, patient bool) (*Runtime, error) {
	if InBubble() {
		return nil, errors.New("a check cannot run inside a synctest bubble or another check: it makes its own bubbles")
	}
	labels() // outside any bubble
	exclusive.Lock()
	testHeap(t)
	rt := &Runtime{t: t, id: newCheckID(t), aborted: make(chan struct{}), sources: map[uint64]string{}, connects: map[uint64]bool{}}
	restore, err := rt.borrowInternals(t)
	if err != nil {
		exclusive.Unlock()
		return nil, err
	}
	rt.restore = []func(){exclusive.Unlock, restore, borrowScheduler(), rt.borrowCryptoRand(), rt.borrowMathRand(), borrowResolver()}
	if !patient {
		rt.restore = append(rt.restore, rt.watch())
	}
	return rt, nil
}

// Close gives back what Open borrowed. Every Live must have been closed.
func (rt *Runtime) Close() {
	if rt.isAborted() {
		rt.clearWreck()
	}
	if rt.leaks > 1 || rt.isAborted() {
		forgetLeaks()
	}
	for i := len(rt.restore) - 1; i >= 0; i-- {
		rt.restore[i]()
	}
}

// InBubble reports whether the caller is in a synctest bubble. It relies on a bubble's clock having no monotonic reading.
func InBubble() bool {
	now := time.Now()
	return now == now.Round(0) //nolint:staticcheck // Equal would ignore the very reading that is in question
}

// Named reports whether any process has asked for its name.
func (rt *Runtime) Named() bool {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	return rt.named
}

func (rt *Runtime) learn(fact *bool) {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	if !*fact {
		*fact, rt.learned = true, true
	}
}

func (rt *Runtime) enter(p *Process) {
	rt.progress.Add(1)
	resetLibraries()
	rt.current.Store(p)
}

func (rt *Runtime) stepOut() {
	rt.current.Store(nil)
	resetLibraries()
}

func resetLibraries() {
	for _, reset := range resets {
		reset()
	}
}

// trespass ends the check if the calling goroutine, which is using one of p's clients, is not p's.
func (p *Process) trespass() error {
	if p.rt.current.Load() == p {
		return nil
	}
	if p.abandoned.Load() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.turnAway()
		return errStopped
	}
	if heap := p.timers.heap; heap != nil && InBubble() && ownHeap() == heap { // it is p's, but p is not running
		err := fmt.Errorf("a process waited for a mutex that another process held, and then made a call%s. Real processes share no "+
			"variables: give each its own mutex, with sim.Local or sim.Bind", at(callerSource()))
		p.rt.stray.CompareAndSwap(nil, &err)
		return err
	}
	err := fmt.Errorf("a process uses a client of another process%s. Get it from p each time, keep it with "+
		"sim.Local, or if it has to be in a package-level variable, use sim.Bind", at(callerSource()))
	if running := p.rt.current.Load(); running != nil {
		running.mu.Lock() // without a nudge, which from outside its bubble would be fatal
		defer running.mu.Unlock()
		running.fail(err)
	}
	return err
}

func (rt *Runtime) leave() error {
	rt.stepOut()
	if err := rt.stray.Load(); err != nil {
		return *err
	}
	if err := errand.ended(rt); err != nil {
		return err
	}
	rt.noticeMathRand()
	rt.mu.Lock()
	defer rt.mu.Unlock()
	if rt.learned {
		rt.learned = false
		return ErrLearned
	}
	return nil
}

// The watchdog counts its own beats, not the time, so that a machine that was suspended or a
// program stopped in a debugger does not look like a hang.
const (
	beat      = 100 * time.Millisecond
	hangBeats = 100
)

func (rt *Runtime) watch() (stop func()) {
	done, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		ticker := time.NewTicker(beat)
		defer ticker.Stop()
		last, beats := uint64(0), 0
		for beats < hangBeats {
			select {
			case <-done:
				return
			case <-ticker.C:
			}
			if now := rt.progress.Load(); now != last || rt.current.Load() == nil {
				last, beats = now, 0
			}
			beats++
		}
		rt.abort(describeHang())
	}()
	return func() {
		close(done)
		<-stopped
	}
}

// maxLeaks keeps the goroutines that cannot be ended to a few hundred megabytes.
const maxLeaks = 3000

func (rt *Runtime) leaked() error {
	if rt.leaks++; rt.leaks == 1 {
		rt.leak = describeLeak()
	}
	if rt.leaks > maxLeaks {
		return fmt.Errorf("too many goroutines were left running after their processes stopped: %s", rt.leak)
	}
	return nil
}

// Leaks counts the processes that left goroutines behind, and says where the first did.
func (rt *Runtime) Leaks() (count int, where string) { return rt.leaks, rt.leak }
