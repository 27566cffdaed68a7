package simsql_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/locksim/locksim/sim/simsql"
)

func wantError(t *testing.T, what string, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("%s: got error %v, want one with %q", what, err, part)
		}
	}
}

func TestStatementsAreRefusedByName(t *testing.T) {
	server := start(t, twoRows)
	for query, name := range map[string]string{
		"SELECT * FROM t JOIN t AS u":                           "JOIN",
		"UPDATE t, t AS u SET t.v = 1":                          "JOIN",
		"SELECT * FROM t WHERE id IN (SELECT v FROM t)":         "subquery",
		"SELECT * FROM (SELECT 1) AS u":                         "subquery",
		"SELECT v FROM t GROUP BY v":                            "GROUP BY",
		"SELECT DISTINCT v FROM t":                              "DISTINCT",
		"SELECT 1 UNION SELECT 2":                               "UNION",
		"SELECT GET_LOCK('a', 1) FROM t":                        "GET_LOCK anywhere but",
		"SELECT NULLIF(GET_LOCK('a', 0), 0)":                    "evaluates twice",
		"UPDATE t SET v = 1 WHERE LAST_INSERT_ID(id) AND v = 2": "call it in SET",
		"SELECT GET_LOCK('a')":                                  "GET_LOCK with 1 arguments",
		"SELECT '9007199254740993' + 1":                         "floating point",
		"SELECT 0x31 + 1":                                       "hexadecimal",
		"SELECT * FROM information_schema.processlist":          "information_schema.processlist",
		"SELECT table_rows FROM information_schema.tables":      "column table_rows",
		"DELETE FROM information_schema.tables":                 "writing to",
		"SELECT 1 FROM information_schema.tables FOR UPDATE":    "locking read",
		"SELECT EXISTS (SELECT 1 FROM t), 2":                    "subquery",
		"SHOW VARIABLES":                                        "SHOW",
		"SET @@transaction_isolation = 'SERIALIZABLE'":          "transaction_isolation",
		"ALTER TABLE t ADD w INT":                               "outside the schema",
		"SELECT * FROM t WHERE id = 9 AND RAND() > 0":           "RAND",
		"SELECT * FROM t WHERE v LIKE 'a'":                      "LIKE",
		"SELECT * FROM t FORCE INDEX (x)":                       "index hint",
		"SELECT id, COUNT(*) FROM t":                            "beside an aggregate",
		"SELECT MIN(id), MAX(id) FROM t FOR UPDATE":             "several MIN or MAX",
		"SELECT NOW() + INTERVAL 1 MONTH":                       "MONTH",
		"SELECT NOW() - 1":                                      "DATETIME as a number",
		"SELECT 1 / 0":                                          "division by zero",
		"SELECT 9223372036854775807 + 1":                        "63 bits",
		"SELECT 'é' = 'e'":                                      "non-ASCII",
		"SELECT @x":                                             "variable @x",
		"SELECT LAST_INSERT_ID()":                               "has not set it",
		"SELECT ?":                                              "0 arguments were given for 1",
		"INSERT INTO t SELECT * FROM t":                         "INSERT ... SELECT",
		"INSERT INTO t (id, v) VALUES (2, id)":                  "a column in VALUES",
		"INSERT INTO t VALUES (2)":                              "number of values",
		"INSERT IGNORE INTO t (id) VALUES (NULL)":               "INSERT IGNORE",
		"UPDATE IGNORE t SET v = 1":                             "UPDATE IGNORE",
		"DROP TABLE t":                                          "DROP TABLE outside the schema",
		"TRUNCATE TABLE t":                                      "TRUNCATE",
		"LOCK TABLES t WRITE":                                   "LOCK TABLES",
		"SAVEPOINT a":                                           "SAVEPOINT",
		"COMMIT AND CHAIN":                                      "AND CHAIN",
		"SET autocommit = 0":                                    "autocommit",
		"SET GLOBAL TRANSACTION ISOLATION LEVEL SERIALIZABLE":   "global",
		"SELEC 1":                  "syntax error",
		"SELECT 1; SELECT 2":       "more than one statement",
		"":                         "empty",
		"SELECT * FROM u":          "unknown table u",
		"SELECT w FROM t":          "unknown column w",
		"SELECT MAX(w)":            "unknown column w",
		"DELETE FROM t ORDER BY w": "unknown column w",
	} {
		_, err := server.Apply(run(0, noon, query))
		wantError(t, query, err, name, query)
	}
}

func TestTheZeroTimeIsRefused(t *testing.T) {
	_, err := start(t, twoRows).Apply(run(0, noon, "UPDATE t SET at = ?", "s:0000-00-00"))
	wantError(t, "time.Time{}", err, `"0000-00-00" as a DATETIME`)
}

func TestSchemaSpellingMakesNoDifference(t *testing.T) {
	plain := start(t, "CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(9)); INSERT INTO t VALUES (1, 'a;b')")
	ornate := start(t, "\ufeff-- one; two\r\n\r\nDROP TABLE IF EXISTS t;;\r\ncreate table `T` (\r\n`ID` int(11) not null, # it's the key\r\n"+
		"s Varchar(9) /* ; */, primary key (`id`)\r\n) engine=innodb default charset=utf8mb4;\r\n\r\ninsert into t (Id, S) values (1, 'a;b');\r\n-- end")
	want(t, "rows", strings.ToLower(fmt.Sprint(ornate.Entries())), fmt.Sprint(plain.Entries()))
}

func TestBadOptionsNameTheirCause(t *testing.T) {
	for options, cause := range map[string]string{
		"clientFoundRows":          "name=value",
		"root@/db?parseTime=true":  "what follows the ?",
		"clientFoundRows=maybe":    "maybe",
		"clientfoundrows=true":     "clientfoundrows",
		"strict=true":              "strict",
		"timeTruncate=soon":        "soon",
		"columnsWithAlias=true":    "columnsWithAlias",
		"collation=utf8mb4_bin":    "utf8mb4_bin",
		"autocommit=0":             "autocommit",
		"wait_timeout=5":           "wait_timeout",
		"time_zone=%27%2B02:00%27": "time_zone",
	} {
		_, err := simsql.MySQLWith("", options).Start(noon)
		wantError(t, options, err, "options: ", cause)
	}
}

func TestThereIsOneDatabase(t *testing.T) {
	named := play(t, "CREATE TABLE shop.t (id INT)", "A: SELECT COUNT(shop.t.id), DATABASE() FROM shop.t => A (0, 'shop')")
	_, err := named.Apply(run(0, noon, "SELECT * FROM other.t"))
	wantError(t, "another database", err, "unknown database other")

	unnamed := play(t, "CREATE TABLE t (id INT)", "A: INSERT INTO `shop`.`t` VALUES (1)\nB: SELECT * FROM t => B (1)")
	_, err = unnamed.Apply(run(0, noon, "SELECT * FROM other.t"))
	wantError(t, "two names", err, "second database, other beside shop")
}
