package world

import (
	"fmt"
	"slices"

	"github.com/locksim/locksim/internal/engine/message"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/replay"
	"github.com/locksim/locksim/internal/engine/servers"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/fault"
)

// The faults in which a server ends a process's sessions: disconnect and outage.

// connections lists the process's sessions at a server: those that either side has anything in.
func connections(w *World, s *State, of, server int8) []replay.Connection {
	list := w.sessionsOf(s, of, server)
	for _, listener := range w.Tree.Listening(s.procs[of].history) {
		// The history of a paused process has run ahead, and may have connections that it is yet to make.
		made := !s.procs[of].paused() || slices.ContainsFunc(s.queue, func(it item) bool { return it.Connection == listener })
		if made && listener.Server == server && !slices.Contains(list, listener) {
			list = append(list, listener)
		}
	}
	return list
}

func offerDisconnect(w *World, s *State, c Choice, list []Choice) []Choice {
	for c.Server = range int8(len(s.servers)) {
		if len(connections(w, s, c.Process, c.Server)) > 0 {
			list = append(list, c)
		}
	}
	return list
}

func disconnectAfter(w *World, s *State, c Choice) {
	w.run(s, int(c.Request), unheard)
	w.takeFirstActions(s, wire.Choice)
	disconnect(w, s, c)
}

// disconnectOnReply strikes between two requests that follow each other at once. The process has its
// reply and nothing in flight, so that a pool reconnects, and the code never learns what it has lost.
func disconnectOnReply(w *World, s *State, c Choice) {
	asked := s.queue[c.Request]
	w.run(s, int(c.Request), heard)
	w.takeFirstActions(s, wire.Choice)
	answers := func(it item) bool { return it.kind == reply && it.sameSession(asked) }
	at := slices.IndexFunc(s.queue, answers)
	if at < 0 {
		disconnect(w, s, c)
		return
	}
	last := s.queue[at]
	farewell := w.Messages.Reply(last.reply()).Reply
	farewell.Reset = true
	disconnect(w, s, c)
	s.queue = slices.DeleteFunc(s.queue, answers)
	last.message = int32(w.Messages.AddReply(farewell))
	s.enqueue(last)
}

func disconnect(w *World, s *State, c Choice) {
	if w.story != nil {
		w.story.server(s, c.Server, Row{Text: "drops the connections of " + process.Name(int(c.Process)), Fault: true})
	}
	dropSessions(w, s, c)
}

func dropSessions(w *World, s *State, c Choice) {
	w.struck(s, c)
	dropped := connections(w, s, c.Process, c.Server)
	for i, connection := range dropped {
		if known, _ := w.server(s, c.Server).Session(connection.Session); known {
			w.disturb(s, servers.Kill(connection.Session), Event{Job: Job{Process: c.Process}, Server: c.Server, Cause: Dropped})
		}
		if i < len(dropped)-1 {
			w.takeFirstActions(s, wire.Choice)
		}
		reset := w.Messages.AddReply(wire.Reply{Session: w.Messages.Session(connection.Session), Reset: true})
		w.post(s, c.Server, []message.ReplyID{reset}, &item{Connection: connection, process: c.Process})
	}
}

// offerOutage offers those that would be noticed at once, as offerCut does.
func offerOutage(w *World, s *State, c Choice, list []Choice) []Choice {
	lastChance := missesFaults(w, s, c.Process)
	for c.Server = range int8(len(s.servers)) {
		noticed := lastChance&(1<<c.Server) != 0 || len(connections(w, s, c.Process, c.Server)) > 0
		if noticed && !s.hasBlock(fault.Outage, c.Process, c.Server) {
			list = withLengths(w, s, c, list)
		}
	}
	return list
}

func outageAfter(w *World, s *State, c Choice) {
	w.run(s, int(c.Request), unheard)
	w.takeFirstActions(s, wire.Choice)
	outage(w, s, c)
}

func outage(w *World, s *State, c Choice) {
	if w.story != nil {
		w.story.server(s, c.Server, Row{Text: fmt.Sprintf("drops and refuses %s for %v", process.Name(int(c.Process)), c.Length), Fault: true})
	}
	s.blocks = append(s.blocks, block{until: s.now + c.Length, kind: fault.Outage, process: c.Process, server: c.Server})
	reactToFault(w, s, c)
	dropSessions(w, s, c)
}
