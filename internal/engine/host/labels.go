package host

import (
	"context"
	"runtime/pprof"
	"strconv"
	"sync"
	"unsafe"
)

// A profiler label passes from a goroutine to all the goroutines that it starts. That is how a
// connection, which is not told the context of a call, learns whose call it is.

// Labels is the number of labels.
const Labels = 8

// Go keeps this function open to other packages.
//
//go:linkname profilerLabel runtime/pprof.runtime_getProfLabel
func profilerLabel() unsafe.Pointer

type label struct {
	ctx     context.Context
	pointer unsafe.Pointer
}

var labels = sync.OnceValue(func() (all [Labels]label) {
	var done sync.WaitGroup
	for i := range all {
		done.Go(func() {
			ctx := pprof.WithLabels(context.Background(), pprof.Labels("locksim worker", strconv.Itoa(i)))
			pprof.SetGoroutineLabels(ctx)
			all[i] = label{ctx, profilerLabel()}
		})
	}
	done.Wait()
	return all
})

// SetLabel marks the calling goroutine, and all that it starts from now on, with a number below Labels.
func SetLabel(n int) { pprof.SetGoroutineLabels(labels()[n].ctx) }

// Label returns the number of the calling goroutine, or 0 if it has none, as in a function that time.AfterFunc runs.
func Label() int {
	pointer := profilerLabel()
	for i, l := range labels() {
		if l.pointer == pointer {
			return i
		}
	}
	return 0
}
