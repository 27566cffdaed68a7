package postgres_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/sim/simpg/internal/realpg"
)

// genuine drives a real server as simulated does the simulator.
type genuine struct {
	t       *testing.T
	dsn     string
	admin   *pgconn.PgConn
	conns   map[byte]*pgconn.PgConn
	pending map[byte]chan string
	answers map[byte]string

	cachesBatches bool // their statements are not prepared first
}

func attach(t *testing.T, dsn, schema string) *genuine {
	g := &genuine{t, dsn, realpg.Connect(t, dsn), map[byte]*pgconn.PgConn{}, map[byte]chan string{}, map[byte]string{}, false}
	g.reset(schema)
	return g
}

func (g *genuine) reset(schema string) {
	g.t.Helper()
	if _, err := g.admin.Exec(g.t.Context(), "DROP SCHEMA public CASCADE; CREATE SCHEMA public;"+schema).ReadAll(); err != nil {
		g.t.Fatal(err)
	}
}

func (g *genuine) results(conn *pgconn.PgConn, sql string) ([]*pgconn.Result, error) {
	ctx := context.Background()
	if sql, ok := strings.CutPrefix(sql, prepare); ok {
		_, err := conn.Prepare(ctx, "", sql, nil)
		return []*pgconn.Result{{}}, err
	}
	sql, ok := strings.CutPrefix(sql, batch)
	if !ok {
		return conn.Exec(ctx, sql).ReadAll()
	}
	var queued pgconn.Batch
	for statement := range strings.SplitSeq(sql, "; ") {
		if !g.cachesBatches && conn.TxStatus() == 'T' { // outside a transaction, preparing leaves no lock or snapshot behind
			if _, err := conn.Prepare(ctx, "", statement, nil); err != nil {
				return nil, err
			}
		}
		queued.ExecParams(statement, nil, nil, nil, nil)
	}
	return conn.ExecBatch(ctx, &queued).ReadAll()
}

func (g *genuine) exchange(conn *pgconn.PgConn, sql string) string {
	results, err := g.results(conn, sql)
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	} else if err != nil {
		return "closed"
	}
	last := results[len(results)-1]
	return written(last.CommandTag.String(), last.Rows)
}

func (g *genuine) send(who byte, sql string) {
	if g.conns[who] == nil {
		g.conns[who] = realpg.Connect(g.t, g.dsn)
	}
	conn, done := g.conns[who], make(chan string, 1)
	g.pending[who], g.answers[who] = done, waits
	go func() { done <- g.exchange(conn, sql) }()
	g.settle()
}

// settle returns once every statement has been answered, or waits for one that is not about to be.
func (g *genuine) settle() {
	for calm := 0; calm < 2 && len(g.pending) > 0; {
		calm++
		for who, done := range g.pending {
			select {
			case g.answers[who] = <-done:
				delete(g.pending, who)
				calm = 0
			case <-time.After(time.Millisecond):
				if g.exchange(g.admin, fmt.Sprintf("SELECT pg_blocking_pids(%d) = '{}'", g.conns[who].PID())) == "SELECT 1: t" {
					calm = 0
				}
			}
		}
	}
}

// hangUp only says goodbye. Closing the socket under its reader would make pgconn send a cancel request too.
func (g *genuine) hangUp(who byte) {
	delete(g.pending, who)
	g.conns[who].Frontend().Send(&pgproto3.Terminate{})
	if err := g.conns[who].Frontend().Flush(); err != nil {
		g.t.Fatal(err)
	}
	g.sleep(200 * time.Millisecond)
}

func (g *genuine) cancel(who byte) {
	if err := g.conns[who].CancelRequest(g.t.Context()); err != nil {
		g.t.Fatal(err)
	}
	g.sleep(200 * time.Millisecond)
}

func (g *genuine) sleep(d time.Duration) {
	time.Sleep(d)
	g.settle()
}

func (g *genuine) observe(who byte, _ string) []string { return []string{g.answers[who]} }

// size is that of a seeded test.
func size(quick, full int) int {
	if effort.Release() {
		return full
	}
	return quick
}
