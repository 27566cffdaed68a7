package host

import (
	"bytes"
	"encoding/binary"
	"io"
	"math/bits"
	"runtime/trace"
	"slices"
	"strings"
)

// The watchdog sees a socket only when a goroutine has to wait for it. One that only writes never does, and
// a server on the same machine may have answered before the read. Go's execution trace has the stack of
// every system call. Tracing is too slow for every run, so it is done for the first few, and ever more seldom.

const tracedRuns = 16

// traceSockets returns the function to call after a run, which ends the check if a job has used a socket.
func (h *Host) traceSockets() (finish func()) {
	// A goroutine of an abandoned process may still be using its socket.
	if h.runs++; h.runs > tracedRuns && bits.OnesCount(h.runs) > 1 || Patched() || anyAbandoned.Load() {
		return func() {}
	}
	var recorded bytes.Buffer
	if trace.Start(&recorded) != nil { // the user is tracing
		return func() {}
	}
	return func() {
		trace.Stop()
		if !bytes.Contains(recorded.Bytes(), []byte(socketMethods)) {
			return
		}
		for _, stack := range tracedStacks(&recorded) {
			calls := func(prefix string) bool {
				return slices.ContainsFunc(stack, func(f frame) bool { return strings.HasPrefix(f.function, prefix) })
			}
			if calls("syscall.") && calls(socketMethods) && calls(module+"/internal/engine/process.") {
				h.Fail(realSocket("a real socket", source(stack)))
			}
		}
	}
}

// The kinds of event that matter here. They have had these numbers since Go 1.22.
const (
	traceBatch   = 1
	traceStacks  = 2
	traceStrings = 4
)

// tracedStacks reads the tables of stacks and strings in a trace. In a format that it does not know, it finds nothing.
func tracedStacks(recorded *bytes.Buffer) (stacks [][]frame) {
	type tracedFrame struct{ function, file, line uint64 }
	type stringID struct{ generation, id uint64 }
	number := func(from io.ByteReader) uint64 {
		n, _ := binary.ReadUvarint(from) // 0 at the end
		return n
	}
	next := func(from *bytes.Buffer) []byte { return from.Next(int(min(number(from), uint64(from.Len())))) }
	texts, numbered := map[stringID]string{}, map[uint64][][]tracedFrame{}
	for recorded.Next(len("go 1.26 trace\x00\x00\x00")); recorded.Len() > 0; {
		if recorded.Next(1)[0] != traceBatch {
			continue
		}
		generation, _, _ := number(recorded), number(recorded), number(recorded) // then its thread and its time
		batch := bytes.NewBuffer(next(recorded))
		for kind := number(batch); batch.Len() > 0 && (kind == traceStacks || kind == traceStrings); {
			_, id := number(batch), number(batch) // the kind of entry comes first
			if kind == traceStrings {
				texts[stringID{generation, id}] = string(next(batch))
				continue
			}
			var stack []tracedFrame
			for n := number(batch); n > 0 && batch.Len() > 0; n-- {
				number(batch) // the address
				stack = append(stack, tracedFrame{number(batch), number(batch), number(batch)})
			}
			numbered[generation] = append(numbered[generation], stack)
		}
	}
	for generation, all := range numbered {
		for _, stack := range all {
			frames := make([]frame, len(stack))
			for i, f := range stack {
				frames[i] = frame{texts[stringID{generation, f.function}], texts[stringID{generation, f.file}], int(f.line)}
			}
			stacks = append(stacks, frames)
		}
	}
	return stacks
}
