package store

import (
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/key"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/wire"
)

// state is one state of a server, a wire.Server. It is never changed once a step has returned it.
type state[S any] struct {
	server  *Server[S]
	data    dated
	replica *dated        // its data, if it has stopped following
	ahead   time.Duration // how far the server's clock has jumped
	waiters []waiter      // longest waiting first
}

// waiter is a request whose handler has called Wait.
type waiter struct {
	session         wire.Session
	cmd             wire.Command
	waited, timeout time.Duration
}

func (s *state[S]) Key() string {
	var b key.Builder
	s.data.addTo(&b)
	key.Ints(&b, int64(s.ahead), int64(len(s.waiters)))
	for _, w := range s.waiters {
		w.session.AddTo(&b)
		b.Strings(w.cmd)
		key.Ints(&b, w.waited, w.timeout)
	}
	if b.Bools(s.replica != nil); s.replica != nil {
		s.replica.addTo(&b)
	}
	return string(b)
}

// Ages implements wire.Aging.
func (s *state[S]) Ages() bool { return !s.data.present.IsZero() || len(s.waiters) > 0 }

func (s *state[S]) Timer() time.Duration {
	next := s.data.untilDeadline(s.data.times)
	for _, w := range s.waiters {
		next = sooner(next, (w.timeout - w.waited + process.Resolution - 1).Truncate(process.Resolution))
	}
	return next
}

func (s *state[S]) Sessions() []wire.SessionState {
	sessions := make([]wire.SessionState, len(s.waiters))
	for i, w := range s.waiters {
		sessions[i] = wire.SessionState{Session: w.session, Waiting: true}
	}
	slices.SortFunc(sessions, func(a, b wire.SessionState) int { return a.Session.Compare(b.Session) })
	return sessions
}

func (*state[S]) Verb(r wire.Request) string { return r.Commands[0][0] }
