package program

import "github.com/locksim/locksim/internal/engine/world"

// event is something that happens in a schedule, as the monitor hears of it.
type event interface{ isEvent() }

type (
	effectHappened struct{ effects listID } // with all those before it
	serverChanged  struct{}
	jobSucceeded   struct{}
	jobFailed      struct{}
	ruleBroken     struct{ rule int } // its index among the invariants
	runEnded       struct{}
)

func (effectHappened) isEvent() {}
func (serverChanged) isEvent()  {}
func (jobSucceeded) isEvent()   {}
func (jobFailed) isEvent()      {}
func (ruleBroken) isEvent()     {}
func (runEnded) isEvent()       {}

// The notes of the world's events. A job says the first two, a visitor the last two, and the workload the others.
const (
	noteSucceeded uint8 = iota + 1
	noteFailed
	noteChangedServer
	noteRuleBroken
	noteRunEnded

	answerHolds  = world.Verdict
	answerBroken = world.Verdict + 1
)

// decode returns nil for an event that means nothing to a program.
func decode(e world.Event) event {
	if e.Kind == world.Asked {
		return effectHappened{listID(e.Value)}
	}
	switch e.Note {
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
