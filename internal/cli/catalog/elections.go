package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/buggy"
	"github.com/locksim/locksim/fixed"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simsql"
)

type ticker interface {
	Tick(ctx context.Context, tick time.Time, fire func(tick time.Time)) error
}

// onMySQL wires an election that keeps nothing in memory from tick to tick.
func onMySQL[E ticker](schema string, create func(*sim.Process) E) *locksim.Election {
	return &locksim.Election{Database: simsql.MySQL(schema),
		Tick: func(ctx context.Context, p *sim.Process, tick time.Time, fire func(time.Time)) error {
			return create(p).Tick(ctx, tick, fire)
		}}
}

// address is 10.0.0.1 for A, 10.0.0.2 for B, and so on.
func address(p *sim.Process) string { return fmt.Sprint("10.0.0.", p.Name()[0]-'A'+1) }

func firstTry(settings buggy.FirstTry) *locksim.Election {
	return onMySQL(buggy.FirstTrySchema, func(p *sim.Process) buggy.FirstTry {
		e := settings
		e.DB, e.IP = p.SQL(), address(p)
		return e
	})
}

func secondTry(checkFirst bool) *locksim.Election {
	return onMySQL(buggy.SecondTrySchema, func(p *sim.Process) buggy.SecondTry {
		return buggy.SecondTry{DB: p.SQL(), IP: address(p), CheckFirst: checkFirst}
	})
}

func lease(p *sim.Process) fixed.Lease {
	return fixed.Lease{DB: p.SQL(), Owner: p.Name(), TTL: 90 * time.Second}
}

func tickRow(p *sim.Process) fixed.TickRow { return fixed.TickRow{DB: p.SQL(), Job: "alarm"} }

func tickRetry(p *sim.Process) fixed.TickRetry { return fixed.TickRetry{DB: p.SQL(), Job: "alarm"} }

func elections() []Subject {
	return []Subject{
		{Name: "buggy/election-first", About: "take the seat once it expires, with no transaction",
			Election: firstTry(buggy.FirstTry{NoTransaction: true}), Rows: under("none", "crash", "pause")},
		{Name: "buggy/election-first-read-committed", About: "the same at READ COMMITTED",
			Election: firstTry(buggy.FirstTry{Isolation: sql.LevelReadCommitted}), Rows: under("none", "crash")},
		{Name: "buggy/election-first-repeatable-read", About: "the same at REPEATABLE READ",
			Election: firstTry(buggy.FirstTry{Isolation: sql.LevelRepeatableRead}), Rows: under("none", "crash")},
		{Name: "buggy/election-first-serializable", About: "the same at SERIALIZABLE",
			Election: firstTry(buggy.FirstTry{Isolation: sql.LevelSerializable}), Rows: under("none", "crash", "pause")},
		{Name: "buggy/election-second", About: "the lowest live address: heartbeat, then check",
			Election: secondTry(false), Rows: under("none", "crash", "pause")},
		{Name: "buggy/election-second-check-first", About: "the same, with the check before the heartbeat",
			Election: secondTry(true), Rows: under("none", "crash")},
		{Name: "fixed/election-lease", About: "one conditional UPDATE, on the database's clock",
			Note:     "A sound lease, but a stalled process can repeat an alarm: choose fixed/election-tick-row.",
			Election: onMySQL(fixed.LeaseSchema, lease), Rows: under("none", "crash", "crash+pause")},
		{Name: "fixed/election-tick-row", About: "whoever inserts the tick's row raises it",
			Note:     "Deploy fixed/election-tick-row. A crash can make it miss an alarm, which is advisory (lower case). If a miss is worse than a repeat, deploy fixed/election-tick-retry.",
			Election: onMySQL(fixed.TickRowSchema, tickRow), Rows: under("none", "crash", "pause", "default", "skew")},
		{Name: "fixed/election-tick-retry", About: "and unfinished ticks are retried",
			Note:     "It repeats an alarm rather than miss it, by design: have the receiver drop repeats.",
			Election: onMySQL(fixed.TickRowSchema, tickRetry), Rows: under("crash")},
	}
}
