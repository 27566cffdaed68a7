package locksim_test

import "github.com/locksim/locksim/model"

// Locks in MySQL run on two processes, or on two workers that share a pool.
var mysqlExpectations = []expectation{
	{"buggy/mysql-row", "crash", nothingViolated},
	{"buggy/mysql-row", "pause", ledgerCorrupted.and(model.OwnerRelease)},
	{"fixed/mysql-row", "crash", nothingViolated},
	{"fixed/mysql-row", "pause", violations{model.NoOverlap}},
	{"fixed/mysql-row", "default", violations{model.NoOverlap, model.NoOrphan}},

	{"buggy/mysql-pool", "none", twoHolders.and(model.NoDeadlock, model.Handover, model.NoOrphan)},
	{"fixed/mysql-pool", "none", nothingViolated},

	// A session outlasts a pause. When the server ends one, its holder cannot know at once, so the
	// default check gives it time to notice. An explicit disconnect gives it none.
	{"buggy/mysql-session", "default", twoHolders.and(model.NoDeadlock, model.NoOrphan)}, // a refused RELEASE_LOCK leaves it in the pool
	{"buggy/mysql-session", "disconnect", twoHolders},
	{"fixed/mysql-session", "default", violations{model.NoOverlap}},
	{"fixed/mysql-session", "disconnect", violations{model.LeaseExclusion, model.NoOverlap}},
}
