package simpg_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simpg"
)

const schema = `
CREATE TABLE lease (name text PRIMARY KEY, token bigint NOT NULL, until timestamptz NOT NULL);
CREATE TABLE alarm (tick timestamptz PRIMARY KEY);
CREATE TABLE account (n int NOT NULL);
INSERT INTO account VALUES (0);`

type (
	opener   = func(*sim.Process) client
	acquirer = func(context.Context, *sim.Process, string, time.Duration) (*model.Lease, error)
	verdicts = map[model.Property]model.Verdict
)

func rowLease(open opener) acquirer {
	return func(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
		db, token := open(p), int64(0)
		err := db.row(ctx, `
			INSERT INTO lease VALUES ($1, 1, now() + make_interval(secs => $2))
			ON CONFLICT (name) DO UPDATE SET token = lease.token + 1, until = excluded.until WHERE lease.until < now()
			RETURNING token`, resource, ttl.Seconds()).Scan(&token)
		if err != nil {
			return nil, err
		}
		return &model.Lease{Token: uint64(token), Release: func(ctx context.Context) error {
			return db.exec(ctx, "UPDATE lease SET until = '-infinity' WHERE name = $1 AND token = $2", resource, token)
		}}, nil
	}
}

// advisoryLock is given a query that says whether it got the lock.
func advisoryLock(open opener, query string) acquirer {
	return func(ctx context.Context, p *sim.Process, resource string, _ time.Duration) (*model.Lease, error) {
		conn, end, err := open(p).session(ctx)
		if err != nil {
			return nil, err
		}
		var got bool
		if err := conn.row(ctx, query, resource).Scan(&got); !got {
			return nil, errors.Join(err, end(ctx))
		}
		return &model.Lease{Renews: true, Release: end}, nil
	}
}

const (
	try   = "SELECT pg_try_advisory_lock(hashtext($1))"
	await = "SELECT true FROM (SELECT pg_advisory_lock(hashtext($1))) AS taken"
)

// Each is one fault that a client meets as an error.
var troubles = map[string]*sim.Faults{
	"failed call": {FailedCalls: 1}, "cancel": {Cancels: 1}, "disconnect": {Disconnects: 1}, "lost reply": {LostReplies: 1},
	"refusal": {Refusals: 1},
}

func eachDriverAndTrouble(t *testing.T, test func(t *testing.T, open opener, faults *sim.Faults)) {
	for _, d := range drivers {
		for name, faults := range troubles {
			t.Run(d.name+"/"+name, func(t *testing.T) {
				if d.name == "pgx-simple" || d.name == "pgxpool" { // they share most of their code with the first
					effort.Long(t)
				}
				test(t, d.open, faults)
			})
		}
	}
}

func TestRowLease(t *testing.T) {
	eachDriverAndTrouble(t, func(t *testing.T, open opener, faults *sim.Faults) {
		locksim.Check(t, locksim.Lock{Database: simpg.Postgres(schema), Acquire: rowLease(open), Processes: 2, Faults: faults})
	})
}

// The wait ends with a cancel request when the deadline passes, and only a disconnect takes the lock from its holder.
func TestWaitingForAnAdvisoryLock(t *testing.T) {
	eachDriverAndTrouble(t, func(t *testing.T, open opener, faults *sim.Faults) {
		want := verdicts{model.LeaseExclusion: model.Proved, model.NoDeadlock: model.Proved, model.Handover: model.Proved}
		if faults.Disconnects > 0 {
			want[model.LeaseExclusion] = model.Violated
		}
		expect(t, locksim.Lock{
			Database: simpg.Postgres(schema), Acquire: advisoryLock(open, await), Processes: 2, Deadline: 20 * time.Second, Faults: faults,
		}, want)
	})
}

func TestElection(t *testing.T) {
	eachDriverAndTrouble(t, func(t *testing.T, open opener, faults *sim.Faults) {
		locksim.Check(t, locksim.Election{Database: simpg.Postgres(schema), Faults: faults, Ticks: 1, Takeover: 3,
			Tick: func(ctx context.Context, p *sim.Process, tick time.Time, fire func(time.Time)) error {
				tx, commit, err := open(p).begin(ctx)
				if err != nil {
					return err
				}
				if err = errors.Join(tx.exec(ctx, "INSERT INTO alarm VALUES ($1)", tick), commit(ctx)); err == nil {
					fire(tick)
				}
				return err
			}})
	})
}

func TestBenchRowLease(t *testing.T) {
	locksim.Check(t, locksim.Lock{Database: simpg.Postgres(schema), Acquire: rowLease(drivers[0].open), Processes: 2})
}

// Its holder never asks whether the session has ended.
func TestBenchAdvisoryLock(t *testing.T) {
	locksim.Check(t, locksim.Lock{
		Database: simpg.Postgres(schema), Acquire: advisoryLock(drivers[0].open, try), Processes: 2,
		Search: locksim.Search{Skip: []string{"disconnect", "outage"}},
	})
}
