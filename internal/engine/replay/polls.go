package replay

import (
	"hash/crc32"

	"github.com/locksim/locksim/internal/engine/process"
)

// A poll is all that a process does between waking and sleeping again. Two are alike if they send the
// same commands from the same lines.

// Pattern adds an output to a hash of the lines from which a process has sent since it last woke.
func Pattern(before uint32, kind process.InputKind, out *process.Output) uint32 {
	if kind == process.Wake || kind == process.Begin {
		before = 0
	} else if kind != process.Deliver {
		before++
	}
	for _, s := range out.Sends {
		before = before*31 + uint32(s.Server)
		if s.Close {
			before += 1 << 8
		}
		before = crc32.Update(before, crc32.IEEETable, []byte(s.Source))
		for _, cmd := range s.Request.Commands {
			before = crc32.Update(before, crc32.IEEETable, []byte(cmd[0]))
		}
	}
	return before
}

// Repeats counts, up to two, the earlier polls like the one that has just ended, since the process
// last told the scenario anything.
func (t *Tree) Repeats(id ID) int8 {
	n := &t.nodes[id]
	if n.repeats == unknown {
		n.repeats = 0
		for at := id; at != 0 && n.repeats < 2 && len(t.Output(at).Notes) == 0 && t.nodes[at].Kind != process.Begin; at = t.nodes[at].Parent {
			if t.nodes[at].Kind == process.Wake && t.nodes[t.nodes[at].Parent].pattern == n.pattern {
				n.repeats++
			}
		}
	}
	return n.repeats
}

// Routine reports whether the process has twice before come from waking to where it is, by the same lines.
func (t *Tree) Routine(id ID) bool {
	const polls = 3 // with this one
	n := &t.nodes[id]
	if n.routine == unknown {
		n.routine = 0
		matches := false // some history in the poll that is being looked at
		for at := id; at != 0 && n.routine < polls && t.nodes[at].Kind != process.Begin; at = t.nodes[at].Parent {
			matches = matches || t.nodes[at].pattern == n.pattern
			if matches && t.nodes[at].Kind == process.Wake {
				n.routine, matches = n.routine+1, false
			}
		}
	}
	return n.routine == polls
}
