package world

import (
	"github.com/locksim/locksim/internal/engine/key"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/wire"
)

type (
	sessionID int32
	sendID    int32
	replyID   int32
)

// table numbers values by a key, from 0 in the order in which they turn up.
type table[ID ~int32, T any] struct {
	ids   map[string]ID
	rows  []T
	bytes int // see World.Held
}

func (t *table[ID, T]) intern(key key.Builder, create func() T) ID {
	id, ok := t.ids[string(key)]
	if !ok {
		if t.ids == nil {
			t.ids = map[string]ID{}
		}
		text := string(key) // create may reuse the key's memory
		row := create()
		id = ID(len(t.rows))
		t.ids[text], t.rows = id, append(t.rows, row)
		t.bytes += rowBytes + 3*len(text) // the key, the same contents in the row, and often a second key that the row keeps
	}
	return id
}

// messages numbers what is said on the network. Which server it is said to is kept apart, so that
// several servers share what is remembered about one.
type messages struct {
	sessions table[sessionID, wire.Session]
	sends    table[sendID, sendRow]
	replies  table[replyID, replyRow]
	key      key.Builder
}

type sendRow struct {
	process.Send
	session sessionID
	ran     bool // in some schedule
	wrote   bool // in some schedule
}

type replyRow struct {
	wire.Reply
	session sessionID
}

func addNote(b *key.Builder, n process.Note) {
	key.Ints(b, int64(n.Kind), n.Value, int64(n.Job))
	b.String(n.Text)
}

func (m *messages) internSession(s wire.Session) sessionID {
	m.key = m.key[:0]
	s.AddTo(&m.key)
	return m.sessions.intern(m.key, func() wire.Session { return s })
}

func (m *messages) internSend(s process.Send) sendID {
	session := m.internSession(s.Request.Session)
	m.key = m.key[:0]
	key.Ints(&m.key, int(session), s.Request.DB, s.Job, int(bit(s.Close)))
	addNote(&m.key, s.Question)
	m.key.String(s.Source)
	for _, cmd := range s.Request.Commands {
		m.key.Strings(cmd)
	}
	checkSize("a request", s.Source, len(m.key), maxMessageBytes)
	return m.sends.intern(m.key, func() sendRow { return sendRow{Send: s, session: session} })
}

func (m *messages) internReply(r wire.Reply) replyID {
	session := m.internSession(r.Session)
	m.key = m.key[:0]
	m.key.Int(int(session))
	m.key.Bools(r.Push, r.Open, r.Reset)
	for _, v := range r.Values {
		v.AddTo(&m.key)
	}
	checkSize("a reply", "", len(m.key), maxMessageBytes)
	return m.replies.intern(m.key, func() replyRow { return replyRow{r, session} })
}
