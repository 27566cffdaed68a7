package host

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
	_ "unsafe" // for linkname
)

// On one core, Go runs the goroutines of a bubble in the same order every time, unless it interrupts
// one. It does that when they have run for 10 ms of real time, and for the garbage collector. So the host
// begins a new time slice, and collects garbage, at moments when every goroutine of the bubble is blocked.
// A busy machine can still stretch a slice. Bubble.Run then says so, and its caller can run the code again.

const (
	renewSliceAfter  = 2 * time.Millisecond
	interruptedAfter = 9 * time.Millisecond

	// Go begins to collect when the heap has grown by at least 70% of gcPercent. The host does so at 60%.
	gcPercent    = 600
	collectAt    = 0.6
	mostGarbage  = 80 << 20   // or a quarter of what is live. More would save little time
	memoryBudget = 1600 << 20 // beyond what the program uses when the check begins
)

// nanotime reads the real clock, even in a bubble. Go keeps it open to other packages.
//
//go:linkname nanotime runtime.nanotime
func nanotime() int64

func borrowScheduler() (giveBack func()) {
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}, {Name: "/memory/classes/heap/free:bytes"}}
	metrics.Read(memory)
	used := int64(memory[0].Value.Uint64() - memory[1].Value.Uint64() - memory[2].Value.Uint64())
	cores, percent, limit := runtime.GOMAXPROCS(1), debug.SetGCPercent(gcPercent), debug.SetMemoryLimit(-1)
	debug.SetMemoryLimit(min(limit, used+memoryBudget))
	return func() {
		debug.SetMemoryLimit(limit)
		debug.SetGCPercent(percent)
		// The default follows the container's limit when that changes, which a number that was set does not.
		if runtime.SetDefaultGOMAXPROCS(); runtime.GOMAXPROCS(0) != cores {
			runtime.GOMAXPROCS(cores)
		}
	}
}

// schedule is what the running bubble and the watchdog know of Go's scheduler.
type schedule struct {
	sliceStart   atomic.Int64
	rests        atomic.Uint64 // counts the times that a bubble has come to rest
	interrupted  atomic.Bool   // in this run
	watched      atomic.Bool   // code under test is running
	wakeWatchdog chan struct{}
}

// begin is called before a bubble runs.
func (s *schedule) begin() {
	s.rest()
	s.interrupted.Store(false)
	s.watch()
}

// rest is called when every goroutine under test is blocked.
func (s *schedule) rest() {
	s.rests.Add(1)
	elapsed := time.Duration(nanotime() - s.sliceStart.Load())
	if elapsed < renewSliceAfter {
		return
	}
	if elapsed > interruptedAfter {
		s.interrupted.Store(true)
	}
	s.watched.Store(false) // or the watchdog would take the core from the collector
	if collectionIsNear() {
		collectFromDepth(min(runtime.NumGoroutine(), mostDepth))
	}
	runtime.Gosched()
	s.sliceStart.Store(nanotime())
	s.watch()
}

func (s *schedule) watch() {
	s.watched.Store(true)
	select {
	case s.wakeWatchdog <- struct{}{}:
	default:
	}
}

// mostDepth keeps the stack of collectFromDepth to a few megabytes.
const mostDepth = 500

// collectFromDepth collects garbage with 10 KB on the stack for each unit of depth. Go gives a new goroutine as much
// stack as the average one had at the last collection. Every replay starts goroutines, and with less they would
// each have to grow theirs during their first call of a client, which took an eighth of the time.
//
//go:noinline
func collectFromDepth(depth int) byte {
	var room [10 << 10]byte
	if depth == 0 {
		runtime.GC()
	} else {
		room[depth] = collectFromDepth(depth - 1)
	}
	return room[depth/2]
}

func collectionIsNear() bool {
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/goal:bytes"}}
	metrics.Read(heap)
	live, now, goal := float64(heap[0].Value.Uint64()), float64(heap[1].Value.Uint64()), float64(heap[2].Value.Uint64())
	// At a memory limit there is no room to collect early, and trying would never end.
	return goal > 1.2*live && now-live > min(collectAt*(goal-live), max(mostGarbage, live/4))
}
