// Package recipes has the common mistakes with locks in PostgreSQL, each beside its repair. Each
// function is the Acquire of a locksim.Lock, or the Tick of a locksim.Election, whose Database is
// simpg.Postgres(Schema). verdicts_test.go has their verdicts, and docs/lessons.md explains them.
package recipes

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"time"

	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// Schema makes what the recipes use.
const Schema = `
CREATE SEQUENCE token;
CREATE TABLE lease (name text PRIMARY KEY, token bigint NOT NULL, until timestamptz NOT NULL);
INSERT INTO lease VALUES ('settlement', 0, '-infinity');
CREATE TABLE master_server (id int PRIMARY KEY, ip text NOT NULL, expire_at timestamptz NOT NULL);
CREATE TABLE tick_claim (job text, tick timestamptz, PRIMARY KEY (job, tick));`

// NoTransaction is a bug. The lock lasts as long as the transaction, and that is the one statement.
func NoTransaction(ctx context.Context, p *sim.Process, resource string, _ time.Duration) (*model.Lease, error) {
	var got bool
	err := p.SQL().QueryRowContext(ctx, "SELECT pg_try_advisory_xact_lock(hashtext($1))", resource).Scan(&got)
	if !got {
		return nil, err
	}
	return &model.Lease{Renews: true, Release: func(context.Context) error { return nil }}, nil
}

// InTransaction repairs [NoTransaction]. The transaction must not end with the context of Acquire.
func InTransaction(ctx context.Context, p *sim.Process, resource string, _ time.Duration) (*model.Lease, error) {
	tx, err := p.SQL().BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return nil, err
	}
	var got bool
	err = tx.QueryRowContext(ctx, "SELECT pg_try_advisory_xact_lock(hashtext($1))", resource).Scan(&got)
	if !got {
		return nil, errors.Join(err, tx.Rollback())
	}
	return &model.Lease{Renews: true, Release: func(context.Context) error { return tx.Rollback() }}, nil
}

// ThroughPool is a bug. The connection that has the lock goes back to the pool, and whoever gets it
// next is granted the lock again.
func ThroughPool(ctx context.Context, p *sim.Process, resource string, _ time.Duration) (*model.Lease, error) {
	var got bool
	err := p.SQL().QueryRowContext(ctx, "SELECT pg_try_advisory_lock(hashtext($1))", resource).Scan(&got)
	if !got {
		return nil, err
	}
	return &model.Lease{Renews: true, Release: func(ctx context.Context) error {
		_, err := p.SQL().ExecContext(ctx, "SELECT pg_advisory_unlock(hashtext($1))", resource)
		return err
	}}, nil
}

// OwnConnection repairs [ThroughPool]. It still has a bug: it never learns that its session has ended.
func OwnConnection(ctx context.Context, p *sim.Process, resource string, _ time.Duration) (*model.Lease, error) {
	conn, err := lockSession(ctx, p.SQL(), resource)
	if conn == nil {
		return nil, err
	}
	return &model.Lease{Renews: true, Release: func(context.Context) error { return discard(conn) }}, nil
}

func lockSession(ctx context.Context, db *sql.DB, resource string) (*sql.Conn, error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	var got bool
	if err = conn.QueryRowContext(ctx, "SELECT pg_try_advisory_lock(hashtext($1))", resource).Scan(&got); !got {
		return nil, errors.Join(err, discard(conn))
	}
	return conn, nil
}

// discard ends the session, and so its locks. Close alone would put it back in the pool.
func discard(conn *sql.Conn) error {
	if err := conn.Raw(func(any) error { return driver.ErrBadConn }); !errors.Is(err, driver.ErrBadConn) {
		return err
	}
	return nil
}
