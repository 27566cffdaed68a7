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

// Leader describes a leader election that runs its own loop, and the bounds within which to check it.
type Leader struct {
	// Run campaigns until ctx ends. When it wins, it calls lead, from any goroutine. The process counts as the leader until
	// term is done, and lead returns then. If Run returns, its context is cancelled, and it is started again a second
	// later.
	Run func(ctx context.Context, p *sim.Process, lead func(term context.Context)) error

	TTL       time.Duration // how long a dead leader keeps the others out; measured by default
	Grace     time.Duration // how long two processes may lead at once; default 0, which allows one instant
	Window    time.Duration // the time in which processes start and faults strike; by default half a TTL, or until the leader's first renewal (its third, if calls may be slow) if that is later
	Processes int           // default 2
	Database  sim.Database  // from simsql.MySQL or simpg.Postgres
	Services  []sim.Service // from simkube.Leases, simetcd.Server or store.New
	Faults    *sim.Faults   // nil means any one crash, pause, lost reply, late request, failed call or partition, a cancel besides, and the other passes

	// Lengths are how long pauses, partitions and outages last, and how far clocks are skewed or jump. The defaults are
	// half a TTL, just over a TTL, just over TTL + Grace, and just over each expiry that the code sets.
	Lengths []time.Duration
	// Require lists the properties that Check must prove. Empty means all three.
	Require []model.Property
	Search  Search

	_ struct{} // so that fields can be added
}

func (l Leader) internal() scenario.Scenario {
	return l.Search.of(scenario.Leader, leader.Leader{Run: l.Run, TTL: l.TTL, Grace: l.Grace, Window: l.Window},
		scenario.Settings{Processes: l.Processes, Database: l.Database, Services: l.Services,
			Faults: cmp.Or(l.Faults, leader.DefaultFaults()), Lengths: l.Lengths, Require: l.Require})
}
