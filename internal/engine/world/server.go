package world

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/engine/abort"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/replay"
	"github.com/locksim/locksim/internal/engine/servers"
	"github.com/locksim/locksim/internal/engine/wire"
)

// Within one instant, each reading of a server's clock is a microsecond after the last. A schedule has
// half of the microseconds up to the next instant, and a visitor to a copy of the servers the other half.
const (
	readingStep = time.Microsecond
	maxReadings = uint8(process.Resolution / readingStep / 2)
)

func (w *World) server(s *State, index int8) *servers.State { return w.Servers.State(s.servers[index]) }

// outcome says what an input would do to a state of a server, here and now, without doing it.
func (w *World) outcome(s *State, from servers.ID, in servers.Input) *servers.Move {
	now := time.Duration(s.readings) * readingStep
	if !w.cfg.Reductions.Shift { // under which no outcome may depend on which instant it is
		now += s.now
	}
	move, err := w.Servers.Move(from, in, now)
	if send, isRequest := in.Request(); err != nil && isRequest {
		request := w.Messages.Send(send).Request
		if sender := request.Session.Process; sender < len(s.procs) {
			err = fmt.Errorf("%w%s", err, w.Tree.SentAt(s.procs[sender].history, request))
		}
	}
	abort.If(err)
	if move.ReadClock && !move.Relative && w.cfg.Reductions.Shift {
		abort.If(replay.ErrReadsClock)
	}
	return move
}

// change gives a server an input, and moves its clock on if that was read.
//
// A reading is not counted if it changes nothing, and the reply would have been the same a microsecond
// later, as when a poll finds that a lease has not run out. Nobody can tell when such a reading was taken.
func (w *World) change(s *State, server int8, in servers.Input) *servers.Move {
	from := s.servers[server]
	move := w.outcome(s, from, in)
	s.servers[server] = move.Next
	most := maxReadings - 1
	if s.visited {
		most += maxReadings
	}
	if move.ReadClock && s.readings < most {
		s.readings++
		if move.Next == from && move.Same(w.outcome(s, from, in)) {
			s.readings--
		}
	}
	return move
}

// disturb gives a server an input that is not a request, tells the monitor, and sends the replies on their way.
func (w *World) disturb(s *State, in servers.Input, e Event) {
	from := s.servers[e.Server]
	move := w.change(s, e.Server, in)
	w.story.expiries(s, e.Server, from, in.Length()) // time passes on a server whose clock jumps, too
	e.Kind, e.Rollback = Changed, move.Rollback
	w.report(s, Change{Event: e, Answers: len(move.Replies) > 0, before: from})
	w.post(s, e.Server, move.Replies, nil)
}

// act has a server take one of its own actions.
func (w *World) act(s *State, server int8, action int16, length time.Duration) {
	w.disturb(s, servers.Act(action, length), Event{Server: server, Cause: Acted})
}

// actionText is what a story says of one of a server's own actions.
func (w *World) actionText(s *State, c Choice) string {
	return strings.ReplaceAll(w.server(s, c.Server).Server.Actions()[c.Option].Text, "{L}", c.Length.String())
}

// takeFirstActions has each server take its first action of a kind, for as long as it has any.
func (w *World) takeFirstActions(s *State, kind wire.ActionKind) {
	for i := range int8(len(s.servers)) {
		for w.server(s, i).Has(kind) {
			w.act(s, i, int16(slices.IndexFunc(w.server(s, i).Offers, func(o servers.Offer) bool { return o.Kind == kind })), 0)
		}
	}
}

// actionChoices offers the actions of one kind that a server has, as this move.
func (w *World) actionChoices(s *State, server int8, kind wire.ActionKind, move Move, list []Choice) []Choice {
	for i, offer := range w.server(s, server).Offers {
		if offer.Kind == kind && !slices.Contains(w.cfg.Skip, offer.Pass) {
			list = append(list, Choice{Move: move, Server: server, Option: int16(i)})
		}
	}
	return list
}

// partChoices offers to run only a part of each request in list[first:end], where its server has parts.
func (w *World) partChoices(s *State, list []Choice, first, end int) []Choice {
	for _, c := range list[first:end] {
		if c.Server == process.Outside {
			continue
		}
		state, send := s.servers[c.Server], s.queue[c.Request].send()
		for i, offer := range w.Servers.OffersFor(state, send) {
			if offer.Kind == wire.Part && w.outcome(s, state, servers.ActOn(send, int16(i))).Next != state {
				c.Move, c.Option = RunPart, int16(i)
				list = append(list, c)
			}
		}
	}
	return list
}

func (w *World) anyServerOffers(s *State, kind wire.ActionKind) bool {
	return slices.ContainsFunc(s.servers, func(id servers.ID) bool { return w.Servers.State(id).Has(kind) })
}
