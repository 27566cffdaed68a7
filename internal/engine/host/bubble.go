package host

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

// Guest is the simulated process in a Bubble.
type Guest interface {
	// Settle calls Bubble.Wait until nothing more happens, and reports whether there is output.
	Settle() (output bool)
	// Stop takes the process down. It and Settle are called by the controller.
	Stop()
	// Abandon is called from outside the bubble, when the host gives up on the process. It reports
	// whether the process had package-level variables of its own, which it has now lost.
	Abandon() (hadVariables bool)
	// ReadRandom serves crypto/rand.
	ReadRandom(b []byte) (int, error)

	// Only a patched standard library calls the methods below.

	// Uint64 serves math/rand/v2.
	Uint64() uint64
	// Select picks one of the ready cases of a select in the code under test, or with -1 leaves that to Go.
	Select(ready int) int
	// Number tells the process from the others, for its host name and its process ID.
	Number() int
	// Reach connects to the simulated server at an address. It returns nil and no error if there is none.
	Reach(address string) (net.Conn, error)
	// Panicked is told of a panic that no function of its goroutine recovered.
	Panicked(cause any)
}

// Order is one way to settle the orders that Go leaves open. The zero value is the first.
type Order struct {
	ReverseTimers bool // timers that fall due together fire in the opposite order

	// These two need a patched standard library.
	MapStart  int  // ranging over a map begins this many places in
	WakeFirst bool // of the goroutines that wake, the first runs first, and not the last
}

// Bubble is a synctest bubble with one process in it. One goroutine in it, the controller, takes orders
// from outside. While the controller waits for one, the bubble's clock stands still.
type Bubble struct {
	Timers

	h     *Host
	guest Guest
	order Order
	name  string // as in goroutine dumps; "" until Identify
	hooks *locksimHooks

	cacheWrites cacheWrites

	orders   chan func()
	done     chan struct{} // an order has been carried out
	gone     chan error    // the bubble has ended
	activity chan struct{} // there may be output

	abandoned    atomic.Bool
	hadVariables bool          // as Guest.Abandon reported
	halted       chan struct{} // closed once the controller has noticed that it is abandoned
}

// ErrLeak means that goroutines were left when a bubble ended.
var ErrLeak = errors.New("goroutines remain")

// Start makes a bubble. Nothing happens in it before Run.
func (h *Host) Start(guest Guest, order Order) *Bubble {
	b := &Bubble{
		h: h, guest: guest, order: order,
		orders: make(chan func(), 1), done: make(chan struct{}, 1), gone: make(chan error, 1), halted: make(chan struct{}),
	}
	go func() {
		// synctest.Test exits the goroutine if the bubble's test fails, which only a race can cause.
		err := errors.New("the race detector found a data race in the code under test")
		defer func() {
			if cause := recover(); cause != nil {
				if err = fmt.Errorf("cannot run a process here: %v", cause); strings.Contains(err.Error(), "deadlock") {
					err = ErrLeak
				}
			}
			b.gone <- err
		}()
		synctest.Test(h.t, func(*testing.T) { b.control() })
		err = nil
	}()
	return b
}

// The functions by which a goroutine dump shows a controller, and one that is carrying out an order.
const (
	anyController  = "host.(*Bubble).control"
	busyController = "host.(*Bubble).carryOut"
)

func (b *Bubble) control() {
	b.heap, b.activity = ownHeap(), make(chan struct{}, 1)
	b.attachHooks()
	defer b.detachHooks()
	for order := range b.orders {
		b.carryOut(order)
		b.done <- struct{}{}
	}
	b.carryOut(b.guest.Stop)
}

func (b *Bubble) carryOut(order func()) {
	b.haltIfAbandoned()
	order()
}

// Run has the controller call f, and waits for it. It also reports whether Go's scheduler may have
// interrupted the bubble's goroutines, so that they ran in another order than they usually do.
func (b *Bubble) Run(f func()) (interrupted bool, err error) {
	h := b.h
	if err := h.err(); err != nil {
		return false, err
	}
	finishTrace := h.traceSockets()
	h.enter(b)
	b.orders <- f
	select {
	case <-b.done:
		h.leave()
	case err = <-b.gone:
		b.gone <- err
		h.leave()
	case <-h.aborted:
		b.abandon()
	}
	finishTrace()
	return h.schedule.interrupted.Load() && !h.patient, cmp.Or(h.err(), err)
}

// Stop has the controller call Guest.Stop, and ends the bubble.
func (b *Bubble) Stop() error {
	h := b.h
	if h.isAborted() {
		if !b.abandoned.Load() {
			h.unstopped = append(h.unstopped, b)
		}
		return h.err()
	}
	h.enter(b)
	close(b.orders)
	select {
	case err := <-b.gone:
		h.leave()
		if failure := h.err(); failure != nil {
			return failure
		}
		return err
	case <-h.aborted:
		b.abandon()
		return h.err()
	}
}

func (h *Host) enter(b *Bubble) {
	emptyTimerPools()
	h.schedule.begin()
	h.running.Store(b)
}

func (h *Host) leave() {
	h.running.Store(nil)
	h.schedule.watched.Store(false)
	emptyTimerPools()
}

// Running returns the guest of the bubble that is running, or nil.
func (h *Host) Running() Guest {
	if b := h.running.Load(); b != nil {
		return b.guest
	}
	return nil
}

// IsRunning reports whether it is this bubble's turn.
func (b *Bubble) IsRunning() bool { return b.h.running.Load() == b }

// HasCaller reports whether the calling goroutine is known to be in this bubble.
func (b *Bubble) HasCaller() bool { return b.heap != nil && inBubble() && ownHeap() == b.heap }

// Wait is for the controller. It returns once every other goroutine of the bubble is blocked.
func (b *Bubble) Wait() {
	synctest.Wait()
	b.awaitMutexesHeldOutside()
	b.haltIfAbandoned()
	select {
	case <-b.activity:
	default:
	}
	b.h.schedule.rest()
	b.look()
}

// Signal tells the controller that there may be output. It is for the bubble's own goroutines.
func (b *Bubble) Signal() {
	select {
	case b.activity <- struct{}{}:
	default:
	}
}
