package simsql_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/locksim/locksim/internal/testkit/realmysql"
	"github.com/locksim/locksim/sim/simsql"
)

func readFile(t *testing.T, name string) string {
	t.Helper()
	file, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(file)
}

func testMigrations(t *testing.T, open opener) {
	db := open(t, readFile(t, "testdata/migrations.sql"))
	db.expect(t, "(locks) (runs)", "SHOW TABLES")
	db.expect(t, "(1 a 0 x 5) (2 b 0 NULL 5)", "SELECT * FROM locks ORDER BY id")
	db.expect(t, "1, id 40", "INSERT INTO locks (resource, token) VALUES ('A', 1)")
	db.expect(t, "(40 A 1 nobody 5)", "SELECT * FROM locks WHERE token = 1")
	db.expect(t, "error 1062", "INSERT INTO locks (resource, token) VALUES ('a', 2)")
	db.expect(t, "error 1364", "INSERT INTO locks (resource) VALUES ('c')")
	db.expect(t, "(by_token token) (one_each resource) (PRIMARY id)",
		"SELECT index_name, column_name FROM information_schema.statistics WHERE table_schema = DATABASE() AND table_name = 'locks' ORDER BY 2 DESC")
	db.expect(t, "(0 zero)", "SELECT * FROM runs")
	db.expect(t, "1, id 1", "INSERT INTO runs VALUES (0, 'one')")
}

// testDumps loads what mysqldump --databases and mariadb-dump wrote for the same two tables.
func testDumps(t *testing.T, open opener) {
	for _, name := range []string{"testdata/mysqldump.sql", "testdata/mariadb-dump.sql"} {
		// Each test has a database of its own, and the first line is for the mariadb client.
		dump := strings.NewReplacer("USE `app`;", "", `/*M!999999\- enable the sandbox mode */`, "").Replace(readFile(t, name))
		db := open(t, dump)
		db.expect(t, "(free NULL 0) (settle a'b 3)", "SELECT name, owner, token FROM locks ORDER BY name")
		db.expect(t, "(x;\ny /* z */)", "SELECT note FROM runs WHERE job = 'a'")
		db.expect(t, "1, id 3", "INSERT INTO runs (job) VALUES ('A')")
	}
}

func TestDumpsLoadAsTheyAreSaved(t *testing.T) {
	for _, name := range []string{"testdata/mysqldump.sql", "testdata/mariadb-dump.sql", "testdata/migrations.sql", "testdata/shop.sql"} {
		dump := readFile(t, name)
		fromWindows := "\ufeff" + strings.ReplaceAll(dump, "\n", "\r\n")
		want(t, name, fmt.Sprint(start(t, fromWindows).Entries()), fmt.Sprint(start(t, dump).Entries()))
	}
	play(t, strings.ReplaceAll(readFile(t, "testdata/mysqldump.sql"), "`app`", "`shop`"), "A: SELECT DATABASE(), COUNT(*) FROM shop.locks => A ('shop', 2)")
}

func TestSchemaForms(t *testing.T) {
	const table = "CREATE TABLE t (s VARCHAR(9) PRIMARY KEY);\n"
	for schema, script := range map[string]string{
		"-- +goose Up\n" + table + "-- +goose Down\nDROP TABLE t;\n-- +goose Up\nINSERT INTO t VALUES ('a')":                            "A: SELECT * FROM t => A ('a')",
		"-- migrate:up\n" + table + "-- migrate:down\nDROP TABLE t":                                                                     "A: SELECT * FROM t => A no rows",
		"CREATE DATABASE d COLLATE utf8mb4_bin; USE d;" + table:                                                                         "A: INSERT INTO t VALUES ('a'), ('A') => A 2 rows changed",
		"SET @@GLOBAL.GTID_PURGED=/*!80000 '+'*/ 'a:1-2,\nb:3'; SET @@SESSION.SQL_LOG_BIN= 0;" + table:                                  "A: SELECT * FROM t => A no rows",
		table + "SET @OLD_AUTOCOMMIT=@@AUTOCOMMIT, @@AUTOCOMMIT=0; INSERT INTO t VALUES (0x6162); COMMIT":                               "A: SELECT * FROM t => A ('ab')",
		"-- +goose Up\nCREATE TABLE t (s VARCHAR(9));\n-- +goose Down\nDROP TABLE t;" + "-- +goose Up\nCREATE UNIQUE INDEX u ON t (s);": "A: INSERT INTO t VALUES ('a'), ('a') => A error 1062: duplicate key",
		table + "BEGIN; INSERT INTO t VALUES ('a'); ROLLBACK; INSERT INTO t VALUES ('b')":                                               "A: SELECT * FROM t => A ('b')",
		table + "BEGIN; INSERT INTO t VALUES ('a'); CREATE INDEX i ON t (s) ALGORITHM=INPLACE LOCK=NONE":                                "A: SELECT * FROM t => A ('a')",
	} {
		play(t, schema, script)
	}
}

// shopAnswers are statements that nothing which is left out of testdata/shop.sql affects, with their results.
var shopAnswers = [][2]string{
	{"UPDATE locks SET owner = 'A', until = NOW(6) WHERE name = 'settle' AND until < NOW(6)", "1"},
	{"SELECT id, name FROM customers", "(1 Zoë)"},
	{"UPDATE customers SET name = 'Zoe' WHERE id = 1", "1"},
	{"UPDATE orders SET state = 'paid' WHERE id = 1 AND state = 'new'", "1"},
	{"SELECT quantity FROM orders WHERE customer_id = 1 FOR UPDATE", "(2)"},
	{"DELETE FROM orders WHERE id = 1", "1"},
	{"INSERT INTO jobs (owner, trace) VALUES ('A', 'x')", "1, id 2"},
	{"UPDATE jobs SET owner = 'B' WHERE owner IS NULL", "1"},
	{"INSERT INTO stock VALUES (2, 1)", "1"},
	{"SELECT COUNT(*) FROM audit", "(0)"},
	{"SHOW TABLES LIKE 'un%'", "(unpaid)"},
}

func testApplication(t *testing.T, open opener) {
	db := open(t, readFile(t, "testdata/shop.sql"))
	for _, c := range shopAnswers {
		db.expect(t, c[1], c[0])
	}
}

func TestAnApplicationsDumpLoads(t *testing.T) {
	for name, product := range map[string]realmysql.Product{
		"shop.sql": realmysql.MySQL, "shop-mysqldump.sql": realmysql.MySQL, "shop-mariadb-dump.sql": realmysql.MariaDB,
	} {
		db := openDirectAs(t, product, readFile(t, "testdata/"+name), "")
		for _, c := range shopAnswers {
			want(t, name+": "+c[0], observe(background, db, c[0]), c[1])
		}
		for query, cause := range map[string]string{
			"SELECT * FROM unpaid":                                               "a view",
			"SELECT id FROM hits":                                                "PARTITION",
			"SELECT id FROM places":                                              "MyISAM",
			"SELECT id FROM sessions":                                            "the event nightly",
			"SELECT * FROM customers":                                            "column born of customers: the column type DATE",
			"SELECT id FROM orders WHERE total > 1":                              "generated column",
			"UPDATE jobs SET weight = 2":                                         "DOUBLE",
			"INSERT INTO jobs (owner) VALUES ('A')":                              "UUID",
			"INSERT INTO jobs (payload, trace) VALUES ('{}', '')":                "jobs",
			"SELECT id FROM jobs ORDER BY run_at LIMIT 1":                        "the key newest",
			"SELECT id FROM orders WHERE state = 'new' FOR UPDATE":               "the key by_state",
			"INSERT INTO customers (email) VALUES ('a')":                         "the key by_email",
			"UPDATE customers SET email = 'a' WHERE id = 1":                      "the key by_email",
			"DELETE FROM customers WHERE id = 1":                                 "FOREIGN KEY from orders to customers",
			"UPDATE customers SET id = 2 WHERE id = 1":                           "FOREIGN KEY from orders to customers",
			"UPDATE orders SET customer_id = 2":                                  "FOREIGN KEY from orders to customers",
			"UPDATE orders SET quantity = 0":                                     "CHECK constraint not_empty",
			"UPDATE stock SET amount = 1":                                        "the trigger log_stock",
			"INSERT INTO stock VALUES (1, 1) ON DUPLICATE KEY UPDATE amount = 2": "the trigger log_stock",
			"SELECT twice(1)":                                                    "TWICE",
			"SELECT 1 FROM information_schema.columns WHERE table_name = 'hits'": "PARTITION",
		} {
			_, err := db.server.Apply(run(0, noon, query))
			wantError(t, name+": "+query, err, cause)
		}
	}
}

// Each schema makes the tables t and u. It leaves u usable, and t only if no cause is given.
func TestWhatIsNotSimulatedAffectsOnlyItsTables(t *testing.T) {
	const tables, row = "CREATE TABLE t (id INT PRIMARY KEY, at TIMESTAMP);\nCREATE TABLE u (id INT PRIMARY KEY);\n", "INSERT INTO t (id) VALUES (1);"
	for rest, cause := range map[string]string{
		"\n-- c\nALTER TABLE t\nENGINE=MyISAM":                                                                             "not simulated: ALTER TABLE t ENGINE=MyISAM (line 5)",
		"ALTER TABLE t ENGINE=InnoDB, ROW_FORMAT=DYNAMIC":                                                                  "",
		"ALTER TABLE t ADD s TEXT, ADD FULLTEXT words (s); DROP INDEX words ON t":                                          "",
		"SET @s = IF(1, 'ALTER TABLE t ADD n INT', 'DO 0'); PREPARE p FROM @s; EXECUTE p; DEALLOCATE PREPARE p":            "run from a string",
		"CREATE TABLE v (id INT, FOREIGN KEY (id) REFERENCES t (id)); ALTER TABLE v DROP FOREIGN KEY v_ibfk_1":             "",
		"ALTER TABLE t NO SUCH CLAUSE":                                                                                     "syntax error",
		"ALTER TABLE t ENGINE=MyISAM; DROP TABLE t; CREATE TABLE t (id INT)":                                               "",
		"DROP TABLE t; CREATE TABLE t LIKE u":                                                                              "DDL other than",
		"DROP TABLE t; CREATE TABLE t (id DATE PRIMARY KEY)":                                                               "the key PRIMARY",
		"CREATE TABLE v (id INT) ENGINE=MEMORY; RENAME TABLE t TO w, v TO t":                                               "MEMORY",
		"UPDATE t SET id = (SELECT MAX(id) FROM u)":                                                                        "",
		row + "UPDATE t SET id = (SELECT MAX(id) FROM u)":                                                                  "subquery",
		row + "UPDATE t JOIN u USING (id) SET t.id = 2":                                                                    "JOIN",
		"INSERT INTO t (id) SELECT id FROM u":                                                                              "INSERT ... SELECT",
		"SET time_zone = '+02:00';" + row + "INSERT INTO u VALUES (1)":                                                     "time zone +02:00",
		"SET GLOBAL max_connections = 500, @a = 1; GRANT ALL ON *.* TO someone":                                            "",
		"CREATE PROCEDURE p() DELETE FROM t":                                                                               "",
		"CREATE PROCEDURE p() DELETE FROM t; CALL p()":                                                                     "stored routine",
		"CREATE TABLE v (id INT); CREATE TRIGGER g AFTER INSERT ON v FOR EACH ROW DELETE FROM t; INSERT INTO v VALUES (1)": "trigger g",
		"CREATE TRIGGER g AFTER DELETE ON t FOR EACH ROW DO 0":                                                             "trigger g",
		"CREATE TRIGGER g AFTER DELETE ON t FOR EACH ROW DO 0; DROP TRIGGER g":                                             "",
		"CREATE TABLE v (id INT, FOREIGN KEY (id) REFERENCES t (id)) PARTITION BY HASH (id)":                               "FOREIGN KEY from v to t",
		"CREATE TABLE v (id INT); ALTER TABLE v ADD CONSTRAINT f FOREIGN KEY (id) REFERENCES t (id)":                       "FOREIGN KEY from v to t",
		"CREATE TABLE v (id INT, CONSTRAINT f FOREIGN KEY (id) REFERENCES t (id)); ALTER TABLE v DROP FOREIGN KEY f":       "",
		"ALTER TABLE t ADD total DECIMAL(9, 2) NOT NULL DEFAULT 0, ADD KEY (total)":                                        "",
		"USE a; CREATE DATABASE b; USE b; DROP TABLE IF EXISTS t; CREATE TABLE t (id INT); INSERT INTO t VALUES (1)":       "",
	} {
		server := start(t, tables+rest)
		_, err := server.Apply(run(0, noon, "DELETE FROM u"))
		want(t, rest+": the other table", err, nil)
		if _, err = server.Apply(run(0, noon, "DELETE FROM t")); cause == "" {
			want(t, rest, err, nil)
		} else {
			wantError(t, rest, err, cause)
		}
	}
}

func TestAnInsertThatLeavesAForeignKeyNullIsNotAffected(t *testing.T) {
	server := play(t, "CREATE TABLE u (id INT PRIMARY KEY); CREATE TABLE t (id INT, u INT DEFAULT NULL, FOREIGN KEY (u) REFERENCES u (id))",
		"A: INSERT INTO t (id) VALUES (1) => A 1 row changed")
	_, err := server.Apply(run(0, noon, "INSERT INTO t VALUES (2, DEFAULT), (3, 1)"))
	wantError(t, "a row with a parent", err, "FOREIGN KEY from t to u")
}

func TestBadSchemasNameTheirCause(t *testing.T) {
	for schema, cause := range map[string]string{
		"CREATE TABLE t (id INT":                                 "never closed",
		"CREAT TABLE t (id INT)":                                 "syntax error",
		"CREATE TABLE t (id INT, ID INT)":                        "defined twice",
		"CREATE TABLE t (id INT, KEY (x))":                       "unknown column x",
		"CREATE TABLE t (id INT AUTO_INCREMENT)":                 "must begin a key",
		"CREATE TABLE t (id INT NOT NULL DEFAULT NULL)":          "invalid DEFAULT",
		"CREATE TABLE t (id INT PRIMARY KEY, v INT PRIMARY KEY)": "two primary keys",
		"CREATE TABLE t (id INT); CREATE TABLE T (id INT)":       "already exists",
		"INSERT INTO t VALUES (1)":                               "unknown table t",
		"CREATE TABLE t (id INT);\nALTER TABLE t DROP v":         "unknown column v: ALTER TABLE t DROP v (line 2)",
		"SET GLOBAL sql_mode = ''":                               "global",
		"PREPARE s FROM @unknown; EXECUTE s":                     "EXECUTE",
		"BEGIN":                                                  "transaction open",

		"CREATE TABLE t (id INT UNIQUE); INSERT INTO t VALUES (1), (1)":                            "Duplicate entry '1'",
		"CREATE TABLE t (id INT); CREATE TABLE u (id INT)\nCREATE UNIQUE INDEX i ON t (id)":        "a semicolon is missing",
		"CREATE TABLE t (id INT); INSERT INTO t VALUES (1) CREATE UNIQUE INDEX i ON t (id)":        "a semicolon is missing",
		"CREATE TABLE t (id INT); CREATE VIEW v AS SELECT 1\nCREATE UNIQUE INDEX i ON t (id)":      "a semicolon is missing",
		"CREATE TABLE t (id INT); INSERT INTO t VALUES (1), (1); CREATE UNIQUE INDEX u ON t (id)":  "Duplicate entry '1' for key 't.u'",
		"CREATE TABLE t (id INT); INSERT INTO t VALUES (NULL); ALTER TABLE t ADD PRIMARY KEY (id)": "cannot be null",
	} {
		_, err := simsql.MySQL(schema).Start(noon)
		wantError(t, schema, err, cause)
	}
}

// The rows of a schema are loaded in bulk, which must come to the same as running its statements one by one.
func TestLoadingRowsIsRunningTheirStatements(t *testing.T) {
	for seed := range uint64(12) {
		g := newGenerator(seed)
		schema, next := "CREATE TABLE t "+g.shape, 0
		db := openDirect(t, schema)
		for range 12 {
			query := g.numbers(g.pick("DELETE FROM t WHERE k % 7 = #", "UPDATE t SET v = #, k = -k WHERE id % 7 = #", "INSERT", "INSERT IGNORE"))
			if strings.HasPrefix(query, "INSERT") {
				query += " INTO t VALUES "
				for range 1 + g.IntN(2)*g.IntN(150) {
					next++
					query += fmt.Sprintf("(%d, %d, 0),", next*37%2003, next)
				}
				query = strings.TrimSuffix(query, ",")
			}
			if _, err := db.Exec(query); err != nil {
				t.Fatal(err)
			}
			schema += ";" + query
		}
		loaded := openDirect(t, schema)
		for _, query := range []string{"SELECT * FROM t ORDER BY id", "SELECT id FROM t WHERE k > -500 ORDER BY k DESC"} {
			want(t, fmt.Sprint("seed ", seed, ": ", query), observe(background, loaded, query), observe(background, db, query))
		}
	}
}
