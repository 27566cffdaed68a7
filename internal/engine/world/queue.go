package world

import (
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/message"
	"github.com/locksim/locksim/internal/engine/replay"
	"github.com/locksim/locksim/internal/fault"
)

// item is a message on its way between a process and a server.
type item struct {
	replay.Connection
	message int32 // see send and reply
	process int8
	kind    itemKind
	late    bool
	started bool // its server has done a part of it
}

type itemKind uint8

const (
	request itemKind = iota
	closing
	reply
)

func itemOf(process int8, sent replay.Sent) item {
	it := item{Connection: sent.Connection, message: int32(sent.Send), process: process}
	if sent.Close {
		it.kind = closing
	}
	return it
}

func (i item) send() message.SendID        { return message.SendID(i.message) }
func (i item) reply() message.ReplyID      { return message.ReplyID(i.message) }
func (i item) sameSession(other item) bool { return i.Connection == other.Connection }

func (s *State) enqueue(it item) {
	at := len(s.queue)
	for at > 0 && s.queue[at-1].process > it.process {
		at--
	}
	s.queue = slices.Insert(s.queue, at, it)
}

func (s *State) dequeue(at int) item {
	it := s.queue[at]
	s.queue = append(s.queue[:at], s.queue[at+1:]...)
	return it
}

// dropRequests removes those of an item's session.
func (s *State) dropRequests(of item) {
	s.queue = slices.DeleteFunc(s.queue, func(it item) bool { return it.kind == request && it.sameSession(of) })
}

// first reports whether nothing that the client sent on the same session is ahead of the item.
func (s *State) first(at int) bool {
	for _, earlier := range s.queue[:at] {
		if earlier.kind != reply && earlier.sameSession(s.queue[at]) {
			return false
		}
	}
	return true
}

// expects reports whether a message of the process is under way, late requests aside.
func (s *State) expects(process int8) bool {
	for _, it := range s.queue {
		if it.process == process && !it.late {
			return true
		}
	}
	return false
}

// block is a fault that stays between a process and a server for a while: a partition, an outage or a slow call.
type block struct {
	until   time.Duration
	session message.SessionID // of a slow call
	kind    fault.Kind
	process int8
	server  int8
}

// everyServer stands for all servers in a partition. The scenario's own answers are never cut off.
const everyServer = -2

func (b block) lies(process, server int8) bool {
	return b.process == process && (b.server == server || b.server == everyServer && server >= 0)
}

func (s *State) hasBlock(kind fault.Kind, process, server int8) bool {
	return slices.ContainsFunc(s.blocks, func(b block) bool { return b.kind == kind && b.lies(process, server) })
}

// isHeld reports whether a message must wait for a partition or a slow call to end.
func (s *State) isHeld(it item) bool {
	for _, b := range s.blocks {
		if b.lies(it.process, it.Server) && (b.kind == fault.Partition || b.kind == fault.Slow && b.session == it.Session) {
			return true
		}
	}
	return false
}

// isShutOut reports whether the item's server refuses its process.
func (s *State) isShutOut(it item) bool { return s.hasBlock(fault.Outage, it.process, it.Server) }

func (s *State) unblock(process int8) {
	s.blocks = slices.DeleteFunc(s.blocks, func(b block) bool { return b.process == process })
}
