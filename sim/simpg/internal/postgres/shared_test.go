package postgres_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/locksim/locksim/sim/simpg/internal/postgres"
)

const largeTable = "CREATE TABLE job (id bigint PRIMARY KEY, owner text, due timestamptz NOT NULL, note text UNIQUE);\n"

// dumps returns the same rows as each of the usual tools writes them.
func dumps(rows int) map[string]string {
	var copied, inserts, values []string
	for i := range rows {
		row := fmt.Sprintf("(%d, NULL, '2030-01-01 00:00:00+00', 'it''s %d')", i, i)
		values, inserts = append(values, row), append(inserts, "INSERT INTO public.job VALUES "+row+";")
		copied = append(copied, fmt.Sprintf("%d\t\\N\t2030-01-01 00:00:00+00\tit's %d", i, i))
	}
	return map[string]string{
		"COPY":         largeTable + "COPY public.job (id, owner, due, note) FROM stdin;\n" + strings.Join(copied, "\n") + "\n\\.\n",
		"one INSERT":   largeTable + "INSERT INTO job VALUES " + strings.Join(values, ",\n"),
		"many INSERTs": largeTable + strings.Join(inserts, "\n"),
	}
}

func TestRowsThatAreNotTouchedAreInNoState(t *testing.T) {
	for name, schema := range dumps(1000) {
		s, small := simulate(t, schema), simulate(t, dumps(200)[name])
		start := s.worlds[0].server.Key()
		if len(start) != len(small.worlds[0].server.Key()) {
			t.Errorf("%s: the key grows with the rows", name)
		}
		if s.ask("BEGIN; DELETE FROM job WHERE id = 7; ROLLBACK"); s.worlds[0].server.Key() != start {
			t.Errorf("%s: a change that is rolled back leaves a trace", name)
		}
		for _, step := range [][2]string{
			{"UPDATE job SET owner = 'me' WHERE id = 7 AND owner IS NULL RETURNING note", "UPDATE 1: it's 7"},
			{"UPDATE job SET owner = 'me' WHERE id = 7 AND owner IS NULL", "UPDATE 0"},
			{"INSERT INTO job VALUES (999, NULL, now())", "23505"},
			{"UPDATE job SET note = 'it''s 3' WHERE id = 4", "23505"},
			{"DELETE FROM job WHERE id = 999; INSERT INTO job VALUES (999, 'new', now())", "INSERT 0 1"},
			{"ALTER TABLE job DROP note, ADD n int DEFAULT 2; SELECT count(*), count(owner), sum(n) FROM job", "SELECT 1: 1000,2,2000"},
			{"TRUNCATE job; SELECT count(*) FROM job", "SELECT 1: 0"},
		} {
			if got := s.ask(step[0]); got != step[1] {
				t.Errorf("%s: %s\n got %s\nwant %s", name, step[0], got, step[1])
			}
		}
	}
}

func TestASchemaMayComputeItsRows(t *testing.T) {
	s := simulate(t, "CREATE TABLE t (id int PRIMARY KEY, note text);"+padding("t", 60)+strings.Repeat("INSERT INTO t SELECT id + (SELECT count(*) FROM t) FROM t;", 4)+
		"BEGIN; UPDATE t SET note = 'x' WHERE id < 1002; DELETE FROM t WHERE id = 1000; CREATE INDEX ON t (note); INSERT INTO t VALUES (1000); COMMIT")
	if got := s.ask("SELECT count(*), count(note), max(id) FROM t"); got != "SELECT 1: 960,59,1959" {
		t.Error(got)
	}
}

func TestPastALimitTheRefusalIsClear(t *testing.T) {
	server := simulate(t, dumps(2500)["COPY"]).worlds[0].server
	for sql, want := range map[string]string{
		"DELETE FROM job":                                                            "more than 2000 ",
		"SELECT 1" + strings.Repeat(" + 1", 1e4):                                     "more than 500 levels deep",
		"SELECT " + strings.Repeat("NOT ", 1e4) + "true":                             "more than 500 levels deep",
		"SELECT 1" + strings.Repeat(" UNION SELECT 1, 2", 1e4):                       "more than 500 levels deep",
		"SELECT " + strings.Repeat("(SELECT ", 1e4) + "1" + strings.Repeat(")", 1e4): "more than 500 levels deep",
		"SELECT 1" + strings.Repeat(" + 1", 490):                                     "",
		"SELECT " + strings.Repeat("(SELECT ", 240) + "1" + strings.Repeat(")", 240): "",
		"SELECT false" + strings.Repeat(" OR 1 + 1 = 3", 1e3):                        "",
	} {
		if _, err := server.Apply(request('A', postgres.Query(sql))); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %.200v, want %q", sql, err, want)
		}
	}
}

// BenchmarkLoad reports, beside the time, all the memory that the process has ever asked for.
func BenchmarkLoad(b *testing.B) {
	for name, schema := range dumps(100_000) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := postgres.Start(schema, epoch, &postgres.Catalogs{}); err != nil {
					b.Fatal(err)
				}
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys)/1e6, "peak-MB")
		})
	}
}

// BenchmarkStep is what the search pays for one UPDATE by the key.
func BenchmarkStep(b *testing.B) {
	for _, rows := range []int{10, 100_000} {
		server, err := postgres.Start(dumps(rows)["COPY"], epoch, &postgres.Catalogs{})
		if err != nil {
			b.Fatal(err)
		}
		b.Run(fmt.Sprint(rows, " rows"), func(b *testing.B) {
			for b.Loop() {
				outcome, err := server.Apply(request('A', postgres.Query("UPDATE job SET owner = 'me' WHERE id = 7 AND owner IS NULL")))
				if err != nil || outcome.Next.Key() == "" {
					b.Fatal(err)
				}
			}
		})
	}
}
