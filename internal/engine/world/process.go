package world

import (
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/replay"
)

// beginning is that of a round.
type beginning struct {
	process, worker int8
	at              time.Duration // now, unless the process has been paused
	heldFor         time.Duration // before the round's first line
	argument        int64         // for process.Job
}

// begin returns what the round does first.
func (w *World) begin(s *State, b beginning) *replay.Output {
	p := &s.procs[b.process]
	if w.cfg.Reductions.Shift && p.history == 0 {
		p.offset = -b.at
	}
	job := Job{Process: b.process, Worker: b.worker, Round: p.next[b.worker]}
	p.next[b.worker]++
	p.running |= 1 << b.worker
	s.idled = 0
	w.emit(s, Event{Kind: Began, Job: job})
	if at := slices.IndexFunc(s.blocks, func(c block) bool { return c.process == b.process }); at >= 0 {
		w.emit(s, Event{Kind: Struck, Job: Job{Process: b.process}, Fault: s.blocks[at].kind})
	}
	in, number := s.input(b.process), job.Round*int16(w.cfg.Workers)+int16(b.worker)
	in.At = b.at + p.offset
	if b.heldFor > 0 {
		in = in.BeginLate(number, in.At+b.heldFor)
	} else {
		in = in.Begin(number, b.argument)
	}
	next := w.Tree.Child(in)
	w.advance(s, b.process, next)
	return w.Tree.Output(next)
}

// focusOn applies Focus. A beginning that only sends touches nothing but its own process, so it can be
// moved later, up to that process's next step. The Workload vouches that no property could tell.
func (w *World) focusOn(s *State, i int8, out *replay.Output) {
	if w.cfg.Reductions.Focus && w.cfg.Workers == 1 && len(out.Notes) == 0 && out.Ended == 0 && w.isSending(s, i) {
		s.focus = i
	}
}

// isSending reports whether the process has a request that can run.
func (w *World) isSending(s *State, i int8) bool {
	for at, it := range s.queue {
		if it.process == i && w.runnable(s, at) {
			return true
		}
	}
	return false
}

// advance moves a process to a later history, and makes its output known.
func (w *World) advance(s *State, i int8, to replay.ID) { w.advancePast(s, i, to, 0) }

// advancePast leaves out the first notes, which the monitor has heard already.
func (w *World) advancePast(s *State, i int8, to replay.ID, notesHeard int) {
	s.procs[i].history = to
	if w.onAdvance != nil {
		w.onAdvance(to)
	}
	out := w.Tree.Output(to)
	if int(i) == w.cfg.Processes {
		w.visitor.Output(&out.Output)
	}
	sent := out.Sent
	for ; len(sent) > 0 && sent[0].Close; sent = sent[1:] {
		w.send(s, itemOf(i, sent[0])) // giving up on a request comes before whatever follows from that
	}
	if out.Failure != "" {
		w.story.process(s, i, Row{Text: "gets an error", Result: out.Failure})
	}
	for _, n := range out.Notes[min(notesHeard, len(out.Notes)):] {
		w.tell(s, Change{Event: Event{Kind: Noted, Job: w.cfg.job(i, n.Job), Note: n.Kind, Value: n.Value}, Text: n.Text})
	}
	if out.Panic != "" {
		w.flags |= Panicked
		w.story.process(s, i, Row{Text: "panics", Result: out.Panic, Flag: Panicked, Crash: true})
		w.kill(s, i)
		return
	}
	for _, next := range sent {
		w.send(s, itemOf(i, next))
	}
	for worker := range int8(w.cfg.Workers) {
		if p := &s.procs[i]; out.Ended&(1<<worker) != 0 {
			p.running &^= 1 << worker
			w.emit(s, Event{Kind: Finished, Job: Job{Process: i, Worker: worker, Round: p.next[worker] - 1}})
		}
	}
}

// stall returns the history in which a paused process has run on, unseen, until its next round is due at
// most. A frozen one begins no round on time, and so stays frozen to the end.
func (w *World) stall(s *State, i int8, from, until time.Duration) replay.ID {
	if due, ok := w.due(s, i); ok && !w.cfg.Variant.Frozen {
		until = max(from, min(until, due))
	}
	offset, in := s.procs[i].offset, s.input(i)
	in.At = from + offset
	return w.Tree.Child(in.Stall(until + offset))
}

// resume makes known what the process did while paused.
func (w *World) resume(s *State, i int8) {
	w.story.process(s, i, Row{Text: "resumes"})
	s.procs[i].resume = 0
	w.advance(s, i, s.procs[i].history)
	if w.scheduled != nil {
		w.scheduled.Resumed(Moment{w, s}, int(i))
	}
}

// kill stops a process for good. Its late requests are already in the network, and stay there.
func (w *World) kill(s *State, i int8) {
	s.procs[i] = participant{crashed: true, next: s.procs[i].next, offset: s.procs[i].offset}
	w.emit(s, Event{Kind: Crashed, Job: Job{Process: i}})
	s.unblock(i)
	s.queue = slices.DeleteFunc(s.queue, func(it item) bool { return it.process == i && (!it.late || it.kind == closing) })
	w.closeSessions(s, i)
	for _, it := range slices.Clone(s.queue) {
		if it.process == i && it.kind == request {
			w.hangUp(s, i, it.Connection)
		}
	}
}

func (w *World) closeSessions(s *State, i int8) {
	for server := range int8(len(s.servers)) {
		for _, connection := range w.sessionsOf(s, i, server) {
			w.hangUp(s, i, connection)
		}
	}
}

// busy reports whether the process has a message under way or will do something unprompted.
func (w *World) busy(s *State, i int8) bool {
	p := &s.procs[i]
	return p.history != 0 && (p.running != 0 || p.paused() || s.expects(i) || w.Tree.Wake(p.history) != 0)
}

// finished reports whether nothing more can come of the process, short of another round.
func (w *World) finished(s *State, i int8) bool {
	return len(w.Tree.Listening(s.procs[i].history)) == 0 && !w.busy(s, i)
}

// deadline is when patience with the process's last round ends.
func (w *World) deadline(p *participant) time.Duration {
	return w.Tree.At(p.history).Began - p.offset + w.cfg.Patience
}

// overdue reports whether the process is still busy past its deadline. It then gets no more time. A goroutine
// that outlives its round is not held against a process that has another round due.
func (w *World) overdue(s *State, i int8) bool {
	p := &s.procs[i]
	if p.history == 0 || s.now <= w.deadline(p) || p.paused() {
		return false
	}
	_, roundDue := w.due(s, i)
	return p.running != 0 || !roundDue && w.busy(s, i)
}
