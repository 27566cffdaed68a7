package sqlscript_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/locksim/locksim/internal/server/sqlscript"
)

var both = []sqlscript.Dialect{sqlscript.PostgreSQL, sqlscript.MySQL}

// expect compares the statements, joined by " | " and with single spaces.
func expect(t *testing.T, dialect sqlscript.Dialect, script, want string) {
	t.Helper()
	statements, err := sqlscript.Split(script, dialect)
	var got []string
	for _, s := range statements {
		got = append(got, strings.Join(strings.Fields(s.SQL), " "))
	}
	if err != nil || strings.Join(got, " | ") != want {
		t.Errorf("dialect %d, %q:\n got %q, %v\nwant %q", dialect, script, got, err, want)
	}
}

func TestJoinedMigrationsKeepEveryUpHalf(t *testing.T) {
	files := []string{
		"-- +goose Up\nUP;\n-- +goose Down\nDOWN;",
		"-- +goose Up\nUP;\n-- +goose Down",
		"-- +goose Up\nUP",
		"--+goose up\nUP;\n--+GOOSE DOWN\nDOWN; -- it's gone",
		"-- A note.\n-- +goose NO TRANSACTION\n-- +goose Up\nUP;\n-- +goose Down\nDOWN",
		"-- +goose Up\n-- +goose StatementBegin\nUP;\n-- +goose StatementEnd",
		"-- +goose Up\n-- +goose StatementBegin\nUP\n-- +goose StatementEnd\n-- +goose Down\n-- +goose StatementBegin\nDOWN;\n-- +goose StatementEnd",
		"-- +migrate Up notransaction\nUP;\n-- +migrate Down\nDOWN;",
		"-- migrate:up transaction:false\nUP;\n\n-- migrate:down",
	}
	for _, dialect := range both {
		for _, first := range files {
			for _, second := range files {
				for _, between := range []string{"", "\n", "\ufeff", " \n\n"} {
					script := strings.Replace(first, "UP", "SELECT 1", 1) + between + strings.Replace(second, "UP", "SELECT 2", 1)
					expect(t, dialect, script, "SELECT 1 | SELECT 2")
					expect(t, dialect, "\ufeff"+strings.ReplaceAll(script, "\n", "\r\n"), "SELECT 1 | SELECT 2")
				}
			}
		}
	}
}

func TestWhatEndsAStatement(t *testing.T) {
	for _, dialect := range both {
		expect(t, dialect, "a;;b /* ; */ c -- ;\n;d", "a | b c | d")
		expect(t, dialect, `a ';''', ";"; b`, `a ';''', ";" | b`)
		expect(t, dialect, "a '\n-- +goose Down\n'; b", "a ' -- +goose Down ' | b")
		expect(t, dialect, "-- the part after -- +goose Down undoes it\n-- CREATE TABLE t;\na", "a")
		expect(t, dialect, "BEGIN; SELECT CASE WHEN a THEN b END; END", "BEGIN | SELECT CASE WHEN a THEN b END | END")
	}
	for _, whole := range []string{
		`a '\'`, `a E'\';''\';'`, `a $$;$$ $x$ $$; $x$`, `a$b$ $1 # 2`, `CREATE RULE r AS ON INSERT TO t DO (a; b)`,
		`CREATE FUNCTION f(begin int) RETURNS int RETURN 1`,
		`CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN a THEN 1 END; SELECT 2; END`,
	} {
		expect(t, sqlscript.PostgreSQL, whole+"; z", whole+" | z")
	}
	for _, whole := range []string{
		`a '\';' "\";"`, "a `;\\`", "a 1--1",
		"CREATE TRIGGER t BEFORE INSERT ON u FOR EACH ROW BEGIN IF NEW.end THEN a; END IF; CASE b WHEN 1 THEN c; END CASE; BEGIN d; END; IF e THEN f; END IF; END",
	} {
		expect(t, sqlscript.MySQL, whole+"; z", whole+" | z")
	}
	expect(t, sqlscript.PostgreSQL, "\\restrict k\na /* /* ; */ ; */ b;\n\\unrestrict k", "a b")
	expect(t, sqlscript.MySQL, "/*!999999\\- sandbox */\n/*M!999999\\- sandbox */ # ;\n/*!40101 SET a = '*/' */;", "SET a = '*/'")
	expect(t, sqlscript.MySQL, "DELIMITER ;;\n/*!50003 CREATE*/ /*!50003 TRIGGER t a; b */;;\ndelimiter $$\nc; END$$\nDELIMITER ;\nd; e",
		"CREATE TRIGGER t a; b | c; END | d | e")
}

func TestLinesAndData(t *testing.T) {
	got, err := sqlscript.Split("-- a\n\nA '\n';\nCOPY t (a)\n  FROM stdin;\nit's; -- +goose Down\n\n\\.\n/*\n*/ B", sqlscript.PostgreSQL)
	want := []sqlscript.Statement{
		{SQL: "A '\n'", Line: 3}, {SQL: "COPY t (a)\n  FROM stdin", Line: 5, Data: []string{"it's; -- +goose Down", ""}}, {SQL: "B", Line: 11},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for script, want := range map[string]string{
		"a;\nb 'c;\nd;":                     "begins with ' and never ends (line 2)",
		"a $x$ b":                           "begins with $x$ and never ends",
		"a;\n\n/* b":                        "never ends (line 3)",
		"a;\nb (c;\nd;":                     "never closed (line 2)",
		"COPY t FROM stdin;\n1\n":           `no \. at its end: COPY t`,
		"\\i other.sql":                     `not simulated: \i other.sql`,
		"a; -- doneCREATE UNIQUE INDEX u;":  "put a newline between the files",
		"\xff\xfeC\x00R\x00E\x00A\x00T\x00": "must be UTF-8",
	} {
		if _, err := sqlscript.Split(script, sqlscript.PostgreSQL); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", script, err, want)
		}
	}
}
