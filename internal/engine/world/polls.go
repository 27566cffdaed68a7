package world

import (
	"math/bits"
	"slices"

	"github.com/locksim/locksim/internal/engine/process"
)

// A poll is all that a process does between waking and sleeping again. It is idle if it changes no
// server and tells the monitor nothing. Idle polls commute with everything, but time stops for each,
// and there every fault and every arrival would be tried again.
//
// Under Polls, every poll still runs. But of the idle polls that send from the same lines, only the
// first is a full stop. At the second, and at the last before the process does something else, faults
// may strike, but nothing begins or lands. The others are passed over, unless something else is due at
// their instant. That is a bound and not an equivalence: it misses a bug that needs a fault or a rival
// at one particular poll in the middle of a run. The report says so.

// pollSkipper takes the steps of a World, and applies Polls and PollOrder.
type pollSkipper struct {
	w     *World
	seen  Polling
	ahead State    // where the polls that are being tried out lead
	trail []Choice // the plain steps of the last call of take
	plain []Choice
}

// Polling says what the bounds on polls have done, in any schedule so far.
type Polling struct {
	PassedOver bool // Polls has left something out
	InStep     bool // PollOrder has, or would have
}

// Polling returns what has been seen so far.
func (w *World) Polling() Polling { return w.polls.seen }

// Trail lists the steps that the last call of Step took, as a World without Polls would offer them.
func (w *World) Trail() []Choice { return w.polls.trail }

// take takes a step, and then the polls that are passed over.
func (k *pollSkipper) take(s *State, c Choice) {
	w := k.w
	k.trail = append(k.trail[:0], c)
	w.step(s, c)
	for w.cfg.Reductions.Polls && c.Move == Wait && c.stop == forTimers {
		mark, flags := len(k.trail), w.flags
		after := k.ahead.Set(s)
		idle, middle := k.tryOut(s, after)
		if idle && middle {
			c, middle = k.onlyWait(after)
		}
		k.seen.PassedOver = k.seen.PassedOver || idle
		if !idle || !middle {
			s.onlyPolls, k.trail, w.flags = idle, k.trail[:mark], flags
			return
		}
		s.Set(after)
		k.trail = append(k.trail, c)
		w.step(s, c)
	}
}

// tryOut runs, on a copy of s, the requests of the processes that have just woken. It reports whether
// they were all idle polls that had been seen before, and whether all were in the middle of a run.
func (k *pollSkipper) tryOut(s, after *State) (idle, middle bool) {
	w, tree := k.w, k.w.Tree
	var woken uint32
	for at := 0; at < len(after.queue); at++ {
		it := after.queue[at]
		if !w.runnable(after, at) {
			continue
		}
		if it.Server == process.Outside {
			return false, false
		}
		c := Choice{Move: Run, Process: it.process, Server: it.Server, Request: int16(at)}
		k.trail = append(k.trail, c)
		w.step(after, c)
		if after.monitor != s.monitor || !slices.Equal(after.servers, s.servers) {
			return false, false
		}
		woken, at = woken|1<<it.process, -1
	}
	idle, middle = woken != 0, true
	for i := range after.procs {
		id := after.procs[i].history
		if woken&(1<<i) == 0 {
			continue
		}
		if id == 0 || tree.Repeats(id) == 0 {
			return false, false
		}
		next := tree.Wake(id)
		middle = middle && tree.Repeats(id) > 1 && next != 0 && len(tree.Output(next).Notes) == 0 && tree.Output(next).Ended == 0
	}
	return idle, middle
}

// onlyWait returns the Wait of s, if nothing else is due.
func (k *pollSkipper) onlyWait(s *State) (Choice, bool) {
	most := s.cap
	s.cap, s.onlyPolls = 0, true
	k.plain = k.w.choices(s, k.plain[:0])
	s.cap, s.onlyPolls = most, false
	if len(k.plain) > 0 && k.plain[0].Move == Wait {
		return k.plain[0], true
	}
	return Choice{}, false
}

// keepOrder applies PollOrder to the requests that can run, which are list[first:].
//
// When a follower polls in step with a leader's renewals, it reads the record just before each renewal or
// just after. If the two readings differ, its histories double at every poll, and never merge again.
// So polls that have each been made twice before run in one order of their processes. Whatever else
// falls at that instant, such as a write that a poll leads to, still comes in every order. That is a bound
// too: it misses a bug that needs the order to change in the middle of a run.
func (k *pollSkipper) keepOrder(s *State, list []Choice, first int) []Choice {
	var polling uint32
	for _, c := range list[first:] {
		if c.Server >= 0 && k.w.Tree.Routine(s.procs[c.Process].history) {
			polling |= 1 << c.Process
		}
	}
	if bits.OnesCount32(polling) < 2 {
		return list
	}
	k.seen.InStep = true
	switch order := k.w.cfg.Reductions.PollOrder; {
	case order == 0:
		return list
	case order > 0:
		polling &^= 1 << bits.TrailingZeros32(polling)
	default:
		polling &^= 1 << (bits.Len32(polling) - 1)
	}
	return list[:first+len(slices.DeleteFunc(list[first:], func(c Choice) bool { return polling&(1<<c.Process) != 0 && c.Server >= 0 }))]
}
