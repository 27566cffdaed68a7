package simsql_test

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"
)

// typed shows a value with the type in which the driver hands it over.
func typed(db backend, query string, args ...any) string {
	var v any
	if err := db.QueryRow(query, args...).Scan(&v); err != nil {
		return err.Error()
	}
	switch v := v.(type) {
	case time.Time:
		return "time " + v.Format("15:04:05.999999 MST")
	case []byte:
		return "text " + strings.TrimPrefix(string(v), "2025-03-03 ")
	default:
		return fmt.Sprint(v)
	}
}

func testResultTypes(t *testing.T, open opener) {
	db := open(t, "CREATE TABLE t (n INT, at DATETIME, s VARCHAR(30)); INSERT INTO t VALUES (1, '2025-03-03 12:00:00', '2025-03-03 12:00:00')")
	for expression, result := range map[string]string{
		"COALESCE(MAX(at), '1970-01-01 00:00:00')": "text 12:00:00",
		"IFNULL(at, 0)":                                     "text 12:00:00",
		"IF(n, at, s)":                                      "text 12:00:00",
		"CASE n WHEN 1 THEN at ELSE 'never' END":            "text 12:00:00",
		"COALESCE(MAX(at), NOW(), NULL)":                    "time 12:00:00 UTC",
		"COALESCE(at, ?)":                                   "time 12:00:00 UTC | text 12:00:00",
		"IF(0, at, ?)":                                      "time 12:00:00 UTC | text 12:00:00",
		"GREATEST(at, ?)":                                   "time 12:00:00 UTC",
		"GREATEST(at, '2025-03-03 12:00:01')":               "text 12:00:01 | time 12:00:01 UTC",
		"GREATEST(10, '9')":                                 "text 9 | 10",
		"NULLIF(at, NOW() + INTERVAL 1 DAY)":                "text 12:00:00 | time 12:00:00 UTC",
		"COALESCE(n, 2.50)":                                 "text 1.00",
		"?":                                                 "text 12:00:00",
		"COALESCE(?, 'never')":                              "text 12:00:00",
		"'2025-03-03 12:00:00' + INTERVAL 1 SECOND":         "text 12:00:01",
		"'2025-03-03 12:00:00.5' - INTERVAL 1 HOUR":         "text 11:00:00.500000 | text 11:00:00.5",
		"DATE_ADD('2025-03-03', INTERVAL 1 DAY)":            "text 2025-03-04",
		"TIMESTAMPADD(MINUTE, 1, '2025-03-03')":             "text 00:01:00",
		"? + INTERVAL 1 SECOND":                             "time 12:00:01 UTC | text 12:00:01",
		"UNIX_TIMESTAMP(?)":                                 "text 1741003200.000000 | 1741003200",
		"UNIX_TIMESTAMP(? + INTERVAL 1 SECOND)":             "text 1741003201.000000 | 1741003201",
		"UNIX_TIMESTAMP(?) DIV 60":                          "29016720",
		"UNIX_TIMESTAMP(s)":                                 "text 1741003200.000000",
		"UNIX_TIMESTAMP(COALESCE(at, '2020-01-01'))":        "text 1741003200.000000",
		"UNIX_TIMESTAMP(at)":                                "1741003200",
		"UNIX_TIMESTAMP('2025-03-03 12:00:00')":             "1741003200",
		"COALESCE(n, UNIX_TIMESTAMP(CURRENT_TIMESTAMP(3)))": "text 1.000",
	} {
		args := []any{noon}[:strings.Count(expression, "?")]
		want(t, expression, typed(db, "SELECT "+expression+" FROM t", args...), db.pick(result))
	}
	want(t, "midnight", typed(db, "SELECT ?", noon.Add(12*time.Hour)), "text 2025-03-04")
	for _, expression := range []string{"at + INTERVAL ? SECOND", "TIMESTAMPADD(SECOND, ?, at)"} {
		want(t, expression, typed(db, "SELECT UNIX_TIMESTAMP("+expression+") FROM t", 1), db.pick("text 1741003201.000000 | 1741003201"))
	}
}

func testFineTimes(t *testing.T, open opener) {
	db := open(t, "CREATE TABLE t (fine DATETIME(6) PRIMARY KEY, coarse DATETIME, literal DATETIME(6))")
	at := noon.Add(499999600)
	db.expect(t, "1", "INSERT INTO t VALUES (?, ?, '2025-03-03 12:00:00.4999996')", at, at)
	db.expect(t, "(12:00:00.5 12:00:01 12:00:00.5) | (12:00:00.499999 12:00:00 12:00:00.499999)", "SELECT * FROM t")
	db.expect(t, "(1)", "SELECT COUNT(*) FROM t WHERE fine = ? AND fine = '2025-03-03 12:00:00.4999996'", at)
	db.expect(t, "(0) | (1)", "SELECT COUNT(*) FROM t WHERE fine <= ?", at.Add(-200))
}

func testTextAndNumbers(t *testing.T, open opener) {
	db := open(t, "CREATE TABLE t (s VARCHAR(30) PRIMARY KEY, n BIGINT); INSERT INTO t VALUES ('1741003200000000001', 1741003200000000001)")
	const near = 1741003200000000002
	db.expect(t, "(1) | (0)", "SELECT COUNT(*) FROM t WHERE s = ?", near)
	db.expect(t, "(0)", "SELECT COUNT(*) FROM t WHERE s = ?", fmt.Sprint(near))
	db.expect(t, "(0)", "SELECT COUNT(*) FROM t WHERE n = ?", fmt.Sprint(near))
	for condition, count := range map[string]string{
		"s = #": "(1) | (0)", "s IN (5, #)": "(1) | (0)", "s < #": "(0) | (1)", "s = n + 1": "(1) | (0)", "n + 0 = '#'": "(1) | (0)",
		"n = '#'": "(0)", "'#' > n": "(1)", "CAST(s AS SIGNED) = #": "(0)",
	} {
		db.expect(t, count, "SELECT COUNT(*) FROM t WHERE "+strings.ReplaceAll(condition, "#", fmt.Sprint(near)))
	}
}

func testDuplicates(t *testing.T, open opener) {
	db := open(t, "CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT, KEY (a), UNIQUE (a, b)); INSERT INTO t VALUES (1, 2, 3)")
	for row, message := range map[string]string{
		"(1, 0, 0)": "'1' for key 't.PRIMARY' | '1' for key 'PRIMARY'",
		"(0, 2, 3)": "'2-3' for key 't.a_2' | '2-3' for key 'a_2'",
	} {
		_, err := db.Exec("INSERT INTO t VALUES " + row)
		want(t, row, fmt.Sprint(err), "Error 1062 (23000): Duplicate entry "+db.pick(message))
	}
}

func testUnreadRows(t *testing.T, open opener) {
	db := open(t, "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)")
	read := func(times int) func(*sql.Rows) {
		return func(rows *sql.Rows) {
			for range times {
				rows.Next()
			}
		}
	}
	for name, c := range map[string]struct {
		ctx    context.Context
		first  func(*sql.Rows)
		args   []any
		result string
	}{
		"unread":               {background, read(0), nil, "busy buffer"},
		"the last row is read": {background, read(1), nil, "busy buffer"},
		"with an argument":     {background, read(1), []any{2}, "driver: bad connection"},
		"with a context":       {t.Context(), read(1), nil, "driver: bad connection"},
		"read to the end":      {t.Context(), read(2), nil, "0"},
		"closed":               {t.Context(), func(rows *sql.Rows) { _ = rows.Close() }, nil, "0"},
	} {
		tx, err := db.Begin()
		if err != nil {
			t.Fatal(err)
		}
		rows, err := tx.QueryContext(c.ctx, "SELECT id FROM t")
		if err != nil {
			t.Fatal(err)
		}
		c.first(rows)
		got := observe(background, tx, "DELETE FROM t WHERE id = "+[]string{"2", "?"}[len(c.args)], c.args...)
		if c.result != "busy buffer" || got != "driver: bad connection" { // as older drivers say
			want(t, name, got, c.result)
		}
		want(t, name+": closing fails", rows.Close() != nil, c.result != "0")
		want(t, name+": the connection is lost", tx.Commit() != nil, c.result != "0")
	}
}

func testOptions(t *testing.T, open opener) {
	const schema = "CREATE TABLE t (id INT PRIMARY KEY, v INT, at DATETIME(3)); INSERT INTO t VALUES (1, 0, '2025-03-03 12:00:00'), (2, 1, NULL)"
	db := open(t, schema, "clientFoundRows=true")
	db.expect(t, "1", "UPDATE t SET v = 0 WHERE id = 1")
	db.expect(t, "2", "UPDATE t SET v = 1")
	db.expect(t, "0", "UPDATE t SET v = 1 WHERE id = 3")
	db.expect(t, "1", "INSERT INTO t (id) VALUES (1) ON DUPLICATE KEY UPDATE v = 1")
	db.expect(t, "2", "INSERT INTO t (id) VALUES (1) ON DUPLICATE KEY UPDATE v = 2")
	db.expect(t, "0", "INSERT IGNORE INTO t (id) VALUES (1)")

	want(t, "parseTime=false", typed(open(t, schema, "parseTime=false"), "SELECT at FROM t"), "text 12:00:00.000")

	db = open(t, schema, "loc=Asia%2FTokyo", "timeTruncate=1s", "timeout=5s", "charset=utf8mb4,utf8", "tls=false")
	want(t, "a result in Tokyo", typed(db, "SELECT at FROM t"), "time 12:00:00 JST")
	want(t, "an argument in Tokyo", typed(db, "SELECT ?", sql.NullTime{Time: noon.Add(time.Millisecond), Valid: true}), "text 21:00:00")

	db = open(t, schema, "interpolateParams=true")
	want(t, "an interpolated time", typed(db, "SELECT UNIX_TIMESTAMP(?)", noon), "1741003200")
	const awkward = "it's  \\' ? -- \x00\n"
	db.expect(t, "("+awkward+" ? 8 NULL)", "SELECT ?, '?', 5 - ?, ?", awkward, -3, nil)
}

func testCollations(t *testing.T, open opener) {
	db := open(t, `CREATE TABLE t (plain VARCHAR(4) PRIMARY KEY, general VARCHAR(4) COLLATE utf8mb4_general_ci, old VARCHAR(4) CHARSET latin1);
		INSERT INTO t VALUES ('a', 'a', 'a'), ('_', '_', '_'), ('-', '-', '-'), ('1', '1', '1'), (':', ':', ':')`)
	db.expect(t, "(_) (-) (:) (1) (a) | (-) (1) (:) (a) (_)", "SELECT plain FROM t ORDER BY plain")
	db.expect(t, "(-) (1) (:) (a) (_)", "SELECT general FROM t ORDER BY general")
	db.expect(t, "(0 1 1) | (1 1 1)", "SELECT plain = 'A ', general = 'A ', old = 'A ' FROM t WHERE plain = 'A'")
	db.expect(t, "1 | error 1062", "INSERT INTO t (plain) VALUES (?)", "a ")
}
