package program

import (
	"time"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/fault"
)

// event is something that happens in a schedule, as the monitor hears of it.
type event interface{ isEvent() }

type (
	// effectHappened is a Process.Effect, or a Process.Call that has got through.
	effectHappened struct {
		process string
		text    textID
	}
	faultStruck struct {
		process string // "" for a fault of a server
		kind    fault.Kind
	}
	timePassed    struct{ length time.Duration }
	serverChanged struct{}
	jobSucceeded  struct{}
	jobFailed     struct{}
	ruleBroken    struct{ rule int } // its index among the invariants
	runEnded      struct{}
)

func (effectHappened) isEvent() {}
func (faultStruck) isEvent()    {}
func (timePassed) isEvent()     {}
func (serverChanged) isEvent()  {}
func (jobSucceeded) isEvent()   {}
func (jobFailed) isEvent()      {}
func (ruleBroken) isEvent()     {}
func (runEnded) isEvent()       {}

// The notes of the world's events. A job says the first two, a visitor the last two, and the workload the others.
const (
	noteSucceeded uint8 = iota + 1
	noteFailed
	noteCallHappened
	noteChangedServer
	noteRuleBroken
	noteRunEnded

	answerHolds  = world.Verdict
	answerBroken = world.Verdict + 1
)

// decode returns nil for an event that means nothing to a program.
func decode(e world.Event) event {
	switch {
	case e.Kind == world.Elapsed:
		return timePassed{e.Length}
	case e.Kind == world.Faulted && e.Fault.Row().ByServer != "":
		return faultStruck{kind: e.Fault}
	case e.Kind == world.Faulted:
		return faultStruck{process.Name(int(e.Process)), e.Fault}
	}
	switch e.Note {
	case process.Effect, noteCallHappened:
		return effectHappened{process.Name(int(e.Process)), textID(e.Value)}
	case noteSucceeded:
		return jobSucceeded{}
	case noteFailed:
		return jobFailed{}
	case noteChangedServer:
		return serverChanged{}
	case noteRuleBroken:
		return ruleBroken{int(e.Value)}
	case noteRunEnded:
		return runEnded{}
	}
	return nil
}
