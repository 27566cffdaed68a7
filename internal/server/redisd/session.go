package redisd

import (
	"slices"

	"github.com/locksim/locksim/internal/engine/key"

	"github.com/locksim/locksim/internal/engine/wire"
)

// session is what the server keeps for one connection, apart from a command that is blocked.
type session struct {
	id wire.Session

	watched []name // sorted; forgotten once spoiled, since they no longer matter
	spoiled bool   // a watched key was touched

	multi    bool
	queue    []queued
	rejected bool // a command could not be queued

	channels, patterns []string // sorted
	tracked            []string // sorted: the keys of whose next change it is to be told

	unconfirmed bool // the replica lacks one of its writes
}

type queued struct {
	db   int
	args wire.Command
}

func (c session) subscriptions() int { return len(c.channels) + len(c.patterns) }

func (c session) holdsSomething() bool {
	return len(c.watched) > 0 || c.spoiled || c.multi || c.subscriptions() > 0 || len(c.tracked) > 0 || c.unconfirmed
}

func (c session) encode(e *key.Builder) {
	c.id.AddTo(e)
	e.Int(len(c.watched))
	for _, n := range c.watched {
		n.encode(e)
	}
	e.Bools(c.spoiled)
	e.Bools(c.multi)
	e.Int(len(c.queue))
	for _, q := range c.queue {
		e.Int(q.db)
		e.Strings(q.args)
	}
	e.Bools(c.rejected, c.unconfirmed)
	e.Strings(c.channels)
	e.Strings(c.patterns)
	e.Strings(c.tracked)
}

func (s *state) findSession(id wire.Session) (int, bool) {
	return slices.BinarySearchFunc(s.sessions, id, func(c session, id wire.Session) int { return c.id.Compare(id) })
}

// session returns a copy, which holds nothing if the session is unknown.
func (s *state) session(id wire.Session) session {
	if i, ok := s.findSession(id); ok {
		return s.sessions[i]
	}
	return session{id: id}
}

func (s *state) Sessions() []wire.SessionState {
	var all []wire.SessionState
	for _, c := range s.sessions {
		all = append(all, wire.SessionState{Session: c.id})
	}
	for _, w := range s.waiters {
		if i, ok := s.findSession(w.id); ok {
			all[i].Waiting = true
		} else {
			all = append(all, wire.SessionState{Session: w.id, Waiting: true})
		}
	}
	slices.SortFunc(all, func(a, b wire.SessionState) int { return a.Session.Compare(b.Session) })
	return all
}

// keep stores a session, or forgets it if it holds nothing.
func (x *step) keep(c session) {
	i, found := x.findSession(c.id)
	before, after := x.sessions[:i], x.sessions[i:]
	if found {
		after = after[1:]
	}
	if c.holdsSomething() {
		x.sessions = slices.Concat(before, []session{c}, after)
	} else if found {
		x.sessions = slices.Concat(before, after)
	}
}

func (x *step) disconnect(id wire.Session) {
	x.keep(session{id: id})
	x.dropWaiter(id)
}

func (x *step) resetSessions() {
	for _, c := range x.Sessions() {
		x.out.Replies = append(x.out.Replies, wire.Reply{Session: c.Session, Reset: true})
	}
	x.sessions, x.waiters = nil, nil
}

// with returns a sorted set with v in it, and leaves the original alone.
func with[T any](set []T, v T, compare func(T, T) int) []T {
	i, found := slices.BinarySearchFunc(set, v, compare)
	if found {
		return set
	}
	return slices.Concat(set[:i], []T{v}, set[i:])
}

// without returns a set that lacks v, and leaves the original alone.
func without[T comparable](set []T, v T) []T {
	i := slices.Index(set, v)
	if i < 0 {
		return set
	}
	return slices.Concat(set[:i], set[i+1:])
}
