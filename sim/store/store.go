// Package store lets you write a simulated server of your own, for a lock or a job that lives in a store which
// locksim does not have, such as DynamoDB, MongoDB, Consul or S3.
//
// You write a [Model]: the server's data, and a function that handles one request. [New] makes a server of it, for a
// scenario's Services. Each request is then a step that every fault can strike. The manual's
// docs/servers.md has a recipe.
package store

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/sim"
)

// Model is a server of your own. S is its whole state: plain data in exported fields, and time.Time.
//
// A handler is one atomic step. It gets its own copy of the state, which it may change. It is called more than once for
// a request, so what it does must depend only on the state, the request and [Now]. It must not block: see [Wait].
// A model that breaks one of these rules ends the check with an error.
type Model[S any] struct {
	Name string   // for stories: lower-case letters, and perhaps a digit at the end
	Init func() S // optional; by default the zero value

	// Give one of these, or both. An error from Handle is the server's answer, and the caller gets it.
	Handle func(ctx context.Context, s *S, args []string) ([]string, error)
	HTTP   func(s *S, w http.ResponseWriter, r *http.Request)

	// Hosts are the addresses at which a client that dials reaches HTTP, as in "*.example.com" or "127.0.0.1:8500".
	// By default they are Name, and any host whose first label is Name. [Server.Client] needs none.
	Hosts []string
	// IgnoreHeaders are taken out of every request. List those that HTTP does not read and that differ from call
	// to call, such as a request id or a signature. Those of AWS's SDK and of OpenTelemetry are always taken out.
	IgnoreHeaders []string

	_ struct{} // so that fields can be added
}

// Server is a sim.Service, which several scenarios may share. Each schedule begins with the model's first state.
type Server[S any] struct {
	model   Model[S]
	codec   *codec
	errors  errorTable
	samples samples
}

// New returns a server for a scenario's Services. If the model is wrong, the check ends with an error that says why.
func New[S any](m Model[S]) *Server[S] { return &Server[S]{model: m, codec: newCodec()} }

// Call sends a request to the model's Handle, and returns its answer. In a story, args[0] is the name of the operation.
// An error of the network is a net.Error. If the reply is lost, Call waits until ctx's deadline, or 5 s if it has none.
func (s *Server[S]) Call(ctx context.Context, p *sim.Process, args ...string) ([]string, error) {
	inner := process.Of(p)
	if s.model.Handle == nil {
		return nil, s.stop(inner, "Call was used%s, but the model has no Handle", process.CalledAt())
	}
	reply, err := s.send(ctx, inner, callCommand(args))
	if err != nil {
		return nil, err
	}
	if reply.Kind == wire.Error {
		return textsOf(reply.Items[1:]), s.errors.find(reply.Items[0].Text, reply.Text)
	}
	return textsOf(reply.Items), nil
}

// Client returns a client with which every URL reaches the model's HTTP. If a reply is lost, a request waits until its
// context's deadline or the client's Timeout, or 5 s if it has neither.
func (s *Server[S]) Client(p *sim.Process) *http.Client {
	return &http.Client{Transport: transport[S]{s, process.Of(p)}}
}

// State returns a copy of the server's state, for an invariant.
func (s *Server[S]) State(p *sim.Process) (state S) {
	inner := process.Of(p)
	if reply, err := s.send(context.Background(), inner, wire.Command{"STATE", byState}); err != nil {
		_ = s.stop(inner, "State was called%s, where a fault can strike it. It is for an invariant: in a job, use Call or Client", process.CalledAt())
	} else {
		s.codec.decode(&snapshot{value: reply}, reflect.ValueOf(&state).Elem(), false)
	}
	return state
}

// Now is the server's clock, given a handler's context or its request's.
//
// Keep an expiry as a time.Time in the state, and compare it with Now. locksim takes each such time that lies ahead for
// a deadline: it tries what happens just after it, and stories show it.
func Now(ctx context.Context) time.Time {
	h := handlingOf(ctx, "Now")
	h.readClock = true
	return h.now
}

// Wait is for a request that waits for a change, such as a long poll. If the request has waited for less than
// timeout, Wait returns true, and the handler should return: its answer and its changes are thrown away. It is
// called again whenever the state changes, a time.Time in the state passes, or the timeout ends.
//
//	if s.Version == known && store.Wait(ctx, time.Minute) {
//		return nil, nil
//	}
func Wait(ctx context.Context, timeout time.Duration) bool {
	h := handlingOf(ctx, "Wait")
	if h.waited < timeout {
		h.timeout = timeout
	}
	return h.waited < timeout
}

// Name returns the model's name.
func (s *Server[S]) Name() string { return s.model.Name }

var validName = regexp.MustCompile(`^[a-z]+\d?$`)

// Start is for locksim itself, which calls it when a check begins.
func (s *Server[S]) Start(now time.Time) (wire.Server, error) {
	switch {
	case !validName.MatchString(s.model.Name):
		return nil, fmt.Errorf("the model's Name is %q, but must be lower-case letters and perhaps a last digit, such as consul or s3", s.model.Name)
	case s.model.Handle == nil && s.model.HTTP == nil:
		return nil, fmt.Errorf("the model has neither Handle nor HTTP")
	}
	if err := s.codec.check(reflect.TypeFor[S]()); err != nil {
		return nil, err
	}
	s.samples.clear()
	data, err := s.initial(now)
	if err != nil {
		return nil, err
	}
	return &state[S]{server: s, data: data}, nil
}

// index finds the server among those of the scenario.
func (s *Server[S]) index(p *process.Process) (int, error) {
	if at := slices.Index(p.Services(), wire.Service(s)); at >= 0 {
		return at, nil
	}
	return 0, s.stop(p, "it was called%s, but is not among the scenario's Services: make it once with store.New, and list it there", process.CalledAt())
}

// stop ends the check, even if the code under test ignores the error that it is given.
func (s *Server[S]) stop(p *process.Process, format string, args ...any) error {
	err := fmt.Errorf("the store %s: %w", s.model.Name, fmt.Errorf(format, args...))
	p.Fail(err)
	return err
}
