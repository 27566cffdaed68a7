package simsql_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simsql"
)

// manyRows makes a table of n jobs, with so many in each INSERT. Their names are in another order than their ids.
func manyRows(n, perInsert int) string {
	var b strings.Builder
	b.WriteString("CREATE TABLE jobs (id INT PRIMARY KEY, name VARCHAR(20) NOT NULL UNIQUE, owner VARCHAR(20), done INT NOT NULL, KEY (done))")
	for i := range n {
		separator := ","
		if i%perInsert == 0 {
			separator = ";\nINSERT INTO jobs VALUES "
		}
		fmt.Fprintf(&b, "%s(%d,'job%d',NULL,%d)", separator, i+1, i*7919%n, min(i, 1))
	}
	return b.String()
}

func claimJob(schema string) locksim.Program {
	return locksim.Program{Database: simsql.MySQL(schema), Faults: &sim.Faults{Crashes: 1, LostReplies: 1},
		Run: func(ctx context.Context, p *sim.Process) error {
			if observe(ctx, p.SQL(), "UPDATE jobs SET owner = 'me' WHERE name = 'job0' AND owner IS NULL") == "1" {
				p.Effect("claimed " + observe(ctx, p.SQL(), "SELECT id FROM jobs WHERE done = 0"))
			}
			return nil
		},
		Invariants: atMostOneEffect,
	}
}

func TestUntouchedRowsAreInNoState(t *testing.T) {
	const script = `A: BEGIN
		A: SELECT id FROM jobs WHERE done = 0 FOR UPDATE => A (1)
		A: UPDATE jobs SET done = 2 WHERE name = 'job0' => A 1 row changed
		B: SELECT id FROM jobs ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED => B (2)
		A: COMMIT
		B: SELECT COUNT(*), MIN(id) FROM jobs WHERE done = 2 => B (1, 1)`
	small, large := play(t, manyRows(1000, 100), script), play(t, manyRows(5000, 1000), script)
	want(t, "the size of a state", len(large.Key()), len(small.Key()))
	want(t, "entries", fmt.Sprint(large.Entries()), "[{jobs jobs 4999 rows as the schema left them 0s} {jobs (1) jobs (1, 'job0', NULL, 2) 0s}]")
	playOn(t, large, "A: SELECT COUNT(*), MAX(name) FROM jobs WHERE name < 'job2' => A (1112, 'job1999')")
}

func TestALargeTableGetsAVerdict(t *testing.T) {
	want(t, "verdict", locksim.Explore(t, claimJob(manyRows(10_000, 1000))).Verdict("once"), model.Proved)
}

func TestLimitsAreRefusedByName(t *testing.T) {
	server := start(t, manyRows(2500, 500))
	terms := func(n int, term, between string) string { return strings.Repeat(term+between, n-1) + term }
	for query, cause := range map[string]string{
		"UPDATE jobs SET owner = 'me'":                                                      "more than 2000 rows",
		"SELECT id FROM jobs ORDER BY owner LIMIT 1":                                        "more than 1024 ways",
		"SELECT " + terms(10_000, "1", " + "):                                               "more than 1000 levels",
		"SELECT id FROM jobs WHERE " + terms(10_000, "id = 1", " OR "):                      "more than 1000 levels",
		"SELECT " + strings.Repeat("(", 40) + "1" + strings.Repeat(" BETWEEN 0 AND 1)", 40): "parts",
	} {
		_, err := server.Apply(run(0, noon, query))
		wantError(t, query[:25], err, cause, "limit")
		want(t, query[:25]+": the error is short", len(fmt.Sprint(err)) < 1000, true)
	}
	playOn(t, server, "A: SELECT id FROM jobs WHERE id IN ("+terms(10_000, "7", ", ")+") AND ("+terms(900, "id = 7", " OR ")+") => A (7)")

	_, err := start(t, manyRows(250_000, 250_000)).Apply(run(0, noon, "SELECT id FROM jobs WHERE id = 1"))
	wantError(t, "too many rows", err, "more than 200000 rows")
}

// BenchmarkRows loads a table, and changes one row of it.
func BenchmarkRows(b *testing.B) {
	for _, size := range [][2]int{{1000, 1000}, {100_000, 10_000}, {100_000, 1}} {
		schema := manyRows(size[0], size[1])
		b.Run(fmt.Sprintf("%d rows, %d in each INSERT", size[0], size[1]), func(b *testing.B) {
			for b.Loop() {
				play(b, schema, "A: UPDATE jobs SET owner = 'me' WHERE name = 'job0' => A 1 row changed")
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys)/1e6, "peak-MB")
		})
	}
}
