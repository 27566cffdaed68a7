package sim

import (
	"context"
	"time"

	"github.com/locksim/locksim/internal/server/outside"
)

// Call stands for a call to the outside world, such as a payment API. It is like [Process.Effect], but can go wrong as
// a command can: it may fail without happening, happen although it returns an error, or happen late. Invariants see it
// among the effects once it has happened.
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

// Events returns the effects and faults so far, in order. Call it from an invariant. The effects of Setup come first,
// at time 0. A program whose invariants call Events takes longer to check, because fewer of its schedules are alike.
func (p *Process) Events() (events []Event) {
	for _, e := range p.inner().Events() {
		events = append(events, Event(e))
	}
	return events
}
