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

// Scenario is a Lock, an Election, a Program or a Leader.
type Scenario interface {
	internal() scenario.Scenario
}

func init() {
	scenario.Of = func(public any) scenario.Scenario { return public.(Scenario).internal() }
}

// Lock is a distributed lock, and the bounds within which to check it.
//
// Each round, a process calls Acquire on the resource "settlement". If it gets a lease it reads a
// ledger, works, writes what it read plus one, and calls Release.
type Lock struct {
	// Acquire takes the lock. An error or a nil lease means "not acquired". It is run many times,
	// and must reach its servers only through p.
	Acquire func(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error)

	// TTL is passed to Acquire, and is how long a lease lasts. If the lock fixes its own, put that
	// here. The default is 30 s.
	TTL time.Duration
	// Work is the time between the job's read and its write, and may exceed TTL. The default is a
	// tenth of TTL, or just over two TTLs for a lock that renews itself. If a lock closes Lost on
	// purpose before that, as one does that never renews, the work ends just before it does.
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

	// Lengths are how long pauses, partitions, skews and clock jumps last. By default they are half a
	// TTL, just past it, just past TTL + Work, and just past each expiry that the code sets.
	Lengths []time.Duration

	// Key is optional. It names the lock's Redis key for the report and its pictures, and must exist after a
	// lone Acquire. The properties do not need it.
	Key string
	// Require lists what Check demands. Empty means all but the advisory properties.
	Require []model.Property
	Search  Search

	_ struct{} // so that fields can be added
}

// Election is a way of choosing the one process that raises each period's alarm, and the bounds
// within which to check it.
type Election struct {
	// Tick runs on every process a millisecond after its own clock passes a multiple of Period,
	// unless its last is still running. Calling fire raises the alarm of the given tick, which one
	// process alone should do. It is a step like a command: faults may strike before and after it.
	Tick func(ctx context.Context, p *sim.Process, tick time.Time, fire func(tick time.Time)) error

	Period    time.Duration // default 1 min
	Ticks     int           // ticks in which processes may join and faults strike; default 2
	Takeover  int           // further ticks, in which no new fault strikes; default 6
	Processes int           // default 2
	Database  sim.Database  // from simsql.MySQL or simpg.Postgres; nil for an election on Redis
	Services  []sim.Service // from simkube.Leases, simetcd.Server or store.New
	Faults    *sim.Faults   // nil means sim.DefaultFaults()

	// Lengths are how long pauses, partitions, skews and clock jumps last. By default they are half a
	// period, just past one and three, just past each expiry that the code sets, and just past the time
	// that it takes to replace a dead leader.
	Lengths []time.Duration

	// Require lists what Check demands. Empty means all but the advisory properties.
	Require []model.Property
	Search  Search

	_ struct{} // so that fields can be added
}

// Search says how schedules are chosen. The zero value tries them all.
type Search struct {
	// MaxStates is where exhaustive search stops and random search takes over. It also bounds how
	// often the code is run. The default is 20 million.
	MaxStates int
	// Random, if positive, is a number of random schedules to run instead. They prove nothing.
	Random int
	// Seed decides the random schedules and the randomness that the code sees. The same seed,
	// 0 included, gives the same run.
	Seed uint64
	// AllowNotFound lets Check pass when a property is neither proved nor violated.
	AllowNotFound bool
	// EveryPoll tries every fault and every rival at every poll of code that waits. By default, of a run
	// of polls that change nothing, they are tried only at the first, second and last.
	EveryPoll bool
	// Skip leaves out passes of the default check by name, such as "skew". The message of a failure gives
	// the name, and says what you then assume. An unknown name is an error.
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
