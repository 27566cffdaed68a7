package postgres_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/sim/simpg/internal/postgres"
	"github.com/locksim/locksim/sim/simpg/internal/realpg"
)

// The rows are not in the order of their keys, and the statistics that a plan goes by may be old, right or absent.
const plannedSeats = `
CREATE TABLE seat (id bigint PRIMARY KEY, holder text, n int NOT NULL DEFAULT 0);
CREATE TABLE node (name text UNIQUE);
INSERT INTO seat VALUES (2, NULL, 1); INSERT INTO node VALUES ('A');
{|ANALYZE;|ANALYZE seat;}
INSERT INTO seat VALUES (1, {NULL|'dead'|'A'}, 2), (3, NULL, 0); INSERT INTO node VALUES ('B');
{||ANALYZE;}`

const (
	firstFree = "SELECT id FROM seat WHERE holder IS NULL ORDER BY id LIMIT {1|1|2} FOR UPDATE{| SKIP LOCKED}"
	tryIt     = "pg_try_advisory_{|xact_}lock(id)"
)

// What a statement has done shows in the next ones, and in the rows and locks at the end.
var plannedStatements = [][]string{{
	"UPDATE seat SET holder = ME WHERE id = ID",
	"{UPDATE seat SET holder = ME|DELETE FROM seat} WHERE id = ID AND {|NOT }EXISTS (SELECT FROM node WHERE name = holder)",
	"UPDATE seat SET holder = ME WHERE id = ID AND {holder|holder|holder NOT} IN (SELECT name FROM node)",
	"UPDATE seat SET holder = ME WHERE id = ID AND (n = 9 OR NOT EXISTS (SELECT FROM node WHERE name = holder))",
	"SELECT holder FROM seat WHERE id = ID AND {|NOT }EXISTS (SELECT FROM node WHERE name = holder) FOR UPDATE",
}, {
	"UPDATE seat SET holder = ME WHERE id IN (" + firstFree + ")",
	"UPDATE seat SET holder = ME WHERE id = ANY (ARRAY(" + firstFree + "))",
	"UPDATE seat SET holder = ME FROM (" + firstFree + ") free WHERE seat.id = free.id",
	"WITH free AS (SELECT id FROM seat WHERE holder IS NULL ORDER BY id FOR UPDATE) SELECT id FROM free LIMIT 1",
	"SELECT id FROM (SELECT id FROM seat ORDER BY id FOR UPDATE) s WHERE id = ID",
	"SELECT id FROM seat WHERE id > 0 AND holder IS NULL LIMIT 1 FOR UPDATE SKIP LOCKED",
	"UPDATE seat SET holder = NULL WHERE id = ID",
}, {
	"SELECT count(*) FROM seat WHERE {id = ID|n + 1 > 1|holder IS NULL} AND " + tryIt,
	"SELECT id FROM seat WHERE " + tryIt + " ORDER BY {id|n} LIMIT 1",
	"SELECT id FROM (SELECT id FROM seat ORDER BY n{|| OFFSET 0}) s WHERE " + tryIt + " LIMIT 1",
	"WITH s AS {|MATERIALIZED }(SELECT id FROM seat WHERE n + 1 > 1 ORDER BY n) SELECT id FROM s WHERE " + tryIt + " LIMIT 1",
	"SELECT got FROM (SELECT id, " + tryIt + " AS got FROM seat) s WHERE id = ID",
	"WITH l AS (SELECT pg_advisory_xact_lock(KEY)) UPDATE seat SET holder = ME FROM l WHERE id = {ID|9}",
	"SELECT EXISTS (SELECT pg_advisory_lock(KEY))",
	"SELECT pg_advisory_unlock_all()",
}, {
	prepare + "{SELECT n FROM seat WHERE id = 1|UPDATE seat SET n = 5 WHERE id = 1|SELECT 1}",
	batch + "LOCK TABLE seat IN {EXCLUSIVE|SHARE} MODE; {SELECT n FROM seat WHERE id = 1|UPDATE seat SET n = n + 1 WHERE id = 1}",
	"LOCK TABLE seat IN EXCLUSIVE MODE",
	"UPDATE seat SET n = n + 1 WHERE id = 1 RETURNING n",
	"SELECT n FROM seat WHERE id = 1",
}}

const heldLocks = "SELECT objid FROM pg_locks WHERE locktype = 'advisory' AND granted AND pid = pg_backend_pid() ORDER BY 1"

// Only the real server is told which plans to avoid. Whatever it then does, the simulator must allow.
func TestEveryPlanEndsAsTheSimulatorAllows(t *testing.T) {
	actual, tally := attach(t, realpg.Start(t).Database(t), ""), map[string]int{}
	for seed := range uint64(effort.Size(60, 1200)) {
		r := rand.New(rand.NewPCG(seed, 1))
		schema, kind := fill(r, 'A', plannedSeats), seed%uint64(len(plannedStatements))
		actual.reset(schema)
		clear(actual.answers)
		actual.cachesBatches = r.IntN(2) == 0
		c := &comparison{simulate(t, schema), actual, []string{fmt.Sprint("seed ", seed), schema}, tally}
		programs := map[byte][]string{}
		for _, who := range []byte("AB") {
			settings := "RESET ALL"
			for _, plan := range strings.Fields("seqscan indexscan bitmapscan hashjoin mergejoin nestloop material hashagg sort") {
				if r.IntN(3) == 0 {
					settings += "; SET enable_" + plan + " = off"
				}
			}
			actual.send(who, settings)
			c.log = append(c.log, fmt.Sprintf("%c %s", who, settings))
			c.send(who, fmt.Sprintf("SET deadlock_timeout = %d", deadlockTimeout.Milliseconds()))
			for _, sql := range program(r, who, "{READ COMMITTED|READ COMMITTED|REPEATABLE READ}", plannedStatements[kind]) {
				if programs[who] = append(programs[who], sql); strings.Contains(sql, "lock(") {
					programs[who] = append(programs[who], heldLocks)
				}
			}
		}
		c.interleave(r, programs)
	}
	t.Logf("%d statements: %d waited, and %d answers were a choice", tally["all"], tally[waits], tally["a choice"])
	if tally[waits] == 0 || tally["a choice"] == 0 || tally["a choice"] > tally["all"]/5 {
		t.Error("the comparison is too weak: sessions must meet, and the simulator must sometimes, but seldom, allow several answers")
	}
}

// The safe forms must have one way, or the search would accuse them.
func TestTheWaysOfAStatement(t *testing.T) {
	const (
		schema = `CREATE TABLE seat (id bigint PRIMARY KEY, holder text, n int); INSERT INTO seat VALUES (1, NULL, 3), (2, NULL, 2), (3, 'x', 1);`
		free   = "SELECT id FROM seat WHERE holder IS NULL ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED"
		locks  = "; " + heldLocks
		try    = "pg_try_advisory_lock(id)"
	)
	for sql, want := range map[string]string{
		"UPDATE seat SET holder = 'a' WHERE id IN (" + free + ")":                                                 "UPDATE 1 | UPDATE 2",
		"UPDATE seat SET holder = 'a' FROM (" + free + ") f WHERE seat.id = f.id":                                 "UPDATE 1 | UPDATE 2",
		"UPDATE seat SET holder = 'a' WHERE id = (" + free + ")":                                                  "UPDATE 1",
		"UPDATE seat SET holder = 'a' WHERE id = ANY (ARRAY(" + free + "))":                                       "UPDATE 1",
		"WITH f AS (" + free + ") UPDATE seat SET holder = 'a' FROM f WHERE seat.id = f.id":                       "UPDATE 1",
		"WITH f AS (" + free + ") UPDATE seat SET holder = 'a' WHERE id IN (SELECT id FROM f)":                    "UPDATE 1",
		"SELECT FROM seat WHERE n < 3 AND " + try + locks:                                                         "SELECT 2: 2 3 | SELECT 3: 1 2 3",
		"SELECT FROM seat WHERE " + try + " AND holder IS NULL" + locks:                                           "SELECT 2: 1 2",
		"SELECT FROM seat WHERE CASE WHEN n < 3 THEN " + try + " END" + locks:                                     "SELECT 2: 2 3",
		"SELECT FROM seat WHERE " + try + " ORDER BY id LIMIT 1" + locks:                                          "SELECT 1: 1 | SELECT 3: 1 2 3",
		"SELECT FROM (SELECT id FROM seat ORDER BY n) s WHERE " + try + " LIMIT 1" + locks:                        "SELECT 1: 3 | SELECT 3: 1 2 3",
		"WITH s AS (SELECT id FROM seat ORDER BY n) SELECT FROM s WHERE " + try + " LIMIT 1" + locks:              "SELECT 1: 3 | SELECT 3: 1 2 3",
		"SELECT FROM (SELECT id FROM seat ORDER BY n OFFSET 0) s WHERE " + try + " LIMIT 1" + locks:               "SELECT 1: 3",
		"WITH s AS MATERIALIZED (SELECT id FROM seat ORDER BY n) SELECT FROM s WHERE " + try + " LIMIT 1" + locks: "SELECT 1: 3",
		"WITH s AS (SELECT " + try + " FROM seat ORDER BY id) SELECT FROM s LIMIT 1" + locks:                      "SELECT 1: 1",
		"SELECT FROM (SELECT id, " + try + " FROM seat) s WHERE id = 2" + locks:                                   "SELECT 1: 2",
		"WITH l AS (SELECT pg_advisory_lock(7)) UPDATE seat SET n = 0 FROM l WHERE id = 9" + locks:                "SELECT 0 | SELECT 1: 7",
		"WITH l AS (SELECT pg_advisory_lock(7)) UPDATE seat SET n = 0 FROM l WHERE id = 1" + locks:                "SELECT 1: 7",
		"SELECT EXISTS (SELECT pg_advisory_lock(7))" + locks:                                                      "SELECT 0",
		"UPDATE seat SET n = 0 WHERE id = 1; SELECT id FROM seat WHERE id > 0 LIMIT 1":                            "SELECT 1: 1 | SELECT 1: 2",
	} {
		s := simulate(t, schema)
		s.send('A', sql)
		if got := strings.Join(s.observe('A', ""), " | "); got != want {
			t.Errorf("%s\n got %s\nwant %s", sql, got, want)
		}
	}
}

func TestAChoiceThatMakesNoDifferenceIsNoStep(t *testing.T) {
	server := simulate(t, seats).worlds[0].server
	for _, sql := range []string{
		"UPDATE seat SET n = 1 WHERE id IN (SELECT id FROM seat WHERE id = 2 FOR UPDATE)",
		"UPDATE seat SET n = 1 WHERE n = 9 AND id = (SELECT id FROM seat LIMIT 1 FOR UPDATE)",
		"SELECT id FROM seat WHERE n + 1 = 9 AND pg_try_advisory_xact_lock(id)",
	} {
		outcome, err := server.Apply(request('A', postgres.Query(sql)))
		if err != nil || len(outcome.Replies) != 1 {
			t.Errorf("%s has no reply yet (%v)", sql, err)
		}
	}
}

func TestALockMayBeGrantedAsItsWaitEnds(t *testing.T) {
	for name, c := range map[string]struct {
		end  func(*simulated)
		code string
	}{
		"lock_timeout":      {func(s *simulated) { s.sleep(deadlockTimeout) }, "55P03"},
		"statement_timeout": {func(s *simulated) { s.sleep(deadlockTimeout) }, "57014"},
		"cancel":            {func(s *simulated) { s.cancel('B') }, "57014"},
	} {
		for _, later := range []bool{false, true} {
			s := simulate(t, "")
			s.send('A', "SELECT pg_advisory_lock(7)")
			if name != "cancel" {
				s.send('B', fmt.Sprintf("SET %s = '%dus'", name, deadlockTimeout.Microseconds()))
			}
			s.send('B', "SELECT pg_advisory_lock(7)")
			c.end(s)
			s.expect('B', c.code)
			want := []string{"SELECT 0", "SELECT 1: 7"}
			if later {
				s.sleep(deadlockTimeout)
				want = want[:1]
			}
			s.send('A', "SELECT pg_advisory_unlock(7)")
			s.send('B', heldLocks)
			if got := s.observe('B', ""); !slices.Equal(got, want) {
				t.Errorf("%s, with the unlock later: %v: B may hold %q, want %q", name, later, got, want)
			}
		}
	}
}
