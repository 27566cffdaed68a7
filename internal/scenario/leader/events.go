package leader

import (
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/fault"
)

// event is something that happens in a schedule, as the checkers hear of it.
type event interface{ isEvent() }

type (
	joined      struct{ process int8 }
	termBegan   struct{ process int8 }
	termEnded   struct{ process int8 }
	runReturned struct{}
	crashed     struct{ process int8 }
	paused      struct {
		process int8
		length  time.Duration
	}
	// callsDisturbed is a fault that gets between a process and a server.
	callsDisturbed struct{ length time.Duration }
	// faultStruck comes once for each fault, before what the fault does.
	faultStruck struct {
		process      int8
		server       bool // it strikes a server, and no one process
		endsSessions bool
	}
	commandRan struct {
		process       int8
		late          bool // its caller had given up on it
		changedServer bool // in any way, such as by opening a transaction
		wrote         bool // it changed data
		waits         bool // the server has not answered it yet
		freedLease    bool // a newcomer would now win, and would not have before
	}
	// serverChanged is a change that no request made, such as an expiry.
	serverChanged struct{ endsFailover bool }
	timePassed    struct{ length time.Duration }
	// endPostponed means that the run would have ended while nobody leads.
	endPostponed struct{}
	runEnded     struct{}
)

func (joined) isEvent()         {}
func (termBegan) isEvent()      {}
func (termEnded) isEvent()      {}
func (runReturned) isEvent()    {}
func (crashed) isEvent()        {}
func (paused) isEvent()         {}
func (callsDisturbed) isEvent() {}
func (faultStruck) isEvent()    {}
func (commandRan) isEvent()     {}
func (serverChanged) isEvent()  {}
func (timePassed) isEvent()     {}
func (endPostponed) isEvent()   {}
func (runEnded) isEvent()       {}

// The notes of the world's events. A process says the first three, and the workload the others.
const (
	noteLeads uint8 = iota + 1
	noteStops
	noteReturned
	noteEndPostponed
	noteRunEnded

	noteVisitorLeads = world.Verdict
)

// The bits of the Value of a Ran, which the workload fills in.
const (
	bitChangedServer = 1 << iota
	bitWrote
	bitWaits
	bitFreedLease
)

// decode returns nil for an event that means nothing to a leader.
func decode(e world.Event) event {
	switch e.Kind {
	case world.Began:
		return joined{e.Process}
	case world.Crashed:
		return crashed{e.Process}
	case world.Paused:
		return paused{e.Process, e.Length}
	case world.Struck:
		return callsDisturbed{e.Length}
	case world.Faulted:
		return faultStruck{e.Process, e.Fault.Row().ByServer != "", e.Fault == fault.Disconnect || e.Fault == fault.Outage}
	case world.Ran:
		return commandRan{process: e.Process, late: !e.Heard, changedServer: e.Value&bitChangedServer != 0,
			wrote: e.Value&bitWrote != 0, waits: e.Value&bitWaits != 0, freedLease: e.Value&bitFreedLease != 0}
	case world.Changed:
		return serverChanged{endsFailover: e.Rollback == wire.RolledBack || e.Rollback == wire.RollbackOff}
	case world.Elapsed:
		return timePassed{e.Length}
	}
	switch e.Note {
	case noteLeads:
		return termBegan{e.Process}
	case noteStops:
		return termEnded{e.Process}
	case noteReturned:
		return runReturned{}
	case noteEndPostponed:
		return endPostponed{}
	case noteRunEnded:
		return runEnded{}
	}
	return nil
}
