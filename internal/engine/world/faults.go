package world

import (
	"github.com/locksim/locksim/internal/fault"
)

// way is one of those in which a kind of fault strikes.
type way struct {
	fault  fault.Kind
	at     place
	phrase string // its words in a schedule; see label.go. At a beginning, they follow those of the move
	// offer appends the choices that are like c, which names the request, process or server. nil offers c.
	offer  func(w *World, s *State, c Choice, list []Choice) []Choice
	strike func(w *World, s *State, c Choice)
}

// place says what a fault is aimed at.
type place uint8

const (
	atRequest  place = iota // one that a server could run now
	atStep                  // that, or a question to the scenario
	atBegin                 // a Begin or a Join
	atProcess               // one that has not crashed
	atServer                // one that the code uses
	placeCount              // not a place
)

// Way numbers the ways of all faults, from 1.
type Way uint8

var (
	ways   = []way{{}}
	waysAt [placeCount][]Way
)

func init() {
	own := []way{
		{fault.Crash, atProcess, "{P} crashes", offerCrash, crash},

		{fault.Pause, atStep, "{P} pauses {L}", offerPause, pause},
		{fault.Pause, atStep, "{P} pauses {L} after {R}", withLengths, pauseAfter},
		{fault.Pause, atBegin, " after a pause of {L}", offerLateBegin, beginLate},
		{fault.Pause, atProcess, "{P} oversleeps {L}", offerOversleep, pause},

		{fault.LostReply, atRequest, "{P} loses the reply to {R}", nil, loseReply},

		{fault.LateRequest, atRequest, "{P} delays {R}", nil, delay},

		{fault.Partition, atRequest, "{P} is cut off from {S} for {L} after {R}", offerCutAfter, cutAfter},
		{fault.Partition, atProcess, "{P} is cut off from {S} for {L}", offerCut, cutOff},

		{fault.Skew, atBegin, " and its clock is {O}", offerSkew, skew},

		{fault.FailedCall, atRequest, "{P} fails to send {R}", nil, failBefore},
		{fault.FailedCall, atRequest, "{P} fails after {R}", nil, failAfter},
		{fault.FailedCall, atProcess, "{P} cannot {C} with {S}", offerLocalFailure, failLocally},

		{fault.Cancel, atProcess, "{P} is cancelled{W}", offerCancel, cancel},
		{fault.Cancel, atRequest, "{P} is cancelled before {R}", offerCancelUnsent, cancelUnsent},
		{fault.Cancel, atBegin, " already cancelled", offerCancelledBegin, beginCancelled},

		{fault.Disconnect, atRequest, "{P} is dropped by {S} after {R}", nil, disconnectAfter},
		{fault.Disconnect, atProcess, "{P} is dropped by {S}", offerDisconnect, disconnect},
		{fault.Disconnect, atRequest, "{P} is dropped by {S} on the reply to {R}", nil, disconnectOnReply},

		{fault.Outage, atRequest, "{P} is shut out of {S} for {L} after {R}", withLengths, outageAfter},
		{fault.Outage, atProcess, "{P} is shut out of {S} for {L}", offerOutage, outage},

		{fault.Slow, atRequest, "{P} is slow to send {R}", offerSlow, slowRequest},
		{fault.Slow, atRequest, "{P} gets a slow reply to {R}", offerSlow, slowReply},

		{fault.Drift, atProcess, "{P} will wake early", offerDrift, drift},
	}
	add := func(w way) { waysAt[w.at], ways = append(waysAt[w.at], Way(len(ways))), append(ways, w) }
	for kind := range fault.Kinds {
		for _, w := range own {
			if w.fault == kind {
				add(w)
			}
		}
		if phrase := kind.Row().ForRequest; phrase != "" {
			add(way{kind, atRequest, phrase, offerErrorReply, errorReply})
		}
		if phrase := kind.Row().ByServer; phrase != "" {
			add(way{kind, atServer, phrase, offerOwnFault, ownFault})
		}
	}
}

// faultChoices adds the faults that may strike in s. The requests that can run are list[first:end].
func (w *World) faultChoices(s *State, may allowed, list []Choice, first, end int) []Choice {
	for at := first; at < end; at++ {
		list = w.offer(s, atStep, may, list[at], list)
		if it := s.queue[list[at].Request]; it.Server >= 0 && !s.isShutOut(it) {
			list = w.offer(s, atRequest, may, list[at], list)
		}
	}
	for i := range s.procs {
		if p := &s.procs[i]; !p.crashed && !p.absent && (s.focus == nobody || int(s.focus) == i) {
			list = w.offer(s, atProcess, may, Choice{Move: Strike, Process: int8(i)}, list)
		}
	}
	for i := range int8(len(s.servers)) {
		if w.usedServers()&(1<<i) != 0 {
			list = w.offer(s, atServer, may, Choice{Move: Strike, Server: i}, list)
		}
	}
	return list
}

// offer adds the faults that may strike at one place, which c names.
func (w *World) offer(s *State, at place, may allowed, c Choice, list []Choice) []Choice {
	for _, c.Way = range waysAt[at] {
		switch way := &ways[c.Way]; {
		case !may.has(way.fault):
		case way.offer == nil:
			list = append(list, c)
		default:
			list = way.offer(w, s, c, list)
		}
	}
	return list
}

func withLengths(w *World, _ *State, c Choice, list []Choice) []Choice {
	for _, c.Length = range w.cfg.Lengths {
		list = append(list, c)
	}
	return list
}

// struck tells the monitor that a fault has come between a process and a server.
func (w *World) struck(s *State, c Choice) { w.emit(s, c.event(Struck)) }
