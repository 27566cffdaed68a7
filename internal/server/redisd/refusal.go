package redisd

import (
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/fault"
)

// condition is why a server turns some commands down.
type condition uint8

const (
	healthy     condition = iota
	outOfMemory           // it has reached maxmemory, and has no key that it may evict
	readOnly              // a failover has made it a replica
)

var refusals = [...]wire.Value{
	outOfMemory: errorReply("OOM command not allowed when used memory > 'maxmemory'."),
	readOnly:    errorReply("READONLY You can't write against a read only replica."),
}

// ActionsFor offers to run the request as a server that is out of memory does, and as a replica does.
func (s *state) ActionsFor(r wire.Request) []wire.Action {
	return []wire.Action{s.refusal(r, outOfMemory), s.refusal(r, readOnly)}
}

// refusal does nothing, and so is not tried, if the condition makes no difference to the request.
func (s *state) refusal(r wire.Request, c condition) wire.Action {
	return wire.Action{Kind: wire.AsFault, Fault: fault.Refusal, Do: func(now time.Time, _ time.Duration) (wire.Outcome, error) {
		turnedDown := false
		out, err := s.change(now, func(x *step) {
			x.condition = c
			x.request(r)
			turnedDown = x.turnedDown
		})
		if !turnedDown {
			return wire.Outcome{Next: s, ReadClock: out.ReadClock}, nil
		}
		return out, err
	}}
}

// turnsDown reports whether the server's condition keeps a command with these flags from running.
func (x *step) turnsDown(f flags) bool {
	refused := x.condition == outOfMemory && f&grows != 0 || x.condition == readOnly && f&writes != 0
	x.turnedDown = x.turnedDown || refused
	return refused
}

// flagsOnArrival are those by which a command is judged when it arrives on a connection. To queue any command
// takes memory, and EXEC stands for all that are queued.
func (x *step) flagsOnArrival(c session, cmd *command, name string) flags {
	f := cmd.flags
	if name == "EXEC" {
		for _, q := range c.queue {
			f |= x.lookup(q.args).flags
		}
	} else if c.multi && name != "DISCARD" {
		f |= grows
	}
	return f
}
