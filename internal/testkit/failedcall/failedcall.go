// Package failedcall checks what a Redis client does when a call fails for good. The modules of the
// repository use other releases of the clients, and share this.
package failedcall

import (
	"context"
	"errors"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/server/redisd"
	"github.com/locksim/locksim/sim"
)

// Call uses a client once.
type Call func(ctx context.Context, p *sim.Process) error

// Check fails each of the call's first requests in turn, in both ways. The client must send nothing
// more, and return the network's error at once.
func Check(t *testing.T, requests int, call Call) {
	t.Helper()
	rt, err := process.Open(t, false)
	if err != nil {
		t.Fatal(err)
	}
	defer rt.Close()
	host := redisd.New()
	defer host.Close()
	for at := range requests {
		for how, cause := range map[process.InputKind]error{process.Refuse: syscall.ECONNREFUSED, process.Unanswered: os.ErrDeadlineExceeded} {
			var got error
			setup := &process.Setup{Processes: 1, Services: []wire.Service{host}, Epoch: time.Unix(1e9, 0), Patience: time.Minute,
				Run: func(ctx context.Context, p *process.Process, _ process.Job) {
					got = call(ctx, process.Public[sim.Process](p))
				}}
			after, err := fail(rt, setup, at, how)
			for errors.Is(err, process.ErrLearned) {
				after, err = fail(rt, setup, at, how)
			}
			if err != nil {
				t.Fatal(err)
			}
			for _, send := range after.Sends {
				if !send.Close {
					t.Errorf("after request %d failed (%v), the client sent %v", at, cause, send.Request.Commands)
				}
			}
			network, isNetwork := errors.AsType[net.Error](got)
			if after.Ended == 0 || !isNetwork || network.Timeout() != (how == process.Unanswered) ||
				!errors.Is(got, cause) || !strings.Contains(got.Error(), cause.Error()) {
				t.Errorf("after request %d failed (%v), the call returned %T: %v", at, cause, got, got)
			}
		}
	}
}

// fail serves the requests before the one at this place, and returns what the process does when that fails.
func fail(rt *process.Runtime, setup *process.Setup, at int, how process.InputKind) (process.Output, error) {
	server, err := setup.Services[0].Start(setup.Epoch)
	if err != nil {
		return process.Output{}, err
	}
	live := rt.Start(setup, 0, 0)
	defer live.Close()
	var sent []process.Send
	for next, served := (process.Input{Kind: process.Begin}), 0; ; served++ {
		outputs, err := live.Do([]process.Input{next})
		if err != nil {
			return process.Output{}, err
		}
		if next.Kind == how {
			return outputs[0], nil
		}
		if sent = append(sent, outputs[0].Sends...); served == len(sent) {
			return process.Output{}, errors.New("the call makes too few requests")
		}
		request := sent[served].Request
		if served == at {
			next = process.Input{Kind: how, Reply: &wire.Reply{Session: request.Session}}
			continue
		}
		outcome, err := server.Apply(wire.Input{Op: wire.Run, Request: request, Now: setup.Epoch})
		if err != nil {
			return process.Output{}, err
		}
		server, next = outcome.Next, process.Input{Kind: process.Deliver, Reply: &outcome.Replies[0]}
	}
}
