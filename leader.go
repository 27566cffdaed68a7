package locksim

import (
	"cmp"
	"context"
	"time"

	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/internal/scenario/leader"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// Leader is an election that runs its own loop, and the bounds within which to check it.
type Leader struct {
	// Run is the program: it campaigns until ctx ends. On winning it calls lead, from any goroutine, and the
	// process leads until term is done, when lead returns. A Run that returns has its context cancelled,
	// and is started afresh a second later.
	Run func(ctx context.Context, p *sim.Process, lead func(term context.Context)) error

	TTL       time.Duration // for how long a dead leader keeps the others out; default: measured
	Grace     time.Duration // for how long two may lead at once; default 0, which allows one instant
	Window    time.Duration // in which processes join and faults strike; default: half a TTL, and past the leader's first request after a wait
	Processes int           // default 2
	Database  sim.Database  // from simsql.MySQL or simpg.Postgres
	Services  []sim.Service // from simkube.Leases, simetcd.Server or store.New
	Faults    *sim.Faults   // nil means any one crash, pause, lost reply, late request, failed call, partition or cancel

	// Lengths are how long pauses, partitions, skews and clock jumps last. By default they are half a
	// TTL, just past it, just past TTL + Grace, and just past each expiry that the code sets.
	Lengths []time.Duration
	// Require lists what Check demands. Empty means all three properties.
	Require []model.Property
	Search  Search

	_ struct{} // so that fields can be added
}

func (l Leader) internal() scenario.Scenario {
	return l.Search.of(scenario.Leader, leader.Leader{Run: l.Run, TTL: l.TTL, Grace: l.Grace, Window: l.Window},
		scenario.Settings{Processes: l.Processes, Database: l.Database, Services: l.Services,
			Faults: cmp.Or(l.Faults, leader.DefaultFaults()), Lengths: l.Lengths, Require: l.Require})
}
