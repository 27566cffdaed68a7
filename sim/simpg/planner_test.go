package simpg_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/testkit/textcheck"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simpg"
)

const oneWin = "one-win"

// contest has processes say how many times they have won, which may be once in all.
func contest(schema string, wins func(context.Context, *sim.Process) (int64, error)) locksim.Program {
	return locksim.Program{Database: simpg.Postgres(schema), Faults: &sim.Faults{},
		Run: func(ctx context.Context, p *sim.Process) error {
			n, err := wins(ctx, p)
			for range n {
				p.Effect("wins")
			}
			return err
		},
		Invariants: []locksim.Invariant{{Name: oneWin, Holds: func(_ context.Context, _ *sim.Process, effects []string) error {
			if len(effects) > 1 {
				return errors.New("there is a second win")
			}
			return nil
		}}},
	}
}

func changed(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// A story must name the way that the server went, and the form that is safe.
func TestEveryPlanIsSearched(t *testing.T) {
	const (
		tables = `CREATE TABLE shard (id bigint PRIMARY KEY, owner text, rank int); INSERT INTO shard VALUES (1, 'gone', 3), (2, NULL, 2), (3, NULL, 1);
			CREATE TABLE node (name text PRIMARY KEY); INSERT INTO node VALUES ('A'), ('B')`
		claim = "UPDATE shard SET owner = $1 WHERE "
		free  = " (SELECT id FROM shard WHERE owner IS NULL ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED)"
		try   = "pg_try_advisory_lock(id)"
	)
	rowsTaken := func(query string) func(context.Context, *sim.Process) (int64, error) {
		return func(ctx context.Context, p *sim.Process) (int64, error) {
			return changed(p.SQL().ExecContext(ctx, query, p.Name()))
		}
	}
	locksTaken := func(query string) func(context.Context, *sim.Process) (int64, error) {
		return func(ctx context.Context, p *sim.Process) (n int64, err error) {
			if _, err = p.SQL().ExecContext(ctx, query); err == nil {
				err = p.SQL().QueryRowContext(ctx, "SELECT count(*) FROM pg_locks").Scan(&n)
			}
			return n, err
		}
	}
	for name, c := range map[string]struct {
		processes   int
		wins        func(string) func(context.Context, *sim.Process) (int64, error)
		bug, repair string
		story       string
	}{
		"anti join": {2, rowsTaken, claim + "id = 1 AND NOT EXISTS (SELECT FROM node WHERE name = owner)",
			claim + "id = 1 AND owner NOT IN (SELECT name FROM node)", `NOT EXISTS as a join.*NOT IN`},
		"subquery run again": {1, rowsTaken, claim + "id IN" + free, claim + "id =" + free, `subquery again for each row.*after =`},
		"order of conditions": {1, locksTaken, "SELECT id FROM shard WHERE rank < 3 AND " + try + " LIMIT 1",
			"SELECT id FROM shard WHERE CASE WHEN rank < 3 THEN " + try + " END LIMIT 1", `before it checks A's condition on rank.*CASE`},
		"place of a condition": {1, locksTaken, "SELECT id FROM (SELECT id FROM shard ORDER BY rank) s WHERE " + try + " LIMIT 1",
			"SELECT id FROM (SELECT id FROM shard ORDER BY rank OFFSET 0) s WHERE " + try + " LIMIT 1", `into the subquery.*MATERIALIZED`},
	} {
		t.Run(name, func(t *testing.T) {
			bug, repair := contest(tables, c.wins(c.bug)), contest(tables, c.wins(c.repair))
			bug.Processes, repair.Processes = c.processes, c.processes
			textcheck.Shows(t, locksim.Explore(t, bug).Story(oneWin), c.story)
			expect(t, repair, verdicts{oneWin: model.Proved})
			bug.Search.Skip = []string{"planner"}
			expect(t, bug, verdicts{oneWin: model.Proved})
		})
	}
}

// Whoever finds the table empty under its lock has won. At REPEATABLE READ, the count must be parsed after the lock.
func TestParsingTakesTheSnapshot(t *testing.T) {
	const (
		table  = "CREATE TABLE run (name text)"
		lock   = "LOCK TABLE run IN EXCLUSIVE MODE"
		insert = "INSERT INTO run SELECT $1::text WHERE NOT EXISTS (SELECT FROM run)"
	)
	for name, open := range map[string]func(*sim.Process) *sql.DB{"pgx": (*sim.Process).SQL, "pq": func(p *sim.Process) *sql.DB { return pqDB(p, "") }} {
		for early, want := range map[bool]model.Verdict{true: model.Violated, false: model.Proved} {
			t.Run(fmt.Sprint(name, " prepared early: ", early), func(t *testing.T) {
				expect(t, contest(table, func(ctx context.Context, p *sim.Process) (n int64, err error) {
					tx, err := open(p).BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead})
					if err != nil {
						return 0, err
					}
					steps := []func() error{
						func() error { _, err := tx.PrepareContext(ctx, "SELECT count(*) FROM run"); return err },
						func() error { _, err := tx.ExecContext(ctx, lock); return err },
					}
					if !early {
						slices.Reverse(steps)
					}
					if err = errors.Join(steps[0](), steps[1]()); err == nil {
						n, err = changed(tx.ExecContext(ctx, insert, "x"))
					}
					return n, errors.Join(err, tx.Commit())
				}), verdicts{oneWin: want})
			})
		}
	}
	// The batch is run twice on one connection, and only the second run, with all of it cached, counts.
	for mode, want := range map[string]model.Verdict{"cache_statement": model.Violated, "cache_describe": model.Violated, "exec": model.Proved} {
		t.Run(mode, func(t *testing.T) {
			shared := must(pgx.ParseConfig(simpg.DSN + " default_query_exec_mode=" + mode))
			expect(t, contest(table, func(ctx context.Context, p *sim.Process) (n int64, err error) {
				config := shared.Copy()
				config.DialFunc = p.Dial
				conn, err := pgx.ConnectConfig(ctx, config)
				if err != nil {
					return 0, err
				}
				defer conn.Close(ctx)
				for _, end := range []func(pgx.Tx, context.Context) error{pgx.Tx.Rollback, pgx.Tx.Commit} {
					tx, err := conn.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.RepeatableRead})
					if err != nil {
						return 0, err
					}
					batch := &pgx.Batch{}
					batch.Queue(lock)
					batch.Queue("SELECT 1 - count(*) FROM run").QueryRow(func(row pgx.Row) error { return row.Scan(&n) })
					if err := tx.SendBatch(ctx, batch).Close(); err != nil {
						return 0, err
					}
					if _, err := tx.Exec(ctx, insert, "x"); errors.Join(err, end(tx, ctx)) != nil {
						return 0, err
					}
				}
				return n, nil
			}), verdicts{oneWin: want})
		})
	}
}

// After a lock timeout the session may hold the lock, so it must be unlocked or closed before the pool gets it back.
func TestATimeoutMayComeWithTheLock(t *testing.T) {
	for _, c := range []struct {
		timeout, afterwards string
		want                model.Verdict
	}{{"1s", "SELECT 1", model.Violated}, {"5min", "SELECT 1", model.Violated}, {"1s", "SELECT pg_advisory_unlock_all()", model.Proved}} {
		expect(t, locksim.Lock{Database: simpg.Postgres("ALTER DATABASE app SET lock_timeout = '" + c.timeout + "'"), Processes: 2,
			Search: locksim.Search{Skip: []string{"faults", "cancel", "refusal", "partition", "slow", "disconnect", "outage", "rounds"}},
			Acquire: func(ctx context.Context, p *sim.Process, _ string, _ time.Duration) (*model.Lease, error) {
				conn, err := simpg.Pool(p).Acquire(ctx)
				if err != nil {
					return nil, err
				}
				if _, err = conn.Exec(ctx, "SELECT pg_advisory_lock(1)"); err != nil {
					defer conn.Release()
					_, cleanup := conn.Exec(ctx, c.afterwards)
					return nil, errors.Join(err, cleanup)
				}
				return &model.Lease{Renews: true, Release: conn.Hijack().Close}, nil
			},
		}, verdicts{model.NoDeadlock: c.want})
	}
}

func TestALeaseMayBeReleasedWithNow(t *testing.T) {
	locksim.Check(t, locksim.Lock{Database: simpg.Postgres(schema), Processes: 2, Faults: &sim.Faults{},
		Acquire: func(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
			lease, err := rowLease(drivers[0].open)(ctx, p, resource, ttl)
			if err == nil {
				lease.Release = func(ctx context.Context) error {
					return onSQL(p.SQL()).exec(ctx, "UPDATE lease SET until = now() WHERE name = $1 AND token = $2", resource, lease.Token)
				}
			}
			return lease, err
		}})
}

// The release that saved it had no choice of plans, so it names none.
func TestAnOlderScheduleTakesTheUsualPlan(t *testing.T) {
	if os.Getenv("LOCKSIM_REPLAY") != "" {
		locksim.Check(t, contest("CREATE TABLE job (id int, done bool); INSERT INTO job VALUES (1, false), (2, false)",
			func(ctx context.Context, p *sim.Process) (int64, error) {
				return changed(p.SQL().ExecContext(ctx, "UPDATE job SET done = true WHERE id IN (SELECT id FROM job WHERE NOT done LIMIT 1 FOR UPDATE)"))
			}))
		return
	}
	file := filepath.Join(t.TempDir(), "old.txt")
	if err := os.WriteFile(file, []byte("locksim schedule 2\nproperty: one-win\n\nA begins\nA runs UPDATE\nA runs effect\nB begins\nB runs UPDATE\nB runs effect\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	replay := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	replay.Env = append(os.Environ(), "LOCKSIM_REPLAY="+file)
	output, _ := replay.CombinedOutput()
	textcheck.Shows(t, string(output), "one-win is violated", "runs A's subquery once")
}
