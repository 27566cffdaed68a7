package world

import (
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/servers"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/fault"
)

// Witness follows a schedule as it runs. It may look at the state, but not keep it.
type Witness interface {
	Event(*State, Observed)
	Row(*State, Row) // called only if the Setup narrates
}

// Observed is an event with the monitor's reaction to it.
type Observed struct {
	Event
	At       time.Duration
	Text     string // when narrating: a note's text; for an effect, always its own
	Source   string // of a question
	Refused  bool
	Findings []Finding
}

// Row is a line of a story.
type Row struct {
	Who, Text, Result, Source string
	Worker                    int // from 1, if a process has several and the row is about one
	Fault                     bool
	Crash                     bool // the process is gone
	Flag                      Flags
	Words                     []string      // of the request that the row is about, whether or not it ran
	Server                    int           // for the two below
	Request                   *wire.Request // what a server ran
	Reply                     *wire.Reply   // what it answered
}

// narrator turns what happens into the rows of a story. A nil narrator does nothing.
type narrator struct {
	w       *World
	witness Witness
}

func (n *narrator) process(s *State, who int8, r Row) {
	if n != nil {
		r.Who = process.Name(int(who))
		n.witness.Row(s, r)
	}
}

func (n *narrator) server(s *State, server int8, r Row) {
	if n != nil {
		r.Who = n.w.cfg.serverName(server)
		n.witness.Row(s, r)
	}
}

func (n *narrator) action(s *State, c Choice) {
	if n != nil {
		n.server(s, c.Server, Row{Text: n.w.actionText(s, c), Fault: c.Costs()})
	}
}

func (n *narrator) request(s *State, it item, r Row) {
	if n == nil {
		return
	}
	if n.w.cfg.Workers > 1 {
		r.Worker = int(n.w.sender(it).Worker) + 1
	}
	send := n.w.Messages.Send(it.send())
	r.Text, r.Source, r.Words = Moment{n.w, s}.describe(it), send.Source, slices.Concat(send.Request.Commands...)
	n.process(s, it.process, r)
}

func (n *narrator) ran(s *State, it item, move *servers.Move, how hearing) {
	if n == nil {
		return
	}
	if how == notYet {
		n.request(s, it, Row{Result: "(is under way)"})
		return
	}
	r := Row{Result: "waits", Fault: how == refused, Server: int(it.Server), Request: &n.w.Messages.Send(it.send()).Request}
	if slices.ContainsFunc(n.w.Servers.State(move.Next).Offers, func(o servers.Offer) bool { return o.Pass != "" }) {
		r.Result = "(is under way)" // it waits for nobody: the server has yet to choose a plan
	}
	for _, id := range move.Replies {
		if reply := n.w.Messages.Reply(id); reply.SessionID == it.Session && !reply.Push {
			r.Result, r.Reply = n.w.server(s, it.Server).Server.DescribeReply(reply.Reply), &reply.Reply
		}
	}
	if it.late || !n.w.listens(s, it) {
		r.Result += " (arrives late)"
	} else if how == unheard {
		r.Result, r.Fault = r.Result+" (reply lost)", true
	}
	n.request(s, it, r)
}

// reply tells of one that does not answer the request that has just run.
func (n *narrator) reply(s *State, it item) {
	if n == nil {
		return
	}
	reply := &n.w.Messages.Reply(it.reply()).Reply
	r := Row{Text: "stops waiting", Server: int(it.Server), Reply: reply}
	if reply.Reset {
		r.Text = "loses its connection to " + n.w.cfg.serverName(it.Server)
	} else {
		r.Result = n.w.server(s, it.Server).Server.DescribeReply(*reply)
		if reply.Push && (s.isHeld(it) || s.procs[it.process].paused()) {
			r.Text = "cannot receive a message yet"
		} else if reply.Push {
			r.Text = "receives a message"
		}
	}
	n.process(s, it.process, r)
}

// abandoned tells of a message that was held back until its caller gave up.
func (n *narrator) abandoned(s *State, it item) {
	switch {
	case n == nil, s.procs[it.process].crashed:
	case it.kind == request:
		n.request(s, it, Row{Result: "times out"})
	case it.kind == reply && !n.w.Messages.Reply(it.reply()).Push:
		n.process(s, it.process, Row{Text: "waits for the reply from " + n.w.cfg.serverName(it.Server), Result: "times out"})
	}
}

func (n *narrator) unblocked(s *State, b block) {
	if n != nil && b.kind != fault.Slow {
		n.process(s, b.process, Row{Text: "reaches " + n.w.cfg.serverName(b.server) + " again"})
	}
}

// expiries tells of the records that a server had in an earlier state, and that this much time has ended.
func (n *narrator) expiries(s *State, server int8, before servers.ID, passed time.Duration) {
	if n == nil || passed == 0 {
		return
	}
	for _, e := range n.w.Servers.State(before).Server.Entries() {
		if e.TTL > 0 && e.TTL <= passed {
			n.server(s, server, Row{Text: e.Name + " expires"})
		}
	}
}
