package sim

import (
	"context"
	"time"

	"github.com/locksim/locksim/internal/server/outside"
)

// Call is an Effect that can go wrong as a command can: it fails without happening, it happens
// and its caller gets an error, or it happens late. It is among the effects once it has happened.
//
// If no answer comes, Call waits until ctx's deadline, or for 5 s if ctx has none. It never retries.
func (p *Process) Call(ctx context.Context, what string) error {
	return outside.Call(ctx, p.inner(), what)
}

// Event is an effect that has happened, or a fault that has struck.
type Event struct {
	At      time.Duration // since the start
	Process string        // "A"; "" for a fault of a server, such as a restart
	What    string        // the effect's text, or the kind of fault, as in "crash"
	Fault   bool
}

// Events is for an invariant: the effects and faults so far, in order. What Setup did comes first, at
// time 0. A program whose invariants call Events has more schedules to tell apart, and takes longer to check.
func (p *Process) Events() (events []Event) {
	for _, e := range p.inner().Events() {
		events = append(events, Event(e))
	}
	return events
}
