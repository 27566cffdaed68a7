// Package host is all that touches the Go runtime: synctest bubbles, their timers, the scheduler,
// randomness and real sockets. All of locksim's unsafe code is here. It knows nothing of the search.
//
// Under plain go test it works with an unchanged runtime. Under locksim test the standard library is
// patched to call the hooks of patched.go, which control what an unchanged one cannot.
package host

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"
	"weak"
)

// Host runs the processes of one check. It borrows settings of the whole program, so only one is open
// at a time, and only one of its bubbles runs at a time.
type Host struct {
	// MathRand is the global generator of math/rand.
	MathRand MathRand

	t        *testing.T
	id       CheckID
	patient  bool
	ctx      context.Context // the parent of every job's context
	giveBack []func()

	running  atomic.Pointer[Bubble]
	runs     uint
	schedule schedule
	failure  atomic.Pointer[error] // the first reason why the check cannot go on
	lookups  atomic.Uint64         // of host names

	aborted   chan struct{} // closed when the running bubble cannot be waited for
	abortOnce sync.Once
	abandoned []*Bubble // in the middle of a run
	unstopped []*Bubble // told to stop after the abort, and yet to be taken down

	sources map[uint64]string // by the hash of a Stack
	direct  map[uint64]bool   // the same for CalledDirectly
	suspect weak.Pointer[timerHeap]
}

var (
	turn    = make(chan struct{}, 1) // holds a value while a Host is open
	current atomic.Pointer[Host]
)

// Open waits until no other Host is open. Unless patient, as for someone in a debugger, the Host
// gives up on a process that hangs.
func Open(t *testing.T, patient bool) (*Host, error) {
	if inBubble() {
		return nil, errors.New("a check cannot run inside a synctest bubble or another check: it makes its own bubbles")
	}
	if err := awaitTurn(t); err != nil {
		return nil, err
	}
	// These make channels and goroutines on first use, which must not happen inside a bubble.
	labels()
	prepareTestContexts(t)
	testHeap(t)

	h := &Host{t: t, id: newCheckID(t), patient: patient, aborted: make(chan struct{}), sources: map[uint64]string{}, direct: map[uint64]bool{}}
	h.ctx = h.guardDials(context.Background())
	current.Store(h)
	h.giveBack = []func(){
		borrowScheduler(), borrowCryptoRand(), h.MathRand.borrow(), borrowBackoff(), h.borrowResolver(), h.borrowTransport(), h.startWatchdog(),
		h.failBeforeTimeout(),
	}
	return h, nil
}

// Close gives back what Open borrowed. Every Bubble must have been told to stop.
func (h *Host) Close() {
	if h.isAborted() {
		h.cleanUpAfterAbort()
		ForgetLeaks()
	}
	for _, giveBack := range slices.Backward(h.giveBack) {
		giveBack()
	}
	current.Store(nil)
	<-turn
}

// ErrTimeout is why a check stops early, or does not begin.
var ErrTimeout = errors.New("go test -timeout was about to strike")

// WithTestTimeout returns a context that ends a little before go test -timeout would end the program.
// What is left is for confirming the stories, and for the tests that follow to say the same.
func WithTestTimeout(t *testing.T) (context.Context, context.CancelFunc) {
	deadline, ok := t.Deadline()
	if !ok {
		return context.WithCancel(context.Background())
	}
	return context.WithDeadlineCause(context.Background(), deadline.Add(-marginBefore(deadline)), ErrTimeout)
}

func marginBefore(deadline time.Time) time.Duration {
	return min(10*time.Second, max(deadline.Sub(programStart)/5, 300*time.Millisecond))
}

// failBeforeTimeout ends a check that is still running code when most of that margin has gone, as in a trial of slow code.
func (h *Host) failBeforeTimeout() (stop func()) {
	deadline, ok := h.t.Deadline()
	if !ok {
		return func() {}
	}
	timer := time.AfterFunc(time.Until(deadline)-marginBefore(deadline)/4, func() {
		h.Fail(fmt.Errorf("not-found: the check was stopped, because %w: raise -timeout", ErrTimeout))
	})
	return func() { timer.Stop() }
}

func awaitTurn(t *testing.T) error {
	ctx, cancel := WithTestTimeout(t)
	defer cancel()
	if ctx.Err() == nil {
		select {
		case turn <- struct{}{}:
			return nil
		case <-ctx.Done():
		}
	}
	return fmt.Errorf("not-found: the check did not begin, because %w. Checks take turns, in parallel tests too: raise -timeout", ErrTimeout)
}

// prepareTestContexts makes the Done channel of the context of t, and of each test above it. One that
// a process made would be a fatal error in the next process.
func prepareTestContexts(t *testing.T) {
	t.Context().Done()
	for test := reflect.ValueOf(t); test.Kind() == reflect.Pointer && !test.IsNil(); test = test.Elem().FieldByName("parent") {
		if field := test.Elem().FieldByName("ctx"); field.IsValid() && field.Type() == reflect.TypeFor[context.Context]() && !field.IsNil() {
			(*(*context.Context)(unsafe.Pointer(field.UnsafeAddr()))).Done()
		}
	}
}

// Context is the parent of the contexts that processes hand out. A real dial that is given one ends the check.
func (h *Host) Context() context.Context { return h.ctx }

// Doubt returns why nothing can be proved with this release of Go, or "".
func (*Host) Doubt() string {
	if heapReadable {
		return ""
	}
	return "this release of locksim cannot control the timers of " + runtime.Version() +
		", so it could not try them in every order, nor stop them during a pause. Upgrade locksim, or use an earlier release of Go"
}

// Fail ends the check once the running bubble has come to rest. Any goroutine may call it.
func (h *Host) Fail(err error) { h.failure.CompareAndSwap(nil, &err) }

func (h *Host) err() error {
	if err := h.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// inBubble reports whether the caller is in a synctest bubble. It relies on a bubble's clock having no monotonic reading.
func inBubble() bool {
	now := time.Now()
	return now == now.Round(0) //nolint:staticcheck // Equal would ignore the very reading that is in question
}

// InProcess reports whether the calling goroutine belongs to the simulated process that is running.
func InProcess() bool { return callersBubble() != nil }

// callersBubble returns the running bubble if the calling goroutine is in it, and nil for a goroutine of
// another test. It never returns to one of an abandoned bubble.
func callersBubble() *Bubble {
	if !inBubble() {
		return nil
	}
	var running *Bubble
	if h := current.Load(); h != nil {
		running = h.running.Load()
	}
	if running != nil && running.HasCaller() {
		return running
	}
	haltIfStale()
	if !heapReadable { // bubbles cannot be told apart
		return running
	}
	return nil
}
