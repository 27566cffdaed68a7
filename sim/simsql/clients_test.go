package simsql_test

import (
	"context"
	"database/sql"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simsql"
)

// checkOwnClient has the process that changes a row win, with each of some DSNs.
func checkOwnClient(t *testing.T, open func(p *sim.Process, dsn string) (*sql.DB, error)) {
	for options, verdict := range map[string]model.Verdict{
		"": model.Proved, "clientFoundRows=true": model.Violated, "interpolateParams=true&charset=utf8mb4&innodb_lock_wait_timeout=3&readTimeout=9s": model.Proved,
	} {
		r := locksim.Explore(t, locksim.Program{Database: simsql.MySQL(twoRows), Invariants: atMostOneEffect,
			Faults: &sim.Faults{Crashes: 1, Pauses: 1, LostReplies: 1, FailedCalls: 1, Cancels: 1, Disconnects: 1, Total: 1},
			Run: func(ctx context.Context, p *sim.Process) error {
				db, err := open(p, "app:secret@tcp(db.invalid)/app?"+options)
				if err != nil {
					return err
				}
				defer db.Close()
				ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
				defer cancel()
				tx, err := db.BeginTx(ctx, nil)
				if err != nil {
					return err
				}
				won := observe(ctx, tx, "UPDATE t SET v = ? WHERE id = 1", 1) == "1"
				if err = tx.Commit(); won && err == nil {
					p.Effect("wins")
				}
				return err
			}})
		want(t, options, r.Verdict("once"), verdict)
	}
}

func TestAClientDialsThroughItsProcess(t *testing.T) {
	checkOwnClient(t, func(p *sim.Process, dsn string) (*sql.DB, error) {
		config, err := mysql.ParseDSN(dsn)
		if err != nil {
			return nil, err
		}
		config.DialFunc = p.Dial
		connector, err := mysql.NewConnector(config)
		if err != nil {
			return nil, err
		}
		return sql.OpenDB(connector), nil
	})
}

func TestPatchedAClientDialsForItself(t *testing.T) {
	effort.Patched(t)
	checkOwnClient(t, func(_ *sim.Process, dsn string) (*sql.DB, error) { return sql.Open("mysql", dsn) })
}

func TestAConnectionThatIsNeverClosedEndsWithItsProcess(t *testing.T) {
	locksim.Check(t, locksim.Program{Database: simsql.MySQL(""), Faults: &sim.Faults{Crashes: 1}, Invariants: only("(1)"),
		Run: func(ctx context.Context, p *sim.Process) error {
			conn, err := p.SQL().Conn(ctx)
			if err == nil {
				p.Effect(observe(ctx, conn, "SELECT 1"))
			}
			return err
		}})
}

// The driver watches each context in a goroutine of its own, and database/sql rolls back in another.
func TestTheDriversGoroutinesLeaveNothingToChance(t *testing.T) {
	program := locksim.Program{Database: simsql.MySQL(twoRows), Invariants: atMostOneEffect, Faults: &sim.Faults{Pauses: 1, Cancels: 1, LostReplies: 1, Total: 1},
		Run: func(ctx context.Context, p *sim.Process) error {
			ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
			defer cancel()
			watched := make(chan struct{})
			go func() {
				defer close(watched)
				time.Sleep(time.Second)
				observe(ctx, p.SQL(), "SELECT v FROM t WHERE id = ?", 5)
			}()
			defer func() { <-watched }()
			tx, err := p.SQL().BeginTx(ctx, nil)
			if err != nil {
				return err
			}
			won := observe(background, tx, "UPDATE t SET v = ? WHERE id = 1", 1) == "1"
			time.Sleep(time.Second)
			if err = tx.Commit(); won && err == nil {
				p.Effect("wins")
			}
			return err
		}}
	first := locksim.Explore(t, program)
	want(t, "verdict", first.Verdict("once"), model.Proved)
	for range effort.Size(1, 10) {
		want(t, "report", locksim.Explore(t, program).String(), first.String())
	}
}
