package locksim

import (
	"context"
	"time"

	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/internal/scenario/program"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// Program describes any code of your own, the rules that it must keep, and the bounds within which to check it. Each
// process runs its jobs, which may start at any time. Every invariant is checked after every step.
type Program struct {
	// Setup is optional. It runs first, alone and with no fault, and every schedule starts from what it leaves.
	Setup func(ctx context.Context, p *sim.Process) error
	// Run is one job. An error that it returns is shown in the story, but is not a violation. If every job fails even with
	// no fault, the verdict is not-found.
	Run        func(ctx context.Context, p *sim.Process) error
	Invariants []Invariant // all are required

	Processes int           // default 2
	Workers   int           // goroutines of each process that run jobs at the same time, sharing its Locals; default 1
	Rounds    int           // jobs that a worker runs, one after another; default 1
	Servers   int           // independent Redis servers; default 1
	Database  sim.Database  // from simsql.MySQL or simpg.Postgres
	Services  []sim.Service // from simkube.Leases, simetcd.Server or store.New
	Faults    *sim.Faults   // nil means sim.DefaultFaults()

	// Lengths are how long pauses, partitions and outages last, and how far clocks are skewed or jump. The defaults are 15
	// s, 31 s, just over each expiry that the code sets, and just over the time for which a crashed job keeps the next one
	// out.
	Lengths []time.Duration
	Search  Search

	_ struct{} // so that fields can be added
}

// Invariant is a rule that a Program must keep.
type Invariant struct {
	Name model.Property // as in "paid-once"; for Report.Verdict and Report.Story
	// Holds returns an error if the rule is broken, and the story quotes it. It gets the text of each effect so far, in
	// order. It may read the servers through p, where it sees committed data, takes no time and meets no fault. It must not
	// write, wait, or keep anything from call to call.
	Holds func(ctx context.Context, p *sim.Process, effects []string) error
	// AtEnd checks the rule only at the end of a schedule, when every job has ended or crashed and no request is in flight.
	AtEnd bool

	_ struct{} // so that fields can be added
}

func (p Program) internal() scenario.Scenario {
	kind := program.Program{Setup: p.Setup, Run: p.Run}
	for _, rule := range p.Invariants {
		kind.Invariants = append(kind.Invariants, program.Invariant{Name: rule.Name, Holds: rule.Holds, AtEnd: rule.AtEnd})
	}
	return p.Search.of(scenario.Program, kind, scenario.Settings{Processes: p.Processes, Workers: p.Workers, Rounds: p.Rounds, Servers: p.Servers,
		Database: p.Database, Services: p.Services, Faults: p.Faults, Lengths: p.Lengths})
}
