package postgres_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/sim/simpg/internal/postgres"
	"github.com/locksim/locksim/sim/simpg/internal/realpg"
)

// refusal returns the answer to A's request if the server refuses it, or "" if it cannot.
func (s *simulated) refusal(sql string) string {
	s.each(func(w world) []world {
		w.answers['A'] = ""
		actions := w.server.ActionsFor(request('A', postgres.Query(sql)).Request)
		return s.act(w, actions[slices.IndexFunc(actions, func(a wire.Action) bool { return a.Fault == fault.Refusal })])
	})
	return s.worlds[0].answers['A']
}

// Each case is what has run, the request, and its error.
var refusals = [][3]string{
	{"SELECT 1", "TAKE", "25006"},
	{"SELECT 1", "LOCKROW", "25006"},
	{"SELECT 1", "SELECT nextval('ticket')", "25006"},
	{"SELECT 1", "CREATE TABLE t ()", "25006"},
	{"SELECT 1", "BEGIN; SET lock_timeout = 1; DELETE FROM seat", "25006"},
	{"BEGIN; TABLE seat", "INSERT INTO seat VALUES (3)", "25006"},
	{"BEGIN; TAKE", "INSERT INTO seat VALUES (3)", "53100"},
	{"SELECT 1", "SELECT pg_try_advisory_lock(1)", "53200"},
	{"SELECT 1", "TABLE seat", "57014"},
	{"SELECT 1", "BEGIN", ""},
	{"SELECT 1", "SELECT pg_advisory_unlock(1)", ""},
	{"BEGIN; TAKE", "ROLLBACK", ""},
	{"BEGIN; TAKE", "COMMIT", ""},
	{"BEGIN; SELECT 1 / 0", "TAKE", ""},
}

func TestWhatTheServerMayRefuse(t *testing.T) {
	for _, c := range refusals {
		s := simulate(t, seats)
		s.ask(expand('A', "SELECT pg_advisory_lock(9); "+c[0]))
		if got := s.refusal(expand('A', c[1])); got != c[2] {
			t.Errorf("%s after %s: got %q, want %q", c[1], c[0], got, c[2])
		} else if got == "" {
			continue
		}
		// The session lives on with its lock, and a transaction block has failed.
		s.send('B', "SELECT pg_try_advisory_lock(9), count(*), count(holder) FROM seat")
		s.expect('B', "SELECT 1: f,2,0")
		if failed := s.ask("SELECT 1") == "25P02"; failed != strings.Contains(c[0]+c[1], "BEGIN") {
			t.Errorf("%s after %s: the transaction has failed: %v", c[1], c[0], failed)
		}
	}
}

func TestAReadOnlyServerRefusesTheSame(t *testing.T) {
	actual := attach(t, realpg.Start(t).Database(t), seats)
	actual.send('A', "SET default_transaction_read_only = on")
	for _, c := range refusals {
		if actual.send('A', expand('A', c[0])); strings.HasPrefix(actual.answers['A'], "SELECT") {
			if actual.send('A', expand('A', c[1])); (actual.answers['A'] == "25006") != (c[2] == "25006") {
				t.Errorf("%s after %s: the real server answers %s", c[1], c[0], actual.answers['A'])
			}
		}
		actual.send('A', "ROLLBACK")
	}
}
