package simpg_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simpg"
)

// Jobs as a service has them, whose contexts end in the middle of a query.

func invoiceJob(faults sim.Faults, run func(context.Context, *sim.Process) error) locksim.Program {
	return locksim.Program{
		Database: simpg.Postgres(`CREATE TABLE invoices (id int PRIMARY KEY, sent boolean NOT NULL); INSERT INTO invoices VALUES (1, false)`),
		Faults:   &faults, Run: run, Processes: 2,
		Invariants: []locksim.Invariant{{Name: "sent-once", Holds: func(_ context.Context, _ *sim.Process, effects []string) error {
			if len(effects) > 1 {
				return errors.New("sent twice")
			}
			return nil
		}}},
	}
}

func sendInTransaction(ctx context.Context, p *sim.Process, db *sql.DB) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	var sent bool
	if err := tx.QueryRowContext(ctx, `SELECT sent FROM invoices WHERE id = $1 FOR UPDATE`, 1).Scan(&sent); err != nil || sent {
		return err
	}
	if _, err := tx.ExecContext(ctx, `UPDATE invoices SET sent = true WHERE id = $1`, 1); err != nil {
		return err
	}
	if err = tx.Commit(); err == nil {
		p.Effect("sends")
	}
	return err
}

// database/sql's rollback waits on a mutex for the query that is in flight.
func TestATransactionsDeadlinePassesInAPause(t *testing.T) {
	locksim.Check(t, invoiceJob(sim.Faults{Pauses: 1}, func(ctx context.Context, p *sim.Process) error { return sendInTransaction(ctx, p, p.SQL()) }))
}

func TestPatchedAClientDialsForItself(t *testing.T) {
	effort.Patched(t)
	locksim.Check(t, invoiceJob(sim.Faults{Pauses: 1, LostReplies: 1, Total: 1}, func(ctx context.Context, p *sim.Process) error {
		db, err := sql.Open("pgx", "postgres://billing:secret@db.invalid/postgres")
		if err != nil {
			return err
		}
		defer db.Close()
		return sendInTransaction(ctx, p, db)
	}))
}

// After a long pause the lease has run out, and its timer races with the query.
func sendUnderWatchdog(ctx context.Context, p *sim.Process) error {
	const ttl, renew = 30 * time.Second, `if redis.call('get', KEYS[1]) == ARGV[1] then return redis.call('pexpire', KEYS[1], ARGV[2]) end return 0`
	owner, asked := rand.Text(), time.Now()
	if taken, err := p.Redis().SetNX(ctx, "invoice", owner, ttl).Result(); !taken {
		return err
	}
	ctx, lost := context.WithCancel(ctx)
	defer lost()
	expiry := time.AfterFunc(time.Until(asked.Add(ttl-time.Second)), lost)
	defer expiry.Stop()
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case asked := <-time.After(ttl / 3):
				if renewed, _ := p.Redis().Eval(ctx, renew, []string{"invoice"}, owner, ttl.Milliseconds()).Bool(); renewed {
					expiry.Reset(time.Until(asked.Add(ttl - time.Second)))
				}
			}
		}
	}()
	var sent bool
	if err := p.SQL().QueryRowContext(ctx, `SELECT sent FROM invoices WHERE id = $1`, 1).Scan(&sent); err != nil || sent {
		return err
	}
	p.Effect("sends")
	time.Sleep(2 * time.Second)
	_, err := p.SQL().ExecContext(ctx, `UPDATE invoices SET sent = true WHERE id = $1`, 1)
	return err
}

func TestTheSameReportOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	job := invoiceJob(sim.Faults{Pauses: 1, LostReplies: 1, Total: 1}, sendUnderWatchdog)
	first := locksim.Explore(t, job)
	if first.Verdict("sent-once") != model.Violated {
		t.Fatalf("want a violation, since nothing fences the send:\n%s", first)
	}
	t.Log("\n", first)
	for run := 1; run < effort.Size(3, 30); run++ {
		runtime.GOMAXPROCS(1 + run%8)
		if again := locksim.Explore(t, job); again.String() != first.String() {
			t.Fatalf("run %d:\n%s", run, again)
		}
	}
}

// TestBenchStart is timed by the benchmark. Its search is so small that the time is that of the start.
func TestBenchStart(t *testing.T) {
	locksim.Check(t, invoiceJob(sim.Faults{}, func(ctx context.Context, p *sim.Process) error { return sendInTransaction(ctx, p, p.SQL()) }))
}

// TestBenchWatchdogJob is timed by the benchmark.
func TestBenchWatchdogJob(t *testing.T) {
	effort.Long(t)
	job := invoiceJob(sim.Faults{}, sendUnderWatchdog)
	job.Faults, job.Processes = nil, 0
	r := locksim.Explore(t, job)
	if t.Log(r); r.Verdict("sent-once") != model.Violated || !strings.Contains(r.String(), "every schedule") {
		t.Error("want a complete search with a violation, since nothing fences the send")
	}
}
