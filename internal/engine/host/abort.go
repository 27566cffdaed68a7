package host

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A goroutine that hangs cannot be ended, and may come back to life at any time, even in the middle of
// a later check. So its bubble is abandoned: its clock stops for good, its calls fail, and it draws
// no more random values. The check's other bubbles are then taken down, one at a time as always,
// since one of them may hold what it waits for, and the next test may need that too.

// graceAfterAbort is how long one of those may take, in real time. The check has failed by then.
const graceAfterAbort = time.Second

var (
	anyAbandoned     atomic.Bool
	abandonedBubbles sync.Map              // by their names in goroutine dumps
	forEver          = make(chan struct{}) // made outside any bubble, so that waiting on it stops a bubble's clock
)

// Abort ends the check at once, without waiting for the running bubble.
func (h *Host) Abort(err error) {
	h.Fail(err)
	h.abortOnce.Do(func() { close(h.aborted) })
}

func (h *Host) isAborted() bool {
	select {
	case <-h.aborted:
		return true
	default:
		return false
	}
}

func (b *Bubble) abandon() {
	b.abandoned.Store(true)
	b.h.leave()
	b.hadVariables = b.guest.Abandon()
	b.h.abandoned = append(b.h.abandoned, b)
}

// Abandoned reports whether the host has given up on the bubble.
func (b *Bubble) Abandoned() bool { return b.abandoned.Load() }

// Halt never returns. It is for a goroutine of an abandoned bubble that is about to touch the rest of the program.
func Halt() { <-forEver }

// haltIfAbandoned is for the controller, wherever it may have been held up.
func (b *Bubble) haltIfAbandoned() {
	if b.abandoned.Load() {
		close(b.halted)
		Halt()
	}
}

// haltIfStale is for what a goroutine can reach without its process, and would take from another check.
func haltIfStale() {
	if anyAbandoned.Load() && isAbandoned(currentBubble()) {
		Halt()
	}
}

func isAbandoned(bubble string) bool {
	_, found := abandonedBubbles.Load(bubble)
	return found
}

// cleanUpAfterAbort returns once nothing of the check runs, except for a goroutine that spins.
func (h *Host) cleanUpAfterAbort() {
	// With its variables gone, a process that woke up would use those of the one that is being taken down.
	unsafeToStop := slices.ContainsFunc(h.abandoned, func(b *Bubble) bool { return b.hadVariables })
	for _, b := range h.unstopped {
		if unsafeToStop || !b.stopWithin(graceAfterAbort) {
			break
		}
	}
	for _, b := range h.abandoned {
		select {
		case <-b.halted:
		case <-b.gone:
		case <-time.After(lookInterval):
		}
	}
	// No other check is open, so every controller that is left is of an aborted one.
	for _, g := range bubbled() {
		if g.calls(anyController) {
			abandonedBubbles.Store(g.bubble, true)
		}
	}
	anyAbandoned.Store(true)
}

func (b *Bubble) stopWithin(limit time.Duration) bool {
	b.h.enter(b)
	close(b.orders)
	select {
	case <-b.gone:
		b.h.leave()
		return true
	case <-time.After(limit):
		b.abandon()
		return false
	}
}
