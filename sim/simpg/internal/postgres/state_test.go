package postgres_test

import (
	"strings"
	"testing"

	"github.com/locksim/locksim/sim/simpg/internal/postgres"
)

func TestWhatChangesNothingLeavesTheKey(t *testing.T) {
	for _, sql := range []string{
		"SELECT * FROM seat FOR UPDATE",
		"UPDATE seat SET n = 1 WHERE until < now()",
		"INSERT INTO seat VALUES (1) ON CONFLICT DO NOTHING",
		"INSERT INTO seat VALUES (1)",
		"UPDATE seat SET n = 1 WHERE id = 2; UPDATE seat SET n = 0 WHERE id = 2",
		"BEGIN ISOLATION LEVEL SERIALIZABLE; DELETE FROM seat; CREATE TABLE t (); SET lock_timeout = 1; ROLLBACK",
		"SELECT pg_advisory_lock(1), pg_advisory_unlock(1), pg_advisory_xact_lock(2)",
		"CREATE TABLE IF NOT EXISTS seat ()",
		"SET lock_timeout = 5; SET lock_timeout = 0",
	} {
		s := simulate(t, seats)
		before := s.worlds[0].server.Key()
		if s.ask(sql); s.worlds[0].server.Key() != before {
			t.Errorf("%s changes the key", sql)
		}
	}
}

func TestOutcomeSaysWhatItUsed(t *testing.T) {
	server := simulate(t, seats).worlds[0].server
	for sql, want := range map[string][2]bool{
		"SELECT pg_try_advisory_lock(1)":      {false, false},
		"UPDATE seat SET n = 1 WHERE id = 9":  {false, false},
		"UPDATE seat SET n = 1":               {false, true},
		"SELECT nextval('ticket')":            {false, true},
		"SELECT clock_timestamp()":            {true, false},
		"BEGIN":                               {true, false},
		"UPDATE seat SET until = now() + '1'": {true, true},
	} {
		outcome, err := server.Apply(request('A', postgres.Query(sql)))
		if got := [2]bool{outcome.ReadClock, outcome.Wrote}; err != nil || got != want {
			t.Errorf("%s: read the clock, and wrote: %v, want %v (%v)", sql, got, want, err)
		}
	}
}

func TestWhatIsNotSimulatedIsNamed(t *testing.T) {
	server := simulate(t, seats+`
		CREATE TABLE audited (id int);
		CREATE TRIGGER t BEFORE INSERT ON audited FOR EACH ROW EXECUTE FUNCTION f();
		CREATE TABLE member (email citext UNIQUE, code text CHECK (code ~ 'x'), twice int GENERATED ALWAYS AS (2) STORED);
		INSERT INTO member VALUES ('a@b');
		CREATE SEQUENCE cached CACHE 20;
		CREATE VIEW free AS SELECT 1;
		CREATE TABLE odd (id int DEFAULT f(), tags text[]);
		CREATE TABLE guest (seat int REFERENCES seat ON DELETE CASCADE);
		INSERT INTO guest VALUES (1)`).worlds[0].server
	for sql, form := range map[string]string{
		"LISTEN x":                                                    "LISTEN",
		"DO $$ BEGIN END $$":                                          "DO",
		"COPY seat FROM STDIN":                                        "COPY",
		"SELECT DISTINCT n FROM seat":                                 "DISTINCT",
		"SELECT n FROM seat GROUP BY n":                               "GROUP BY",
		"SELECT row_number() OVER ()":                                 "window functions",
		"SELECT random()":                                             "the function random()",
		"SELECT pg_terminate_backend(1)":                              "the function pg_terminate_backend(integer)",
		"SELECT 'a' ~ 'b'":                                            "the operator unknown ~ unknown",
		"SELECT xmax FROM seat":                                       "the column xmax",
		"SELECT relation FROM pg_locks":                               "the column relation",
		"SELECT 1 FROM pg_stat_activity":                              "the system catalog pg_stat_activity",
		"SELECT 1 FROM generate_series(1, 2)":                         "the function generate_series(integer, integer)",
		"SELECT FROM seat, pg_sleep(1)":                               "a function in FROM beside anything else",
		"SELECT FROM pg_sleep(1) WHERE false":                         "a condition that is not about its result",
		"SELECT currval('ticket')":                                    "currval of a sequence that the same transaction has not drawn from",
		"SELECT power(2, 0.5)":                                        "not a small whole number",
		"SELECT xmax = 0 FROM seat":                                   "the column xmax",
		"SELECT nextval('cached')":                                    "a sequence with a CACHE above 1",
		"INSERT INTO member DEFAULT VALUES":                           "public.member.email is of type citext",
		"SELECT 'tomorrow'::date":                                     "not in ISO 8601 form",
		"SET TIME ZONE 'Asia/Tokyo'; SELECT now()":                    "dates and times in the time zone Asia/Tokyo",
		"SELECT FROM seat a, seat b WHERE pg_try_advisory_lock(a.id)": "pg_try_advisory_lock in a condition on a join",
		"SELECT FROM seat WHERE nextval('ticket') > 0 AND pg_try_advisory_lock(1) AND pg_try_advisory_lock(2)": "three conditions with side effects",
		"SELECT twice FROM member":             "generated columns (public.member.twice)",
		"UPDATE member SET code = 'x'":         "the operator text ~ unknown",
		"SET synchronous_commit = off":         "setting synchronous_commit",
		"CREATE TEMP TABLE t ()":               "temporary tables",
		"BEGIN; PREPARE TRANSACTION 'x'":       "prepared transactions",
		"INSERT INTO audited VALUES (1)":       "a table with a trigger (public.audited)",
		"SELECT * FROM free":                   "views (public.free)",
		"INSERT INTO odd DEFAULT VALUES":       "the function f()",
		"SELECT 1 FROM odd WHERE tags = '{a}'": "comparing values of a type that is only stored (public.odd.tags is of type text[])",
		"DELETE FROM seat":                     "a foreign key that cascades",
	} {
		_, err := server.Apply(request('A', postgres.Query(sql)))
		if last := sql[strings.LastIndex(sql, "; ")+1:]; err == nil || !strings.Contains(err.Error(), form) || !strings.Contains(err.Error(), strings.TrimSpace(last)) {
			t.Errorf("%s: got %v, want an error that names the statement and %q", sql, err, form)
		}
	}
}
