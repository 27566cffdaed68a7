package postgres_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/sim/simpg/internal/postgres"
	"github.com/locksim/locksim/sim/simpg/internal/realpg"
)

// part does one of A's request, and reports whether it had one left.
func (s *simulated) part(sql string) (changed bool) {
	s.t.Helper()
	const who = 'A'
	in := request(who, postgres.Query(sql))
	s.each(func(w world) []world {
		next := s.act(w, w.server.ActionsFor(in.Request)[0])
		for _, after := range next {
			changed = changed || after.server.Key() != w.server.Key()
			if after.answers[who] != w.answers[who] || slices.Contains(after.server.Sessions(), wire.SessionState{Session: sessionOf(who), Waiting: true}) {
				s.t.Fatalf("a part of %q answers it, or leaves it waiting", sql)
			}
		}
		return next
	})
	return changed
}

func (s *simulated) expect(who byte, wanted string) {
	s.t.Helper()
	if got := s.observe(who, wanted); !slices.Equal(got, []string{wanted}) {
		s.t.Fatalf("%c got %q, want %q", who, got, wanted)
	}
}

const allSeats = "SELECT id, holder, n FROM seat ORDER BY id"

// With nobody in between, the parts and the rest must come to the same as the whole.
func TestWhereARequestIsSplit(t *testing.T) {
	for sql, want := range map[string]int{
		"TAKE":                                       0,
		"LOCKROW":                                    0,
		"DELETE FROM seat":                           1,
		"SELECT pg_try_advisory_lock(1)":             0,
		"SELECT pg_advisory_unlock(1)":               0,
		"SELEC":                                      0,
		"BEGIN; SET lock_timeout = 1; TAKE":          0,
		"SELECT 1 / 0; TAKE":                         0,
		"CREATE TABLE IF NOT EXISTS seat ()":         0,
		"INSERT INTO seat VALUES (1, 'a') STEAL":     0,
		"UPDATE seat SET n = nextval('ticket')":      1,
		"SELECT (SELECT max(n) FROM seat) FROM seat": 0,
		"WITH taken AS (TAKE RETURNING id) SELECT * FROM taken":     0,
		"INSERT INTO seat SELECT 3 WHERE pg_try_advisory_lock(1)":   1,
		"INSERT INTO seat SELECT max(id) + 1 FROM seat":             1,
		"INSERT INTO seat VALUES ((SELECT max(id) + 1 FROM seat))":  1,
		"INSERT INTO seat SELECT 3 WHERE NOT EXISTS (LOCKROW)":      1,
		"UPDATE seat SET n = s.n FROM seat s WHERE s.id <> seat.id": 2,
		"SELECT id FROM seat WHERE pg_try_advisory_lock(id)":        2,
		"SELECT setval('ticket', max(id)) FROM seat":                1,
		"SELECT 1 FROM seat a, seat b FOR UPDATE OF a":              2,
		"CREATE TABLE IF NOT EXISTS other (id serial)":              1,
		"TAKE; TAKE":                                                          1,
		"BEGIN; TAKE; COMMIT; TAKE":                                           2,
		"TAKE; SELECT pg_advisory_unlock(1)":                                  2,
		"TAKE; INSERT INTO seat SELECT max(id) + 1 FROM seat":                 2,
		"SELECT pg_advisory_lock_shared(1) WHERE NOT EXISTS (TABLE pg_locks)": 2,
	} {
		sql = expand('A', sql)
		split, whole := simulate(t, seats), simulate(t, seats)
		parts := 0
		for parts <= want && split.part(sql) {
			parts++
		}
		if parts != want {
			t.Errorf("%s: %d parts, want %d", sql, parts, want)
		}
		if got, want := split.ask(sql), whole.ask(sql); got != want || split.worlds[0].server.Key() != whole.worlds[0].server.Key() {
			t.Errorf("%s: in parts it gives %q, and as a whole %q, or the states differ", sql, got, want)
		}
	}
}

func TestAStatementThatWouldWaitIsNoPart(t *testing.T) {
	s := simulate(t, seats)
	s.send('B', expand('B', "BEGIN; TAKE"))
	if s.part(expand('A', "TAKE; SELECT 1")) {
		t.Error("the state has changed")
	}
}

func TestWhatBefallsAStartedRequest(t *testing.T) {
	const (
		sql       = "UPDATE seat SET n = n + 1 WHERE id = 1; UPDATE seat SET n = n + 1 WHERE id = 2"
		committed = "SELECT 2: 1,null,1 2,null,1"
		undone    = "SELECT 2: 1,null,0 2,null,0"
	)
	for name, c := range map[string]struct {
		befall       func(*simulated)
		rows, answer string // there is no Run if no answer is wanted
	}{
		"close": {func(s *simulated) { s.hangUp('A') }, committed, ""},
		"kill": {func(s *simulated) {
			s.each(func(w world) []world {
				return s.apply(w, wire.Input{Op: wire.Kill, Request: wire.Request{Session: sessionOf('A')}})
			})
		}, undone, ""},
		"cancel":          {func(s *simulated) { s.worlds[0].running['A'] = sql; s.cancel('A') }, undone, "57014"},
		"a visitor waits": {func(s *simulated) { s.sleep(s.worlds[0].server.Timer()) }, committed, "UPDATE 1"},
	} {
		t.Run(name, func(t *testing.T) {
			s := simulate(t, seats)
			s.part(sql)
			c.befall(s)
			s.send('B', allSeats+" FOR UPDATE NOWAIT")
			s.expect('B', c.rows)
			if c.answer != "" {
				s.send('A', sql)
				s.expect('A', c.answer)
				s.send('B', allSeats)
				s.expect('B', c.rows)
			}
			if left := s.worlds[0].server.Sessions(); left != nil {
				t.Errorf("sessions are left: %v", left)
			}
		})
	}
}

func TestTwoStatementsCanDeadlock(t *testing.T) {
	for _, form := range []string{
		"SELECT FROM seat ORDER BY id = FIRST DESC FOR UPDATE",
		"SELECT pg_advisory_xact_lock(FIRST), pg_advisory_xact_lock(3 - FIRST)",
		"INSERT INTO seat VALUES (10 + FIRST), (13 - FIRST)",
	} {
		s, first := simulate(t, seats), strings.ReplaceAll(form, "FIRST", "1")
		s.part(first)
		s.send('B', strings.ReplaceAll(form, "FIRST", "2"))
		s.send('A', first)
		s.sleep(time.Second)
		s.expect('B', "40P01")
	}
}

// gate holds a statement of the real server between its snapshot and its first row, while C has lock 99.
const gate = `
CREATE FUNCTION gate() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
	PERFORM pg_advisory_xact_lock_shared(99) WHERE current_setting('test.gated', true) = 'on';
	RETURN NULL;
END $$;
CREATE TRIGGER gate BEFORE INSERT OR UPDATE OR DELETE ON seat FOR EACH STATEMENT EXECUTE FUNCTION gate();`

func TestAnOldSnapshotActsAsOnTheRealServer(t *testing.T) {
	const free = "SELECT id FROM seat WHERE holder IS NULL ORDER BY id LIMIT 1"
	statements := []string{
		"INSERT INTO seat SELECT OWN, ME WHERE NOT EXISTS (SELECT FROM seat WHERE holder IS NOT NULL)",
		"INSERT INTO seat SELECT max(id) + 1, ME FROM seat ON CONFLICT DO NOTHING",
		"UPDATE seat SET holder = ME WHERE id = (" + free + ") RETURNING id",
		"UPDATE seat SET holder = ME WHERE id = (" + free + " FOR UPDATE SKIP LOCKED) RETURNING id",
		"WITH free AS (" + free + ") UPDATE seat s SET holder = ME FROM free WHERE s.id = free.id AND s.holder IS NULL RETURNING s.id",
		"DELETE FROM seat WHERE id = (SELECT min(id) FROM seat) RETURNING id",
	}
	actual := attach(t, realpg.Start(t).Database(t), "")
	for _, level := range []string{"read committed", "repeatable read", "serializable"} {
		for i := range len(statements) * len(statements) {
			first := strings.NewReplacer("ME", "'a'", "OWN", "3").Replace(statements[i/len(statements)])
			second := strings.NewReplacer("ME", "'b'", "OWN", "4").Replace(statements[i%len(statements)])
			actual.reset(seats + gate)
			sim := simulate(t, seats)
			follow := func(who byte, sql string) {
				sim.send(who, sql)
				if got := actual.answers[who]; !slices.Contains(sim.observe(who, got), got) {
					t.Fatalf("%s\nA starts %s\nB runs %s\nthe real server answered %q with %q, but the simulator allows only %q",
						level, first, second, sql, got, sim.observe(who, got))
				}
			}
			for _, who := range []byte("AB") {
				set := "SET default_transaction_isolation = '" + level + "'"
				// The simulator's serializable reads are those of a sequential scan. An index may spare a 40001.
				actual.send(who, "SET enable_indexscan = off; SET enable_bitmapscan = off; "+set)
				follow(who, set)
			}
			actual.send('A', "SET test.gated = on")
			actual.send('C', "SELECT pg_advisory_lock(99)")
			actual.send('A', first)
			sim.part(first)
			actual.send('B', second)
			follow('B', second)
			actual.send('C', "SELECT pg_advisory_unlock(99)")
			follow('A', first)
			actual.send('B', allSeats)
			follow('B', allSeats)
		}
	}
}
