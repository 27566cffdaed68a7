package locksim_test

import (
	"slices"
	"testing"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/model"
)

// A distributed lock has four requirements:
//
//	R1  two processes never work on one resource at once       lease-exclusion, exclusive-access
//	R2  a dead holder does not lock it for ever                no-deadlock, handover
//	R3  nobody releases another's lock                         owner-release
//	R4  a holder whose lock has expired does not corrupt       no-stale-write, no-lost-update,
//	    the resource with a late write                         rising-tokens
//
// This file is the table of who meets them.
// Each line names a subject of the catalog, the faults that may
// strike it, and every property that is then violated, the advisory ones included. All the others
// must be proved. A bug that is no longer found fails the test just as a new one does.
//
// To read the story of one cell:
//
//	go test -v -run 'TestProperties/buggy/lock$/pause/owner-release' .

type expectation struct {
	subject  string
	row      string // of the subject, or else faults as catalog.Under reads them
	violated violations
}

type violations []model.Property

func (v violations) and(more ...model.Property) violations { return slices.Concat(v, more) }

var (
	nothingViolated = violations{}
	// Two jobs are at work at once, and the ledger takes the writes of both.
	ledgerCorrupted = violations{model.ExclusiveAccess, model.NoStaleWrite, model.NoLostUpdate, model.NoOverlap}
	// Each of them also has good reason to think that its lease is running.
	twoHolders = ledgerCorrupted.and(model.LeaseExclusion)
	// Two processes raise one alarm, and can do so again at any later tick.
	twoMasters = violations{model.AtMostOnce, model.Takeover}
)

// Locks run on three processes with a TTL of 30 s. Slow work takes 45 s, and has no fault.
var lockExpectations = []expectation{
	{"buggy/lock", "none", nothingViolated},
	{"buggy/lock", "crash", violations{model.NoDeadlock}},
	{"buggy/lock", "pause", twoHolders.and(model.OwnerRelease)},
	{"buggy/lock", "slow-work", twoHolders.and(model.OwnerRelease)},
	{"buggy/lock", "lost-reply", twoHolders.and(model.OwnerRelease, model.NoDeadlock, model.NoOrphan)},
	{"buggy/lock", "late-request", twoHolders.and(model.OwnerRelease, model.NoDeadlock, model.NoOrphan)},
	{"buggy/lock", "failed-call", violations{model.NoDeadlock, model.NoOrphan}},
	{"buggy/lock", "default", twoHolders.and(model.OwnerRelease, model.NoDeadlock, model.NoOrphan)},

	// One SET NX PX ends the deadlock, and nothing else.
	{"buggy/lock-atomic", "crash", nothingViolated},
	{"buggy/lock-atomic", "pause", twoHolders.and(model.OwnerRelease)},
	// The key can change hands between GET and DEL.
	{"buggy/lock-unique", "crash", nothingViolated},
	{"buggy/lock-unique", "pause", twoHolders.and(model.OwnerRelease)},
	// A sound lease still does not protect the ledger.
	{"buggy/lock-scripted", "crash", nothingViolated},
	{"buggy/lock-scripted", "pause", ledgerCorrupted},
	// Nor does a token that only writes check.
	{"buggy/lock-fenced", "crash", nothingViolated},
	{"buggy/lock-fenced", "pause", ledgerCorrupted},
	// A server that loses the counter hands out the same token again.
	{"buggy/lock-counter", "pause", violations{model.NoOverlap}},
	{"buggy/lock-counter", "restart", twoHolders.and(model.RisingTokens)},
	{"buggy/lock-counter", "failover", twoHolders.and(model.RisingTokens, model.NoOrphan)},
	{"buggy/lock-counter-extend", "restart", twoHolders.and(model.RisingTokens)},

	// No lease can stop a stalled holder from working on, or a late request from taking the key.
	{"fixed/lock", "none", nothingViolated},
	{"fixed/lock", "crash", nothingViolated},
	{"fixed/lock", "pause", violations{model.NoOverlap}},
	{"fixed/lock", "slow-work", violations{model.NoOverlap}},
	{"fixed/lock", "lost-reply", nothingViolated},
	{"fixed/lock", "late-request", violations{model.NoOrphan}},
	{"fixed/lock", "failed-call", violations{model.NoOrphan}},
	{"fixed/lock", "default", violations{model.NoOverlap, model.NoOrphan}},
	{"fixed/lock", "partition", violations{model.NoOrphan}},
	{"fixed/lock", "skew", nothingViolated},
	// A server that loses the key grants a second lease, which the token makes harmless.
	{"fixed/lock", "clock-jump", violations{model.LeaseExclusion, model.NoOverlap}},
	// So does one that loses the counter too, since the token follows its clock.
	{"fixed/lock", "restart", violations{model.LeaseExclusion, model.NoOverlap}},
	{"fixed/lock", "failover", violations{model.LeaseExclusion, model.NoOverlap, model.NoOrphan}},
	{"fixed/lock", "late-request+restart", violations{model.LeaseExclusion, model.NoOverlap, model.NoOrphan}},

	{"fixed/lock-extend", "slow-work", nothingViolated},
	{"fixed/lock-extend", "default", violations{model.NoOverlap, model.NoOrphan}},
}

// Elections run on two processes for eight ticks. Faults strike in the first two.
var electionExpectations = []expectation{
	{"buggy/election-first", "none", twoMasters},
	{"buggy/election-first", "crash", twoMasters.and(model.AtLeastOnce)},
	{"buggy/election-first", "pause", twoMasters.and(model.AtLeastOnce)},
	{"buggy/election-first-read-committed", "none", twoMasters},
	{"buggy/election-first-read-committed", "crash", twoMasters.and(model.AtLeastOnce)},
	{"buggy/election-first-repeatable-read", "none", twoMasters},
	{"buggy/election-first-repeatable-read", "crash", twoMasters.and(model.AtLeastOnce)},
	// SERIALIZABLE stops the race, but not two checks that straddle the expiry.
	{"buggy/election-first-serializable", "none", nothingViolated},
	{"buggy/election-first-serializable", "crash", violations{model.AtLeastOnce}},
	{"buggy/election-first-serializable", "pause", violations{model.AtMostOnce, model.AtLeastOnce}},

	// The second try settles once both heartbeats are in the table, so takeover holds.
	{"buggy/election-second", "none", violations{model.AtMostOnce}},
	{"buggy/election-second", "crash", violations{model.AtMostOnce, model.AtLeastOnce}},
	{"buggy/election-second", "pause", violations{model.AtMostOnce, model.AtLeastOnce}},
	{"buggy/election-second-check-first", "none", violations{model.AtMostOnce, model.AtLeastOnce}},
	{"buggy/election-second-check-first", "crash", violations{model.AtMostOnce, model.AtLeastOnce}},

	{"fixed/election-lease", "none", nothingViolated},
	{"fixed/election-lease", "crash", violations{model.AtLeastOnce}},
	{"fixed/election-lease", "crash+pause", violations{model.AtMostOnce, model.AtLeastOnce}},

	// A crash beside the alarm costs a miss or a repeat. An election can only choose which.
	{"fixed/election-tick-row", "none", nothingViolated},
	{"fixed/election-tick-row", "crash", violations{model.AtLeastOnce}},
	{"fixed/election-tick-row", "pause", nothingViolated},
	{"fixed/election-tick-row", "default", violations{model.AtLeastOnce}},
	{"fixed/election-tick-row", "skew", nothingViolated},
	{"fixed/election-tick-retry", "crash", violations{model.AtMostOnce}},
}

// Programs run on two processes, and are judged by their own rules. Leaders run on two, with a TTL of 30 s.
var ownCodeExpectations = []expectation{
	// No lock makes a payment and its mark one step. Only the receiver can drop the repeat.
	{"buggy/settlement", "none", nothingViolated},
	{"buggy/settlement", "crash", violations{"paid-once"}},
	{"buggy/settlement", "pause", violations{"paid-once"}},
	{"buggy/settlement", "default", violations{"paid-once"}},
	{"fixed/settlement", "none", nothingViolated},
	{"fixed/settlement", "crash", nothingViolated},
	{"fixed/settlement", "pause", nothingViolated},
	{"fixed/settlement", "default", nothingViolated},

	{"buggy/leader", "none", nothingViolated},
	{"buggy/leader", "crash", nothingViolated},
	{"buggy/leader", "pause", nothingViolated},
	{"buggy/leader", "partition", violations{model.OneLeader}},
	{"buggy/leader", "any-one", violations{model.OneLeader}},
	{"fixed/leader", "none", nothingViolated},
	{"fixed/leader", "crash", nothingViolated},
	{"fixed/leader", "pause", nothingViolated},
	{"fixed/leader", "partition", nothingViolated},
	{"fixed/leader", "any-one", nothingViolated},
}

// A repair mends its own bug and no other.
var shippedExpectations = []expectation{
	{"shipped/laravel-31166", "crash", violations{model.NoDeadlock}},
	{"shipped/laravel-31166-repair", "crash", nothingViolated},

	{"shipped/shedlock-74", "slow-work", twoHolders.and(model.OwnerRelease)},
	{"shipped/shedlock-74", "pause", twoHolders.and(model.OwnerRelease)},
	{"shipped/shedlock-74-repair", "slow-work", ledgerCorrupted},
	{"shipped/shedlock-74-repair", "pause", ledgerCorrupted},

	{"shipped/go-redis-2985", "lost-reply", violations{model.NoOrphan}},
	{"shipped/go-redis-2985-repair", "lost-reply", nothingViolated},

	{"shipped/redisson-775", "partition", twoHolders.and(model.NoOrphan)},
	{"shipped/redisson-775-repair", "partition", violations{model.NoOrphan}},

	{"shipped/redisson-3994", "failover", twoHolders.and(model.NoOrphan)},
	{"shipped/redisson-3994-repair", "failover", violations{model.NoOrphan}},

	{"shipped/cilium-42920", "partition", twoHolders.and(model.NoOrphan)},
	{"shipped/cilium-42920-repair", "partition", violations{model.NoOrphan}},

	{"shipped/etcd-11457", "pause", ledgerCorrupted},
	{"shipped/etcd-11457-repair", "pause", violations{model.NoOverlap}},

	{"shipped/node-redlock-296", "none", violations{model.KeepsLease}},
	{"shipped/node-redlock-296-repair", "none", nothingViolated},

	{"shipped/vault-11319", "outage", violations{model.OneLeader}},
	{"shipped/vault-11319-repair", "outage", nothingViolated},

	{"shipped/robfig-cron-94", "drift", violations{"once-a-slot"}},
	{"shipped/robfig-cron-94-repair", "drift", nothingViolated},

	{"shipped/redsync", "late-request", twoHolders.and(model.NoOrphan)},
	{"shipped/redsync-repair", "late-request", violations{model.NoOrphan}},

	{"shipped/redlock", "restart", twoHolders},
	{"shipped/redlock", "clock-jump", twoHolders},
	{"shipped/redlock-repair", "restart", violations{model.LeaseExclusion, model.NoOverlap}},
	{"shipped/redlock-repair", "clock-jump", violations{model.LeaseExclusion, model.NoOverlap}},

	{"shipped/gocron-841", "none", twoMasters},
	{"shipped/gocron-841", "skew", twoMasters},
	{"shipped/gocron-841-repair", "none", nothingViolated},
	{"shipped/gocron-841-repair", "skew", nothingViolated},

	{"shipped/repman-1564", "none", twoMasters},
	{"shipped/repman-1564-repair", "none", nothingViolated},

	// The database's clock is no cure. The repair refuses a tick that comes after a later one.
	{"shipped/shedlock-231", "skew", twoMasters.and(model.AtLeastOnce)},
	{"shipped/shedlock-231-db-clock", "skew", twoMasters.and(model.AtLeastOnce)},
	{"shipped/shedlock-231-repair", "skew", violations{model.AtLeastOnce}},
}

var expectations = slices.Concat(lockExpectations, electionExpectations, ownCodeExpectations, shippedExpectations, mysqlExpectations)

func TestProperties(t *testing.T) {
	counts := loadStateCounts(t)
	for _, e := range expectations {
		t.Run(e.name(), func(t *testing.T) {
			subject, row := e.find(t)
			e.assertCells(t, subject, row, model.Proved)
			t.Run("states", func(t *testing.T) { counts.assert(t, e.name(), exploreOnce(t, subject, row)) })
		})
	}
}

// Six processes of three rounds each are beyond exhaustive search. Random search proves nothing,
// but it must find the original's bugs, and porcupine must accept every history of the fixed lock.
func TestPropertiesAtRandom(t *testing.T) {
	for _, e := range []expectation{
		{"buggy/lock", "default", twoHolders.and(model.OwnerRelease, model.NoDeadlock, model.NoOrphan)},
		{"fixed/lock", "default", violations{model.NoOverlap, model.NoOrphan}},
	} {
		t.Run(e.name(), func(t *testing.T) {
			subject, row := e.find(t)
			subject.Lock.Rounds = 3
			row.Name, row.Processes, row.Search = "random", 6, locksim.Search{Random: effort.Size(150, 500)}
			e.assertCells(t, subject, row, model.NotFound)
		})
	}
}
