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
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/fault"
)

type server struct {
	schema   *schema
	tables   []contents
	sessions []*session     // in order of their ids
	queue    []wire.Session // those that wait for a lock, the earliest first
	dialect  dialect
	key      string // computed on first use
}

// Options are those of the driver that bear on what the server does.
type Options struct {
	FoundRows   bool     // an UPDATE counts the rows that it matched
	Interpolate bool     // arguments are written into the statement, and so are typed as literals
	TimesAsText bool     // the driver does not parse them
	Settings    []string // "name = value", which every connection sets
}

// version is that of the MySQL with which the simulator is compared.
const version = "8.4.2"

// Start returns a server that has run the script, whose statements are separated by semicolons.
func Start(script string, options Options, now time.Time) (wire.Server, error) {
	s := &server{schema: &schema{database: new(database), statements: map[string]*statement{}, day: now.UTC().Format(time.DateOnly)}}
	s, err := s.load(script, now)
	if err != nil {
		return nil, fmt.Errorf("schema: %w", err)
	}
	var first session
	for _, setting := range options.Settings {
		st, err := s.schema.prepare("SET SESSION " + setting)
		if err == nil {
			err = st.control(s.newStep(nil), &first)
		}
		if err != nil {
			return nil, fmt.Errorf("options: %w", err)
		}
	}
	s.schema.options, s.schema.settings = options, first.settings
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

// ActionsFor offers to interrupt a statement, as KILL QUERY does.
func (s *server) ActionsFor(r wire.Request) []wire.Action {
	return []wire.Action{{Kind: wire.AsFault, Fault: fault.FailedCall, Do: func(now time.Time, _ time.Duration) (wire.Outcome, error) {
		return s.take(input{wire.Input{Op: wire.Run, Request: r, Now: now}, true})
	}}}
}

func (s *server) Entries() []wire.Entry {
	var entries []wire.Entry
	for i, t := range s.schema.tables {
		for _, r := range s.tables[i].rows {
			var identity []value
			for _, c := range t.indexes[0].columns {
				identity = append(identity, r.values[c])
			}
			entries = append(entries, wire.Entry{ID: t.name + " " + s.schema.showRow(identity), Name: t.name, Value: s.schema.showRow(r.values[:len(t.columns)])})
		}
	}
	for _, session := range s.sessions {
		for _, l := range session.named {
			entries = append(entries, wire.Entry{ID: "named lock " + l.name, Name: l.name, Value: describeHolder(session, l)})
		}
	}
	return entries
}
