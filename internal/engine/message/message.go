// Package message numbers what is said on the network, so that a state of the search is a few small numbers.
// A number does not say which server is spoken to, so servers of one kind share what is remembered about them.
package message

import (
	"fmt"

	"github.com/locksim/locksim/internal/engine/abort"
	"github.com/locksim/locksim/internal/engine/key"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/wire"
)

// SessionID is the number of a session. Like the other numbers, it has meaning only in the Table that gave it.
type SessionID int32

// SendID is the number of a Send.
type SendID int32

// ReplyID is the number of a reply.
type ReplyID int32

// Send is a request or the closing of a session.
type Send struct {
	process.Send
	SessionID SessionID
	Ran       bool // a server has run it, in some schedule
}

// Reply is what a server sends.
type Reply struct {
	wire.Reply
	SessionID SessionID
}

// Table is ready for use when zero.
type Table struct {
	sessions key.Table[SessionID, wire.Session]
	sends    key.Table[SendID, Send]
	replies  key.Table[ReplyID, Reply]
	key      key.Builder
}

// Session returns the session with this number.
func (t *Table) Session(id SessionID) wire.Session { return t.sessions.Rows[id] }

// Send returns the send with this number.
func (t *Table) Send(id SendID) *Send { return &t.sends.Rows[id] }

// Sends lists them all.
func (t *Table) Sends() []Send { return t.sends.Rows }

// Reply returns the reply with this number.
func (t *Table) Reply(id ReplyID) *Reply { return &t.replies.Rows[id] }

// AddSession returns the number of a session.
func (t *Table) AddSession(s wire.Session) SessionID {
	t.key = t.key[:0]
	s.AddTo(&t.key)
	return t.sessions.Add(t.key, func() wire.Session { return s })
}

// AddSend returns the number of a send.
func (t *Table) AddSend(s process.Send) SendID {
	session := t.AddSession(s.Request.Session)
	t.key = t.key[:0]
	key.Ints(&t.key, int(session), s.Request.DB, int(s.Request.Options), s.Job)
	t.key.Bools(s.Close)
	AddNote(&t.key, s.Question)
	t.key.String(s.Source)
	for _, cmd := range s.Request.Commands {
		t.key.Strings(cmd)
	}
	abort.If(CheckSize("a request", s.Source, len(t.key), maxBytes))
	return t.sends.Add(t.key, func() Send { return Send{Send: s, SessionID: session} })
}

// AddReply returns the number of a reply.
func (t *Table) AddReply(r wire.Reply) ReplyID {
	session := t.AddSession(r.Session)
	t.key = t.key[:0]
	t.key.Int(int(session))
	t.key.Bools(r.Push, r.Open, r.Reset)
	for _, v := range r.Values {
		v.AddTo(&t.key)
	}
	abort.If(CheckSize("a reply", "", len(t.key), maxBytes))
	return t.replies.Add(t.key, func() Reply { return Reply{r, session} })
}

// AddNote adds a note to a key.
func AddNote(b *key.Builder, n process.Note) {
	key.Ints(b, int64(n.Kind), n.Value, int64(n.Job))
	b.String(n.Text)
}

// Held estimates how many bytes the table takes.
func (t *Table) Held() int { return t.sends.Held + t.replies.Held }

// maxBytes is the most in one message. Each state of a server, and each process that is kept alive, has
// its own copy of the values in it, so one large value would take all the memory before the search had begun.
const maxBytes = 2 << 20

// CheckSize returns an error if something is larger than its limit. Source is the line behind it, or "".
func CheckSize(what, source string, bytes, limit int) error {
	if bytes <= limit {
		return nil
	}
	if source != "" {
		what += " (sent at " + source + ")"
	}
	return fmt.Errorf("%s takes %.1f MB, but the limit is %d MB, because a search keeps many copies of each value in memory: "+
		"use smaller values in the test", what, float64(bytes)/(1<<20), limit>>20)
}
