package simsql_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/testkit/realmysql"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simsql"
)

var noon = time.Date(2025, time.March, 3, 12, 0, 0, 0, time.UTC)

func start(t testing.TB, schema string) wire.Server { return startWith(t, schema, "") }

func startWith(t testing.TB, schema, options string) wire.Server {
	t.Helper()
	return startAs(t, realmysql.MySQL, schema, options)
}

// simulated holds the simulator of each product.
var simulated = map[realmysql.Product]func(schema, options string) sim.Database{
	realmysql.MySQL: simsql.MySQLWith, realmysql.MariaDB: simsql.MariaDBWith,
}

func startAs(t testing.TB, product realmysql.Product, schema, options string) wire.Server {
	t.Helper()
	server, err := simulated[product](schema, options).Start(noon)
	if err != nil {
		t.Fatal(err)
	}
	return server
}

func run(process int, now time.Time, command ...string) wire.Input {
	request := wire.Request{Session: wire.Session{Process: process}, Commands: []wire.Command{command}}
	return wire.Input{Op: wire.Run, Request: request, Now: now}
}

// ways applies an input, and returns an outcome for each option that the server offers.
func ways(t testing.TB, server wire.Server, in wire.Input) []wire.Outcome {
	t.Helper()
	outcome, err := server.Apply(in)
	if err != nil {
		t.Fatal(err)
	}
	var all []wire.Outcome
	for _, choice := range wire.Choices(outcome.Next) {
		chosen, err := choice.Do(in.Now, 0)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, chosen)
	}
	if all == nil {
		return []wire.Outcome{outcome}
	}
	return all
}

// funcLink is a Stream that calls a function when its reply is awaited.
type funcLink struct {
	call    func(context.Context, wire.Command) (wire.Value, error)
	close   func()
	dropped bool // by the server
	sent    wire.Command
}

func (l *funcLink) Call(ctx context.Context, c wire.Command) (wire.Value, error) {
	return l.call(ctx, c)
}
func (l *funcLink) Receive(ctx context.Context) (wire.Value, error) { return l.call(ctx, l.sent) }
func (*funcLink) Explain(err error) error                           { return err }

func (l *funcLink) Send(c wire.Command) error {
	if l.sent = c; l.dropped {
		return wire.ErrBroken
	}
	return nil
}

func (l *funcLink) Close() {
	if l.close != nil {
		l.close()
	}
}

// direct is a simulated database for statements that never wait.
type direct struct {
	*sql.DB
	mu          sync.Mutex
	server      wire.Server
	now         time.Time
	t           testing.TB
	connections int
}

func openDirect(t testing.TB, schema string) *direct {
	return openDirectAs(t, realmysql.MySQL, schema, "")
}

func openDirectAs(t testing.TB, product realmysql.Product, schema, options string) *direct {
	d := &direct{t: t, server: startAs(t, product, schema, options), now: noon}
	d.DB = simsql.Open(simulated[product]("", options), d.dial)
	t.Cleanup(func() { _ = d.Close() })
	return d
}

func open(t testing.TB, dial func() wire.Stream) *sql.DB { return openWith(t, "", dial) }

func openWith(t testing.TB, options string, dial func() wire.Stream) *sql.DB {
	db := simsql.Open(simsql.MySQLWith("", options), dial)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func (d *direct) dial() wire.Stream {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.connections++
	id := d.connections
	return &funcLink{call: func(_ context.Context, c wire.Command) (wire.Value, error) {
		d.mu.Lock()
		defer d.mu.Unlock()
		first := ways(d.t, d.server, run(id, d.now, c...))[0]
		d.server = first.Next
		return first.Replies[0].Values[0], nil
	}}
}

// recording is a direct database that notes the commands sent to it.
func recording(t testing.TB, schema string) (*sql.DB, *[]wire.Command) {
	d := openDirect(t, schema)
	var sent []wire.Command
	return open(t, func() wire.Stream {
		link := d.dial()
		return &funcLink{call: func(ctx context.Context, c wire.Command) (wire.Value, error) {
			sent = append(sent, c)
			return link.Call(ctx, c)
		}}
	}), &sent
}

type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// observe runs a statement and says all that a caller could learn from it.
func observe(ctx context.Context, db querier, query string, args ...any) string {
	if !strings.HasPrefix(query, "SELECT") && !strings.HasPrefix(query, "SHOW") {
		result, err := db.ExecContext(ctx, query, args...)
		if err != nil {
			return failure(err)
		}
		affected, _ := result.RowsAffected() // neither driver can fail here
		id, _ := result.LastInsertId()
		if id == 0 {
			return fmt.Sprint(affected)
		}
		return fmt.Sprintf("%d, id %d", affected, id)
	}
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return failure(err)
	}
	defer rows.Close()
	columns, _ := rows.Columns() // fails only once closed
	var all []string
	for rows.Next() {
		cells, targets := make([]sql.NullString, len(columns)), make([]any, len(columns))
		for i := range cells {
			targets[i] = &cells[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return failure(err)
		}
		shown := make([]string, len(cells))
		for i, cell := range cells {
			if shown[i] = "NULL"; cell.Valid {
				shown[i] = strings.TrimSuffix(strings.TrimPrefix(cell.String, "2025-03-03T"), "Z")
			}
		}
		all = append(all, "("+strings.Join(shown, " ")+")")
	}
	if err := rows.Err(); err != nil {
		return failure(err) + " in rows"
	}
	return strings.Join(all, " ")
}

func failure(err error) string {
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return fmt.Sprint("error ", e.Number)
	}
	return err.Error()
}
