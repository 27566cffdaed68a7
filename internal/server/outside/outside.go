// Package outside is the server that receives Process.Call: a bank, a mail service, or anything else that
// a job calls and cannot take back. It keeps nothing. It is a server so that a call meets every fault that a command meets.
package outside

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/fault"
)

// Server is both the wire.Service and its one state.
type Server struct{}

var (
	done        = wire.Value{Kind: wire.Status, Text: "done"}
	unavailable = wire.Value{Kind: wire.Error, Text: "503 Service Unavailable"}
)

const verb = "call"

// Call sends one call, and never sends it again.
func Call(ctx context.Context, p *process.Process, what string) error {
	if err := p.Admit(); err != nil {
		return err
	}
	timeout := process.DefaultTimeout
	if _, hasOwn := ctx.Deadline(); hasOwn {
		timeout = 0
	}
	link := p.Link(p.OptionalServer(Server{}), timeout)
	defer link.Close()
	reply, err := link.Call(ctx, wire.Command{verb, what})
	switch {
	case errors.Is(err, wire.ErrRefused), errors.Is(err, wire.ErrUnanswered):
		return link.Explain(fmt.Errorf("%s: %w", what, err))
	case err != nil:
		return fmt.Errorf("%s: %w", what, err)
	case reply.Kind == wire.Error:
		return fmt.Errorf("%s: %s", what, reply.Text)
	}
	return nil
}

// What returns the text that was given to Call.
func What(r wire.Request) string { return r.Commands[0][1] }

// Name implements wire.Service.
func (Server) Name() string { return "outside" }

// Start implements wire.Service.
func (s Server) Start(time.Time) (wire.Server, error) { return s, nil }

// Apply implements wire.Server. A call that has happened counts as a write.
func (s Server) Apply(in wire.Input) (wire.Outcome, error) {
	if in.Op != wire.Run {
		return wire.Outcome{Next: s}, nil
	}
	return wire.Outcome{Next: s, Replies: answer(in.Request, done), Wrote: true}, nil
}

// ActionsFor implements wire.Server: any call may be refused.
func (s Server) ActionsFor(r wire.Request) []wire.Action {
	return []wire.Action{{Kind: wire.AsFault, Fault: fault.Refusal, Do: func(time.Time, time.Duration) (wire.Outcome, error) {
		return wire.Outcome{Next: s, Replies: answer(r, unavailable)}, nil
	}}}
}

func answer(r wire.Request, v wire.Value) []wire.Reply {
	return []wire.Reply{{Session: r.Session, Values: []wire.Value{v}}}
}

// Key implements wire.Server.
func (Server) Key() string { return "" }

// Timer implements wire.Server.
func (Server) Timer() time.Duration { return 0 }

// Sessions implements wire.Server.
func (Server) Sessions() []wire.SessionState { return nil }

// Actions implements wire.Server.
func (Server) Actions() []wire.Action { return nil }

// Entries implements wire.Server.
func (Server) Entries() []wire.Entry { return nil }

// Describe implements wire.Server.
func (Server) Describe(r wire.Request) string { return "call: " + What(r) }

// DescribeReply implements wire.Server.
func (Server) DescribeReply(r wire.Reply) string { return r.Values[0].Text }

// Verb implements wire.Server.
func (Server) Verb(wire.Request) string { return verb }
