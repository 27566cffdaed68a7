package world

import (
	"github.com/locksim/locksim/internal/engine/servers"
	"github.com/locksim/locksim/internal/engine/wire"
)

// The faults that a server offers as actions. What they do is the server's own business.

// offerOwnFault is for what a server does of its own accord. While a round has only just begun, that
// could as well come before the beginning, unless it has to come just before a write.
func offerOwnFault(w *World, s *State, c Choice, list []Choice) []Choice {
	state := s.servers[c.Server]
	for i, offer := range w.Servers.State(state).Offers {
		c.Option = int16(i)
		switch {
		case offer.Kind != wire.AsFault || offer.Fault != c.Fault():
		case offer.BeforeWrite && !aboutToWrite(w, s, c.Server), !offer.BeforeWrite && s.focus != nobody:
		case c.Fault().Row().Timed:
			list = withLengths(w, s, c, list)
		case w.outcome(s, state, servers.Act(c.Option, 0)).Next != state:
			list = append(list, c)
		}
	}
	return list
}

// aboutToWrite reports whether a request that could run next at a server would write.
func aboutToWrite(w *World, s *State, server int8) bool {
	for at, it := range s.queue {
		if it.Server == server && it.kind == request && (it.late && w.reaches(s, at) || w.runnable(s, at)) &&
			w.outcome(s, s.servers[server], servers.Run(it.send())).Wrote {
			return true
		}
	}
	return false
}

func ownFault(w *World, s *State, c Choice) {
	w.story.action(s, c)
	w.act(s, c.Server, c.Option, c.Length)
}

// offerErrorReply is for a server that may answer a request with an error, and not run it.
func offerErrorReply(w *World, s *State, c Choice, list []Choice) []Choice {
	state, send := s.servers[c.Server], s.queue[c.Request].send()
	for i, offer := range w.Servers.OffersFor(state, send) {
		c.Option = int16(i)
		if offer.Kind == wire.AsFault && offer.Fault == c.Fault() && len(w.outcome(s, state, servers.ActOn(send, c.Option)).Replies) > 0 {
			list = append(list, c)
		}
	}
	return list
}

func errorReply(w *World, s *State, c Choice) {
	w.struck(s, c)
	it := s.dequeue(int(c.Request))
	w.serve(s, it, servers.ActOn(it.send(), c.Option), refused)
}

// reactToFault has a server take the actions that go with a fault of the network.
func reactToFault(w *World, s *State, c Choice) {
	for i, offer := range w.server(s, c.Server).Offers {
		if offer.Kind == wire.OnFault && offer.Fault == c.Fault() {
			w.act(s, c.Server, int16(i), 0)
			return
		}
	}
}
