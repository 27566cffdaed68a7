package servers

import (
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/message"
	"github.com/locksim/locksim/internal/engine/wire"
)

// Input is a wire.Input or a wire.Action, by the numbers of its parts. Get one from a function below.
type Input struct {
	length  time.Duration
	send    message.SendID
	session message.SessionID
	action  int16
	kind    inputKind
}

type inputKind int16

const (
	run inputKind = iota
	closeSession
	killSession
	elapse
	act
	actOnRequest
)

// Run is the input that runs a request.
func Run(send message.SendID) Input { return Input{kind: run, send: send} }

// Close is the input for a session that its client has closed.
func Close(session message.SessionID) Input { return Input{kind: closeSession, session: session} }

// Kill is the input for a session whose connection was dropped.
func Kill(session message.SessionID) Input { return Input{kind: killSession, session: session} }

// Elapse is the input that lets time pass.
func Elapse(length time.Duration) Input { return Input{kind: elapse, length: length} }

// Act takes the action at this place in State.Offers.
func Act(action int16, length time.Duration) Input {
	return Input{kind: act, action: action, length: length}
}

// ActOn takes the action at this place in Cache.OffersFor.
func ActOn(send message.SendID, action int16) Input {
	return Input{kind: actOnRequest, send: send, action: action}
}

// Request returns the request that the input is about, if there is one.
func (in Input) Request() (message.SendID, bool) {
	return in.send, in.kind == run || in.kind == actOnRequest
}

// Length is the time that passes, or the length of a fault, or 0.
func (in Input) Length() time.Duration { return in.length }

// Move is a wire.Outcome, by the numbers of its parts.
type Move struct {
	Replies   []message.ReplyID
	Next      ID
	Wrote     bool
	ReadClock bool
	Relative  bool
	Rollback  wire.Rollback
}

// Same reports whether nobody could tell the two apart.
func (m *Move) Same(other *Move) bool {
	return m.Next == other.Next && slices.Equal(m.Replies, other.Replies)
}

// timedInput has the time anyTime unless the outcome turns out to depend on the clock.
type timedInput struct {
	now time.Duration
	Input
}

const anyTime = -1

// Move says what an input does to a state, at a time since the schedule began.
func (c *Cache) Move(from ID, in Input, now time.Duration) (*Move, error) {
	untimed, timed := timedInput{anyTime, in}, timedInput{now, in}
	first, _ := c.moves.Get(from, untimed)
	if first != nil && !first.ReadClock {
		return first, nil
	}
	if move, known := c.moves.Get(from, timed); known {
		return move, nil
	}
	move, err := c.apply(from, in, c.epoch.Add(now))
	if err != nil {
		return nil, err
	}
	if first == nil {
		c.moves.Add(from, untimed, move)
	}
	if first != nil || move.ReadClock {
		c.moves.Add(from, timed, move)
	}
	return move, nil
}

func (c *Cache) apply(from ID, in Input, now time.Time) (*Move, error) {
	c.applied++
	outcome, err := c.outcome(c.State(from).Server, in, now)
	if err != nil {
		return nil, err
	}
	move := &Move{Next: c.Add(c.State(from).Service, outcome.Next), Wrote: outcome.Wrote, ReadClock: outcome.ReadClock,
		Relative: outcome.Relative, Rollback: outcome.Rollback}
	for _, r := range outcome.Replies {
		move.Replies = append(move.Replies, c.messages.AddReply(r))
	}
	const maxBytes = 4 << 20
	next := c.State(move.Next)
	return move, message.CheckSize("the data in "+next.Service, "", next.bytes, maxBytes)
}

func (c *Cache) outcome(server wire.Server, in Input, now time.Time) (wire.Outcome, error) {
	switch in.kind {
	case run:
		return server.Apply(wire.Input{Op: wire.Run, Request: c.messages.Send(in.send).Request, Now: now})
	case closeSession:
		return server.Apply(wire.Input{Op: wire.Close, Request: wire.Request{Session: c.messages.Session(in.session)}, Now: now})
	case killSession:
		return server.Apply(wire.Input{Op: wire.Kill, Request: wire.Request{Session: c.messages.Session(in.session)}, Now: now})
	case elapse:
		return server.Apply(wire.Input{Op: wire.Elapse, Duration: in.length, Now: now})
	case act:
		return server.Actions()[in.action].Do(now, in.length)
	}
	return server.ActionsFor(c.messages.Send(in.send).Request)[in.action].Do(now, 0)
}
