package lock

import (
	"time"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/engine/world"
)

// The world carries what a job or the workload has to say as a note and a number, so that it can
// remember the monitor's reactions. This file alone knows that encoding. All others use the types below.

// event is one of the types that embed anEvent.
type event interface{ isEvent() }

type anEvent struct{}

func (anEvent) isEvent() {}

// What a job does.
type (
	acquireCalled   struct{ anEvent }
	acquireFailed   struct{ anEvent }
	acquireReturned struct { // with a lease
		anEvent
		token      uint64
		renews     bool // the lease has Lost or Renews
		hasRenews  bool
		hasLost    bool
		lostClosed bool // already
		hasExtend  bool
	}
	extendCalled    struct{ anEvent }
	extendSucceeded struct{ anEvent }
	extendFailed    struct{ anEvent }
	lostClosed      struct{ anEvent }
	releaseCalled   struct{ anEvent }
	jobEnded        struct{ anEvent }
	ledgerUsed      struct {
		anEvent
		write bool
		token uint64
	}
	neighbourBegan struct{ anEvent } // takes the place of acquireCalled for a job on another resource
	neighbourHolds struct{ anEvent } // its Acquire has returned a lease. Of the rest, only its commands and its end are told
	ledgerRefused  struct{ anEvent } // takes the place of a ledgerUsed whose token is too low
)

// What happens to a process, and so to each of its jobs.
type (
	callDisturbed struct{ anEvent } // by a fault between the process and a server
	crashed       struct{ anEvent }
	paused        struct {
		anEvent
		length time.Duration
	}
)

// What happens around the jobs.
type (
	otherFault struct{ anEvent }
	timePassed struct {
		anEvent
		length   time.Duration
		lockFree bool // meanwhile. It is only looked at while that can matter
	}
	commandRan struct {
		anEvent
		effect
		server   int8
		answered bool // the job will get the reply
	}
	serverChanged struct { // through no command
		anEvent
		effect
		server int8
		cause  cause
	}
)

type cause uint8

const (
	keyExpired cause = iota // or the server restarted, or its clock jumped
	sessionClosed
	sessionDropped
	replicaStalled
	replicaCaughtUp
	replicaTookOver
)

// effect is what a command, or a change of a server, did to the lock.
type effect struct {
	writes      bool // only in a trial: the command changed data, or is one that could have
	altered     bool // the server is not as it was
	took        bool // the lock was free, and is not
	freed       bool // the reverse
	ownSession  bool // with freed: it was only the command's own session that kept rivals out
	cutShort    bool // the lock will be free before its owner's time is up, and would not have been
	prolonged   bool // or it will stay taken for longer than its owner's time, and would not have
	expired     bool // a record has run out
	keyAdded    bool // with several servers: this one has one more record that may be the lock's
	keyRemoved  bool // or one fewer
	waiterWoken bool // a session that was waiting has been answered
	endsLease   bool // the server has dropped a session through which its process had the lock, and there is a time to notice

	heldFor time.Duration // how long the lock is now the job's, if its command took or renewed it
}

// What the workload finds out by looking at the servers.
type (
	jobDrained struct { // the lock's owner has ended, and has nothing more on its way
		anEvent
		lockFree bool
	}
	keyLeftBehind struct { // the same of a job whose key is still on one of several servers
		anEvent
		server int8
	}
	scheduleEnded     struct{ anEvent } // only the new process is left to act
	newcomerLockedOut struct{ anEvent } // for two TTLs, at the end of a schedule
	newcomerRefused   struct{ anEvent } // just after the last job has ended
	newcomerWaited    struct{ anEvent } // the same, until what was left ran out
)

// The notes of a job, and its questions to the ledger, whose Value is the token.
const (
	noteExtending uint8 = iota + 1
	noteExtended
	noteNotExtended
	noteLost
	noteReleasing
	noteTryFailed // the new process will try again
	noteNeighbourHolds
	askRead
	askWrite

	noteRefused  uint8 = world.Verdict
	noteAcquired uint8 = world.Verdict + 1 // plus the flags of an acquireReturned; Value is the token
)

// The notes of the workload.
const (
	foundFree uint8 = iota + 1 // of an Elapsed, or of a job that has drained
	foundTaken
	foundLeftBehind // Value is the server
	foundEnd
	foundLockedOut
	foundRefused
	foundWaited
)

func (a *acquireReturned) flags() []*bool {
	return []*bool{&a.renews, &a.hasLost, &a.lostClosed, &a.hasExtend, &a.hasRenews}
}

func (a acquireReturned) note() process.Note {
	return process.Note{Kind: noteAcquired + uint8(pack(0, a.flags())), Value: int64(a.token)}
}

func (f *effect) flags() []*bool {
	return []*bool{&f.altered, &f.took, &f.freed, &f.ownSession, &f.cutShort, &f.prolonged, &f.expired,
		&f.keyAdded, &f.keyRemoved, &f.waiterWoken, &f.endsLease, &f.writes}
}

// value is the Value of a Ran or Changed.
func (f effect) value() int64 { return pack(int64(f.heldFor/process.Resolution), f.flags()) }

func effectOf(value int64) (f effect) {
	f.heldFor = time.Duration(unpack(value, f.flags())) * process.Resolution
	return f
}

func pack(number int64, flags []*bool) int64 {
	number <<= len(flags)
	for i, flag := range flags {
		if *flag {
			number |= 1 << i
		}
	}
	return number
}

func unpack(value int64, flags []*bool) (number int64) {
	for i, flag := range flags {
		*flag = value&(1<<i) != 0
	}
	return value >> len(flags)
}

// gotIn reports whether a visitor's Acquire returned a lease.
func gotIn(a world.Answer) bool { return a.Note.Kind >= noteAcquired }

var (
	jobNotes = map[uint8]event{noteRefused: acquireFailed{}, noteTryFailed: acquireFailed{}, noteExtending: extendCalled{},
		noteExtended: extendSucceeded{}, noteNotExtended: extendFailed{}, noteLost: lostClosed{}, noteReleasing: releaseCalled{},
		noteNeighbourHolds: neighbourHolds{}}
	workloadNotes = map[uint8]event{foundFree: jobDrained{lockFree: true}, foundTaken: jobDrained{}, foundEnd: scheduleEnded{},
		foundLockedOut: newcomerLockedOut{}, foundRefused: newcomerRefused{}, foundWaited: newcomerWaited{}}
)

// decode returns nil for an event that means nothing to a lock.
func decode(e world.Event) event {
	switch e.Kind {
	case world.Began:
		return acquireCalled{}
	case world.Noted:
		if e.Note < noteAcquired {
			return jobNotes[e.Note]
		}
		a := acquireReturned{token: uint64(e.Value)}
		unpack(int64(e.Note-noteAcquired), a.flags())
		return a
	case world.Asked:
		if e.Note != process.Effect {
			return ledgerUsed{write: e.Note == askWrite, token: uint64(e.Value)}
		}
	case world.Finished:
		return jobEnded{}
	case world.Struck:
		return callDisturbed{}
	case world.Paused:
		return paused{length: e.Length}
	case world.Crashed:
		return crashed{}
	case world.Faulted:
		return otherFault{}
	case world.Elapsed:
		return timePassed{length: e.Length, lockFree: e.Note == foundFree}
	case world.Ran:
		return commandRan{effect: effectOf(e.Value), server: e.Server, answered: e.Heard}
	case world.Changed:
		return serverChanged{effect: effectOf(e.Value), server: e.Server, cause: causeOf(e)}
	case world.Found:
		if e.Note == foundLeftBehind {
			return keyLeftBehind{server: int8(e.Value)}
		}
		return workloadNotes[e.Note]
	}
	return nil
}

func causeOf(e world.Event) cause {
	switch {
	case e.Cause == world.Closed:
		return sessionClosed
	case e.Cause == world.Dropped:
		return sessionDropped
	case e.Rollback == wire.RollbackPoint:
		return replicaStalled
	case e.Rollback == wire.RollbackOff:
		return replicaCaughtUp
	case e.Rollback == wire.RolledBack:
		return replicaTookOver
	}
	return keyExpired
}

// jobsOf lists the jobs to which an event happens.
func (r rules) jobsOf(e event, job world.Job) []world.Job {
	jobs := []world.Job{job}
	switch e.(type) {
	case callDisturbed, paused, crashed:
		for job.Worker = 1; int(job.Worker) < r.workers; job.Worker++ {
			jobs = append(jobs, job)
		}
	}
	return jobs
}
