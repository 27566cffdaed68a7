package lock

import (
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/key"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/model"
)

// forever is the length of a lease that does not run out.
const forever = 200 * 24 * time.Hour

// rules are the same in all states of a monitor.
type rules struct {
	pass
	ttl                         time.Duration
	heldFor                     time.Duration // for how long taking the lock makes it a job's: the TTL or less, or forever
	fence                       model.Fence
	processes, workers, servers int
	hasLost, hasToken           bool          // as a lease does
	lostStaysOpen               time.Duration // for at least this long, if no fault strikes
}

// slot is the place of a job's worker in a list of all workers.
func (r rules) slot(job world.Job) int { return int(job.Process)*r.workers + int(job.Worker) }

// name is that of the worker in a slot.
func (r rules) name(slot int) string {
	if r.workers == 1 {
		return process.Name(slot)
	}
	return scenario.WorkerName(process.Name(slot/r.workers), slot%r.workers+1)
}

// monitor is all that is remembered of a schedule in order to judge it. Each event first updates the
// facts that the documentation defines: the leases (lease.go), the lock's owner (owner.go) and the
// order of the grants (grants.go). Then each property's checker looks at it (checkers.go).
//
// Whatever can no longer matter is set to zero, so that more states merge.
type monitor struct {
	rules
	stage   stage
	rival   rivalClock
	jobs    []jobState // the latest of each worker
	owner   owner
	replica owner    // who the owner was when the replica stopped following
	records []record // by server, if there are several

	highestAccepted uint64 // token, by the ledger
	highestReturned uint64 // token, by an Acquire
}

type stage uint8

const (
	notBegun stage = iota
	noFaultYet
	allJustEnded // still with no fault, the last job that was running has ended at this instant
	faultStruck
	ended
)

type jobState struct {
	round   int16
	phase   phase
	crashed bool
	atWork  bool // it has read the ledger, and has yet to write
	lease   lease
	mayOwn  bool // during Acquire: it has changed a server, and has not been seen to lose the lock since
	grants  grants

	// Each of these belongs to one checker.
	extension   extension
	otherUser   int8   // 1 + the slot of a job that has used the ledger since this one read it
	otherWrote  bool   // since this job read the ledger
	tokenToBeat uint64 // the highest that had been returned when it called Acquire
	wait        wait
	promise     promise
}

type phase uint8

const (
	resting phase = iota
	acquiring
	working
	releasing
	elsewhere // the job is a neighbour's
)

func newMonitor(r rules) *monitor {
	m := &monitor{rules: r, jobs: make([]jobState, r.processes*r.workers)}
	if r.servers > 1 {
		m.records = make([]record, r.servers)
	}
	return m
}

// Key must cover every field of the states, which a test sees to.
func (m *monitor) Key() string {
	b := make(key.Builder, 0, 128)
	key.Ints(&b, m.highestAccepted, m.highestReturned, uint64(m.stage), uint64(m.rival.sinceStart))
	b.Bools(m.rival.wasFree)
	for i := range m.jobs {
		j := &m.jobs[i]
		key.Ints(&b, int64(j.round), int64(j.phase), int64(j.otherUser), int64(j.tokenToBeat), int64(j.extension.earlier))
		key.Ints(&b, j.wait.total, j.wait.lockFree, j.promise.lostOpen)
		b.Bools(j.crashed, j.atWork, j.mayOwn, j.otherWrote, j.extension.toCome, j.extension.overtaken, j.extension.retaken, j.promise.extendSucceeds)
		j.lease.addTo(&b)
		j.grants.addTo(&b)
	}
	m.owner.addTo(&b)
	m.replica.addTo(&b)
	for _, r := range m.records {
		addJob(&b, r.job)
		b.Bools(r.exists, r.judged)
	}
	return string(b)
}

func addJob(b *key.Builder, j world.Job) { key.Ints(b, j.Round, int16(j.Process), int16(j.Worker)) }

// phaseOf is resting for a job that has ended, even if its worker has begun another.
func (m *monitor) phaseOf(job world.Job) phase {
	if j := &m.jobs[m.slot(job)]; j.round == job.Round {
		return j.phase
	}
	return resting
}

func (m *monitor) anyIn(p phase) bool {
	return slices.ContainsFunc(m.jobs, func(j jobState) bool { return j.phase == p })
}

// step is one event being taken in.
type step struct {
	*monitor          // the state after it
	before   *monitor // and before it
	event    event
	job      world.Job // to which it happens, if to any
	me       int       // that job's slot
	findings []world.Finding
}

// now and was return the state of the step's job, after the event and before it.
func (s *step) now() *jobState { return &s.jobs[s.me] }
func (s *step) was() *jobState { return &s.before.jobs[s.me] }

func (m *monitor) Observe(e world.Event) world.Reaction {
	next := *m
	next.jobs, next.records = slices.Clone(m.jobs), slices.Clone(m.records)
	s := &step{monitor: &next, before: m, event: decode(e)}
	switch event := s.event.(type) {
	case scheduleEnded:
		s.monitor = newMonitor(m.rules)
		s.stage = ended
		return world.Reaction{Next: s.monitor}
	case acquireCalled:
		if s.isNeighbour(e.Job) {
			s.event = neighbourBegan{}
		}
	case ledgerUsed:
		if !s.ledgerAccepts(event) {
			s.event = ledgerRefused{}
		}
	}
	if m.stage == ended {
		s.run(newcomerCheckers)
		return world.Reaction{Next: m, Findings: s.findings}
	}
	for _, s.job = range m.jobsOf(s.event, e.Job) {
		s.me = m.slot(s.job)
		s.trackJob()
		s.trackStage()
		s.trackRivalClock()
		s.trackLeases()
		s.trackOwner()
		s.trackGrants()
		s.run(checkers)
		s.noteSightings()
	}
	return world.Reaction{Next: s.monitor, Refused: s.event == ledgerRefused{}, Findings: s.findings}
}

func (s *step) run(list []checker) {
	for _, c := range list {
		if f := c.check(s); f != nil {
			f.Flag = scenario.PropertyFlag(slices.Index(properties, c.property))
			s.findings = append(s.findings, *f)
		}
	}
}

// ledgerAccepts is the ledger's own rule: it refuses a token below the highest that it has accepted.
func (m *monitor) ledgerAccepts(e ledgerUsed) bool {
	if e.token == 0 || !e.write && m.fence == model.FenceWrites {
		return true
	}
	m.highestAccepted = max(m.highestAccepted, e.token)
	return e.token == m.highestAccepted
}

func (s *step) trackStage() {
	if s.stage == faultStruck {
		return
	}
	switch s.event.(type) {
	case callDisturbed, paused, crashed, otherFault:
		s.stage = faultStruck
	case acquireCalled, neighbourBegan, timePassed:
		s.stage = noFaultYet
	case jobEnded:
		if s.jobsWhere(func(j *jobState) bool { return j.phase != resting }) == 0 {
			s.stage = allJustEnded
		}
	}
}

// trackJob also forgets all else about a job that has stopped holding the lock, or trying to.
func (s *step) trackJob() {
	switch j := s.now(); e := s.event.(type) {
	case acquireCalled:
		*j = jobState{round: s.job.Round, phase: acquiring}
	case neighbourBegan:
		*j = jobState{round: s.job.Round, phase: elsewhere}
	case acquireReturned:
		j.phase = working
	case ledgerUsed:
		j.atWork = !e.write
	case ledgerRefused:
		j.atWork = false
	case acquireFailed, releaseCalled:
		*j = jobState{round: j.round, phase: releasing}
	case jobEnded:
		j.phase = resting
	case crashed:
		*j = jobState{round: j.round, crashed: true}
	}
}

// jobSet has a bit for each slot.
type jobSet uint32

func (set jobSet) has(slot int) bool { return set&(1<<slot) != 0 }

func (m *monitor) jobsWhere(holds func(*jobState) bool) (set jobSet) {
	for i := range m.jobs {
		if holds(&m.jobs[i]) {
			set |= 1 << i
		}
	}
	return set
}

const (
	sawContention = iota
	sawExpiry
	sawWrite
)

func sightings(jobs int) []scenario.Sighting {
	ledger := []model.Property{model.ExclusiveAccess, model.NoStaleWrite, model.NoLostUpdate, model.NoOverlap}
	list := []scenario.Sighting{
		sawContention: {What: "two processes contended", Warning: "no two processes ever contended for the lock: no Acquire ran during another job's lease"},
		sawExpiry:     {What: "a key expired under its holder"},
		sawWrite:      {What: "a job wrote to the ledger", Warning: "no job ever got as far as its write", Tests: ledger},
	}
	if jobs > 1 {
		list[sawContention].Tests = append(slices.Clone(ledger), model.LeaseExclusion)
	}
	return list
}

func (s *step) noteSightings() {
	see := func(sighting int, seen bool) {
		if seen {
			s.findings = append(s.findings, world.Finding{Flag: scenario.SightingFlag(sighting)})
		}
	}
	switch e := s.event.(type) {
	case acquireCalled, acquireReturned, extendSucceeded:
		see(sawContention, s.anyIn(acquiring) && s.jobsWhere(func(j *jobState) bool { return j.lease.runs() }) != 0)
	case serverChanged:
		owner := s.before.owner
		see(sawExpiry, owner.exists && s.wantsLock(owner.job) && s.undoes(e.effect, owner))
	case ledgerUsed:
		see(sawWrite, e.write)
	}
}
