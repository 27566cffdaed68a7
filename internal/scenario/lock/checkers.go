package lock

import (
	"fmt"
	"time"

	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/model"
)

// checker decides one property. It returns nil unless the step violates it. The comment on each states
// the property in full, and docs/verdicts.md has a summary.
type checker struct {
	property model.Property
	check    func(*step) *world.Finding
}

var (
	properties = model.LockProperties()
	checkers   = []checker{
		{model.LeaseExclusion, (*step).extendHasNoSuccessor},
		{model.LeaseExclusion, (*step).leasesDoNotOverlap},
		{model.ExclusiveAccess, (*step).exclusiveAccess},
		{model.OwnerRelease, (*step).ownerRelease},
		{model.NoLostUpdate, (*step).noLostUpdate},
		{model.NoStaleWrite, (*step).noStaleWrite},
		{model.RisingTokens, (*step).risingTokens},
		{model.KeepsLease, (*step).keepsLease},
		{model.NoOverlap, (*step).noOverlap},
		{model.NoOrphan, (*step).noOrphan},
		{model.NoLostWakeup, (*step).noLostWakeup},
	}
	// These judge the new process that workload.Finish sends in.
	newcomerCheckers = []checker{
		{model.NoDeadlock, (*step).noDeadlock},
		{model.Handover, (*step).handover},
	}
)

func violation(format string, args ...any) *world.Finding {
	return &world.Finding{Text: fmt.Sprintf(format, args...)}
}

// No two leases overlap. They would have to from the moment at which one of them starts, so only
// those moments are checked.
func (s *step) leasesDoNotOverlap() *world.Finding {
	switch e := s.event.(type) {
	case acquireReturned, extendSucceeded:
		for i := range s.jobs {
			if i != s.me && s.jobs[i].lease.runs() && s.now().lease.runs() {
				return violation("%s still holds its lease", s.name(i))
			}
		}
	case timePassed:
		for late := range s.jobs {
			after := s.before.jobs[late].lease.toNotice
			if after == 0 || after > e.length || !s.jobs[late].lease.openEnded {
				continue
			}
			for i := range s.jobs {
				if i != late && (s.jobs[i].lease.openEnded || s.before.jobs[i].lease.left >= after) {
					return violation("%s holds the lease", s.name(i))
				}
			}
		}
	}
	return nil
}

type extension struct {
	toCome    bool   // the job has a lease with an Extend, and has yet to call it
	earlier   jobSet // during Acquire: the jobs for which that was so when it was called
	overtaken bool   // another job's Acquire came wholly after this job's, and before its call of Extend
	retaken   bool   // a late request of the job has taken the lock again. This only changes the advice
}

// No Extend succeeds after another job's Acquire that came wholly after its own.
func (s *step) extendHasNoSuccessor() (f *world.Finding) {
	mine := &s.now().extension
	switch e := s.event.(type) {
	case acquireCalled:
		mine.earlier = s.jobsWhere(func(j *jobState) bool { return j.extension.toCome })
	case acquireReturned:
		for i := range s.jobs {
			if mine.earlier.has(i) && s.now().lease.runs() {
				s.jobs[i].extension.overtaken = true
			}
		}
		*mine = extension{toCome: e.hasExtend}
	case commandRan:
		if s.takesLock(e) && !e.answered && s.phaseOf(s.job) == working {
			mine.retaken = mine.toCome
		}
	case extendCalled, acquireFailed, releaseCalled, crashed:
		mine.toCome = false
		for i := range s.jobs {
			s.jobs[i].extension.earlier &^= 1 << s.me
		}
	case extendSucceeded:
		if mine.overtaken {
			f = overtakenExtend(mine.retaken)
		}
		*mine = extension{}
	case extendFailed:
		*mine = extension{}
	}
	return f
}

// othersAtWork lists the slots of the other jobs that are between their read and their write.
func (s *step) othersAtWork() (slots []int) {
	for i := range s.jobs {
		if i != s.me && s.jobs[i].atWork {
			slots = append(slots, i)
		}
	}
	return slots
}

// No other job's accepted ledger operation falls between a job's read and its accepted write.
func (s *step) exclusiveAccess() *world.Finding {
	switch e := s.event.(type) {
	case ledgerUsed:
		for _, i := range s.othersAtWork() {
			s.jobs[i].otherUser = int8(s.me + 1)
		}
		s.now().otherUser = 0
		if other := s.was().otherUser; e.write && other != 0 {
			return violation("%s used the ledger since this job's read", s.name(int(other)-1))
		}
	case ledgerRefused:
		s.now().otherUser = 0
	}
	return nil
}

// The ledger's history is linearizable as a counter. This needs no values: each job writes what it read
// plus one, so the first wrong write is the first with another write between it and its read.
func (s *step) noLostUpdate() *world.Finding {
	switch e := s.event.(type) {
	case ledgerUsed:
		for _, i := range s.othersAtWork() {
			s.jobs[i].otherWrote = s.jobs[i].otherWrote || e.write
		}
		s.now().otherWrote = false
		if e.write && s.was().otherWrote {
			return violation("overwrites another job's update")
		}
	case ledgerRefused:
		s.now().otherWrote = false
	}
	return nil
}

// No write is accepted after an accepted operation of a later grant.
func (s *step) noStaleWrite() *world.Finding {
	if e, ok := s.event.(ledgerUsed); ok && e.write && s.was().grants.known.overtaken {
		return violation("a later holder has already used the ledger")
	}
	return nil
}

// Two jobs are never both between read and write.
func (s *step) noOverlap() *world.Finding {
	if e, ok := s.event.(ledgerUsed); ok && !e.write {
		if others := s.othersAtWork(); len(others) > 0 {
			return violation("%s is still at work", s.name(others[0]))
		}
	}
	return nil
}

// A job whose Acquire began after another's had succeeded has the higher token. It holds where there are no tokens.
func (s *step) risingTokens() *world.Finding {
	switch e := s.event.(type) {
	case acquireCalled:
		s.now().tokenToBeat = s.highestReturned
	case acquireReturned:
		s.now().tokenToBeat, s.highestReturned = 0, max(s.highestReturned, e.token)
		if earlier := s.was().tokenToBeat; earlier != 0 && e.token <= earlier {
			return violation("token %d had been handed out before this Acquire began", earlier)
		}
	}
	return nil
}

// No job's command frees the lock, or makes it run out early, while it is another job's.
func (s *step) ownerRelease() *world.Finding {
	e, ok := s.event.(commandRan)
	owner := s.before.owner
	if !ok || !owner.entitled || owner.job == s.job || e.ownSession || s.before.hasRecord(s.job, e.server) {
		return nil
	}
	whose := s.name(s.slot(owner.job)) + "'s lock"
	if s.slot(owner.job) == s.me {
		whose = "the lock of another of its own jobs"
	}
	switch {
	case e.freed:
		return violation("deletes %s", whose)
	case e.cutShort:
		return violation("cuts short %s", whose)
	}
	return nil
}

// Once a job has ended uncrashed and its commands have drained, the lock is not still taken through it,
// and with several servers its key is on none.
func (s *step) noOrphan() *world.Finding {
	switch e := s.event.(type) {
	case jobDrained:
		if !e.lockFree {
			return violation("%s has ended, but the lock is still its own", s.name(s.me))
		}
	case keyLeftBehind:
		return violation("%s has ended, but the key is still its own", s.name(s.me))
	}
	return nil
}

// promise is what a holder may count on, for as long as no fault has struck.
type promise struct {
	lostOpen       time.Duration // for this much longer
	extendSucceeds bool          // the one that is under way
}

// With no fault and no cancel, Lost stays open until Release, or else for half a TTL, or for two TTLs if
// the lock has Renews or sends renewals (writes of its own while the job works); and an Extend that is called
// within the lease succeeds.
func (s *step) keepsLease() *world.Finding {
	if s.stage == faultStruck {
		for i := range s.jobs {
			s.jobs[i].promise = promise{}
		}
		return nil
	}
	switch mine := &s.now().promise; e := s.event.(type) {
	case acquireReturned:
		if e.lostClosed {
			return violation("Lost is closed already")
		} else if e.hasLost {
			mine.lostOpen = s.lostStaysOpen
		}
	case timePassed:
		for i := range s.jobs {
			s.jobs[i].promise.lostOpen = max(0, s.jobs[i].promise.lostOpen-e.length)
		}
	case lostClosed:
		if mine.lostOpen > 0 {
			return violation("after only %v, though nothing has gone wrong", s.lostStaysOpen-mine.lostOpen)
		}
	case extendCalled, extendSucceeded:
		mine.extendSucceeds = s.event == (extendCalled{}) && s.was().lease.runs()
	case extendFailed:
		if mine.extendSucceeds {
			return violation("within the lease, though nothing has gone wrong")
		}
	}
	return nil
}

// wait times an Acquire, for as long as no fault has struck.
type wait struct {
	total    time.Duration
	lockFree time.Duration // the last part of that, in which the lock has been free
}

// With no fault, an Acquire does not give up when the lock has been free, without a break, for most of its wait.
func (s *step) noLostWakeup() *world.Finding {
	for i := range s.jobs {
		w := &s.jobs[i].wait
		if s.stage == faultStruck || s.jobs[i].phase != acquiring {
			*w = wait{}
			continue
		}
		switch e := s.event.(type) {
		case timePassed:
			*w = wait{w.total + e.length, w.lockFree + e.length}
			if !e.lockFree {
				w.lockFree = 0
			}
		case commandRan:
			if s.takesLock(e) {
				w.lockFree = 0
			}
		}
	}
	if w := s.was().wait; s.event == (acquireFailed{}) && w.lockFree > w.total/2 {
		return violation("gives up after %v, though the lock has been free for the last %v", w.total, w.lockFree)
	}
	return nil
}

// Once all jobs have ended or crashed, a new process that calls Acquire every half TTL gets in, at the latest
// with the first call that begins after two TTLs. The processes that have not crashed live on, with their sessions.
func (s *step) noDeadlock() *world.Finding {
	if s.event == (newcomerLockedOut{}) {
		return violation("still locked out, two TTLs after everyone stopped")
	}
	return nil
}

// Once all jobs have ended with no fault, any that waited or were refused included, a new process acquires at once.
func (s *step) handover() *world.Finding {
	switch s.event.(type) {
	case newcomerRefused:
		return violation("locked out, though every job has ended")
	case newcomerWaited:
		return violation("had to wait, though every job has ended")
	}
	return nil
}

// overtakenExtend explains an Extend that succeeded although another job has had the lease since.
func overtakenExtend(byLateRequest bool) *world.Finding {
	f := violation("extends a lease that another job has had since")
	f.Rule = "an Extend may not succeed after another job has had the lease"
	f.Advice = "Extend must fail unless the lock has been this job's without a break. It may not take a lock that it finds free."
	if byLateRequest {
		f.Text = "its own late request brought the key back, after another job had had the lock"
		f.Advice = "The two leases never overlapped, but this job is told that its own was unbroken. A copy of the command that acquires " +
			"arrived late and set the key again, with the same owner. Have Extend compare something that a second taking changes, such as " +
			"a counter that the acquiring script raises, as fixed.Lock.Extend does."
	}
	return f
}
