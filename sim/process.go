// Package sim is what the code under test sees of the simulation: its [Process], with clients for the simulated
// servers, and the [Faults] that may strike.
//
// Your code uses time, context, goroutines and crypto/rand as usual. The clock is simulated, and the random values are
// seeded. The code is run many times, so it must do the same whenever it gets the same replies. Processes must share
// only the servers: use [Local] and [Bind] for any other state.
package sim

import (
	"context"
	"database/sql"
	"fmt"
	"net"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/server/redisd"
)

// Process is one running instance of your program. It closes the clients that it hands out.
//
//nolint:unused // the engine reads the field
type Process struct{ handle }

type handle = process.Handle //nolint:unused // so that the field is not exported

func (p *Process) inner() *process.Process { return process.Of(p) }

// Name returns "A", "B", and so on. Code that never calls it is checked faster, because its
// processes are interchangeable.
func (p *Process) Name() string { return p.inner().Name() }

// Redis returns a real go-redis client for the first Redis server. Whatever the release of go-redis, the client has
// timeouts of 5 s, three retries and no backoff.
func (p *Process) Redis() *redis.Client { return redisd.Client(p.inner(), 0) }

// RedisAll returns a client like that of [Process.Redis] for each Redis server.
func (p *Process) RedisAll() []*redis.Client {
	clients := make([]*redis.Client, len(p.Addrs()))
	for i := range clients {
		clients[i] = redisd.Client(p.inner(), i)
	}
	return clients
}

// SQL returns the process's connection pool for the scenario's Database.
func (p *Process) SQL() *sql.DB {
	database, server := process.Server[Database](p.inner(), "p.SQL was called, but the scenario has no Database: set it to simsql.MySQL(schema) or simpg.Postgres(schema)")
	return process.Client(p.inner(), server, func() (*sql.DB, func()) {
		db := database.Open(p.inner(), server)
		return db, func() { _ = db.Close() } // the code under test may have closed it already
	})
}

// Dial connects to a simulated server, for code that makes its own client. It has the signature of go-redis's Dialer,
// redigo's DialContextFunc, and the DialFunc of pgx and go-sql-driver/mysql. Close the client with Cleanup.
//
// MySQL is at port 3306, PostgreSQL at simpg.DSN, and a store of your own at its Hosts. Any other address reaches
// Redis. With several Redis servers, use the addresses from Addrs.
func (p *Process) Dial(_ context.Context, _, addr string) (net.Conn, error) {
	for server, service := range slices.Backward(p.inner().Services()) { // Redis, which is least choosy, comes first
		if dialable, ok := service.(process.Dialable); ok {
			if conn, err := p.inner().Dial(dialable, server, addr); conn != nil || err != nil {
				return conn, err
			}
		}
	}
	return nil, fmt.Errorf("no simulated server has the address %q", addr)
}

// Effect records something that the process does to the outside world and cannot take back, such as a payment. Like a
// command, it is a step, and faults may strike before and after it. The effect itself never fails: for one that can,
// use [Process.Call].
func (p *Process) Effect(what string) { p.inner().Effect(what) }

// Addrs returns an address for each Redis server. Only Dial can reach them.
func (p *Process) Addrs() []string { return redisd.Addrs(p.inner()) }

// Cleanup registers a function to run when the process ends, even by a crash. The last one registered runs first.
// Nothing that it sends reaches a server.
func (p *Process) Cleanup(f func()) { p.inner().Cleanup(f) }

// Local returns a value that the process keeps from job to job. There is one for each type T, and the first call makes
// it with create.
func Local[T any](p *Process, create func() T) T { return process.Local(p.inner(), create) }

// Bind gives the process its own copy of a package-level variable, such as a client. While the process runs, the
// variable holds value, or whatever the process last stored there. At all other times it has its old contents.
func Bind[T any](p *Process, variable *T, value T) {
	p.inner().Bind(func() { *variable, value = value, *variable })
}
