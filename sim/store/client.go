package store

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"syscall"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/wire"
)

func init() { process.Register(process.Library{Plumbing: []string{"net/http."}}) }

// send makes one request, on a connection of its own.
func (s *Server[S]) send(ctx context.Context, p *process.Process, cmd wire.Command) (wire.Value, error) {
	if err := p.Admit(); err != nil {
		return wire.Value{}, err
	}
	server, err := s.index(p)
	if err != nil {
		return wire.Value{}, err
	}
	if err := s.repeatOnVirtualClock(); err != nil {
		return wire.Value{}, s.stop(p, "%w", err)
	}
	timeout := process.DefaultTimeout
	if _, ok := ctx.Deadline(); ok {
		timeout = 0
	}
	link := p.Link(server, timeout)
	defer link.Close()
	reply, err := link.Call(ctx, cmd)
	switch {
	case err == nil:
		return reply, nil
	case errors.Is(err, wire.ErrRefused), errors.Is(err, wire.ErrUnanswered):
		return reply, link.Explain(networkError(err))
	case ctx.Err() != nil:
		return reply, ctx.Err()
	}
	return reply, networkError(err)
}

// networkError words one of the errors of a wire.Link as a real connection would.
func networkError(cause error) error {
	switch {
	case errors.Is(cause, wire.ErrRefused):
		return &net.OpError{Op: "dial", Net: "tcp", Err: os.NewSyscallError("connect", syscall.ECONNREFUSED)}
	case errors.Is(cause, wire.ErrBroken):
		return &net.OpError{Op: "read", Net: "tcp", Err: os.NewSyscallError("read", syscall.ECONNRESET)}
	}
	return &net.OpError{Op: "read", Net: "tcp", Err: os.ErrDeadlineExceeded}
}

type transport[S any] struct {
	server *Server[S]
	p      *process.Process
}

func (t transport[S]) RoundTrip(r *http.Request) (*http.Response, error) {
	cmd, err := httpCommand(r, t.server.model.IgnoreHeaders)
	if err != nil {
		return nil, err
	}
	if t.server.model.HTTP == nil {
		return nil, t.server.stop(t.p, "its Client was used%s, but the model has no HTTP", process.CalledAt())
	}
	reply, err := t.server.send(r.Context(), t.p, cmd)
	if err != nil {
		return nil, err
	}
	return responseOf(reply, r), nil
}
