package host

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"unsafe"
)

// Go has no way to ask a bubble for its timers, so the types in this file mirror the runtime's own.
// They may be used only by the controller, and only while every other goroutine of the bubble is
// blocked. On a release whose layout differs, heapReadable is false and nothing here is touched.

// runtimeTimer mirrors the start of runtime.timer.
type runtimeTimer struct {
	_            uintptr // a lock
	stateCopy    uint8
	state        uint8
	hasChannel   bool
	inBubble     bool
	waiters      uint32
	_            uint32 // the random rank among equals
	when         int64
	period       int64
	_            uintptr // the runtime's function
	argumentType uintptr // a channel's, a function's or a goroutine's
	argument     unsafe.Pointer
	_            uintptr // a sequence number
	heap         *timerHeap
}

// The bits of runtimeTimer.state.
const (
	timerInHeap = 1 << iota
	timerMoved
	timerDead
)

// timerHeap mirrors runtime.timers.
type timerHeap struct {
	_       uintptr // a lock
	entries []struct {
		timer *runtimeTimer
		when  int64
	}
	length        uint32
	dead          int32
	_             uintptr // for the race detector
	earliest      atomic.Int64
	earliestMoved atomic.Int64
}

// inner finds the runtime's part of a *time.Timer or a *time.Ticker.
func inner[T time.Timer | time.Ticker](timer *T) *runtimeTimer {
	return &(*struct {
		_ time.Timer
		t runtimeTimer
	})(unsafe.Pointer(timer)).t
}

// pending reports whether the timer will wake or start a goroutine.
func (t *runtimeTimer) pending() bool { return t.state&(timerInHeap|timerDead) == timerInHeap }

// move does what Reset does, but keeps the period and works for a Sleep too.
func (t *runtimeTimer) move(when int64) {
	t.when = when
	if t.state&timerInHeap == 0 {
		return
	}
	t.state |= timerMoved
	t.stateCopy = t.state
	if earliest := t.heap.earliestMoved.Load(); earliest == 0 || when < earliest {
		t.heap.earliestMoved.Store(when)
	}
}

// code is the address of the function that a timer from time.AfterFunc runs, and otherwise 0.
func (t *runtimeTimer) code() uintptr {
	if t.argumentType != funcType || t.argument == nil {
		return 0
	}
	return *(*uintptr)(t.argument)
}

var (
	heapTested   sync.Once
	heapReadable bool
	funcType     uintptr // the argumentType of a timer from time.AfterFunc
)

// ownHeap returns that of the caller's bubble, or nil if it cannot be read.
func ownHeap() *timerHeap {
	if !heapReadable {
		return nil
	}
	probe := time.AfterFunc(time.Hour, func() {})
	defer probe.Stop()
	return inner(probe).heap
}

func testHeap(t *testing.T) {
	heapTested.Do(func() {
		synctest.Test(t, func(*testing.T) {
			heapReadable = examine(func() bool { return layoutMatches() && movingWorks() })
		})
	})
}

// layoutMatches only reads, and follows no pointer before the numbers around it have proved right.
func layoutMatches() bool {
	const soon, late, period = 1234567, 7654321, 424242
	now := time.Now().UnixNano()
	ticker, first, second := time.NewTicker(period), time.AfterFunc(soon, func() {}), time.AfterFunc(late, func() {})
	defer ticker.Stop()
	defer first.Stop()
	defer second.Stop()
	tick, a, b := inner(ticker), inner(first), inner(second)
	if tick.when != now+period || tick.period != period || !tick.hasChannel || tick.state != 0 || tick.waiters != 0 ||
		a.when != now+soon || a.hasChannel || !a.inBubble || a.state != timerInHeap || a.stateCopy != a.state ||
		tick.argument != *(*unsafe.Pointer)(unsafe.Pointer(&ticker.C)) || tick.heap != nil || a.heap == nil || a.heap != b.heap {
		return false
	}
	h := a.heap
	if h.length != 2 || len(h.entries) != 2 || h.earliest.Load() != a.when || h.earliestMoved.Load() != 0 ||
		h.entries[0].when != a.when || h.entries[1].when != b.when || h.entries[0].timer != a || h.entries[1].timer != b {
		return false
	}
	funcType = a.argumentType
	second.Reset(period)
	first.Stop()
	return b.state == timerInHeap|timerMoved && h.earliestMoved.Load() == now+period && !a.pending() && h.dead == 1
}

// movingWorks holds a timer back past its time, and then lets it fire with the clock standing still.
func movingWorks() bool {
	var fired atomic.Bool
	timer := time.AfterFunc(time.Second, func() { fired.Store(true) })
	defer timer.Stop()
	t := inner(timer)
	due := t.when
	t.move(due + 1)
	time.Sleep(time.Second)
	synctest.Wait()
	early := fired.Load()
	t.move(due)
	synctest.Wait()
	return !early && fired.Load() && time.Now().UnixNano() == due
}
