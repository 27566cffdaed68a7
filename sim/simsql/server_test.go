package simsql_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
)

const twoRows = "CREATE TABLE t (id INT PRIMARY KEY, v INT, at DATETIME); INSERT INTO t (id, v) VALUES (1, 0), (5, 0)"

const planAdvice = " (the optimizer may choose this; a WHERE on the whole primary key alone leaves it no choice)"

// play follows a script. Each line is "A: statement", "A closes", "A is killed", "wait 1s" or
// "take 0", and then " => " and the replies or options that it must bring.
func play(t testing.TB, schema, script string) wire.Server {
	t.Helper()
	return playOn(t, start(t, schema), script)
}

func playOn(t testing.TB, server wire.Server, script string) wire.Server {
	t.Helper()
	now := noon
	for line := range strings.Lines(strings.TrimSpace(script)) {
		action, expected, checked := strings.Cut(strings.TrimSpace(line), " =>")
		in := run(int(action[0]-'A'), now, action[3:])
		apply := func() (wire.Outcome, error) { return server.Apply(in) }
		switch {
		case strings.HasSuffix(action, " closes"):
			in.Op = wire.Close
		case strings.HasSuffix(action, " is killed"):
			in.Op = wire.Kill
		case strings.HasPrefix(action, "take "):
			apply = func() (wire.Outcome, error) { return wire.Choices(server)[action[5]-'0'].Do(now, 0) }
		case strings.HasPrefix(action, "wait "):
			d := durationAfter(t, action, "wait ")
			now = now.Add(d)
			in = wire.Input{Op: wire.Elapse, Duration: d, Now: now}
		}
		before := server.Key()
		outcome, err := apply()
		if err != nil {
			t.Fatal(err)
		}
		again, _ := apply()
		want(t, action+" leaves the old state as it was", again.Next.Key() == outcome.Next.Key() && server.Key() == before, true)
		server = outcome.Next
		var got []string
		for _, choice := range wire.Choices(server) {
			got = append(got, choice.Text)
		}
		for _, r := range outcome.Replies {
			got = append(got, fmt.Sprintf("%c %s", 'A'+r.Session.Process, server.DescribeReply(r)))
		}
		if checked {
			want(t, action, strings.Join(got, " | "), strings.TrimSpace(expected))
		}
	}
	return server
}

func TestWaits(t *testing.T) {
	const holding = "A: BEGIN\nA: UPDATE t SET v = 1 WHERE id = 1\n"
	for name, script := range map[string]string{
		"closing rolls back": holding + `B: UPDATE t SET v = v + 10 WHERE id = 1 =>
			A closes => B 1 row changed
			B: SELECT v FROM t WHERE id = 1 => B (10)`,
		"a closed waiter still commits": holding + `B: DELETE FROM t =>
			B closes =>
			B: SELECT COUNT(*) FROM t => B (2)
			A: COMMIT => A ok
			A: SELECT COUNT(*) FROM t => A (0)`,
		"a closed waiter times out": holding + `B: DELETE FROM t =>
			B closes =>
			wait 50s =>
			A: COMMIT => A ok
			A: SELECT COUNT(*) FROM t => A (2)`,
		"a closed waiter's transaction keeps its locks, and is then undone": holding + `B: BEGIN
			B: DELETE FROM t WHERE id = 5
			B: DELETE FROM t WHERE id = 1 =>
			B closes =>
			C: SELECT id FROM t WHERE id = 5 FOR UPDATE =>
			A: COMMIT => A ok | C (5)
			A: SELECT COUNT(*) FROM t => A (2)`,
		"WHERE asks about a named lock once, before it waits": holding + `B: UPDATE t SET v = IS_FREE_LOCK('a') + 10 WHERE id = 1 AND IS_FREE_LOCK('a') =>
			A: DO GET_LOCK('a', 0)
			A: COMMIT => A ok | B 1 row changed
			A: SELECT v FROM t WHERE id = 1 => A (10)`,
		"a probe has one answer": "A: SHOW TABLES LIKE 't' => A ('t')",
		"a table is newer than a snapshot": `A: START TRANSACTION WITH CONSISTENT SNAPSHOT
			B: CREATE TABLE u (id INT) => B ok
			A: INSERT INTO u VALUES (1) => A 1 row changed
			A: SELECT * FROM u => A error 1412: Table definition has changed, please retry transaction
			A: COMMIT
			B: SELECT * FROM u => B (1)`,
		"a killed waiter is dropped": holding + `B: DELETE FROM t =>
			B is killed =>
			A: COMMIT => A ok
			A: SELECT COUNT(*) FROM t => A (2)`,
		"NOW is when the statement began": holding + `B: UPDATE t SET at = NOW() WHERE id = 1 =>
			wait 10s =>
			A: COMMIT => A ok | B 1 row changed
			B: SELECT at, NOW() FROM t WHERE id = 1 => B (12:00:00, 12:00:10)`,
		"a timeout undoes only the statement": holding + `B: BEGIN
			B: INSERT INTO t (id) VALUES (7)
			B: INSERT INTO t (id) VALUES (8), (1) =>
			wait 49s =>
			wait 1s => B error 1205: lock wait timeout
			B: SELECT id FROM t => B (1), (5), (7)`,
		"a session sets its own timeout": holding + `B: SET innodb_lock_wait_timeout = 2 => B ok
			B: SELECT * FROM t FOR SHARE =>
			wait 2s => B error 1205: lock wait timeout`,
		"either may be the victim": holding + `B: BEGIN
			B: UPDATE t SET v = 2 WHERE id = 5
			A: UPDATE t SET v = 1 WHERE id = 5 =>
			B: UPDATE t SET v = 2 WHERE id = 1 => deadlock: rolls back B's transaction | deadlock: rolls back A's transaction
			take 1 => A error 1213: deadlock | B 1 row changed
			A: SELECT v FROM t => A (0), (0)`,
		"waiters are served in order": holding + `C: UPDATE t SET v = v * 10 WHERE id = 1 =>
			B: UPDATE t SET v = v + 2 WHERE id = 1 =>
			A: COMMIT => A ok | C 1 row changed | B 1 row changed
			A: SELECT v FROM t WHERE id = 1 => A (12)`,
		"two waiters for an insert that is rolled back deadlock": `A: BEGIN
			A: INSERT INTO t (id) VALUES (3)
			B: INSERT INTO t (id) VALUES (3) =>
			C: INSERT INTO t (id) VALUES (3) =>
			A: ROLLBACK
			take 0 => A ok | C error 1213: deadlock | B 1 row changed`,
		"a gap lock covers its gap and no other": `A: BEGIN
			A: SELECT * FROM t WHERE id = 2 FOR UPDATE => A no rows
			B: SELECT * FROM t WHERE id = 2 FOR UPDATE => B no rows
			B: INSERT INTO t (id) VALUES (6) => B 1 row changed
			B: INSERT INTO t (id) VALUES (4) =>`,
		"a small covering index may be scanned whole": holding + `B: SELECT id, v FROM t WHERE id > 6 FOR UPDATE NOWAIT => B no rows
			B: SELECT id FROM t WHERE id = 6 FOR UPDATE => B no rows
			B: SELECT COUNT(*) FROM t WHERE id > 6 FOR UPDATE => searches index PRIMARY | scans the whole table` + planAdvice + `
			take 1 =>`,
		"an unpurged record may divide a gap": `A: DELETE FROM t WHERE id = 5
			A: BEGIN
			A: SELECT * FROM t WHERE id = 2 FOR UPDATE
			C: INSERT INTO t (id) VALUES (2) =>
			B: INSERT INTO t (id) VALUES (6) => B is not held up by a lock that A's transaction may hold | B is held up by a lock that A's transaction may hold`,
		"NOWAIT and SKIP LOCKED": holding + `B: SELECT id FROM t FOR SHARE NOWAIT => B error 3572: row is locked
			B: SELECT id FROM t FOR UPDATE SKIP LOCKED => B (5)`,
		"SET TRANSACTION lasts for one": `A: SET TRANSACTION ISOLATION LEVEL READ COMMITTED
			A: BEGIN
			A: SELECT COUNT(*) FROM t => A (2)
			B: DELETE FROM t WHERE id = 1
			A: SELECT COUNT(*) FROM t => A (1)
			A: COMMIT
			A: START TRANSACTION WITH CONSISTENT SNAPSHOT
			B: INSERT INTO t (id) VALUES (5) AS new ON DUPLICATE KEY UPDATE v = new.id => B 2 rows changed
			A: SELECT v FROM t => A (0)`,
	} {
		t.Run(name, func(t *testing.T) { play(t, twoRows, script) })
	}
}

func TestKeysMergeWhatBehavesAlike(t *testing.T) {
	const waiting = "A: BEGIN\nA: DELETE FROM t\nB: DELETE FROM t\n"
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"A: SELECT 1", "B: BEGIN\nB: DELETE FROM t\nB: ROLLBACK", true},
		{"A: SELECT 1", "B: UPDATE t SET v = 1\nA: UPDATE t SET v = 0", true},
		{"A: BEGIN\nA: DELETE FROM t WHERE id = 1\nA: DELETE FROM t WHERE id = 5", "A: BEGIN\nA: DELETE FROM t WHERE id = 5\nA: DELETE FROM t WHERE id = 1", true},
		{waiting + "wait 1s", "wait 9s\n" + waiting + "wait 1s", true},
		{waiting + "wait 1s", waiting + "wait 2s", false},
		{"A: BEGIN", "A: BEGIN\nA: SELECT * FROM t", false},
		{"A: CREATE TABLE u (id INT)", "B: CREATE TABLE u (id INT)", true},
		{"A: CREATE TABLE u (id INT)", "A: CREATE TABLE u (id BIGINT)", false},
		{"A: SELECT 1", "A: DO GET_LOCK('a', 0)\nB: DO GET_LOCK('a', 9)\nB closes\nA: DO RELEASE_LOCK('a')", true},
		{"A: DO GET_LOCK('a', 0), GET_LOCK('b', 0)", "A: DO GET_LOCK('B', 0), GET_LOCK('a', 0)", true},
		{"A: BEGIN\nA: SELECT * FROM t\nB: UPDATE t SET v = 1", "B: UPDATE t SET v = 1\nA: BEGIN\nA: SELECT * FROM t", false},
		{"A: BEGIN\nA: SELECT * FROM t FOR SHARE", "A: BEGIN\nA: SELECT * FROM t FOR UPDATE", false},
		{"A: BEGIN\nA: DELETE FROM t WHERE id = 2", "A: BEGIN\nA: DELETE FROM t WHERE id = 3", true},
		{"A: BEGIN\nA: DELETE FROM t WHERE id = 2", "A: BEGIN\nA: DELETE FROM t WHERE id = 6", false},
	} {
		want(t, fmt.Sprintf("%q and %q share a key", c.a, c.b), play(t, twoRows, c.a).Key() == play(t, twoRows, c.b).Key(), c.same)
	}
	const keyless, churn = "CREATE TABLE t (v INT); INSERT INTO t VALUES (1), (2)", "A: DELETE FROM t LIMIT 1\nA: INSERT INTO t VALUES (2)\n"
	want(t, "hidden row numbers leave no trace", play(t, keyless, churn+churn).Key() == play(t, keyless, churn+churn+churn).Key(), true)
}

func TestOutcomeSaysWhatItDependsOn(t *testing.T) {
	server := play(t, twoRows, "B: BEGIN\nB: DELETE FROM t WHERE id = 5")
	for query, flags := range map[string]string{
		"SELECT NOW()":                         "clock true, wrote false, sessions 1, timer 0s",
		"SELECT IF(1, 1, NOW())":               "clock false, wrote false, sessions 1, timer 0s",
		"UPDATE t SET v = 1 WHERE id = 1":      "clock false, wrote true, sessions 1, timer 0s",
		"UPDATE t SET at = NOW() WHERE id = 5": "clock true, wrote false, sessions 2, timer 50s",
		"BEGIN":                                "clock false, wrote false, sessions 2, timer 0s",
	} {
		o := ways(t, server, run(0, noon, query))[0]
		want(t, query, fmt.Sprintf("clock %t, wrote %t, sessions %d, timer %v", o.ReadClock, o.Wrote, len(o.Next.Sessions()), o.Next.Timer()), flags)
		for _, r := range o.Replies {
			want(t, query+" leaves its session open", r.Open, query == "BEGIN")
		}
	}
}

func TestDescriptions(t *testing.T) {
	server := start(t, twoRows)
	request := run(0, noon, "UPDATE t -- why?\n\tSET a = ?, b = '?', c = ? /* ? */, d = ?, e = ?",
		"s:it's\n", "t:2025-03-03 12:02:00.5", "t:2025-03-04 00:00:00", "n:", "begin:BEGIN SERIALIZABLE").Request
	want(t, "statement", server.Describe(request), `BEGIN SERIALIZABLE; UPDATE t SET a = 'it''s\n', b = '?', c = 12:02:00.5 , d = 2025-03-04 00:00:00, e = NULL`)
	want(t, "entries", fmt.Sprint(server.Entries()), "[{t (1) t (1, 0, NULL) 0s} {t (5) t (5, 0, NULL) 0s}]")
}

func BenchmarkStatement(b *testing.B) {
	server := play(b, twoRows, "B: BEGIN\nB: SELECT * FROM t WHERE id = 5 FOR UPDATE")
	for name, command := range map[string]wire.Command{
		"select": {"SELECT v, at FROM t WHERE id = ?", "i:1"},
		"insert": {"INSERT INTO t VALUES (?, 1, ?)", "i:7", "t:2025-03-03 12:00:00"},
		"update": {"UPDATE t SET v = v + 1, at = NOW() + INTERVAL ? SECOND WHERE id = 1 AND (at IS NULL OR at < NOW())", "i:90"},
	} {
		b.Run(name, func(b *testing.B) {
			for in := run(0, noon.Add(time.Millisecond), command...); b.Loop(); {
				if outcome, err := server.Apply(in); err != nil || outcome.Next.Key() == "" {
					b.Fatal(err)
				}
			}
		})
	}
}
