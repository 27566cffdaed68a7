package simpg_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simpg"
)

// Each process sends one request, and has won if a statement with RETURNING gives a row. No two may win the same.
func TestRacesInsideARequest(t *testing.T) {
	const (
		tables = `CREATE TABLE pay (n int); CREATE TABLE job (id int PRIMARY KEY, taken bool); INSERT INTO job VALUES (1, false), (2, false);`
		absent = " WHERE NOT EXISTS (SELECT FROM pay) RETURNING n"
		pay    = "INSERT INTO pay SELECT 1" + absent
		next   = "INSERT INTO pay SELECT coalesce(max(n), 0) + 1 FROM pay RETURNING n"
		free   = "SELECT id FROM job WHERE NOT taken ORDER BY id LIMIT 1"
		take   = "UPDATE job SET taken = true "
		unique = "CREATE UNIQUE INDEX ON pay (n)"
	)
	for _, c := range []struct {
		name, schema, sql string
		want              model.Verdict
	}{
		{"not exists", "", pay, model.Violated},
		{"not exists for update", "", "INSERT INTO pay SELECT 1 WHERE NOT EXISTS (SELECT FROM pay FOR UPDATE) RETURNING n", model.Violated},
		{"not exists with an index", unique, pay, model.Proved},
		{"not exists serializable", "", "BEGIN ISOLATION LEVEL SERIALIZABLE; " + pay + "; COMMIT", model.Proved},
		{"max", "", next, model.Violated},
		{"max with an index", unique, next, model.Proved},
		{"max under a table lock", "", "BEGIN; LOCK pay IN EXCLUSIVE MODE; " + next + "; COMMIT", model.Proved},
		{"subquery", "", take + "WHERE id = (" + free + ") RETURNING id", model.Violated},
		{"with", "", "WITH f AS (" + free + ") " + take + "FROM f WHERE job.id = f.id RETURNING f.id", model.Violated},
		{"subquery that locks", "", take + "WHERE id = (" + free + " FOR UPDATE SKIP LOCKED) RETURNING id", model.Proved},
		{"subquery checked again", "", take + "WHERE id = (" + free + ") AND NOT taken RETURNING id", model.Proved},
		{"lock in the statement", "", "WITH l AS (SELECT pg_advisory_xact_lock(1)) INSERT INTO pay SELECT 1 FROM l" + absent, model.Violated},
		{"lock before the statement", "", "SELECT pg_advisory_xact_lock(1); " + pay, model.Proved},
		{"unlock before the commit", "", "SELECT pg_advisory_lock(1); " + pay + "; SELECT pg_advisory_unlock(1)", model.Violated},
		{"unlock after the commit", "", "BEGIN; SELECT pg_advisory_lock(1); " + pay + "; COMMIT; SELECT pg_advisory_unlock(1)", model.Proved},
		{"read then write", "", free + " /* RETURNING */; " + take + "WHERE id = 1", model.Violated},
		{"lock then write", "", free + " FOR UPDATE /* RETURNING */; " + take + "WHERE id = 1", model.Proved},
	} {
		statements := strings.Split(c.sql, "; ")
		winning := slices.IndexFunc(statements, func(s string) bool { return strings.Contains(s, "RETURNING") })
		for name, send := range map[string]func(context.Context, *pgx.Conn) (string, error){
			"one text": func(ctx context.Context, conn *pgx.Conn) (string, error) {
				results, err := conn.PgConn().Exec(ctx, c.sql).ReadAll()
				if err != nil || len(results[winning].Rows) == 0 {
					return "", err
				}
				return string(results[winning].Rows[0][0]), nil
			},
			"batch": func(ctx context.Context, conn *pgx.Conn) (won string, err error) {
				batch := &pgx.Batch{}
				for _, statement := range statements {
					batch.Queue(statement)
				}
				batch.QueuedQueries[winning].Query(func(rows pgx.Rows) error {
					var n int
					_, err := pgx.ForEachRow(rows, []any{&n}, func() error { won = fmt.Sprint(n); return nil })
					return err
				})
				err = conn.SendBatch(ctx, batch).Close()
				return won, err
			},
		} {
			t.Run(c.name+"/"+name, func(t *testing.T) {
				expect(t, locksim.Program{
					Database: simpg.Postgres(tables + c.schema), Faults: &sim.Faults{Crashes: 1, LostReplies: 1},
					Run: func(ctx context.Context, p *sim.Process) error {
						conn, err := simpg.Pool(p).Acquire(ctx)
						if err != nil {
							return err
						}
						defer conn.Release()
						won, err := send(ctx, conn.Conn())
						if err == nil && won != "" {
							p.Effect(won)
						}
						return err
					},
					Invariants: []locksim.Invariant{{Name: "once", Holds: func(_ context.Context, _ *sim.Process, effects []string) error {
						if len(slices.Compact(slices.Sorted(slices.Values(effects)))) < len(effects) {
							return errors.New("two have won the same")
						}
						return nil
					}}},
				}, verdicts{"once": c.want})
			})
		}
	}
}

// The lock's probes meet requests that have started, and may not take those for holders.
func TestALockThatLooksBeforeItInserts(t *testing.T) {
	const insert = `INSERT INTO grants (until) SELECT now() + '30s' WHERE NOT EXISTS (SELECT FROM grants WHERE until > now()) RETURNING token`
	lock := func(guard string) locksim.Lock {
		return locksim.Lock{
			Database: simpg.Postgres("CREATE TABLE grants (token bigserial, until timestamptz)"), Processes: 2,
			Acquire: func(ctx context.Context, p *sim.Process, _ string, _ time.Duration) (*model.Lease, error) {
				token, batch := uint64(0), &pgx.Batch{}
				if guard != "" {
					batch.Queue(guard)
				}
				batch.Queue(insert).QueryRow(func(row pgx.Row) error { return row.Scan(&token) })
				if err := simpg.Pool(p).SendBatch(ctx, batch).Close(); err != nil {
					return nil, err
				}
				return &model.Lease{Token: token, Release: func(ctx context.Context) error {
					batch := &pgx.Batch{}
					batch.Queue("SELECT pg_advisory_xact_lock(1)")
					batch.Queue("DELETE FROM grants WHERE token = $1", token)
					return simpg.Pool(p).SendBatch(ctx, batch).Close()
				}}, nil
			},
		}
	}
	t.Run("bug", func(t *testing.T) {
		bug := lock("")
		bug.Faults = &sim.Faults{}
		expect(t, bug, verdicts{model.LeaseExclusion: model.Violated})
	})
	t.Run("repair", func(t *testing.T) {
		repair := lock("SELECT pg_advisory_xact_lock(1)")
		if !effort.Release() {
			repair.Faults = &sim.Faults{}
		}
		locksim.Check(t, repair)
	})
}

func TestCreateIfNotExistsRaces(t *testing.T) {
	for guard, want := range map[string]model.Verdict{"": model.Violated, "SELECT pg_advisory_xact_lock(1);": model.Proved} {
		expect(t, locksim.Program{
			Database: simpg.Postgres(""), Faults: &sim.Faults{},
			Run: func(ctx context.Context, p *sim.Process) error {
				_, err := p.SQL().ExecContext(ctx, guard+"CREATE TABLE IF NOT EXISTS version (n int)")
				p.Effect("code " + pgxCode(err))
				return err
			},
			Invariants: []locksim.Invariant{{Name: "succeeds", Holds: func(_ context.Context, _ *sim.Process, effects []string) error {
				if slices.Contains(effects, "code 23505") {
					return errors.New("a duplicate in the catalog")
				}
				return nil
			}}},
		}, verdicts{"succeeds": want})
	}
}
