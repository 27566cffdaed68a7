package simpg_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simpg"
)

// run has two processes call f twice, in every order. It must never return an error.
func run(t *testing.T, f func(ctx context.Context, p *sim.Process) error) {
	t.Helper()
	locksim.Check(t, locksim.Program{
		Database: simpg.Postgres(schema), Faults: &sim.Faults{}, Rounds: 2,
		Run: func(ctx context.Context, p *sim.Process) error {
			p.Effect(fmt.Sprint(f(ctx, p)))
			return nil
		},
		Invariants: []locksim.Invariant{{Name: "succeeds", AtEnd: true, Holds: func(_ context.Context, _ *sim.Process, effects []string) error {
			if !slices.Equal(effects, slices.Repeat([]string{"<nil>"}, 4)) {
				return fmt.Errorf("the calls returned %q", effects)
			}
			return nil
		}}},
	})
}

func TestValuesComeBackAsTheyWent(t *testing.T) {
	at := time.Date(2030, 1, 2, 3, 4, 5, 678901000, time.FixedZone("", 3600))
	for _, d := range drivers {
		t.Run(d.name, func(t *testing.T) {
			run(t, func(ctx context.Context, p *sim.Process) error {
				type values struct {
					B       bool
					N       int64
					F       float64
					S, E, I string
					Bytes   []byte
					ID      uuid.UUID
					At      time.Time
					Null    *string
					Numeric float64
				}
				in := values{true, -1 << 40, 0.25, `it's "$1"; -- é\`, "", "00:01:30", []byte{0, 255}, uuid.New(), at, nil, 1.5}
				var out values
				err := d.open(p).row(ctx, `SELECT $1::bool, $2::bigint, $3::float8, $4::text, $5::varchar, $6::interval::text,
					$7::bytea, $8::uuid, $9::timestamptz, $10::text, $11::numeric`,
					in.B, in.N, in.F, in.S, in.E, in.I, in.Bytes, in.ID, in.At, in.Null, in.Numeric,
				).Scan(&out.B, &out.N, &out.F, &out.S, &out.E, &out.I, &out.Bytes, &out.ID, &out.At, &out.Null, &out.Numeric)
				if in.At, out.At = in.At.UTC(), out.At.UTC(); err != nil || reflect.DeepEqual(in, out) {
					return err
				}
				return fmt.Errorf("sent %v, got %v", in, out)
			})
		})
	}
}

func TestErrorsAreTheDriversOwn(t *testing.T) {
	for _, d := range drivers {
		t.Run(d.name, func(t *testing.T) {
			run(t, func(ctx context.Context, p *sim.Process) error {
				for _, c := range [][2]string{
					{"INSERT INTO alarm VALUES ($1), ($1)", "23505"}, {"DELETE FROM nowhere WHERE a = $1", "42P01"}, {"SELEC $1", "42601"},
				} {
					if err := d.open(p).exec(ctx, c[0], time.Unix(0, 0)); d.code(err) != c[1] {
						return fmt.Errorf("%s: want %s, got %w", c[0], c[1], err)
					}
				}
				return nil
			})
		})
	}
}

func TestATableMadeAtRunTimeCanBePreparedFor(t *testing.T) {
	for _, d := range drivers {
		t.Run(d.name, func(t *testing.T) {
			run(t, func(ctx context.Context, p *sim.Process) error {
				db, id := d.open(p), 0
				insert := func() error { return db.row(ctx, "INSERT INTO late VALUES ($1) RETURNING id", 7).Scan(&id) }
				err := insert()
				if d.code(err) == "42P01" {
					if err = db.exec(ctx, "CREATE TABLE IF NOT EXISTS late (id int)"); err == nil || d.code(err) == "23505" { // the other was faster
						err = insert()
					}
				}
				if err == nil && id != 7 {
					return fmt.Errorf("id is %d", id)
				}
				return err
			})
		})
	}
}

func TestABatchIsOneTransaction(t *testing.T) {
	run(t, func(ctx context.Context, p *sim.Process) error {
		var batch pgx.Batch
		batch.Queue("UPDATE account SET n = n + $1 WHERE n = ANY($2)", 1, []int32{0, 1})
		batch.Queue("SELECT 1 / $1", 0)
		if err := simpg.Pool(p).SendBatch(ctx, &batch).Close(); pgxCode(err) != "22012" {
			return fmt.Errorf("the batch: %w", err)
		}
		var n int
		var length time.Duration
		err := simpg.Pool(p).QueryRow(ctx, "SELECT n, $1::interval * 2 FROM account", time.Minute).Scan(&n, &length)
		if err == nil && (n != 0 || length != 2*time.Minute) {
			return fmt.Errorf("got %d, %v", n, length)
		}
		return err
	})
}

func TestSettingsOfTheConnectionStringApply(t *testing.T) {
	run(t, func(ctx context.Context, p *sim.Process) error {
		start := time.Now()
		_, err := pqDB(p, " options='-c statement_timeout=2s'").ExecContext(ctx, "SELECT pg_sleep(9)")
		if took := time.Since(start).Round(time.Second); drivers[3].code(err) != "57014" || took != 2*time.Second {
			return fmt.Errorf("after %v: %w", took, err)
		}
		return nil
	})
}

func TestAnIdleTransactionIsEndedWithAnError(t *testing.T) {
	run(t, func(ctx context.Context, p *sim.Process) error {
		conn, err := simpg.Pool(p).Acquire(ctx)
		if err != nil {
			return err
		}
		defer conn.Release()
		if _, err := conn.Exec(ctx, "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '1s'"); err != nil {
			return err
		}
		time.Sleep(2 * time.Second)
		if _, err := conn.Exec(ctx, "COMMIT"); pgxCode(err) != "25P03" {
			return fmt.Errorf("COMMIT returned %w", err)
		}
		return nil
	})
}

// Newer releases of pgx wait for that before they close a connection, and its locks must not outlast the wait.
func TestTheServerHangsUpAfterGoodbye(t *testing.T) {
	run(t, func(ctx context.Context, p *sim.Process) error {
		pooled, err := simpg.Pool(p).Acquire(ctx)
		if err != nil {
			return err
		}
		conn := pooled.Hijack().PgConn()
		defer conn.Close(ctx)
		if err := conn.Exec(ctx, "SELECT pg_advisory_lock(1)").Close(); err != nil {
			return err
		}
		conn.Frontend().Send(&pgproto3.Terminate{})
		if err := errors.Join(conn.Frontend().Flush(), conn.Conn().SetDeadline(time.Now().Add(time.Second))); err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, conn.Conn())
		return err
	})
}

// The error ends the transaction, but not the session, which keeps its lock.
func TestACancelLeavesTheConnectionOpen(t *testing.T) {
	run(t, func(ctx context.Context, p *sim.Process) error {
		conn, err := simpg.Pool(p).Acquire(ctx)
		if err != nil {
			return err
		}
		defer conn.Release()
		if _, err := conn.Exec(ctx, "BEGIN; SELECT pg_advisory_lock_shared(1)"); err != nil {
			return err
		}
		cancelled := make(chan error)
		time.AfterFunc(time.Second, func() { cancelled <- conn.Conn().PgConn().CancelRequest(ctx) })
		if _, err := conn.Exec(ctx, "SELECT pg_sleep(3)"); <-cancelled != nil || pgxCode(err) != "57014" {
			return fmt.Errorf("the sleep returned %w", err)
		}
		held := false
		if _, err = conn.Exec(ctx, "ROLLBACK"); err == nil {
			err = conn.QueryRow(ctx, "SELECT pg_advisory_unlock_shared(1)").Scan(&held)
		}
		if !held {
			return fmt.Errorf("the lock is gone: %w", err)
		}
		return nil
	})
}

// database/sql then waits for the statement on a mutex, under which virtual time would stand still.
func TestATransactionsContextMayEndDuringAWait(t *testing.T) {
	for _, d := range drivers {
		t.Run(d.name, func(t *testing.T) {
			run(t, func(ctx context.Context, p *sim.Process) error {
				limited, cancel := context.WithTimeout(ctx, time.Second)
				defer cancel()
				tx, commit, err := d.open(p).begin(limited)
				if err != nil {
					return err
				}
				if d.name != "pgx" && d.name != "pq" {
					ctx = limited
				}
				if errors.Join(tx.exec(ctx, "UPDATE account SET n = 1 WHERE pg_sleep(9) IS NOT NULL"), commit(ctx)) == nil {
					return errors.New("it committed")
				}
				return nil
			})
		})
	}
}

func TestUnsimulatedSQLEndsTheCheckThoughItIsSwallowed(t *testing.T) {
	const variable = "SIMPG_TEST_DRIVER"
	for _, d := range drivers {
		if os.Getenv(variable) == d.name {
			run(t, func(ctx context.Context, p *sim.Process) error {
				_ = d.open(p).exec(ctx, "SELECT pg_notify($1, 'x')", "channel")
				return nil
			})
			return
		}
	}
	for _, name := range []string{"pgx", "pq"} {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), variable+"="+name)
		output, err := child.CombinedOutput()
		if err == nil || !regexp.MustCompile(`does not support the function pg_notify.* at drivers_test.go:\d+`).Match(output) {
			t.Errorf("%s: %v\n%s", name, err, output)
		}
	}
}

func TestNothingRealAnswersTheDSN(t *testing.T) {
	if _, err := pgx.Connect(t.Context(), simpg.DSN); err == nil {
		t.Error("a client that did not dial through a process got a connection")
	}
}
