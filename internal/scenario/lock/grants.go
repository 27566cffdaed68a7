package lock

import (
	"math/bits"

	"github.com/locksim/locksim/internal/engine/key"
)

// grants places a job in the order in which jobs were given the lock, for no-stale-write.
type grants struct {
	latest grant // the job's last command that took the lock, during Acquire
	known  grant // the last of those that ran no later than a command whose reply the job got

	// A lock that passes from hand to hand is granted at no command of the job's. The grant is then known
	// only to be later than those that had been made when the job first changed a server.
	hasWritten bool
	earlier    jobSet
}

type grant struct {
	rank      uint8 // its place among the grants that still matter, from 1; 0 for no grant
	orEarlier bool  // it was made at that place or before
	overtaken bool  // a job with a later grant has used the ledger
}

func (g *grants) addTo(b *key.Builder) {
	key.Ints(b, int64(g.latest.rank), int64(g.known.rank), int64(g.earlier))
	b.Bools(g.latest.overtaken, g.latest.orEarlier, g.known.overtaken, g.known.orEarlier, g.hasWritten)
}

func (s *step) trackGrants() {
	mine := &s.now().grants
	switch e := s.event.(type) {
	case commandRan:
		if s.phaseOf(s.job) == acquiring {
			s.grantByCommand(e, mine)
		}
	case acquireReturned:
		s.noteFirstWrite(mine)
		mine.latest = grant{}
		// An Acquire may take a lock that does not run out, give it up, and be handed it again later.
		handed := s.heldFor == forever && s.servers == 1 && s.owner.is(s.job) && !s.before.owner.is(s.job)
		if mine.known.rank == 0 || handed {
			mine.known = grant{rank: s.nextRank(), orEarlier: true}
		} else {
			mine.earlier = 0
		}
	case ledgerUsed:
		s.overtake(*mine)
		if e.write {
			*mine = grants{}
		}
	case ledgerRefused:
		*mine = grants{}
	case acquireFailed, releaseCalled, crashed:
		for i := range s.jobs {
			s.jobs[i].grants.earlier &^= 1 << s.me
		}
	}
	s.closeGapsInRanks()
}

func (s *step) grantByCommand(e commandRan, mine *grants) {
	if e.altered {
		s.noteFirstWrite(mine)
	}
	if s.takesLock(e) {
		mine.latest = grant{rank: s.nextRank()}
	}
	if e.answered {
		mine.known = mine.latest
	}
}

func (m *monitor) noteFirstWrite(g *grants) {
	if !g.hasWritten {
		g.hasWritten, g.earlier = true, m.jobsWhere(func(j *jobState) bool { return j.grants.known.rank != 0 })
	}
}

// overtake marks the grants that must be earlier than that of a job which has just used the ledger.
func (m *monitor) overtake(user grants) {
	for i := range m.jobs {
		other := &m.jobs[i].grants
		for _, g := range [...]*grant{&other.latest, &other.known} {
			certain := !user.known.orEarlier || g == &other.known && user.earlier.has(i)
			g.overtaken = g.overtaken || certain && g.rank != 0 && g.rank < user.known.rank
		}
	}
}

// ranks has a bit for each rank in use. There are at most two for each worker.
func (m *monitor) ranks() (used uint64) {
	for i := range m.jobs {
		used |= 1<<m.jobs[i].grants.latest.rank | 1<<m.jobs[i].grants.known.rank
	}
	return used | 1
}

func (m *monitor) nextRank() uint8 { return uint8(bits.Len64(m.ranks())) }

func (m *monitor) closeGapsInRanks() {
	used := m.ranks()
	for i := range m.jobs {
		for _, g := range [...]*grant{&m.jobs[i].grants.latest, &m.jobs[i].grants.known} {
			g.rank = uint8(bits.OnesCount64(used & (1<<g.rank - 1)))
		}
	}
}
