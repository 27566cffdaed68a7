package lock

import (
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/model"
)

// advisor knows what the first look at the lock showed.
type advisor struct {
	traits
	fence model.Fence
}

// advise speaks only of faults that the story has.
func (a advisor) advise(p model.Property, faults fault.Tally) string {
	serverFailed := faults[fault.Restart]+faults[fault.Failover]+faults[fault.ClockJump] > 0
	switch p {
	case model.LeaseExclusion:
		return leaseAdvice(faults, serverFailed)
	case model.KeepsLease:
		return "Nothing went wrong, yet the job was told to stop. Check the keys and arguments of the command that renews, count the " +
			"lease from the attempt that won, and give what renews the lock a context that outlives Acquire's."
	case model.NoDeadlock:
		if a.expiry == 0 && faults[fault.Crash] == 0 {
			return "This lock does not run out, so it stays taken for as long as that process lives. Give it an expiry or, if it belongs " +
				"to a session, end the session on every path that fails: closing a pooled connection only puts it back in the pool, lock and all."
		}
		return "Give the lock its expiry in the same command that takes it, let no attempt that is refused put that expiry off, and let no other command write the lock without one."
	case model.Handover:
		return "Release must remove the lock, or mark it free, before it returns. An Acquire that gives up must leave nothing behind, such as its place in a queue."
	case model.OwnerRelease:
		return "Store a value unique to each acquisition, and compare and delete in one script or statement."
	case model.RisingTokens:
		return "Draw the token in the same command that takes the lock, from a counter that is never deleted, never expires and cannot go back."
	case model.NoOverlap:
		return overlapAdvice(faults, serverFailed)
	case model.NoOrphan:
		return "Count finding your own value as success. A late request or a failed call leaves an orphan with any lock, until it expires."
	case model.NoLostWakeup:
		return "Make sure that Release wakes the waiters where they wait, that none can miss it between its try and its wait, and that each looks again now and then."
	}
	return a.ledgerAdvice()
}

func leaseAdvice(faults fault.Tally, serverFailed bool) string {
	switch {
	case serverFailed:
		return "The server lost the lock before its time, which no client can prevent. Fence the store with a token, or keep the lock on a server that cannot."
	case faults[fault.FailedCall] > 0:
		return "A call failed, and the job went on as the holder. An error says nothing of who has the lock: fail the Acquire, or for a renewal close Lost before the old deadline."
	case faults[fault.Disconnect] > 0:
		return "The lock ended with its session, and the holder did not notice. Check the session and close Lost; for the time until it does, fence the store."
	case faults[fault.Cancel] > 0:
		return "The caller's context ended, and the lease did not. Give what renews the lock a context of its own, or close Lost when it stops."
	}
	return "Make sure that the lock is the job's for as long as it believes so: the story shows where it stopped being."
}

// lateNoticeAdvice is for a holder that works on when its time to notice has passed.
func lateNoticeAdvice(sessionEnded bool) string {
	if sessionEnded {
		return "The lock ended with its session, and a TTL later the holder had still not noticed. Check the lock's own connection " +
			"every few seconds and close Lost if that fails, or return a token and have your store check it."
	}
	return "A holder that has been paused must find out, at its next renewal, that the lock is no longer its own. " +
		"Compare the owner in the command that renews, and close Lost if it differs."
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

func overlapAdvice(faults fault.Tally, serverFailed bool) string {
	switch {
	case serverFailed:
		return "No lock can promise this on a server that loses it. Leave it out of Require, and fence the store."
	case faults[fault.Pause] > 0:
		return "No lease can promise this under a pause. Leave it out of Require, and fence the store."
	}
	return "A job works on after the lock has gone to another. Mend lease-exclusion if that is violated; if the work outlasts the TTL, extend the lease or fence the store."
}

func (a advisor) ledgerAdvice() string {
	switch {
	case a.lease.token == 0:
		return "This lock has no fencing token, and without one no lock can stop a stalled holder's late write. " +
			"Return one in Lease.Token and have your store check it, or set Require: model.Unfenced() to check " +
			"only what such a lock can promise."
	case a.fence == model.FenceWrites:
		return "A store that checks the token on writes alone lets two holders read the same value. Check it on reads too."
	}
	return "Draw the token in the same command that takes the lock, from a counter that cannot go back."
}
