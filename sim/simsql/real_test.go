package simsql_test

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/testkit/realmysql"
)

// backend is a database with one connection, whose clock the test sets.
type backend struct {
	*sql.DB
	setClock  func(sinceNoon time.Duration)
	isMariaDB bool
}

type opener func(t *testing.T, schema string, options ...string) backend

var onAll = map[string]func(*testing.T, opener){
	"statements": testStatements, "arguments": testArguments, "first try": testFirstTry, "second try": testSecondTry,
	"lease": testLease, "tick row": testTickRow, "tick retry": testTickRetry, "shipped": testShipped,
	"result types": testResultTypes, "fine times": testFineTimes, "text and numbers": testTextAndNumbers, "duplicates": testDuplicates,
	"unread rows": testUnreadRows, "options": testOptions, "migrations": testMigrations, "dumps": testDumps, "application": testApplication,
	"collations": testCollations, "row lock": testRowLock, "named lock": testNamedLock,
}

func TestOnSimulator(t *testing.T) {
	for product := range simulated {
		for name, test := range onAll {
			t.Run(string(product)+"/"+name, func(t *testing.T) {
				test(t, func(t *testing.T, schema string, options ...string) backend {
					d := openDirectAs(t, product, schema, strings.Join(options, "&"))
					return backend{DB: d.DB, isMariaDB: product == realmysql.MariaDB, setClock: func(since time.Duration) { d.now = noon.Add(since) }}
				})
			})
		}
	}
}

func TestOnRealServers(t *testing.T) {
	realmysql.Each(t, func(t *testing.T, server *realmysql.Server) {
		for name, test := range onAll {
			t.Run(name, func(t *testing.T) { test(t, realOpener(server)) })
		}
		t.Run("races", func(t *testing.T) { testRaces(t, server) })
		t.Run("ended sessions", func(t *testing.T) { testEndedSessions(t, server) })
		t.Run("random transactions", func(t *testing.T) { testRandomTransactions(t, server) })
		t.Run("random named locks", func(t *testing.T) { testRandomNamedLocks(t, server) })
		t.Run("abandoned transaction", func(t *testing.T) { testAbandonedTransaction(t, server) })
		t.Run("read-only", func(t *testing.T) { testReadOnly(t, server) })
	})
}

func realOpener(server *realmysql.Server) opener {
	return func(t *testing.T, schema string, options ...string) backend {
		db := server.Database(t, schema, strings.Join(options, "&"))
		db.SetMaxOpenConns(1)
		b := backend{DB: db, isMariaDB: server.Product == realmysql.MariaDB, setClock: func(since time.Duration) {
			if _, err := db.Exec(fmt.Sprintf("SET timestamp = %.3f", float64(noon.Add(since).UnixMilli())/1000)); err != nil {
				t.Fatal(err)
			}
		}}
		b.setClock(0)
		return b
	}
}

// expect runs a statement whose result is the same on all servers, or is written "MySQL's | MariaDB's".
func (b backend) expect(t *testing.T, result, query string, args ...any) {
	t.Helper()
	want(t, query, observe(background, b, query, args...), b.pick(result))
}

func (b backend) pick(result string) string {
	onMySQL, onMariaDB, differs := strings.Cut(result, " | ")
	if differs && b.isMariaDB {
		return strings.TrimSpace(onMariaDB)
	}
	return strings.TrimSpace(onMySQL)
}

func testStatements(t *testing.T, open opener) {
	db := open(t, `
		CREATE TABLE item (
			id BIGINT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(4) NOT NULL UNIQUE, n INT UNSIGNED NOT NULL DEFAULT 7, flag BOOL,
			made DATETIME DEFAULT CURRENT_TIMESTAMP, touched TIMESTAMP(3) DEFAULT NOW(3) ON UPDATE NOW(3),
			state ENUM('new', 'old') DEFAULT 'new');
		CREATE TABLE pair (a INT, b VARCHAR(4) COLLATE utf8mb4_bin, owner CHAR(4), v INT, PRIMARY KEY (a, b));
		CREATE INDEX by_owner ON pair (owner)`)
	db.setClock(250 * time.Millisecond)
	file, err := os.ReadFile("testdata/statements.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(file)) {
		if query, result, ok := strings.Cut(line, " =>"); ok {
			db.expect(t, result, query)
		}
	}
}

func testArguments(t *testing.T, open opener) {
	db := open(t, "CREATE TABLE t (id INT PRIMARY KEY, s TEXT, b VARBINARY(4), ok BOOL, at DATETIME(3), n BIGINT UNSIGNED)")
	insert, err := db.Prepare("INSERT INTO t VALUES (?, ?, ?, ?, ? + INTERVAL ? SECOND, ?)")
	if err != nil {
		t.Fatal(err)
	}
	defer insert.Close()
	tokyo := noon.Add(123456789).In(time.FixedZone("", 9*3600))
	_, err1 := insert.Exec(1, "it's ?", []byte{0, 255}, true, tokyo, 1.5, uint64(1)<<62)
	_, err2 := insert.Exec(2, sql.NullString{}, []byte(nil), nil, sql.NullTime{}, 0, (*int)(nil))
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	want := "(1 it's ? \x00\xff 1 12:00:01.623 4611686018427387904) (2 NULL NULL NULL NULL NULL)"
	if got := observe(background, db, "SELECT * FROM t ORDER BY id LIMIT ?", 5); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	var at sql.NullTime
	if err := db.QueryRow("SELECT at FROM t WHERE at > ?", tokyo).Scan(&at); err != nil || at.Time != noon.Add(1623*time.Millisecond) {
		t.Errorf("got %v, %v", at, err)
	}
}
