// Package libraries wires the PostgreSQL locks of public libraries, unmodified, to locksim.
// docs/findings.md has their verdicts.
package libraries

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/pressly/goose/v3/lock"

	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// GooseSession takes an advisory lock on a connection of its own, as goose's Provider does.
func GooseSession(ctx context.Context, p *sim.Process, _ string, _ time.Duration) (*model.Lease, error) {
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(5, 2), lock.WithUnlockTimeout(2, 2))
	if err != nil {
		return nil, err
	}
	conn, err := p.SQL().Conn(ctx)
	if err != nil {
		return nil, err
	}
	if err := locker.SessionLock(ctx, conn); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return &model.Lease{Renews: true, Release: func(ctx context.Context) error {
		return errors.Join(locker.SessionUnlock(ctx, conn), conn.Close())
	}}, nil
}

// GooseTable takes a lease in a table, which it makes if need be, and renews the lease in the background.
func GooseTable(ctx context.Context, p *sim.Process, _ string, ttl time.Duration) (*model.Lease, error) {
	locker, err := lock.NewPostgresTableLocker(
		lock.WithTableLeaseDuration(ttl), lock.WithTableHeartbeatInterval(ttl/3),
		lock.WithTableRetryPolicy(func(error) bool { return false }), // its delays come from math/rand/v2
		lock.WithTableLogger(slog.New(slog.DiscardHandler)))
	if err != nil {
		return nil, err
	}
	if err := locker.Lock(ctx, p.SQL()); err != nil {
		return nil, err
	}
	return &model.Lease{Renews: true, Release: func(ctx context.Context) error { return locker.Unlock(ctx, p.SQL()) }}, nil
}
