package catalog

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/cli/shipped"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simsql"
)

// A shipped bug is named after its report, and has the rows that show it. Its repair has the same.

type (
	acquireOn[C any] = func(context.Context, C, string, time.Duration) (*model.Lease, error)
	tickOn[C any]    = func(ctx context.Context, client C, name string, tick time.Time, fire func(time.Time)) error
)

func oneServer(acquire acquireOn[*redis.Client]) *locksim.Lock {
	return &locksim.Lock{Acquire: func(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
		return acquire(ctx, p.Redis(), resource, ttl)
	}}
}

func threeServers(acquire acquireOn[[]*redis.Client]) *locksim.Lock {
	return &locksim.Lock{Servers: 3, Acquire: func(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
		return acquire(ctx, p.RedisAll(), resource, ttl)
	}}
}

func electOnRedis(elect tickOn[*redis.Client]) *locksim.Election {
	return &locksim.Election{Tick: func(ctx context.Context, p *sim.Process, tick time.Time, fire func(time.Time)) error {
		return elect(ctx, p.Redis(), p.Name(), tick, fire)
	}}
}

func electOnMySQL(schema string, elect tickOn[*sql.DB]) *locksim.Election {
	return &locksim.Election{Database: simsql.MySQL(schema),
		Tick: func(ctx context.Context, p *sim.Process, tick time.Time, fire func(time.Time)) error {
			return elect(ctx, p.SQL(), p.Name(), tick, fire)
		}}
}

// leadOnMySQL lets two lead for as long as the repair needs to notice that its session has ended.
func leadOnMySQL(run func(context.Context, *sql.DB, func(context.Context)) error) *locksim.Leader {
	return &locksim.Leader{Database: simsql.MySQL(""), Grace: shipped.NoticeWithin,
		Run: func(ctx context.Context, p *sim.Process, lead func(context.Context)) error {
			return run(ctx, p.SQL(), lead)
		}}
}

// scheduler runs a job for three slots, in one process.
func scheduler(schedule func(ctx context.Context, slots int, run func(time.Time))) *locksim.Program {
	onceASlot := func(_ context.Context, _ *sim.Process, effects []string) error {
		if len(slices.Compact(slices.Clone(effects))) < len(effects) {
			return errors.New("a slot's job runs twice")
		}
		return nil
	}
	return &locksim.Program{Processes: 1, Invariants: []locksim.Invariant{{Name: "once-a-slot", Holds: onceASlot}},
		Run: func(ctx context.Context, p *sim.Process) error {
			schedule(ctx, 3, func(slot time.Time) { p.Effect("run the job of " + slot.UTC().Format("15:04")) })
			return nil
		}}
}

// report names the subjects of one report, whose own names are suffixes, and gives them its rows.
func report(source string, rows []Row, subjects ...Subject) []Subject {
	for i := range subjects {
		s := &subjects[i]
		s.Name, s.Rows = "shipped/"+source+s.Name, rows
	}
	return subjects
}

func shippedElections() []Subject {
	return slices.Concat(
		report("gocron-841", under("none", "skew"),
			Subject{About: "lock the job's name, run it, and unlock at once", Election: electOnRedis(shipped.UnlockAtOnce)},
			Subject{Name: "-repair", About: "put the tick in the key, and let it expire", Election: electOnRedis(shipped.LockTheTick)}),
		report("repman-1564", under("none"),
			Subject{About: "count the rivals in a snapshot, then elect oneself", Election: electOnMySQL(shipped.ElectedSchema, shipped.CountThenElect)},
			Subject{Name: "-repair", About: "count them with a locking read", Election: electOnMySQL(shipped.ElectedSchema, shipped.LockThenElect)}),
		report("shedlock-231", under("skew"),
			Subject{About: "compare the deadline with the caller's clock", Election: electOnMySQL(shipped.HoldSchema, shipped.HoldByCallerClock)},
			Subject{Name: "-db-clock", About: "compare it with the database's clock", Election: electOnMySQL(shipped.HoldSchema, shipped.HoldByDatabaseClock)},
			Subject{Name: "-repair", About: "store the tick, and consult no clock", Election: electOnMySQL(shipped.HoldSchema, shipped.HoldByTick)}),
	)
}

func shippedOthers() []Subject {
	return slices.Concat(
		report("vault-11319", under("outage"),
			Subject{About: "the leader takes no answer for \"still mine\"", Leader: leadOnMySQL(shipped.LeadUnlessRivalSeen)},
			Subject{Name: "-repair", About: "it steps down unless the lock is its session's", Leader: leadOnMySQL(shipped.LeadWhileConfirmed)}),
		report("robfig-cron-94", under("drift"),
			Subject{About: "run the job whenever the sleep ends", Program: scheduler(shipped.RunOnWaking)},
			Subject{Name: "-repair", About: "sleep again until the wall clock has got there", Program: scheduler(shipped.RunOnceDue)}),
	)
}

func shippedLocks() []Subject {
	return slices.Concat(
		report("laravel-31166", under("crash"),
			Subject{About: "SETNX, then a separate EXPIRE", Lock: oneServer(shipped.SeparateExpire)},
			Subject{Name: "-repair", About: "one SET NX EX", Lock: oneServer(shipped.AtomicExpire)}),
		report("shedlock-74", []Row{SlowWork, Under("pause")},
			Subject{About: "Release matches the lock by name alone", Lock: oneServer(shipped.ReleaseByName)},
			Subject{Name: "-repair", About: "Release matches the owner too", Lock: oneServer(shipped.ReleaseByOwner)}),
		report("go-redis-2985", under("lost-reply"),
			Subject{About: "a resent SET NX is refused by its own key", Lock: oneServer(shipped.RetryRefused)},
			Subject{Name: "-repair", About: "finding one's own value is success", Lock: oneServer(shipped.RetryRecognized)}),
		report("redisson-775", under("partition"),
			Subject{About: "one error ends renewal, in silence", Lock: oneServer(shipped.RenewUntilError)},
			Subject{Name: "-repair", About: "renew after errors, and signal the loss in time", Lock: oneServer(shipped.RenewUntilLost)}),
		report("redisson-3994", under("failover"),
			Subject{About: "WAIT's answer is ignored", Lock: oneServer(shipped.WaitIgnored)},
			Subject{Name: "-repair", About: "fail and undo unless the replica has the key", Lock: oneServer(shipped.WaitChecked)}),
		report("cilium-42920", under("partition"),
			Subject{About: "work goes on through an orderly shutdown", Lock: oneServer(shipped.StopGracefully)},
			Subject{Name: "-repair", About: "work stops at once", Lock: oneServer(shipped.StopAtOnce)}),
		report("etcd-11457", under("pause"),
			Subject{About: "a sound lease, and a store that checks nothing", Lock: oneServer(shipped.UnfencedLease)},
			Subject{Name: "-repair", About: "a fencing token", Lock: oneServer(shipped.FencedLease)}),
		report("node-redlock-296", under("none"),
			Subject{About: "the holder counts its lease from its first try", Lock: oneServer(shipped.CountFromFirstTry)},
			Subject{Name: "-repair", About: "it counts from the try that won", Lock: oneServer(shipped.CountFromWinningTry)}),
		report("redsync", under("late-request"),
			Subject{About: "one value for all tries, each of which cleans up", Lock: oneServer(shipped.OneValueForAllTries)},
			Subject{Name: "-repair", About: "a new value for each try", Lock: oneServer(shipped.OneValueForEachTry)}),
		report("redlock", under("restart", "clock-jump"),
			Subject{About: "a majority of three servers", Lock: threeServers(shipped.Redlock)},
			Subject{Name: "-repair", About: "and a token that every server has recorded", Lock: threeServers(shipped.FencedRedlock)}),
	)
}
