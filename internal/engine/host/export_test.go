package host

import "testing"

// PretendUnknownGo makes the test's checks run as on a release whose timers cannot be read.
func PretendUnknownGo(t *testing.T) {
	testHeap(t)
	heapReadable = false
	t.Cleanup(func() { heapReadable = true })
}
