package catalog

import (
	"context"
	"database/sql"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/buggy"
	"github.com/locksim/locksim/fixed"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simsql"
)

// mysqlRowLock wires a lease that ends after its TTL.
func mysqlRowLock[L heldLock](schema string, acquire func(context.Context, *sql.DB, string, time.Duration) (L, error)) *locksim.Lock {
	return &locksim.Lock{Database: simsql.MySQL(schema), Processes: 2,
		Acquire: func(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
			lock, err := acquire(ctx, p.SQL(), resource, ttl)
			if err != nil {
				return nil, err
			}
			return &model.Lease{Release: lock.Release, Token: lock.Token()}, nil
		}}
}

// mysqlNamedLock wires a lock that lasts as long as its session.
func mysqlNamedLock[L heldLock](schema string, processes, workers int, acquire func(context.Context, *sql.DB, string) (L, error)) *locksim.Lock {
	return &locksim.Lock{Database: simsql.MySQL(schema), Processes: processes, Workers: workers,
		Acquire: func(ctx context.Context, p *sim.Process, resource string, _ time.Duration) (*model.Lease, error) {
			lock, err := acquire(ctx, p.SQL(), resource)
			if err != nil {
				return nil, err
			}
			return &model.Lease{Release: lock.Release, Token: lock.Token(), Renews: true}, nil
		}}
}

func mysqlLocks() []Subject {
	return []Subject{
		{Name: "buggy/mysql-row", About: "a lease in a row that does not say whose it is",
			Lock: mysqlRowLock(buggy.RowLockSchema, buggy.AcquireRow), Rows: under("crash", "pause")},
		{Name: "fixed/mysql-row", About: "the row has a token, which Release and the store check",
			Lock: mysqlRowLock(fixed.RowLockSchema, fixed.AcquireRow), Rows: under("crash", "pause", "default")},
		{Name: "buggy/mysql-pool", About: "GET_LOCK through a pool that two workers share",
			Lock: mysqlNamedLock("", 1, 2, buggy.AcquirePooled), Rows: under("none")},
		{Name: "fixed/mysql-pool", About: "the lock keeps a connection of its own",
			Lock: mysqlNamedLock(fixed.NamedLockSchema, 1, 2, fixed.AcquireNamed), Rows: under("none")},
		{Name: "buggy/mysql-session", About: "GET_LOCK, by a holder that takes its session for granted",
			Lock: mysqlNamedLock("", 2, 1, buggy.AcquireNamed), Rows: under("default", "disconnect")},
		{Name: "fixed/mysql-session", About: "the session draws a token, which the store checks",
			Note: "No session lock keeps lease-exclusion once the server ends the session. The token makes that harmless.",
			Lock: mysqlNamedLock(fixed.NamedLockSchema, 2, 1, fixed.AcquireNamed), Rows: under("default", "disconnect")},
	}
}
