package world

import (
	"encoding/binary"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/replay"
	"github.com/locksim/locksim/internal/engine/servers"
	"github.com/locksim/locksim/internal/fault"
)

const nobody = -1

// State is one moment of one schedule. It has meaning only in the World that made it.
type State struct {
	now       time.Duration
	monitor   monitorID
	spent     fault.Tally
	faults    uint8 // the sum of spent
	cap       uint8 // the most that it may become
	idled     uint8 // idle jumps since anything last happened
	focus     int8  // the process whose round has just begun
	joined    int8  // processes that have taken an Opening
	readings  uint8 // of the servers' clocks, in this instant
	onlyPolls bool  // nothing is happening but polls that change nothing
	visited   bool  // a visitor is at work
	over      bool

	procs   []participant
	servers []servers.ID
	queue   []item // grouped by process, oldest first
	blocks  []block
}

// participant is a process, as a State knows it.
type participant struct {
	resume  time.Duration             // the end of its pause; 0 if it is not in one
	offset  time.Duration             // of the clock by which its history is timed
	history replay.ID                 // 0 if it has none worth keeping
	next    [process.MaxWorkers]int16 // each worker's round
	running uint8                     // a bit for each worker that has a round under way
	crashed bool
	absent  bool // it is left out of this search
}

func (p *participant) paused() bool { return p.resume != 0 }
func (p *participant) begun() bool  { return p.next != [process.MaxWorkers]int16{} }

// Now is the time since the schedule began.
func (s *State) Now() time.Duration { return s.now }

// Spent counts the faults so far.
func (s *State) Spent() fault.Tally { return s.spent }

// Faults is the sum of Spent.
func (s *State) Faults() int { return int(s.faults) }

// Over reports whether the schedule has ended.
func (s *State) Over() bool { return s.over }

// Transient reports whether a round has just begun. There is no other way to such a state, so a
// search need not remember it.
func (s *State) Transient() bool { return s.focus != nobody }

// Limit allows at most n faults in the schedules that go on from s.
func (s *State) Limit(n int) *State {
	s.cap = min(s.cap, uint8(n))
	return s
}

// Pair leaves only the first two processes in the schedules that go on from s, which is a start.
func (s *State) Pair() *State {
	for i := 2; i < len(s.procs); i++ {
		s.procs[i].absent = true
	}
	return s
}

// Set makes s a copy of other, reusing its memory.
func (s *State) Set(other *State) *State {
	procs, states, queue, blocks := s.procs[:0], s.servers[:0], s.queue[:0], s.blocks[:0]
	*s = *other
	s.procs, s.servers = append(procs, other.procs...), append(states, other.servers...)
	s.queue, s.blocks = append(queue, other.queue...), append(blocks, other.blocks...)
	return s
}

// AppendKey appends bytes that are equal for two states only if they differ in FaultsSpent alone, or as a reduction allows. It is
// the hottest code of a search, so it writes numbers of fixed size and does without a key.Builder.
func (w *World) AppendKey(b []byte, s *State) []byte {
	if w.cfg.Reductions.Twins {
		b, s = w.twins.appendKeys(b, s)
	}
	le := binary.LittleEndian
	if !w.cfg.Reductions.Shift {
		b = le.AppendUint64(b, uint64(s.now))
	}
	b = le.AppendUint32(b, uint32(s.monitor))
	if w.spending.spare == 0 {
		b = append(b, s.spent[:]...)
	}
	b = append(b, s.idled, byte(s.focus), byte(s.joined), s.readings, byte(bit(s.onlyPolls)), byte(len(s.blocks)))
	for i := range s.procs {
		p := &s.procs[i]
		b = append(le.AppendUint32(b, uint32(p.history)), p.running, byte(bit(p.crashed)<<1|bit(p.paused())))
		for _, round := range p.next[:w.cfg.Workers] {
			b = le.AppendUint16(b, uint16(round))
		}
		if p.paused() {
			b = le.AppendUint64(b, uint64(p.resume-s.now))
		}
		if p.history != 0 || !w.cfg.Reductions.Shift {
			b = le.AppendUint64(b, uint64(s.now+p.offset))
		}
	}
	for _, id := range s.servers {
		b = le.AppendUint32(b, uint32(id))
	}
	for _, c := range s.blocks {
		b = append(le.AppendUint32(le.AppendUint64(b, uint64(c.until-s.now)), uint32(c.session)), byte(c.kind), byte(c.process), byte(c.server))
	}
	for _, i := range s.queue { // the message implies the session and the process
		b = append(le.AppendUint32(b, uint32(i.message)), byte(i.Server), byte(i.kind)<<2|byte(bit(i.started)<<1|bit(i.late)))
	}
	return b
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// input is the start of an input to a process, here and now.
func (s *State) input(i int8) replay.Input {
	return replay.Input{Parent: s.procs[i].history, At: s.now + s.procs[i].offset, Process: i}
}
