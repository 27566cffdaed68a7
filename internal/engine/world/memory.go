package world

import "fmt"

// Each state of a server, and each process that is kept alive, has its own copy of the values in it.
// Without these limits, one large value would take all the memory before the search had begun.
const (
	maxMessageBytes = 2 << 20
	maxServerBytes  = 4 << 20
)

// checkSize ends the check if something is larger than its limit. Source is the line behind it, or "".
func checkSize(what, source string, bytes, limit int) {
	if bytes <= limit {
		return
	}
	if source != "" {
		what += " (sent at " + source + ")"
	}
	must(fmt.Errorf("%s takes %.1f MB, but the limit is %d MB, because a search keeps many copies of each value in memory: "+
		"use smaller values in the test", what, float64(bytes)/(1<<20), limit>>20))
}

// About how many bytes each of these takes, with the spare room of its slice or map.
const (
	rowBytes   = 400 // of a table, apart from the contents that its key spells out
	nodeBytes  = 200
	entryBytes = 100
)

// Held estimates how many bytes the world remembers, values included. It counts, and does not ask the
// garbage collector, so that a search reaches its memory limit at the same state in every run.
func (w *World) Held() int {
	return w.sends.bytes + w.replies.bytes + w.outputs.bytes + w.serverStates.bytes + w.monitorStates.bytes +
		nodeBytes*len(w.nodes) + entryBytes*(len(w.outcomes)+len(w.reactions)+len(w.answers))
}
