package cases

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	mathrand "math/rand"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/testkit/textcheck"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simsql"
)

// Each bug takes one call's error for leave to go ahead. None of those calls is a step.
func TestCallsThatAreNoSteps(t *testing.T) {
	const schema, claim = `CREATE TABLE paid (id INT PRIMARY KEY)`, `INSERT INTO paid VALUES (1)`
	payIf := func(name string, rounds int, mayPay func(ctx context.Context, db *sql.DB, bug bool) bool) pair {
		bounds := locksim.Program{Database: simsql.MySQL(schema), Rounds: rounds}
		return programPair(name, sim.Faults{FailedCalls: 1}, bounds, paidOnce, func(ctx context.Context, p *sim.Process, bug bool) error {
			if mayPay(ctx, p.SQL(), bug) {
				p.Effect("pay")
			}
			return nil
		})
	}
	succeeds := func(_ sql.Result, err error) bool { return err == nil }
	checkPairs(t, []pair{
		payIf("BeginTx", 1, func(ctx context.Context, db *sql.DB, bug bool) bool {
			tx, err := db.BeginTx(ctx, nil)
			if err != nil {
				return bug
			}
			defer func() { _ = tx.Rollback() }()
			return succeeds(tx.ExecContext(ctx, claim)) && tx.Commit() == nil
		}),
		payIf("Conn, with a connection idle", 2, func(ctx context.Context, db *sql.DB, bug bool) bool {
			if db.PingContext(ctx) != nil {
				return false
			}
			conn, err := db.Conn(ctx)
			if err != nil {
				return bug
			}
			defer conn.Close()
			return succeeds(conn.ExecContext(ctx, claim))
		}),
		payIf("Prepare", 1, func(ctx context.Context, db *sql.DB, bug bool) bool {
			statement, err := db.PrepareContext(ctx, claim)
			if err != nil {
				return bug
			}
			defer statement.Close()
			return succeeds(statement.ExecContext(ctx))
		}),
		payIf("Rows.Err", 1, func(ctx context.Context, db *sql.DB, bug bool) bool {
			if _, err := db.ExecContext(ctx, claim); !errors.As(err, new(*mysql.MySQLError)) {
				return err == nil
			}
			rows, err := db.QueryContext(ctx, `SELECT id FROM paid WHERE id = 1`)
			if err != nil {
				return false
			}
			defer rows.Close()
			return !rows.Next() && (bug || rows.Err() == nil)
		}),
	})
}

// Each of these is sound, and does something "bad" only if the simulation is not true to itself.
func TestAFailedCallChangesNothingElse(t *testing.T) {
	for name, run := range map[string]func(context.Context, *sim.Process) bool{
		"the sleep before it is as long": func(ctx context.Context, p *sim.Process) bool {
			if p.Redis().Set(ctx, "key", 1, 10*time.Second).Err() != nil {
				return false
			}
			start := time.Now()
			time.Sleep(time.Second)
			time.Sleep(time.Duration(mathrand.Intn(20_000)) * time.Millisecond)
			if tx, err := p.SQL().BeginTx(ctx, nil); err == nil {
				_, _ = tx.ExecContext(ctx, `DELETE FROM t`)
				_ = tx.Rollback()
			}
			return time.Since(start) > 11*time.Second && p.Redis().Exists(ctx, "key").Val() == 1
		},
		"a broken connection takes no query": func(ctx context.Context, p *sim.Process) bool {
			conn, err := p.SQL().Conn(ctx)
			if err != nil {
				return false
			}
			defer conn.Close()
			_, broken := conn.ExecContext(ctx, `DELETE FROM t`)
			rows, err := conn.QueryContext(ctx, `SELECT id FROM t`)
			if err == nil {
				defer rows.Close()
			}
			return broken != nil && err == nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			locksim.Check(t, locksim.Program{Database: simsql.MySQL(`CREATE TABLE t (id INT PRIMARY KEY)`), Processes: 1,
				Faults: &sim.Faults{FailedCalls: 1}, Invariants: []locksim.Invariant{never},
				Run: func(ctx context.Context, p *sim.Process) error {
					p.Effect(either(run(ctx, p), "bad", "good"))
					return nil
				}})
		})
	}
}

// A crash hands these locks straight to a waiter, which must not be blamed for releasing them.
func TestALockThatPassesFromACrashedSessionIsTheWaiters(t *testing.T) {
	const schema = `CREATE TABLE locks (id INT PRIMARY KEY, owner VARCHAR(64), ends DATETIME(6)); INSERT INTO locks VALUES (1, '', '2000-01-01')`
	bounds := locksim.Lock{Database: simsql.MySQL(schema), Faults: &sim.Faults{Crashes: 1, Pauses: 1}, Require: model.Unfenced()}
	t.Run("a named lock", func(t *testing.T) {
		l := bounds
		l.Acquire = func(ctx context.Context, p *sim.Process, resource string, _ time.Duration) (*model.Lease, error) {
			conn, err := p.SQL().Conn(ctx)
			if err != nil {
				return nil, err
			}
			var won bool
			if err := conn.QueryRowContext(ctx, `SELECT GET_LOCK(?, 10)`, resource).Scan(&won); !won {
				_ = conn.Close()
				return nil, err
			}
			return &model.Lease{Renews: true, Release: func(ctx context.Context) error {
				defer conn.Close()
				_, err := conn.ExecContext(ctx, `DO RELEASE_LOCK(?)`, resource)
				return err
			}}, nil
		}
		locksim.Check(t, l)
	})
	t.Run("a lease that is taken in a transaction", func(t *testing.T) {
		l := bounds
		l.Processes = 2
		l.Acquire = func(ctx context.Context, p *sim.Process, _ string, ttl time.Duration) (*model.Lease, error) {
			tx, err := p.SQL().BeginTx(ctx, nil)
			if err != nil {
				return nil, err
			}
			defer func() { _ = tx.Rollback() }()
			me, free := rand.Text(), false
			if err := tx.QueryRowContext(ctx, `SELECT ends < NOW(6) FROM locks WHERE id = 1 FOR UPDATE`).Scan(&free); !free {
				return nil, err
			}
			if _, err := tx.ExecContext(ctx, `UPDATE locks SET owner = ?, ends = NOW(6) + INTERVAL ? SECOND WHERE id = 1`, me, int(ttl.Seconds())); err != nil {
				return nil, err
			}
			return &model.Lease{Release: func(ctx context.Context) error {
				_, err := p.SQL().ExecContext(ctx, `UPDATE locks SET ends = '2000-01-01' WHERE id = 1 AND owner = ?`, me)
				return err
			}}, tx.Commit()
		}
		locksim.Check(t, l)
	})
}

func TestASessionLockThatIsLeftInThePoolLocksOthersOut(t *testing.T) {
	r := locksim.Explore(t, locksim.Lock{Database: simsql.MySQL(""), Processes: 2, Faults: &sim.Faults{Cancels: 1}, Require: model.Unfenced(),
		Acquire: func(ctx context.Context, p *sim.Process, resource string, _ time.Duration) (*model.Lease, error) {
			var won bool
			if err := p.SQL().QueryRowContext(ctx, `SELECT GET_LOCK(?, 0)`, resource).Scan(&won); !won {
				return nil, err
			}
			return &model.Lease{Renews: true, Release: func(context.Context) error {
				_, err := p.SQL().ExecContext(ctx, `DO RELEASE_LOCK(?)`, resource) // with the context of Acquire
				return err
			}}, nil
		}})
	textcheck.Has(t, r.String(), `no-deadlock +violated`)
}
