package simsql_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/fixed"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simsql"
)

// pay adds the month's payment, unless it is there.
func pay(ctx context.Context, db querier, check func(context.Context) error) error {
	if paid := observe(ctx, db, "SELECT COUNT(*) FROM payment"); paid != "(0)" {
		return nil
	}
	if err := check(ctx); err != nil {
		return err
	}
	_, err := db.ExecContext(ctx, "INSERT INTO payment VALUES (100)")
	return err
}

func payUnderLock(work func(context.Context, *sql.DB, *fixed.NamedLock) error) locksim.Program {
	return locksim.Program{
		Database: simsql.MySQL(fixed.NamedLockSchema + "CREATE TABLE payment (amount INT)"),
		Faults:   &sim.Faults{Disconnects: 1},
		Run: func(ctx context.Context, p *sim.Process) error {
			lock, err := fixed.AcquireNamed(ctx, p.SQL(), "pay")
			if err != nil {
				return err
			}
			return errors.Join(work(ctx, p.SQL(), lock), lock.Release(ctx))
		},
		Invariants: []locksim.Invariant{{Name: "paid-once", Holds: func(ctx context.Context, p *sim.Process, _ []string) error {
			var payments int
			if err := p.SQL().QueryRowContext(ctx, "SELECT COUNT(*) FROM payment").Scan(&payments); err != nil || payments <= 1 {
				return err
			}
			return fmt.Errorf("%d payments", payments)
		}}},
	}
}

func TestOnlyWorkOnTheLocksSessionSurvivesADisconnect(t *testing.T) {
	unchecked := func(context.Context) error { return nil }
	for _, c := range []struct {
		name    string
		work    func(context.Context, *sql.DB, *fixed.NamedLock) error
		verdict model.Verdict
	}{
		{"never checks its session", func(ctx context.Context, db *sql.DB, _ *fixed.NamedLock) error {
			return pay(ctx, db, unchecked)
		}, model.Violated},
		{"pings the pool before it writes", func(ctx context.Context, db *sql.DB, _ *fixed.NamedLock) error {
			return pay(ctx, db, db.PingContext)
		}, model.Violated},
		{"pings the lock's connection before it writes", func(ctx context.Context, db *sql.DB, lock *fixed.NamedLock) error {
			return pay(ctx, db, lock.Conn().PingContext)
		}, model.Violated},
		{"writes on the lock's connection", func(ctx context.Context, _ *sql.DB, lock *fixed.NamedLock) error {
			return pay(ctx, lock.Conn(), unchecked)
		}, model.Proved},
	} {
		r := locksim.Explore(t, payUnderLock(c.work))
		want(t, c.name, r.Verdict("paid-once"), c.verdict)
	}
}

// never makes an invariant of an effect that must not happen.
func never(effect string) []locksim.Invariant {
	return []locksim.Invariant{{Name: "never", Holds: func(_ context.Context, _ *sim.Process, effects []string) error {
		if slices.Contains(effects, effect) {
			return errors.New(effect)
		}
		return nil
	}}}
}

// only makes an invariant of the one effect that may happen.
func only(effect string) []locksim.Invariant {
	return []locksim.Invariant{{Name: "only", Holds: func(_ context.Context, _ *sim.Process, effects []string) error {
		if i := slices.IndexFunc(effects, func(e string) bool { return e != effect }); i >= 0 {
			return errors.New(effects[i])
		}
		return nil
	}}}
}

func TestPingMeetsFaults(t *testing.T) {
	for name, faults := range map[string]sim.Faults{"none": {}, "partition": {Partitions: 1}, "failed call": {FailedCalls: 1}, "disconnect": {Disconnects: 1}} {
		r := locksim.Explore(t, locksim.Program{Database: simsql.MySQL(""), Processes: 1, Faults: &faults, Invariants: never("Ping failed"),
			Run: func(ctx context.Context, p *sim.Process) error {
				ctx, cancel := context.WithTimeout(ctx, time.Second)
				defer cancel()
				if p.SQL().PingContext(ctx) != nil {
					p.Effect("Ping failed")
				}
				return nil
			}})
		want(t, name+"\n"+r.String()+r.Story("never"), strings.Contains(r.Story("never"), "PING"), name != "none")
	}
}

func TestThePoolHidesADisconnect(t *testing.T) {
	r := locksim.Explore(t, locksim.Program{Database: simsql.MySQL(""), Processes: 1, Faults: &sim.Faults{Disconnects: 1}, Invariants: never("(1) (1)"),
		Run: func(ctx context.Context, p *sim.Process) error {
			taken := observe(ctx, p.SQL(), "SELECT GET_LOCK('a', 0)")
			p.Effect(taken + " " + observe(ctx, p.SQL(), "SELECT IS_FREE_LOCK('a')"))
			return nil
		}})
	want(t, "the lock goes, and no call fails", r.Verdict("never"), model.Violated)
}

func TestAnUpdateThatTimedOutStillCommits(t *testing.T) {
	r := locksim.Explore(t, locksim.Program{Database: simsql.MySQL(twoRows), Processes: 1, Faults: &sim.Faults{}, Invariants: never("context deadline exceeded (10)"),
		Run: func(ctx context.Context, p *sim.Process) error {
			tx, err := p.SQL().BeginTx(ctx, nil)
			if err != nil {
				return err
			}
			observe(ctx, tx, "SELECT * FROM t FOR UPDATE")
			brief, cancel := context.WithTimeout(ctx, time.Second)
			defer cancel()
			update := observe(brief, p.SQL(), "UPDATE t SET v = 10 WHERE id = 1")
			err = tx.Commit()
			p.Effect(update + " " + observe(ctx, p.SQL(), "SELECT v FROM t WHERE id = 1"))
			return err
		}})
	want(t, "verdict", r.Verdict("never"), model.Violated)
	t.Log(r.Story("never"))
}
