package simsql_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/internal/testkit/realmysql"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simsql"
)

func TestDriverCarriesBeginWithTheFirstStatement(t *testing.T) {
	db, sent := recording(t, "CREATE TABLE t (id INT PRIMARY KEY)")
	for _, end := range []func(*sql.Tx) error{(*sql.Tx).Commit, (*sql.Tx).Rollback} {
		for _, statements := range []int{0, 2} {
			tx, err := db.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelSerializable, ReadOnly: true})
			if err != nil {
				t.Fatal(err)
			}
			for i := range statements {
				want(t, "result", observe(t.Context(), tx, "SELECT ?", i), fmt.Sprintf("(%d)", i))
			}
			want(t, "ending", end(tx), nil)
		}
	}
	const body = "[SELECT ? i:0 begin:BEGIN SERIALIZABLE READ ONLY] [SELECT ? i:1]"
	want(t, "sent", fmt.Sprint(*sent), "["+body+" [COMMIT] "+body+" [ROLLBACK]]")
}

func TestDriverNeverResendsAndDropsABrokenConnection(t *testing.T) {
	var dials, calls, closed int
	db := open(t, func() wire.Stream {
		dials++
		return &funcLink{close: func() { closed = dials }, call: func(context.Context, wire.Command) (wire.Value, error) {
			calls++
			return wire.Value{}, wire.ErrTimeout
		}}
	})
	for i := 1; i <= 2; i++ {
		_, err := db.Exec("DELETE FROM t")
		want(t, "error", err, mysql.ErrInvalidConn)
		want(t, "dials, calls and closes", [3]int{dials, calls, closed}, [3]int{i, i, i})
	}
}

func TestDriverReturnsMySQLErrors(t *testing.T) {
	_, err := openDirect(t, "CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1)").Exec("INSERT INTO t VALUES (1)")
	want(t, "error", fmt.Sprintf("%T %[1]v", err), "*mysql.MySQLError Error 1062 (23000): Duplicate entry '1' for key 't.PRIMARY'")
}

// A driver that missed either context would leave database/sql on a mutex, and the bubble would hang.
func TestDriverWatchesBothContexts(t *testing.T) {
	for _, ends := range []string{"statement", "transaction"} {
		synctest.Test(t, func(t *testing.T) {
			closed := make(chan struct{}, 4)
			db := open(t, func() wire.Stream {
				return &funcLink{close: func() { closed <- struct{}{} }, call: func(ctx context.Context, _ wire.Command) (wire.Value, error) {
					<-ctx.Done()
					return wire.Value{}, ctx.Err()
				}}
			})
			contexts := map[string]context.Context{"statement": background, "transaction": background}
			limited, cancel := context.WithTimeout(background, time.Second)
			defer cancel()
			contexts[ends] = limited
			tx, err := db.BeginTx(contexts["transaction"], nil)
			if err != nil {
				t.Fatal(err)
			}
			_, err = tx.ExecContext(contexts["statement"], "DELETE FROM t")
			want(t, "the "+ends+"'s deadline ends the statement", errors.Is(err, context.DeadlineExceeded) || errors.Is(err, mysql.ErrInvalidConn), true)
			want(t, "commit fails", tx.Commit() != nil, true)
			<-closed
		})
	}
}

// droppable is a database whose connections the test can drop, as a server would.
func droppable(t *testing.T, options string) (db *sql.DB, drop func()) {
	d := openDirectAs(t, realmysql.MySQL, "", options)
	var links []*funcLink
	db = openWith(t, options, func() wire.Stream {
		links = append(links, &funcLink{call: d.dial().Call})
		return links[len(links)-1]
	})
	return db, func() {
		for _, l := range links {
			l.dropped = true
		}
	}
}

func TestDriverReplacesADroppedConnection(t *testing.T) {
	db, drop := droppable(t, "")
	want(t, "first Ping", db.Ping(), nil)
	drop()
	want(t, "Ping through the pool", db.Ping(), nil)

	pinned, _ := connect(t, db)
	defer pinned.Close()
	drop()
	want(t, "Ping on a pinned connection", pinned.PingContext(background), mysql.ErrInvalidConn)
	want(t, "the next Ping", pinned.PingContext(background), driver.ErrBadConn)

	db, drop = droppable(t, "checkConnLiveness=false")
	want(t, "first Ping", db.Ping(), nil)
	drop()
	want(t, "Ping without the check", db.Ping(), mysql.ErrInvalidConn)
}

func TestDriverReadTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := openWith(t, "readTimeout=3s", func() wire.Stream {
			return &funcLink{call: func(ctx context.Context, _ wire.Command) (wire.Value, error) {
				<-ctx.Done()
				return wire.Value{}, ctx.Err()
			}}
		})
		began := time.Now()
		want(t, "result", observe(background, db, "SELECT GET_LOCK('a', 10)"), "invalid connection")
		want(t, "waited", time.Since(began), 3*time.Second)
	})
}

func TestOptionsSetEverySession(t *testing.T) {
	const options = "transaction_isolation=%27READ-COMMITTED%27&innodb_lock_wait_timeout=2&time_zone=%27%2B00:00%27"
	locksim.Check(t, locksim.Program{Database: simsql.MySQLWith(twoRows, options), Processes: 1, Faults: &sim.Faults{},
		Invariants: only("(2) 1 (1) 1 error 1205 2s"),
		Run: func(ctx context.Context, p *sim.Process) error {
			tx, err := p.SQL().BeginTx(ctx, nil)
			if err != nil {
				return err
			}
			began := time.Now()
			p.Effect(strings.Join([]string{observe(ctx, tx, "SELECT COUNT(*) FROM t"), observe(ctx, p.SQL(), "DELETE FROM t WHERE id = 5"),
				observe(ctx, tx, "SELECT COUNT(*) FROM t"), observe(ctx, tx, "DELETE FROM t"), observe(ctx, p.SQL(), "DELETE FROM t WHERE id = 1"),
				time.Since(began).Round(time.Second).String()}, " "))
			return tx.Commit()
		}})
}

// The driver sends nothing of its own that is a step, and the same text from the code is one.
func TestOnlyTheCodesStatementsAreSteps(t *testing.T) {
	d := openDirect(t, twoRows)
	var sent []string
	db := openWith(t, "maxAllowedPacket=0&time_zone=UTC&autocommit=1", func() wire.Stream {
		link := d.dial()
		return &funcLink{call: func(ctx context.Context, c wire.Command) (wire.Value, error) {
			sent = append(sent, strings.Join(c, "|"))
			return link.Call(ctx, c)
		}}
	})
	for _, query := range []string{"SET TRANSACTION ISOLATION LEVEL SERIALIZABLE", "START TRANSACTION", "ROLLBACK"} {
		sent = nil
		want(t, query, observe(background, db, query)+" "+fmt.Sprint(sent), "0 ["+query+"|set:autocommit = 1|set:time_zone = UTC]")
	}
}

func TestLongArgumentsAndResults(t *testing.T) {
	for _, size := range []int{250, 251, 70_000, effort.Size(100_000, 1<<24)} {
		db, text := openDirectAs(t, realmysql.MySQL, "", fmt.Sprint("maxAllowedPacket=", 1000+2*size)), strings.Repeat("x", size)
		var echo string
		want(t, "error", db.QueryRow("SELECT ?, ?", text, 1).Scan(&echo, new(int)), nil)
		want(t, fmt.Sprint(size, " bytes come back"), echo == text, true)
	}
}
