package replay

import (
	"time"

	"github.com/locksim/locksim/internal/engine/message"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/wire"
)

// The methods below complete an Input that has its At, Parent and Process.

// Begin starts the job with this number.
func (in Input) Begin(job int16, argument int64) Input { return in.with(process.Begin, job, argument) }

// BeginLate starts a job, but holds it up until a time on the process's own clock.
func (in Input) BeginLate(job int16, until time.Duration) Input {
	return in.with(process.BeginLate, job, int64(until))
}

// Cancel ends the context of a worker's job.
func (in Input) Cancel(worker int8) Input { return in.with(process.Cancel, int16(worker), 0) }

// Deliver hands over a reply.
func (in Input) Deliver(server int8, reply message.ReplyID) Input {
	return in.with(process.Deliver, int16(server), int64(reply))
}

// NoReply says that none will come on a connection. How is process.Silence, Refuse or Unanswered.
func (in Input) NoReply(how process.InputKind, c Connection) Input {
	return in.with(how, int16(c.Server), int64(c.Session))
}

// Stall lets the process run on until a time on its own clock, and hear nothing.
func (in Input) Stall(until time.Duration) Input { return in.with(process.Stall, 0, int64(until)) }

// Drift makes a sleep until a time on the wall clock end a little early.
func (in Input) Drift() Input { return in.with(process.Drift, 0, 0) }

func (in Input) with(kind process.InputKind, target int16, argument int64) Input {
	in.Kind, in.target, in.argument = kind, target, argument
	return in
}

func isAnswer(kind process.InputKind) bool {
	return kind == process.Deliver || kind == process.Silence || kind == process.Refuse || kind == process.Unanswered
}

// inputs returns the last input of each history.
func (t *Tree) inputs(path []ID) []process.Input {
	inputs := make([]process.Input, len(path), len(path)+1)
	for i, id := range path {
		inputs[i] = t.expand(t.nodes[id].Input)
	}
	return inputs
}

func (t *Tree) expand(in Input) process.Input {
	full := process.Input{Kind: in.Kind, At: in.At, Cases: t.cases[in]}
	switch in.Kind {
	case process.Begin, process.Cancel:
		full.Job, full.Argument = int(in.target), in.argument
	case process.BeginLate:
		full.Job, full.Until = int(in.target), time.Duration(in.argument)
	case process.Deliver:
		full.Server, full.Reply = int(in.target), &t.messages.Reply(message.ReplyID(in.argument)).Reply
	case process.FailLocalCall:
		full.Server, full.Verb = int(in.target), t.verbs.Rows[in.argument]
	case process.Stall, process.Wake:
		full.Until = time.Duration(in.argument)
	case process.Drift:
	default:
		full.Server, full.Reply = int(in.target), &wire.Reply{Session: t.messages.Session(message.SessionID(in.argument))}
	}
	return full
}
