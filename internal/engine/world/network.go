package world

import (
	"slices"

	"github.com/locksim/locksim/internal/engine/abort"
	"github.com/locksim/locksim/internal/engine/message"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/replay"
	"github.com/locksim/locksim/internal/engine/servers"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/fault"
)

// send puts a request or a closing on its way. Nothing overtakes on a session, so whatever follows
// a late request is late too.
func (w *World) send(s *State, it item) {
	it.late = slices.ContainsFunc(s.queue, func(earlier item) bool { return earlier.late && earlier.sameSession(it) })
	if it.kind == closing && !it.late && (s.isHeld(it) || s.isShutOut(it)) {
		// The caller gave up on what was held back.
		s.queue = slices.DeleteFunc(s.queue, func(held item) bool {
			gone := held.sameSession(it)
			if gone {
				w.story.abandoned(s, held)
			}
			return gone
		})
	}
	s.enqueue(it)
}

// hangUp closes a session for a process that cannot do so itself.
func (w *World) hangUp(s *State, of int8, c replay.Connection) {
	if !slices.ContainsFunc(s.queue, func(it item) bool { return it.kind == closing && it.Connection == c }) {
		send := w.Messages.AddSend(process.Send{Close: true, Request: wire.Request{Session: w.Messages.Session(c.Session)}})
		w.send(s, itemOf(of, replay.Sent{Connection: c, Close: true, Send: send}))
	}
}

// sessionsOf lists those for which a server keeps something.
func (w *World) sessionsOf(s *State, of, server int8) (list []replay.Connection) {
	for _, open := range w.server(s, server).Sessions {
		if w.Messages.Session(open.ID).Process == int(of) {
			list = append(list, replay.Connection{Session: open.ID, Server: server})
		}
	}
	return list
}

// hearing says what the caller of a request gets.
type hearing uint8

const (
	heard   hearing = iota // the reply
	unheard                // nothing
	refused                // an error in its place
	notYet                 // nothing so far, as only a part of the request is done
)

// run has the request at this place in the queue answered, by its server or by the scenario.
func (w *World) run(s *State, at int, how hearing) {
	switch it := s.queue[at]; {
	case it.Server == process.Outside:
		w.answer(s, s.dequeue(at))
	case s.isShutOut(it) && !it.late:
		w.story.request(s, it, Row{Result: "(connection refused)"})
		w.failCall(s, it, process.Refuse)
	default:
		w.serve(s, s.dequeue(at), servers.Run(it.send()), how)
	}
}

// serve gives a request to its server.
func (w *World) serve(s *State, it item, in servers.Input, how hearing) {
	if w.usedServers()&(1<<it.Server) == 0 {
		abort.If(&FirstUseError{int(it.Server)})
	}
	before := s.servers[it.Server]
	move := w.change(s, it.Server, in)
	switch {
	case int(it.process) != w.cfg.Processes:
		w.Messages.Send(it.send()).Ran = true
		if move.Wrote && how != notYet {
			w.Servers.NoteExpiries(it.send(), before, move.Next)
		}
	case move.Wrote:
		w.visitor.Write()
	}
	w.story.ran(s, it, move, how)
	ran := Event{Kind: Ran, Job: w.sender(it), Server: it.Server, Heard: how != unheard && w.listens(s, it)}
	w.report(s, Change{Event: ran, Wrote: move.Wrote, before: before, send: it.send()})
	w.post(s, it.Server, move.Replies, &it)
	if how == unheard {
		s.queue = slices.DeleteFunc(s.queue, func(r item) bool { return r.kind == reply && r.sameSession(it) })
	}
}

// sender is the job that sent a request.
func (w *World) sender(it item) Job { return w.cfg.job(it.process, w.Messages.Send(it.send()).Job) }

// answer has the monitor accept or refuse a question.
func (w *World) answer(s *State, it item) {
	send, answer := *w.Messages.Send(it.send()), process.Accepted
	asked := Change{Event: Event{Kind: Asked, Job: w.sender(it), Note: send.Question.Kind, Value: send.Question.Value}, source: send.Source}
	if send.Question.Kind == process.Effect {
		asked.Text = send.Request.Commands[0][1]
		if int(it.process) == w.cfg.Processes {
			w.visitor.Write()
		}
	}
	if w.report(s, asked) {
		answer = process.Refused
	}
	it.kind, it.message = reply, int32(w.Messages.AddReply(wire.Reply{Session: send.Request.Session, Values: []wire.Value{answer}}))
	s.enqueue(it)
}

// post queues a server's replies. Cause is the request that has just run, if any.
func (w *World) post(s *State, server int8, replies []message.ReplyID, cause *item) {
	for _, id := range replies {
		r := w.Messages.Reply(id)
		it := item{Connection: replay.Connection{Session: r.SessionID, Server: server}, message: int32(id), process: int8(r.Session.Process), kind: reply}
		if r.Reset {
			// Whatever was on its way on a dropped connection is lost with it.
			s.queue = slices.DeleteFunc(s.queue, it.sameSession)
		}
		if !w.listens(s, it) {
			continue
		}
		if cause == nil || !cause.sameSession(it) || r.Push {
			w.story.reply(s, it)
		}
		if r.Reset {
			w.emit(s, Event{Kind: Struck, Job: Job{Process: it.process}, Server: server, Fault: fault.Disconnect})
		}
		s.enqueue(it)
	}
}

func (w *World) listens(s *State, it item) bool {
	return int(it.process) < len(s.procs) && slices.Contains(w.Tree.Listening(s.procs[it.process].history), it.Connection)
}

// interrupt tells the process that no reply will come on the item's session, in one of the ways.
func (w *World) interrupt(s *State, it item, how process.InputKind) {
	if w.listens(s, it) {
		w.advance(s, it.process, w.Tree.Hear(s.input(it.process).NoReply(how, it.Connection)))
	}
}

// failCall ends the call's connection, and what else was on its way there.
func (w *World) failCall(s *State, call item, how process.InputKind) {
	s.queue = slices.DeleteFunc(s.queue, call.sameSession)
	w.hangUp(s, call.process, call.Connection)
	w.interrupt(s, call, how)
}

// flush delivers the replies and closings that nothing holds back. They take no steps of their own.
func (w *World) flush(s *State) {
	for at := 0; at < len(s.queue); at++ {
		it := s.queue[at]
		if it.kind == request {
			continue
		}
		held := !it.late && (s.procs[it.process].paused() || s.isHeld(it))
		if it.kind == reply {
			if held {
				continue
			}
			s.dequeue(at)
			if w.listens(s, it) {
				w.advance(s, it.process, w.Tree.Hear(s.input(it.process).Deliver(it.Server, it.reply())))
			}
		} else if !w.close(s, at, held) {
			continue
		}
		at = -1 // the queue has changed
	}
}

func (w *World) close(s *State, at int, held bool) (done bool) {
	it := s.queue[at]
	server := w.server(s, it.Server)
	known, _ := server.Session(it.Session)
	if !s.first(at) || known && (held || server.Has(wire.Choice)) {
		return false
	}
	s.dequeue(at)
	if known {
		w.disturb(s, servers.Close(it.Session), Event{Job: Job{Process: it.process}, Server: it.Server, Cause: Closed})
	}
	return true
}

// usedServers has a bit for each that the code is known to use.
func (w *World) usedServers() uint32 { return (1<<len(w.cfg.Servers) - 1) &^ w.cfg.Reductions.Unused }

// FirstUseError means that the code uses a server that was taken to be unused.
type FirstUseError struct{ Server int }

func (e *FirstUseError) Error() string { return "the code uses another server" }
func (e *FirstUseError) Unwrap() error { return process.ErrLearned }
