package postgres_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/locksim/locksim/sim/simpg/internal/postgres"
	"github.com/locksim/locksim/sim/simpg/internal/realpg"
)

func migrations(t *testing.T) string {
	return file(t, "migrations.sql") + "-- +goose Up\n" + file(t, "application.sql")
}

func file(t *testing.T, name string) string {
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r", "")
}

func checkMigrated(t *testing.T, schema string) {
	t.Helper()
	s := simulate(t, schema)
	for _, step := range [][2]string{
		{"SELECT name, owner, state, ttl, token FROM app.leases ORDER BY id", "SELECT 2: first,tab\there,new,00:00:30,7 it's,null,new,00:00:30,7"},
		{"INSERT INTO app.leases (name, state) VALUES ('next', 'done') RETURNING id, kind, made_at", "INSERT 0 1: 3,job,2030-01-01 12:00:00+00"},
		{"INSERT INTO app.leases (name) VALUES ('first')", "23505"},
		{"INSERT INTO app.leases (name, kind) VALUES ('odd', 'odd')", "23514"},
		{"INSERT INTO app.leases (name, state) VALUES ('odd', 'odd')", "22P02"},
		{"INSERT INTO runs (lease) VALUES (2) RETURNING id", "INSERT 0 1: 2"},
		{"INSERT INTO runs (lease) VALUES (99)", "23503"},
		{"UPDATE accounts SET holder = 'me' WHERE id = 1 RETURNING title", "UPDATE 1: it's\n; -- +goose Down"},
	} {
		if got := s.ask(step[0]); got != step[1] {
			t.Errorf("%s\n got %q\nwant %q", step[0], got, step[1])
		}
	}
}

func TestMigrationsLoadAsPeopleSaveThem(t *testing.T) {
	clean := migrations(t)
	for name, schema := range map[string]string{
		"clean":             clean,
		"CRLF and BOM":      "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"blank lines":       strings.ReplaceAll(clean, "\n", " \n\n"),
		"dbmate":            strings.NewReplacer("+goose Up", "migrate:up", "+goose Down\n", "migrate:down\n").Replace(clean),
		"no final newlines": strings.ReplaceAll(clean, "\n\n-- +goose Up", "-- +goose Up"),
		"golang-migrate":    regexp.MustCompile(`-- \+goose (Up|Down\n.*|Statement\w+)\n`).ReplaceAllString(clean, ""),
		"pg_dump 18":        file(t, "pg_dump-18.sql"),
	} {
		t.Run(name, func(t *testing.T) { checkMigrated(t, schema) })
	}
}

func TestDumpsLoad(t *testing.T) {
	server := realpg.Start(t)
	dsn := server.Database(t)
	attach(t, dsn, regexp.MustCompile(`\+goose Down\n.*`).ReplaceAllString(migrations(t), ""))
	for _, options := range []string{"", "--inserts", "--column-inserts --clean --if-exists", "--create --quote-all-identifiers"} {
		t.Run(options, func(t *testing.T) { checkMigrated(t, server.Dump(t, dsn, strings.Fields(options)...)) })
	}
}

func TestWhatASkippedStatementMayHaveChangedIsRefused(t *testing.T) {
	const tables = "CREATE TABLE a (id int); CREATE TABLE b (id int); CREATE INDEX by_id ON a (id);\n"
	const touch = "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN DELETE FROM a; END';"
	for skipped, want := range map[string]string{ // the tables that are refused
		"DO $$ BEGIN END $$": "",
		"DO $$ BEGIN CREATE UNIQUE INDEX ON a (id); END $$":                                         "a",
		"DO $$ BEGIN DROP INDEX by_id; END $$":                                                      "a",
		"DO $$ BEGIN CREATE TABLE IF NOT EXISTS public.c (); END $$":                                "c",
		"DO $$ BEGIN ALTER TABLE b RENAME TO c; END $$":                                             "b c",
		"DO $$ BEGIN EXECUTE format('TRUNCATE %I', chr(97)); END $$":                                "a b",
		"INSERT INTO a SELECT DISTINCT id FROM b":                                                   "a",
		"SELECT create_hypertable('b', 'id')":                                                       "b",
		"SET TIME ZONE 'Asia/Tokyo'; SET work_mem = '1GB'":                                          "",
		touch + "SELECT f()":                                                                        "a",
		touch + "CREATE TRIGGER t AFTER INSERT ON b EXECUTE FUNCTION f(); INSERT INTO b VALUES (1)": "a b",
	} {
		server := simulate(t, tables+skipped).worlds[0].server
		var refused []string
		for _, table := range []string{"a", "b", "c"} {
			if _, err := server.Apply(request('A', postgres.Query("TABLE "+table))); err != nil {
				if refused = append(refused, table); !strings.Contains(err.Error(), "line 2") {
					t.Errorf("the error does not name the line: %v", err)
				}
			}
		}
		if got := strings.Join(refused, " "); got != want {
			t.Errorf("%s: %q is refused, want %q", skipped, got, want)
		}
	}
}

func TestABadSchemaNamesItsStatement(t *testing.T) {
	for schema, want := range map[string]string{
		"CREATE TABLE a ();\n-- é\nCREATE TABEL b (id int);\nSELECT 1":                                  `syntax error at or near "TABEL" (SQLSTATE 42601): CREATE TABEL b (id int) (line 3)`,
		"CREATE TABLE a (); CREATE TABLE a (id int)":                                                    `already exists (SQLSTATE 42P07): CREATE TABLE a (id int)`,
		"CREATE INDEX ON nowhere (id)":                                                                  `does not exist (SQLSTATE 42P01): CREATE INDEX ON nowhere (id)`,
		"SET standard_conforming_strings = off":                                                         `does not support setting standard_conforming_strings`,
		"SELECT 1;\nSELECT 1" + strings.Repeat(" + 1", 10_000):                                          "more than 500 levels deep",
		"CREATE TABLE a (id int UNIQUE, b text);" + padding("a", 200) + "\nINSERT INTO a VALUES (1001)": "23505): INSERT INTO a VALUES (1001) (line 2)",
		"CREATE TABLE a (id int) ENGINE=InnoDB":                                                         `CREATE TABLE a (id int) ENGINE=InnoDB`,
		"COPY a (id) FROM stdin;\n1":                                                                    `no \. at its end: COPY a (id)`,
		"BEGIN":                                                                                         "leaves a transaction open",
		"\xff\xfeC\x00R\x00":                                                                            "must be UTF-8",
	} {
		if _, err := postgres.Start(schema, epoch, &postgres.Catalogs{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", schema, err, want)
		}
	}
}
