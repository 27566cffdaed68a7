package simpg

import (
	"context"
	"database/sql"
	"net"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/server/sqlpool"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simpg/internal/postgres"
	"github.com/locksim/locksim/sim/simpg/internal/protocol"
)

// DSN is for a pgx or lib/pq client of your own making, which must dial through the process: with
// p.Dial as pgx's DialFunc, or with [Dialer] for lib/pq. It names a socket that cannot exist, so a
// client that dials for real fails at once. Settings may be appended, as in DSN + " lock_timeout=1s".
const DSN = "host=" + protocol.Directory + " port=5432 user=postgres password=postgres dbname=postgres sslmode=disable"

func init() {
	const module = "github.com/jackc/pgx/v5"
	process.Register(process.Library{
		Plumbing: []string{"github.com/jackc/", "github.com/lib/pq"},
		Connects: []string{module + ".Connect", module + ".ConnectConfig", module + "/pgxpool.(*Pool).Acquire"},
	})
}

// Postgres returns a database that starts every schedule as the schema leaves it. The schema is
// statements, such as a dump by pg_dump or the text of migration files. A mistake in it is reported
// by the check that uses the database. With it, p.SQL() is pgx's driver for database/sql.
func Postgres(schema string) sim.Database { return &database{schema: schema} }

type database struct {
	schema   string
	catalogs postgres.Catalogs
}

func (*database) Name() string { return "db" }

func (d *database) Start(now time.Time) (wire.Server, error) {
	if _, err := parsedDSN(); err != nil {
		return nil, err
	}
	server, err := postgres.Start(d.schema, now, &d.catalogs)
	return wire.WithClock(server), err
}

func (d *database) Dial(p *process.Process, server int, addr string) net.Conn {
	if !strings.HasPrefix(filepath.ToSlash(addr), protocol.Directory) && !d.Listens(p, server, addr) {
		return nil
	}
	return protocol.Dial(p, server, &d.catalogs)
}

func (*database) Listens(_ *process.Process, _ int, addr string) bool {
	return strings.HasSuffix(addr, ":5432")
}

func (d *database) Open(p *process.Process, server int) *sql.DB {
	config := d.config(p, server).ConnConfig
	config.Tracer = interrupter{}
	gate := sqlpool.NewGate(p, server)
	return stdlib.OpenDB(*config,
		stdlib.OptionBeforeConnect(func(context.Context, *pgx.ConnConfig) error { return gate.Dial() }),
		stdlib.OptionResetSession(func(context.Context, *pgx.Conn) error { return gate.Reuse() }))
}

// Pool returns the process's pgxpool, which has pgx's defaults and up to 16 connections. The process closes it.
func Pool(p *sim.Process) *pgxpool.Pool {
	inner := process.Of(p)
	d, server := process.Server[*database](inner, "simpg.Pool was called, but the scenario's Database is not simpg.Postgres(schema)")
	return process.Client(inner, server, func() (*pgxpool.Pool, func()) {
		config := d.config(inner, server)
		config.PrepareConn = func(context.Context, *pgx.Conn) (bool, error) { return true, inner.Connecting(server) }
		pool, err := pgxpool.NewWithConfig(context.Background(), config)
		if err != nil {
			panic(err) // only for a size below 1
		}
		return pool, pool.Close
	})
}

// parsedDSN leaves nothing that a verdict could hang on to the machine or its environment.
var parsedDSN = sync.OnceValues(func() (*pgxpool.Config, error) {
	// A small cache makes a connection cheap. Preparing a statement again is no step.
	config, err := pgxpool.ParseConfig(DSN + " pool_max_conns=16 statement_cache_capacity=32 description_cache_capacity=1" +
		" connect_timeout=0 target_session_attrs=any")
	if err == nil {
		config.ConnConfig.RuntimeParams = nil
	}
	return config, err
})

func (d *database) config(p *process.Process, server int) *pgxpool.Config {
	shared, _ := parsedDSN() // Start has reported any error
	config := shared.Copy()
	config.ConnConfig.DialFunc = func(context.Context, string, string) (net.Conn, error) {
		return protocol.Dial(p, server, &d.catalogs), nil
	}
	return config
}

// Dialer adapts p.Dial for lib/pq. Pass it to the Dialer method of a pq.Connector.
type Dialer struct{ Process *sim.Process }

// Dial connects to the simulated server.
func (d Dialer) Dial(network, address string) (net.Conn, error) {
	return d.Process.Dial(context.Background(), network, address)
}

// DialTimeout is like Dial. It ignores the timeout, because connecting takes no time.
func (d Dialer) DialTimeout(network, address string, _ time.Duration) (net.Conn, error) {
	return d.Dial(network, address)
}
