package exercises

import (
	original "github.com/locksim/locksim/exercises/01-original"
	release "github.com/locksim/locksim/exercises/02-release"
	fence "github.com/locksim/locksim/exercises/03-fence"
	counter "github.com/locksim/locksim/exercises/04-counter"
	extend "github.com/locksim/locksim/exercises/05-extend"
	renewal "github.com/locksim/locksim/exercises/06-renewal"
	majority "github.com/locksim/locksim/exercises/07-majority"
	seat "github.com/locksim/locksim/exercises/08-seat"
	heartbeat "github.com/locksim/locksim/exercises/09-heartbeat"
	settlement "github.com/locksim/locksim/exercises/10-settlement"
	leader "github.com/locksim/locksim/exercises/11-leader"
	"github.com/locksim/locksim/exercises/internal/grade"
	"github.com/locksim/locksim/exercises/internal/grade/election"
	"github.com/locksim/locksim/exercises/internal/solution"
	"github.com/locksim/locksim/model"
)

type properties = []model.Property

type exercise struct {
	file     string // the one that the learner edits
	start    []grade.Stage
	violates []properties // by stage
	solved   []grade.Stage
	quotes   []declaration // what the answer shows of the solution
	tempting []wrongFix
}

type declaration struct{ file, name string }

type wrongFix struct {
	name     string // of its story in the answer
	stages   []grade.Stage
	violates properties // in the first stage that it fails
}

var (
	corrupts = properties{model.ExclusiveAccess, model.NoStaleWrite, model.NoLostUpdate}
	overlaps = properties{model.LeaseExclusion, model.NoOverlap}
	fenced   = []declaration{{"internal/solution/token.go", "acquireScript"}, {"internal/solution/token.go", "Fenced"}}
	released = []declaration{{"reviewed/claim.go", "releaseScript"}, {"reviewed/claim.go", "Release"}}

	corruptsAndReleases = properties{model.ExclusiveAccess, model.OwnerRelease, model.NoStaleWrite, model.NoLostUpdate}
	corruptsAndRepeats  = properties{model.ExclusiveAccess, model.NoStaleWrite, model.NoLostUpdate, model.RisingTokens}

	seatLease = election.Code{Schema: solution.SeatSchema, Tick: solution.ConditionalUpdate}
)

var course = []exercise{
	{
		file:     "01-original/lock.go",
		start:    original.Stages(original.Acquire),
		violates: []properties{{model.NoDeadlock}, {model.OwnerRelease}, corruptsAndReleases, corruptsAndReleases},
		solved:   original.Stages(solution.Fenced),
		quotes:   append(fenced, released...),
		tempting: []wrongFix{{"no token", original.Stages(solution.Lease), corrupts}},
	},
	{
		file:     "02-release/lock.go",
		start:    release.Stages(release.Acquire),
		violates: []properties{nil, {model.OwnerRelease}, {model.OwnerRelease}},
		solved:   release.Stages(solution.Lease),
		quotes:   released,
		tempting: []wrongFix{{"margin", release.Stages(solution.ReleaseWithMargin), properties{model.OwnerRelease}}},
	},
	{
		file:     "03-fence/lock.go",
		start:    fence.Stages(fence.Acquire, fence.Fence),
		violates: []properties{nil, corrupts, corrupts},
		solved:   fence.Stages(solution.Fenced, model.FenceReadsAndWrites),
		quotes:   fenced,
		tempting: []wrongFix{
			{"ledger only", fence.Stages(fence.Acquire, model.FenceReadsAndWrites), properties{model.NoStaleWrite}},
			{"token first", fence.Stages(solution.TokenFirst, model.FenceReadsAndWrites), properties{model.NoStaleWrite}},
		},
	},
	{
		file:     "04-counter/lock.go",
		start:    counter.Stages(counter.Acquire),
		violates: []properties{{model.RisingTokens}, corruptsAndRepeats, corruptsAndRepeats},
		solved:   counter.Stages(solution.Fenced),
		quotes:   fenced,
		tempting: []wrongFix{{"clock", counter.Stages(solution.TokenFromClock), properties{model.NoStaleWrite, model.RisingTokens}}},
	},
	{
		file:     "05-extend/lock.go",
		start:    extend.Stages(extend.Acquire),
		violates: []properties{nil, {model.LeaseExclusion}},
		solved:   extend.Stages(solution.ExtendOwn),
		quotes:   []declaration{{"reviewed/renewal.go", "extendScript"}, {"reviewed/renewal.go", "Extend"}, {"internal/solution/extend.go", "ExtendOwn"}},
		tempting: []wrongFix{{"retake", extend.Stages(solution.ExtendOrRetake), properties{model.LeaseExclusion}}},
	},
	{
		file:     "06-renewal/lock.go",
		start:    renewal.Stages(renewal.Acquire),
		violates: []properties{nil, overlaps},
		solved:   renewal.Stages(solution.RenewWithDeadline),
		quotes:   []declaration{{"internal/solution/renewal.go", "RenewWithDeadline"}, {"internal/solution/renewal.go", "renewing"}},
		tempting: []wrongFix{{"report errors", renewal.Stages(solution.RenewUntilError), overlaps}},
	},
	{
		file:     "07-majority/lock.go",
		start:    majority.Stages(majority.Acquire),
		violates: []properties{{model.LeaseExclusion}, {model.Handover}, {model.NoOrphan}},
		solved:   majority.Stages(solution.Majority),
		quotes:   []declaration{{"internal/solution/majority.go", "Majority"}, {"internal/solution/majority.go", "takeAll"}},
		tempting: []wrongFix{{"no undo", majority.Stages(solution.MajorityWithoutUndo), properties{model.Handover}}},
	},
	{
		file:     "08-seat/election.go",
		start:    seat.Stages(election.Code{Schema: seat.Schema, Tick: seat.Tick}),
		violates: []properties{{model.AtMostOnce, model.Takeover}, {model.AtMostOnce, model.Takeover}},
		solved:   seat.Stages(seatLease),
		quotes:   []declaration{{"internal/solution/seat.go", "ConditionalUpdate"}},
		tempting: []wrongFix{{"transaction", seat.Stages(election.Code{Schema: solution.SeatSchema, Tick: solution.InTransaction}),
			properties{model.AtMostOnce, model.Takeover}}},
	},
	{
		file:     "09-heartbeat/election.go",
		start:    heartbeat.Stages(election.Code{Schema: heartbeat.Schema, Tick: heartbeat.Tick}),
		violates: []properties{{model.AtMostOnce}, {model.AtMostOnce, model.Takeover}},
		solved:   heartbeat.Stages(election.Code{Schema: solution.TickSchema, Tick: solution.ClaimTick}),
		quotes:   []declaration{{"internal/solution/tick.go", "TickSchema"}, {"internal/solution/tick.go", "ClaimTick"}},
		tempting: []wrongFix{{"lease", heartbeat.Stages(seatLease), properties{model.AtMostOnce}}},
	},
	{
		file:     "10-settlement/job.go",
		start:    settlement.Stages(settlement.Settle),
		violates: []properties{nil, {"paid-once"}, {"paid-once"}, {"paid-once"}},
		solved:   settlement.Stages(solution.SettleByKey),
		quotes:   []declaration{{"internal/solution/settlement.go", "SettleByKey"}},
		tempting: []wrongFix{{"mark first", settlement.Stages(solution.MarkFirst), properties{"paid-if-settled"}}},
	},
	{
		file:     "11-leader/leader.go",
		start:    leader.Stages(leader.Run),
		violates: []properties{nil, {model.OneLeader}},
		solved:   leader.Stages(solution.LeadUntilDeadline),
		quotes:   []declaration{{"internal/solution/leader.go", "LeadUntilDeadline"}},
		tempting: []wrongFix{{"stop on error", leader.Stages(solution.LeadUntilError), properties{model.OneLeader}}},
	},
}
