package wire

import (
	"time"

	"github.com/locksim/locksim/internal/fault"
)

// Action is something that a server offers to do, other than take an Input. The search tries each.
type Action struct {
	Kind  ActionKind
	Fault fault.Kind // for AsFault, OnFault and Aftermath
	// Text is what a story says that the server does. {L} stands for the length of a fault. An action
	// for a request needs none, since the story shows the request and its reply.
	Text string
	// Pass, if not "", is the name by which Search.Skip leaves out this Choice. The first Choice has none.
	Pass string
	// BeforeWrite has a fault tried only when a request that would write is about to run.
	BeforeWrite bool
	// Do is as Server.Apply. Length is that of a fault which is tried at each of the lengths.
	Do func(now time.Time, length time.Duration) (Outcome, error)
}

// ActionKind says when an Action may be taken.
type ActionKind uint8

// Server.Actions may list all kinds but Part. Server.ActionsFor may list Part and AsFault.
const (
	// Choice is one of the ways in which the server may go on, such as the victim of a deadlock. While a
	// server offers any, nothing else happens, and it is given no Input.
	Choice ActionKind = iota
	// AsFault counts against the scenario's faults. It is not tried if it changes nothing. For a request it
	// takes the place of running it, and is not tried if it sends no reply.
	AsFault
	// OnFault is taken whenever a fault of the network, such as an outage, strikes the server.
	OnFault
	// Aftermath is made possible by an earlier fault, and may be taken at any time until faults end.
	Aftermath
	// Recover undoes an earlier fault, and is taken when faults end.
	Recover
	// Part does the next part of a request that other sessions can come after, such as taking a snapshot,
	// and does not answer it. A Run of the same request, in the same instant, does the rest. It is not
	// tried if it changes nothing.
	Part
)

// Choices returns the actions of a server that are of that kind.
func Choices(s Server) (list []Action) {
	for _, a := range s.Actions() {
		if a.Kind == Choice {
			list = append(list, a)
		}
	}
	return list
}

// Refusal is the action of a server that answers a request with an error, and stays as it is.
func Refusal(s Server, r Request, answer Value) Action {
	return Action{Kind: AsFault, Fault: fault.Refusal, Do: func(time.Time, time.Duration) (Outcome, error) {
		return Outcome{Next: s, Replies: []Reply{{Session: r.Session, Values: []Value{answer}}}}, nil
	}}
}
