package replay

import (
	"slices"

	"github.com/locksim/locksim/internal/engine/key"
	"github.com/locksim/locksim/internal/engine/process"
)

// A local call is one that could fail on a real server, but is no step here. It is made to fail after the
// event: as long as nothing that the process did next has been seen, its last input can be taken back, and
// given again with that call failing.

// noteLocalCalls keeps those of a new history that can be made to fail in that way.
func (t *Tree) noteLocalCalls(id ID, out *process.Output) {
	for i, call := range out.LocalCalls {
		if _, known := t.failed[call.Source]; !known && !t.isVisitor(&t.nodes[id]) {
			t.failed[call.Source] = false
		}
		// Of two that are alike, chance may decide which comes first.
		alone := slices.IndexFunc(out.LocalCalls, call.Same) == i && !slices.ContainsFunc(out.LocalCalls[i+1:], call.Same)
		if alone && !call.Final && call.At == out.At && out.Ended == 0 && out.Panic == "" && !out.FailedLocally {
			t.localCalls[id] = append(t.localCalls[id], call)
		}
	}
}

// LocalCalls lists those that the last input of a history led to, and that can still be made to fail.
func (t *Tree) LocalCalls(id ID) []process.LocalCall { return t.localCalls[id] }

// FailLocalCall returns the history that the last input of id would have led to, had the call failed.
func (t *Tree) FailLocalCall(id ID, call process.LocalCall) ID {
	again, verb := t.nodes[id].Input, t.verbs.Add(key.Builder(call.Verb), func() string { return call.Verb })
	again.Parent = t.Child(again.with(process.FailLocalCall, int16(call.Server), int64(verb)))
	return t.Child(again)
}
