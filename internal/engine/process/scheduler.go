package process

import (
	"runtime"
	"runtime/debug"
)

// borrowScheduler puts the program on one core, where goroutines run in the same order every time.
func borrowScheduler() (giveBack func()) {
	cores, percent, limit := runtime.GOMAXPROCS(1), debug.SetGCPercent(400), debug.SetMemoryLimit(-1)
	debug.SetMemoryLimit(min(limit, 1600<<20))
	return func() {
		debug.SetMemoryLimit(limit)
		debug.SetGCPercent(percent)
		runtime.GOMAXPROCS(cores)
	}
}
