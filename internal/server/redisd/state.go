package redisd

import (
	"strconv"
	"time"

	"github.com/locksim/locksim/internal/engine/key"

	"github.com/locksim/locksim/internal/engine/wire"
)

// state is one state of a server. States share their slices, so none is ever changed in place.
type state struct {
	host        *Host
	data        keyspace
	sessions    []session     // sorted; only those that hold something
	waiters     []waiter      // longest waiting first
	offset      time.Duration // of the server's clock from true time
	replication replication
	cache       scriptCache
	key         string // what Key returns, once it has been asked
}

func (s *state) Key() string {
	if s.key == "" {
		e := key.Builder(s.host.scratch[:0])
		s.data.encode(&e)
		e.Int(len(s.sessions))
		for _, c := range s.sessions {
			c.encode(&e)
		}
		e.Int(len(s.waiters))
		for _, w := range s.waiters {
			w.encode(&e)
		}
		e.Int64(int64(s.offset))
		s.replication.encode(&e)
		s.cache.encode(&e)
		s.key, s.host.scratch = string(e), e
	}
	return s.key
}

// Timer leaves out the stalled replica's keys: nobody can see them go.
func (s *state) Timer() time.Duration {
	var next time.Duration
	consider := func(d time.Duration) {
		if d > 0 && (next == 0 || d < next) {
			next = d
		}
	}
	for _, r := range s.data {
		consider(r.life.untilGone())
	}
	for _, w := range s.waiters {
		consider(w.timeout)
	}
	return next
}

func (s *state) Entries() []wire.Entry {
	entries := make([]wire.Entry, len(s.data))
	for i, r := range s.data {
		entries[i] = wire.Entry{ID: strconv.Itoa(r.db) + " " + r.key, Name: r.key, Value: describeRecord(r), TTL: r.life.untilGone()}
	}
	return entries
}
