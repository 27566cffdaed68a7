package innodb

import (
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
)

// session is what the server keeps for a connection. A step works on a shallow copy of it, its
// transaction and its progress, so their slices must be replaced and never changed in place.
type session struct {
	id wire.Session
	settings
	next         characteristics
	connectionID int64       // 0 until somebody has seen it
	named        []namedLock // in order of their names
	hungUp       bool        // its client has gone, and the session ends with its statement
	tx           *transaction
	progress     *progress // of a statement that has not ended
}

// settings are what SET SESSION changes. A zero field has the server's default.
type settings struct {
	defaults    characteristics
	lockTimeout time.Duration
}

// client is what a connection asked for when it was set up, which comes with each of its statements.
type client struct {
	settings
	foundRows bool
}

// clientSettings reads a list of "name = value".
func (s *server) clientSettings(list []string) (settings, error) {
	var fresh session
	for _, setting := range list {
		st, err := s.schema.prepare("SET SESSION " + setting)
		if err == nil {
			err = st.control(nil, &fresh)
		}
		if err != nil {
			return settings{}, err
		}
	}
	return fresh.settings, nil
}

func (s *session) holdsNothing() bool {
	return s.settings == settings{} && s.next == characteristics{} && s.connectionID == 0 && len(s.named) == 0 &&
		s.tx == nil && s.progress == nil
}

func (s *session) clone() *session {
	c := *s
	if s.tx != nil {
		c.tx = new(*s.tx)
	}
	if s.progress != nil {
		c.progress = new(*s.progress)
	}
	return &c
}

func (s *server) find(id wire.Session) *session {
	for _, session := range s.sessions {
		if session.id == id {
			return session
		}
	}
	return nil
}

func (w *step) sortSessions() {
	slices.SortFunc(w.sessions, func(a, b *session) int { return a.id.Compare(b.id) })
}

// identify returns CONNECTION_ID(), which it derives from the session's name. From then on the server
// keeps the session, so that no other connection gets that name, or that number.
func (s *session) identify() value {
	if s.connectionID == 0 {
		const perProcess, perRound = 100, 1000
		place := (s.id.Number + perRound) % perRound // negative once its client has hung up
		round := max(2*s.id.Round, -2*s.id.Round-1)  // negative before the first
		s.connectionID = int64(1 + s.id.Process + perProcess*(place+perRound*round))
	}
	return intValue(s.connectionID)
}

// end rolls the session's transaction back, and frees its named locks.
func (w *step) end(s *session) {
	w.dequeue(s)
	w.wrote = w.wrote || len(s.named) > 0
	*s = session{id: s.id}
}

// livenessCheck is how often a wait for a named lock looks whether its client is still there.
const livenessCheck = time.Second

// hangUp is the client closing its connection. A statement that waits for a row does not notice: it
// keeps its locks and its place, and outside a transaction it commits when its turn comes.
func (w *step) hangUp(s *session) {
	p := s.progress
	if p == nil || p.wants.name != "" && len(s.named) == 0 && !s.tx.explicit {
		w.end(s)
		return
	}
	if p.wants.endless || p.wants.name != "" && p.patience > livenessCheck {
		p.wants.endless, p.patience = false, livenessCheck
	}
	// It takes a name that no connection has, and so is nobody's business but the server's.
	id := wire.Session{Process: s.id.Process, Number: -1}
	for w.find(id) != nil {
		id.Number--
	}
	w.queue = slices.Clone(w.queue)
	w.queue[slices.Index(w.queue, s.id)] = id
	s.id, s.hungUp = id, true
	w.sortSessions()
}
