// Package innodb simulates a MySQL server with InnoDB tables, as a series of immutable states.
//
// A statement is parsed once and compiled to closures (statement.go, expr.go). Running it picks a
// plan (plan.go), reads and locks index records (scan.go, lock.go) and writes rows (write.go). If
// it must wait, its progress stays in the state until the lock is free (wait.go). Named locks belong
// to sessions (named.go, session.go). The first state comes from a script (script.go, schema.go).
//
// Whatever a real server is free to do either way becomes an option for the search (choice.go),
// and whatever is not simulated is an error. Neither is ever guessed.
package innodb

import (
	"fmt"
	"sync"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
)

type server struct {
	schema   *schema
	tables   []contents
	sessions []*session     // in order of their ids
	queue    []wire.Session // those that wait for a lock, the earliest first
	dialect  Product        // whose ways it takes: see actsAsMySQL
	key      string         // computed on first use
}

// Schema makes the first states of the servers that run one script. It keeps what it has loaded, so that
// the searches of a check share the rows. It is safe for concurrent use.
type Schema struct {
	Script  string
	Product Product

	mu     sync.Mutex
	loaded []*loader // the first and, if the script reads the clock, the latest
}

func (sc *Schema) load(now time.Time) (*server, error) {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	for _, l := range sc.loaded {
		if !l.readsClock || l.now.Equal(now) {
			return l.server, nil
		}
	}
	empty := &server{dialect: sc.Product, schema: &schema{product: sc.Product, database: new(database), collations: map[string]string{}}}
	l := &loader{step: empty.newStep(nil), now: now, inserted: map[*table]*inserted{}, routines: map[string][]string{}, events: map[string][]string{}}
	if err := l.load(sc.Script); err != nil {
		return nil, err
	}
	sc.loaded = append(sc.loaded[:min(1, len(sc.loaded))], l)
	return l.server, nil
}

// Start returns a server that has run the script. It also checks settings that clients are going to ask for.
func (sc *Schema) Start(settings []string, now time.Time) (wire.Server, error) {
	loaded, err := sc.load(now)
	if err != nil {
		return nil, fmt.Errorf("schema: %w", err)
	}
	s := &server{schema: new(*loaded.schema), tables: loaded.tables, dialect: sc.Product}
	s.schema.database, s.schema.statements, s.schema.day = new(*s.schema.database), map[string]*statement{}, now.UTC().Format(time.DateOnly)
	if _, err := s.clientSettings(settings); err != nil {
		return nil, fmt.Errorf("options: %w", err)
	}
	return s, nil
}

func (s *server) Timer() time.Duration {
	var soonest time.Duration
	for _, id := range s.queue {
		if left := s.find(id).progress.patience; left > 0 && (soonest == 0 || left < soonest) {
			soonest = left
		}
	}
	return soonest
}

func (s *server) Sessions() []wire.SessionState {
	var states []wire.SessionState
	for _, session := range s.sessions {
		if !session.hungUp {
			states = append(states, wire.SessionState{Session: session.id, Waiting: session.progress != nil})
		}
	}
	return states
}

func (s *server) Actions() []wire.Action { return nil }

func (s *server) Entries() []wire.Entry {
	var entries []wire.Entry
	for i, t := range s.schema.tables {
		entries = s.schema.appendEntries(entries, t, s.tables[i].rows)
	}
	for _, session := range s.sessions {
		for _, l := range session.named {
			entries = append(entries, wire.Entry{ID: "named lock " + l.name, Name: l.name, Value: describeHolder(session, l)})
		}
	}
	return entries
}
