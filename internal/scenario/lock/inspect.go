package lock

import (
	"slices"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/engine/world"
)

// The workload never reads the lock's data. It learns who has the lock as a rival would: by sending
// in an extra process, on a copy of the servers, and seeing whether its Acquire succeeds. So the
// properties mean the same for a key, a hash field, a row, a session lock and a lease.

// rival is an Acquire, some time from now, that may take as long as it does with nothing in its way.
func (w workload) rival(m world.Moment, after time.Duration) world.Visit {
	return world.Visit{After: after, Limit: m.AskAtStart(world.Visit{Limit: w.patience}).Took}
}

func (w workload) freeAfter(m world.Moment, d time.Duration) bool { return gotIn(m.Ask(w.rival(m, d))) }

// wasFreeAfter is freeAfter, had the change not happened.
func (w workload) wasFreeAfter(m world.Moment, c world.Change, d time.Duration) bool {
	return gotIn(m.AskBefore(c, w.rival(m, d)))
}

// Inspect adds to an event what it did to the lock.
func (w workload) Inspect(m world.Moment, c world.Change) world.Event {
	state := m.Monitor().(*monitor)
	switch {
	case w.blind && c.Kind == world.Ran:
		c.Value = effect{writes: c.Wrote || mayWrite(m.Server(c.Server), m.Request(c))}.value()
	case w.blind:
	case c.Kind == world.Elapsed:
		if state.stage < faultStruck && (state.anyIn(acquiring) || w.oneRival) && w.freeAfter(m, 0) {
			c.Note = foundFree
		}
	case c.Kind == world.Ran && m.Altered(c):
		c.Value = w.commandEffect(m, c, state.owner).value()
	case c.Kind == world.Changed:
		e := w.recordEffect(m, c)
		e.freed, e.waiterWoken = (state.owner.exists || state.replica.exists) && w.freeAfter(m, 0), c.Answers
		e.expired = m.Count(c.Server, "") < m.CountBefore(c, "")
		e.endsLease = w.timeToNotice && c.Cause == world.Dropped && w.keptRivalsOut(m, c, state.owner)
		c.Value = e.value()
	}
	return c.Event
}

// mayWrite tells a renewal that has no effect, which is a bug, from a poll, which is not meant to have one.
// A server whose verbs do not show that, as EVAL does not, answers for itself.
func mayWrite(server wire.Server, r wire.Request) bool {
	if s, ok := server.(interface{ MayWrite(wire.Request) bool }); ok {
		return s.MayWrite(r)
	}
	return slices.Contains([]string{"UPDATE", "INSERT", "REPLACE", "PUT", "PATCH", "KEEPALIVE"}, strings.ToUpper(server.Verb(r)))
}

// keptRivalsOut reports whether the lock was taken through a session that has just ended. It is now free, or
// has gone to a waiter, or else it was that process's and does not run out.
func (w workload) keptRivalsOut(m world.Moment, c world.Change, o owner) bool {
	return c.Answers || w.freeAfter(m, 0) && !w.wasFreeAfter(m, c, 0) || w.heldFor == forever && o.exists && o.job.Process == c.Process
}

func (w workload) commandEffect(m world.Moment, c world.Change, o owner) effect {
	e := w.recordEffect(m, c)
	e.altered = true
	switch wasFree, isFree := w.wasFreeAfter(m, c, 0), w.freeAfter(m, 0); {
	case isFree:
		e.freed = !wasFree
		e.ownSession = e.freed && o.entitled && w.onlyOwnSession(m, c, o, 0)
	case wasFree:
		e.took, e.heldFor = true, w.staysTaken(m)
	case o.is(c.Job) || e.keyAdded:
		e.heldFor = w.staysTaken(m)
		// If it would have stayed taken for that long anyway, that may be through another job's place in a queue.
		if w.servers == 1 && o.othersWrote && e.heldFor > 0 && e.heldFor != forever && !w.wasFreeAfter(m, c, e.heldFor-time.Millisecond) {
			e.heldFor = 0
		}
	case o.entitled && o.left > time.Millisecond && o.left != forever:
		end := o.left - time.Millisecond
		e.cutShort = w.freeAfter(m, end) && !w.wasFreeAfter(m, c, end) && !w.onlyOwnSession(m, c, o, end)
		whole := w.heldFor - time.Millisecond
		e.prolonged = o.left < w.heldFor && !w.freeAfter(m, whole) && w.wasFreeAfter(m, c, whole)
	}
	return e
}

// onlyOwnSession reports whether a rival would have got in just as well had the command's session ended. Then the command
// gave up a lock of that session, such as a row's, and took nothing from the job that is thought to have the
// lock. A session of that job's own process may be that job's, and is no excuse.
func (w workload) onlyOwnSession(m world.Moment, c world.Change, o owner, after time.Duration) bool {
	return c.Process != o.job.Process && gotIn(m.AskIfHungUp(c, w.rival(m, after)))
}

// staysTaken is a whole lease if the lock stays taken for that long, and otherwise no more than the time
// for which it does: a command that was held up may carry a deadline that is partly spent.
func (w workload) staysTaken(m world.Moment) time.Duration {
	if w.heldFor == forever {
		return forever
	}
	for left := w.heldFor; left >= time.Millisecond && left > w.heldFor/8; left = (left / 2).Truncate(time.Millisecond) {
		if !w.freeAfter(m, left-time.Millisecond) {
			return left
		}
	}
	return 0
}

// recordEffect is for a lock on several servers. There a rival is kept out by what two losers have left
// as well as by one holder, so the monitor also has to know whose each server's record is.
func (w workload) recordEffect(m world.Moment, c world.Change) effect {
	if w.servers == 1 || int(c.Server) >= w.servers || c.Kind == world.Ran && w.isNeighbour(c.Job) {
		return effect{}
	}
	before, after := m.CountBefore(c, w.key), m.Count(c.Server, w.key)
	return effect{keyAdded: after > before, keyRemoved: after < before}
}
