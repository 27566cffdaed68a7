package model

import "slices"

// Verdict is the answer for one property.
type Verdict string

// The verdicts.
const (
	// Violated means that a schedule broke the property, and broke it again when it was run from scratch.
	Violated Verdict = "violated"
	// Proved means that every schedule within the bounds was tried, and none broke the property.
	Proved Verdict = "proved"
	// NotFound means that no violation was found, but that there is no proof either. The report gives the reason.
	NotFound Verdict = "not-found"
	// NotApplicable is for a property of another kind of scenario.
	NotApplicable Verdict = "not-applicable"
)

// Property names one thing that a scenario should always guarantee.
type Property string

// The properties of a lock.
const (
	// LeaseExclusion holds when no two leases overlap, and no Extend succeeds after a later job has had the lock.
	LeaseExclusion Property = "lease-exclusion"
	// ExclusiveAccess holds when no other job's accepted ledger operation falls between a job's
	// read and its accepted write.
	ExclusiveAccess Property = "exclusive-access"
	// NoDeadlock holds when the lock comes free once all jobs have ended or crashed. A new process tries every half TTL,
	// and must acquire by its first try after two TTLs. The processes that have not crashed keep their pools and sessions
	// meanwhile.
	NoDeadlock Property = "no-deadlock"
	// Handover holds when a new process acquires at once after all jobs have ended with no fault,
	// any that waited or were refused included.
	Handover Property = "handover"
	// OwnerRelease holds when no job frees or shortens the lock while it belongs to another. It belongs to a job from the
	// command that took it until the job is refused or calls Release, or until a TTL has passed since the job took or
	// renewed it.
	OwnerRelease Property = "owner-release"
	// NoStaleWrite holds when no write is accepted after the ledger has accepted a read or write from a later holder. Where
	// the lock is handed on, as in a queue, a holder counts as later only if that is certain.
	NoStaleWrite Property = "no-stale-write"
	// NoLostUpdate holds when every accepted write adds one to the ledger.
	NoLostUpdate Property = "no-lost-update"
	// RisingTokens holds when a job whose Acquire began after another's had succeeded has the higher
	// token. It holds where there are no tokens.
	RisingTokens Property = "rising-tokens"
	// NoOverlap holds when two jobs are never both between read and write. It is advisory: no
	// lease can promise it under a pause.
	NoOverlap Property = "no-overlap"
	// NoOrphan holds when a job that has ended without a crash does not leave the lock taken on any server, once all its
	// requests have arrived. It is advisory, because a late request violates it for any lock.
	NoOrphan Property = "no-orphan"
	// NoLostWakeup holds when, with no fault, an Acquire does not give up after the lock has been free
	// for most of its wait. It is advisory.
	NoLostWakeup Property = "no-lost-wakeup"
)

// The properties of an election.
const (
	// AtMostOnce holds when no tick's alarm is raised twice.
	AtMostOnce Property = "at-most-once"
	// Takeover holds when, if a process survives, each of the last two ticks' alarms is raised
	// exactly once.
	Takeover Property = "takeover"
	// AtLeastOnce holds when no alarm is missed for which a surviving process was up. It is advisory, because a crash just
	// before the alarm violates it unless ticks are retried.
	AtLeastOnce Property = "at-least-once"
)

// The properties of a leader that runs its own loop.
const (
	// OneLeader holds when no two processes lead at once for longer than Grace. A paused process is not
	// counted until a TTL after it resumes.
	OneLeader Property = "one-leader"
	// HasLeader holds when, if a process survives, one leads at the end.
	HasLeader Property = "has-leader"
)

// KeepsLease is a property of a lock and of a leader. It rules out code that avoids overlaps only by giving its lease
// up.
//
// With no fault and no cancel, an Extend that is called within the lease must succeed, and a leader must keep its term.
// Lost must stay open until Release, or for at least half a TTL. If the lock tries to write by itself while the job
// works, it is taken to renew, and Lost must stay open for two TTLs.
//
// With faults, no other process may take or free the lease of a leader that has met no fault itself, and that took or
// renewed the lease less than half a TTL ago.
const KeepsLease Property = "keeps-lease"

type definition struct {
	property    Property
	advisory    bool
	requirement string
	rule        string
}

var definitions = []definition{
	{property: LeaseExclusion, requirement: "R1", rule: "two jobs may never hold the lease at once"},
	{property: ExclusiveAccess, requirement: "R1", rule: "nobody may touch the ledger between a job's read and write"},
	{property: NoDeadlock, requirement: "R2", rule: "a dead holder may not lock the resource for ever"},
	{property: Handover, requirement: "R2", rule: "Release must free the lock for the next process"},
	{property: OwnerRelease, requirement: "R3", rule: "nobody may release another's lock"},
	{property: NoStaleWrite, requirement: "R4", rule: "an earlier holder may not write after a later one"},
	{property: NoLostUpdate, requirement: "R4", rule: "every accepted write must add one to the ledger"},
	{property: RisingTokens, requirement: "R4", rule: "a later holder must have a higher token"},
	{property: KeepsLease, rule: "a holder that meets no fault must keep its lease"},
	{property: NoOverlap, advisory: true, rule: "two jobs should never be at work at once"},
	{property: NoOrphan, advisory: true, rule: "a job that has ended should not leave its key behind"},
	{property: NoLostWakeup, advisory: true, rule: "a waiter should not give up on a lock that has long been free"},
	{property: AtMostOnce, rule: "no tick's alarm may be raised twice"},
	{property: Takeover, rule: "once faults end, each alarm must be raised exactly once"},
	{property: AtLeastOnce, advisory: true, rule: "no tick's alarm should be missed"},
	{property: OneLeader, rule: "two processes may never lead at once"},
	{property: HasLeader, rule: "once faults end, a surviving process must lead"},
}

// LockProperties lists the properties of a lock, by requirement, the advisory ones last.
func LockProperties() []Property {
	return []Property{LeaseExclusion, ExclusiveAccess, NoDeadlock, Handover, OwnerRelease, NoStaleWrite, NoLostUpdate, RisingTokens,
		KeepsLease, NoOverlap, NoOrphan, NoLostWakeup}
}

// ElectionProperties lists the properties of an election, the advisory one last.
func ElectionProperties() []Property { return []Property{AtMostOnce, Takeover, AtLeastOnce} }

// LeaderProperties lists the properties of a leader.
func LeaderProperties() []Property { return []Property{OneLeader, HasLeader, KeepsLease} }

// Unfenced lists the properties that a lock without fencing tokens can keep. Use it as a Lock's Require.
func Unfenced() []Property {
	return []Property{LeaseExclusion, NoDeadlock, Handover, OwnerRelease, KeepsLease}
}

// Advisory reports whether Check ignores the property unless Require lists it.
func (p Property) Advisory() bool { return p.definition().advisory }

// Requirement returns "R1" to "R4" if the property serves one of a lock's four requirements, and otherwise "".
func (p Property) Requirement() string { return p.definition().requirement }

// Rule returns the property as one line of text, or "" if there is no such property.
func (p Property) Rule() string { return p.definition().rule }

func (p Property) definition() definition {
	if i := slices.IndexFunc(definitions, func(d definition) bool { return d.property == p }); i >= 0 {
		return definitions[i]
	}
	return definition{}
}
