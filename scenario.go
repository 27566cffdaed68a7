package locksim

import (
	"context"
	"time"

	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/internal/scenario/election"
	"github.com/locksim/locksim/internal/scenario/lock"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// Scenario is a [Lock], an [Election], a [Program] or a [Leader].
type Scenario interface {
	internal() scenario.Scenario
}

func init() {
	scenario.Of = func(public any) scenario.Scenario { return public.(Scenario).internal() }
}

// Lock describes a distributed lock, and the bounds within which to check it. Only Acquire must be set.
//
// In each job, a process calls Acquire on the resource "settlement". If it gets a lease, it reads a counter called the
// ledger, works for a while, writes what it read plus one, and calls Release.
type Lock struct {
	// Acquire takes the lock. An error or a nil lease means "not acquired". It runs many times, and must reach its servers
	// only through p.
	Acquire func(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error)

	// TTL is passed to Acquire, and is how long a lease lasts. If the lock has a fixed TTL of its own, put that here. The
	// default is 30 s.
	TTL time.Duration
	// Work is the time between the job's read and its write, and may exceed TTL. The default is a tenth of TTL, or just
	// over two TTLs for a lock that renews itself. If the lock closes Lost sooner by design, as one that never renews does,
	// the default work ends just before that.
	Work time.Duration
	// Deadline, if set, is the timeout of the context that Acquire gets. An Acquire that blocks
	// until it has the lock needs one, unless it always gets the lock in the end.
	Deadline time.Duration

	Processes int           // default 3, or 2 with several servers
	Workers   int           // goroutines of each process that run jobs at the same time, sharing its Locals; default 1
	Rounds    int           // jobs that a worker runs, one after another; default 1
	Servers   int           // independent Redis servers; default 1
	Database  sim.Database  // from simsql.MySQL or simpg.Postgres, for a lock that is kept there
	Services  []sim.Service // from simkube.Leases, simetcd.Server or store.New
	Faults    *sim.Faults   // nil means sim.DefaultFaults()
	Fence     model.Fence   // which of the ledger's operations check the token

	// Lengths are how long pauses, partitions and outages last, and how far clocks are skewed or jump. The defaults are
	// half a TTL, just over a TTL, just over TTL + Work, and just over each expiry that the code sets. If the lock's real
	// expiry differs from TTL, the same lengths are tried for it.
	Lengths []time.Duration

	// Key is optional. It names the lock's Redis key, for the report and its pictures only. The key must exist once
	// Acquire has succeeded, and no other Redis database may have a key of that name.
	Key string
	// Require lists the properties that Check must prove. Empty means all but the advisory ones.
	Require []model.Property
	Search  Search

	_ struct{} // so that fields can be added
}

// Election describes a scheduled job that only one process should run in each period, and the bounds within which to
// check it. Each period begins with a tick, and running the job is called raising the alarm of that tick.
type Election struct {
	// Tick runs on every process, a millisecond after its own clock passes a multiple of Period. It is skipped if the
	// process's previous Tick is still running. Call fire to raise the alarm of the given tick. Like a command, that is a
	// step, and faults may strike before and after it.
	Tick func(ctx context.Context, p *sim.Process, tick time.Time, fire func(tick time.Time)) error

	Period    time.Duration // default 1 min
	Ticks     int           // ticks in which processes may join and faults strike; default 2
	Takeover  int           // further ticks, in which no new fault strikes; default 6
	Processes int           // default 2
	Database  sim.Database  // from simsql.MySQL or simpg.Postgres; nil for an election on Redis
	Services  []sim.Service // from simkube.Leases, simetcd.Server or store.New
	Faults    *sim.Faults   // nil means sim.DefaultFaults()

	// Lengths are how long pauses, partitions and outages last, and how far clocks are skewed or jump. The defaults are
	// half a period, just over one period, just over three, just over each expiry that the code sets or time for which it
	// keeps a record, and just over the time that it takes to replace a dead leader.
	Lengths []time.Duration

	// Require lists the properties that Check must prove. Empty means all but the advisory ones.
	Require []model.Property
	Search  Search

	_ struct{} // so that fields can be added
}

// Search says how schedules are chosen. The zero value tries them all.
type Search struct {
	// MaxStates is the most states that the search may visit. Beyond it, random schedules are tried, and nothing is proved.
	// It also bounds how often the code is run. The default is 20 million.
	MaxStates int
	// Random, if positive, is the number of random schedules to run in place of the full search. They can find a violation,
	// but prove nothing.
	Random int
	// Seed decides the random schedules, and the random values that the code gets. The same seed always gives the same run,
	// and 0 is a seed like any other.
	Seed uint64
	// AllowNotFound lets Check pass when a property is neither proved nor violated.
	AllowNotFound bool
	// EveryPoll tries each fault, and the arrival of another process, at every poll of code that waits. By default, when
	// polls change nothing, faults are tried only at the first, second and last.
	EveryPoll bool
	// Skip leaves out passes of the default check by name, such as "skew". A failure gives the name of its pass, and says
	// what you assume if you skip it. An unknown name is an error. docs/verdicts.md lists the passes.
	Skip []string

	_ struct{} // so that fields can be added
}

func (s Search) of(shape scenario.Shape, kind scenario.Kind, settings scenario.Settings) scenario.Scenario {
	settings.Search = scenario.Search{MaxStates: s.MaxStates, Random: s.Random, Seed: s.Seed, AllowNotFound: s.AllowNotFound, EveryPoll: s.EveryPoll, Skip: s.Skip}
	return scenario.Scenario{Settings: settings, Kind: kind, Shape: shape}
}

func (l Lock) internal() scenario.Scenario {
	return l.Search.of(scenario.Lock, lock.Lock{Acquire: l.Acquire, TTL: l.TTL, Work: l.Work, Deadline: l.Deadline, Fence: l.Fence, Key: l.Key},
		scenario.Settings{Processes: l.Processes, Workers: l.Workers, Rounds: l.Rounds, Servers: l.Servers,
			Database: l.Database, Services: l.Services, Faults: l.Faults, Lengths: l.Lengths, Require: l.Require})
}

func (e Election) internal() scenario.Scenario {
	return e.Search.of(scenario.Election, election.Election{Tick: e.Tick, Period: e.Period, Ticks: e.Ticks, Takeover: e.Takeover},
		scenario.Settings{Processes: e.Processes, Database: e.Database, Services: e.Services, Faults: e.Faults, Lengths: e.Lengths, Require: e.Require})
}
