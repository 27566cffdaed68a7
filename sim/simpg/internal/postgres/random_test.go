package postgres_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim/sim/simpg/internal/realpg"
)

// In these, ID is a row, KEY an advisory key, ME the session, and {a|b} a choice. Whatever finds
// several rows has an order, which the planner would otherwise choose.
var (
	rowStatements = []string{
		"UPDATE seat SET holder = ME WHERE id = ID AND holder IS NULL RETURNING n",
		"UPDATE seat SET holder = NULL WHERE id = ID{| AND holder = ME}",
		"UPDATE seat SET n = {n + 1|nextval('ticket')} WHERE id = ID RETURNING n, holder",
		"UPDATE seat SET id = ID WHERE id = ID",
		"UPDATE seat SET holder = ME WHERE id = ID AND NOT EXISTS (SELECT FROM seat WHERE holder IS NOT NULL)",
		"UPDATE seat SET holder = ME WHERE id {=|IN} (SELECT id FROM seat WHERE holder IS NULL ORDER BY id LIMIT 1 FOR UPDATE{| SKIP LOCKED}) RETURNING id",
		"WITH free AS (SELECT id FROM seat WHERE holder IS NULL ORDER BY id LIMIT 1 FOR UPDATE{| SKIP LOCKED}) UPDATE seat s SET holder = ME FROM free WHERE s.id = free.id RETURNING s.id",
		"DELETE FROM seat WHERE id = ID{| AND holder IS NULL} RETURNING n",
		"INSERT INTO seat VALUES (ID, {ME|NULL}){| ON CONFLICT DO NOTHING}",
		"INSERT INTO seat AS s VALUES (ID, ME) ON CONFLICT (id) DO UPDATE SET (holder, n) = (excluded.holder, s.n + 1){| WHERE s.holder IS NULL} RETURNING n, xmax = 0",
		"INSERT INTO seat SELECT ID, ME WHERE NOT EXISTS (SELECT FROM seat WHERE holder IS NOT NULL)",
		"SELECT holder, n FROM seat WHERE id = ID",
		"SELECT holder, n FROM seat WHERE id = ID FOR {UPDATE|SHARE|NO KEY UPDATE}{|| NOWAIT}",
		"SELECT id, n FROM seat WHERE holder IS NULL ORDER BY id{| LIMIT 1} FOR {UPDATE|SHARE}{| SKIP LOCKED}",
		"SELECT count(*), sum(n) FROM seat{| WHERE holder IS NOT NULL}",
	}
	lockStatements = []string{
		"SELECT pg_{|try_}advisory_{|xact_}lock{||_shared}(KEY)",
		"SELECT pg_{|try_}advisory_{|xact_}lock{||_shared}(KEY)",
		"SELECT pg_advisory_unlock{||_shared}(KEY)",
		"SELECT pg_advisory_unlock_all()",
		"LOCK TABLE seat IN {SHARE|EXCLUSIVE|ACCESS EXCLUSIVE|SHARE ROW EXCLUSIVE} MODE{|| NOWAIT}",
		"{SAVEPOINT s|SAVEPOINT s|ROLLBACK TO s|RELEASE s}",
	}
	choice = regexp.MustCompile(`\{[^}]*\}|\bID\b|\bKEY\)|\bME\b`)
)

func fill(r *rand.Rand, who byte, template string) string {
	return choice.ReplaceAllStringFunc(template, func(match string) string {
		switch match {
		case "ID":
			return strconv.Itoa([]int{1, 1, 2, 2, 3}[r.IntN(5)])
		case "KEY)":
			return strconv.Itoa(r.IntN(2)) + ")"
		case "ME":
			return "'" + string(who) + "'"
		}
		options := strings.Split(match[1:len(match)-1], "|")
		return fill(r, who, options[r.IntN(len(options))])
	})
}

func program(r *rand.Rand, who byte, level string, statements []string) (list []string) {
	for range 2 {
		block := r.IntN(8) > 0
		if block {
			list = append(list, fill(r, who, "BEGIN ISOLATION LEVEL "+level))
		}
		for range 2 + r.IntN(3) {
			list = append(list, fill(r, who, statements[r.IntN(len(statements))]))
		}
		if block {
			list = append(list, fill(r, who, "{COMMIT|COMMIT|COMMIT|ROLLBACK}"))
		}
	}
	return append(list, "SELECT pg_advisory_unlock_all()")
}

// comparison gives both servers the same statements.
type comparison struct {
	sim    *simulated
	actual *genuine
	log    []string
	tally  map[string]int
}

const deadlockTimeout = 20 * time.Millisecond

func (c *comparison) send(who byte, sql string) {
	c.actual.send(who, sql)
	for len(c.actual.pending) == 2 {
		c.actual.sleep(deadlockTimeout / 4)
	}
	// A waiter's one look for a deadlock may come before the next statement, or after it.
	c.sim.send(who, sql)
	c.sim.each(func(w world) []world { return append(c.sim.elapse(w, deadlockTimeout), w) })
	c.log = append(c.log, fmt.Sprintf("%c %s => %s", who, sql, c.actual.answers[who]))
	for _, who := range []byte{who, 'A' + 'B' - who} {
		got := c.actual.answers[who]
		if allowed := c.sim.observe(who, got); !slices.Contains(allowed, got) {
			c.sim.t.Fatalf("%s\nthe real server answered %c with %q, but the simulator allows only %q", strings.Join(c.log, "\n"), who, got, allowed)
		} else if len(slices.DeleteFunc(allowed, func(a string) bool { return a == waits })) > 1 {
			c.tally["a choice"]++
		}
	}
	c.tally[c.actual.answers[who]]++
	c.tally["all"]++
}

func (c *comparison) interleave(r *rand.Rand, programs map[byte][]string) {
	for turn := 0; len(programs['A'])+len(programs['B']) > 0; turn += min(1, r.IntN(4)) {
		if who := "AB"[turn%2]; len(programs[who]) > 0 && c.actual.answers[who] != waits {
			c.send(who, programs[who][0])
			programs[who] = programs[who][1:]
		}
	}
	c.send('A', "SELECT id, holder, n FROM seat ORDER BY id")
}

// padding makes the table large, so that the states share its rows.
func padding(table string, rows int) string {
	var values []string
	for i := range rows {
		values = append(values, fmt.Sprintf("(%d, 'other')", 1000+i))
	}
	return "INSERT INTO " + table + " VALUES " + strings.Join(values, ", ") + ";"
}

func TestRandomTransactionsEndAsTheSimulatorAllows(t *testing.T) {
	actual, tally := attach(t, realpg.Start(t).Database(t), ""), map[string]int{}
	for seed := range uint64(size(100, 1500)) {
		r := rand.New(rand.NewPCG(seed, 0))
		schema := seats + []string{"", "ANALYZE seat"}[r.IntN(2)] // which changes the plans
		if seed%4 < 2 && r.IntN(2) == 0 {
			schema += ";" + padding("seat", 101)
		}
		actual.reset(schema)
		clear(actual.answers)
		c := &comparison{simulate(t, schema), actual, []string{fmt.Sprint("seed ", seed)}, tally}
		level := []string{"READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE", "{READ COMMITTED|REPEATABLE READ|SERIALIZABLE}"}[seed%4]
		statements := [][]string{rowStatements, slices.Concat(rowStatements, lockStatements), lockStatements, rowStatements[:4], rowStatements[7:], rowStatements[2:3]}[seed/4%6]
		programs := map[byte][]string{}
		for _, who := range []byte("AB") {
			c.send(who, fmt.Sprintf("SET deadlock_timeout = %d", deadlockTimeout.Milliseconds()))
			programs[who] = program(r, who, level, statements)
		}
		c.interleave(r, programs)
	}
	t.Logf("%d statements: %d waited, %d got 40001, %d got 40P01, and %d answers were a choice",
		tally["all"], tally[waits], tally["40001"], tally["40P01"], tally["a choice"])
	if tally[waits] == 0 || tally["40001"] == 0 || tally["40P01"] < size(0, 1) || tally["a choice"] > tally["all"]/20 {
		t.Error("the comparison is too weak: sessions must meet, and the simulator must seldom allow several answers")
	}
}
