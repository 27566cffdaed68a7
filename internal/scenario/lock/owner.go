package lock

import (
	"fmt"
	"time"

	"github.com/locksim/locksim/internal/engine/key"
	"github.com/locksim/locksim/internal/engine/world"
)

// owner says through which job the lock is taken, for owner-release and no-orphan. That is the job whose
// command took it when it was free or, if it has since passed from hand to hand, the job that got it last.
type owner struct {
	job    world.Job
	exists bool
	left   time.Duration // of a TTL, since the job took or renewed the lock
	// Nobody else may free the lock: some of that time is left, and the job has not been refused or called Release.
	entitled bool
	// Another job has changed a server since, as by joining a queue, and may be why the lock is still taken.
	othersWrote bool
	// Something has happened by which the lock can have passed to another job without being free: the job's time
	// ran out, a record expired, its session ended, it sent a command to give the lock up, or another gave it a new expiry.
	mayHavePassed bool
	judged        bool // for no-orphan: it has been, or cannot be
}

func (o owner) is(job world.Job) bool { return o.exists && o.job == job }

func (o owner) addTo(b *key.Builder) {
	addJob(b, o.job)
	b.Int64(int64(o.left))
	b.Bools(o.exists, o.entitled, o.othersWrote, o.mayHavePassed, o.judged)
}

func (o *owner) elapse(d time.Duration) {
	if o.left != forever {
		o.left = max(0, o.left-d)
	}
	if o.entitled && o.left == 0 {
		o.entitled, o.mayHavePassed = false, true
	}
}

// wantsLock reports whether the job is acquiring the lock, or is at work under it.
func (m *monitor) wantsLock(job world.Job) bool {
	return m.phaseOf(job) == acquiring || m.phaseOf(job) == working
}

func (s *step) trackOwner() {
	o := &s.owner
	switch e := s.event.(type) {
	case commandRan:
		s.trackRecord(e.effect, e.server)
		s.ownerAfterCommand(e)
	case serverChanged:
		s.trackRecord(effect{keyRemoved: e.keyRemoved}, e.server)
		s.ownerAfterChange(e)
	case acquireReturned:
		s.ownerAfterAcquire()
	case acquireFailed, releaseCalled:
		o.entitled = o.entitled && o.job != s.job
		s.replica.entitled = s.replica.entitled && s.replica.job != s.job
	case timePassed:
		o.elapse(e.length)
		s.replica.elapse(e.length)
	case jobDrained:
		o.judged = true
		if e.lockFree {
			*o = owner{}
		}
	case keyLeftBehind:
		s.records[e.server].judged = true
	}
	if !o.entitled && s.stage == faultStruck { // only handover asks what was left after that
		o.left = 0
	}
	if !o.exists {
		*o = owner{}
	}
}

func (s *step) ownerAfterCommand(e commandRan) {
	if e.altered && s.phaseOf(s.job) == acquiring {
		s.now().mayOwn = true
	}
	switch o := &s.owner; {
	case s.takesLock(e):
		*o = owner{job: s.job, exists: true, left: e.heldFor, entitled: e.heldFor > 0 && s.wantsLock(s.job)}
	case s.undoes(e.effect, *o):
		s.loses(*o)
		*o = owner{}
	case !e.altered:
	case !o.is(s.job):
		o.othersWrote, o.mayHavePassed = true, o.mayHavePassed || e.prolonged || e.cutShort
	case o.othersWrote && s.phaseOf(s.job) != working: // it may have handed the lock on
		*o = owner{}
	case !s.wantsLock(s.job):
		o.mayHavePassed = true
	case e.heldFor > o.left:
		o.left, o.entitled, o.mayHavePassed = e.heldFor, true, false
	}
}

// loses notes that the lock has stopped being a job's. If that job's Acquire returns later, it is too late.
func (m *monitor) loses(o owner) {
	if o.exists && m.phaseOf(o.job) == acquiring {
		m.jobs[m.slot(o.job)].mayOwn = false
	}
}

func (s *step) ownerAfterChange(e serverChanged) {
	o := &s.owner
	switch e.cause {
	case keyExpired:
		o.mayHavePassed = o.mayHavePassed || e.expired
	case replicaStalled:
		s.replica = *o
	case replicaCaughtUp:
		s.replica = owner{}
	case replicaTookOver:
		if s.servers == 1 {
			*o = s.replica
		}
		s.replica = owner{}
	case sessionClosed, sessionDropped:
		// That session may have been what kept rivals out, and another job a waiter that does so now.
		switch ownersSession := o.job.Process == s.job.Process; {
		case ownersSession && o.othersWrote && s.heldFor == forever:
			o.entitled, o.mayHavePassed, o.judged = false, true, true
		case ownersSession && o.othersWrote && e.waiterWoken:
			*o = owner{}
		case ownersSession && e.waiterWoken:
			o.mayHavePassed = true
		}
	}
	if s.undoes(e.effect, *o) {
		*o = owner{}
	}
	if was := s.before.owner; !o.is(was.job) {
		s.loses(was)
	}
}

// ownerAfterAcquire is for a lock that passes from hand to hand. That Acquire returns a lease does not show
// that the job has the lock: its code may be wrong, or the lock may have been lost while the reply was on its way.
func (s *step) ownerAfterAcquire() {
	j, o := s.now(), &s.owner
	j.mayOwn = false
	left := min(s.heldFor, j.lease.left)
	if s.heldFor == forever {
		left = forever
	}
	switch {
	case o.is(s.job), !s.was().mayOwn, left == 0 && !j.lease.runs():
	case !o.exists || o.mayHavePassed:
		*o = owner{job: s.job, exists: true, left: left, entitled: left > 0, othersWrote: o.exists}
	default: // It has either overwritten the owner's record or gone on without the lock, so neither job can be blamed.
		o.entitled, o.judged = false, true
	}
}

// takesLock reports whether the command took the lock. With several servers, that is the one which completes a majority.
func (s *step) takesLock(e commandRan) bool {
	if s.servers == 1 {
		return e.took
	}
	return e.keyAdded && s.recordsOf(s.job) == s.servers/2+1
}

// undoes reports whether the lock has stopped being the owner's: it is free, or the owner has lost its majority.
func (m *monitor) undoes(e effect, o owner) bool {
	return e.freed || o.exists && e.keyRemoved && m.recordsOf(o.job) <= m.servers/2
}

// record says whose command made the lock's record on one of several servers.
type record struct {
	job    world.Job
	exists bool
	judged bool // for no-orphan: it was left behind, or was changed since in a way that may have given it up
}

func (s *step) trackRecord(e effect, server int8) {
	if int(server) >= len(s.records) {
		return
	}
	switch r := &s.records[server]; {
	case e.keyAdded:
		*r = record{job: s.job, exists: true}
	case e.keyRemoved:
		*r = record{}
	case e.altered && r.exists && (r.job != s.job || !s.wantsLock(s.job)):
		r.judged = true
	}
}

func (m *monitor) hasRecord(job world.Job, server int8) bool {
	return int(server) < len(m.records) && m.records[server].exists && m.records[server].job == job
}

func (m *monitor) recordsOf(job world.Job) (n int) {
	for server := range m.records {
		if m.hasRecord(job, int8(server)) {
			n++
		}
	}
	return n
}

// ownerMayBeOrphan reports whether the lock is taken through a job that has ended, and has yet to be judged for it.
func (m *monitor) ownerMayBeOrphan() bool {
	if m.heldFor == forever && !m.owner.entitled && m.anyIn(acquiring) {
		return false // the lock may have gone straight to that waiter, whose Acquire will tell
	}
	return m.owner.exists && !m.owner.judged && m.endedUncrashed(m.owner.job)
}

// recordMayBeOrphan is the same for one of several servers, whether or not the lock is taken.
func (m *monitor) recordMayBeOrphan(r record) bool {
	return r.exists && !r.judged && m.endedUncrashed(r.job) && !m.owner.is(r.job)
}

func (m *monitor) endedUncrashed(job world.Job) bool {
	j := &m.jobs[m.slot(job)]
	return m.phaseOf(job) == resting && (!j.crashed || j.round > job.Round)
}

// Split implements world.TwinMonitor.
func (m *monitor) Split() (rest world.Monitor, byServer []string) {
	without := *m
	without.records = nil
	for _, r := range m.records {
		byServer = append(byServer, fmt.Sprint(r))
	}
	return &without, byServer
}
