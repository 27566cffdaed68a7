// Package sim is the simulated world as the code under test meets it: a process with its clients,
// and the faults that may strike.
//
// Code under test uses plain time, context, goroutines and crypto/rand; the clock is virtual and
// the randomness seeded. It is run many times over, so it must do the same whenever it is told the
// same. Processes share no variables, only the servers.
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

// Process is one instance of the program. It owns the clients that it hands out, and closes them.
type Process struct{ handle }

type handle = process.Handle

func (p *Process) inner() *process.Process { return process.Of(p) }

// Name returns "A", "B", and so on. Code that never calls it is checked faster, because its
// processes are interchangeable.
func (p *Process) Name() string { return p.inner().Name() }

// Redis returns a real go-redis client for the first server. In every release of go-redis it has
// timeouts of 5 s, three retries and no backoff.
func (p *Process) Redis() *redis.Client { return redisd.Client(p.inner(), 0) }

// RedisAll returns such a client for each server.
func (p *Process) RedisAll() []*redis.Client {
	clients := make([]*redis.Client, len(p.Addrs()))
	for i := range clients {
		clients[i] = redisd.Client(p.inner(), i)
	}
	return clients
}

// SQL returns a handle on the scenario's Database.
func (p *Process) SQL() *sql.DB {
	database, server := process.Server[Database](p.inner(), "p.SQL was called, but the scenario has no Database: set it to simsql.MySQL(schema) or simpg.Postgres(schema)")
	return process.Client(p.inner(), server, func() (*sql.DB, func()) {
		db := database.Open(p.inner(), server)
		return db, func() { _ = db.Close() } // the code under test may have closed it already
	})
}

// Dial connects to a simulated server, for code that makes its own client. It has the signature of
// go-redis's Dialer, redigo's DialContextFunc and pgx's DialFunc. Any address but PostgreSQL's reaches
// a lone Redis server; with several, use those of Addrs. Close the client with Cleanup.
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

// Effect records something that the process does to the outside world and cannot take back, such as a
// payment. It is a step like a command: faults may strike before and after it.
func (p *Process) Effect(what string) { p.inner().Effect(what) }

// Addrs returns an address for each Redis server. Only Dial can reach them.
func (p *Process) Addrs() []string { return redisd.Addrs(p.inner()) }

// Cleanup registers a function to run when the process ends, even by a crash, last first. No
// server hears what it sends.
func (p *Process) Cleanup(f func()) { p.inner().Cleanup(f) }

// Local returns the process's one T, which is kept between rounds and ticks. The first call makes
// it with create.
func Local[T any](p *Process, create func() T) T { return process.Local(p.inner(), create) }

// Bind gives the process its own copy of a package-level variable, such as a client: the variable
// holds value, or whatever the process last stored there, whenever that process runs. It has its
// old contents at all other times.
func Bind[T any](p *Process, variable *T, value T) {
	p.inner().Bind(func() { *variable, value = value, *variable })
}
