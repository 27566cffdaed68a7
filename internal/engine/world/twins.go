package world

import (
	"bytes"
	"slices"

	"github.com/locksim/locksim/internal/engine/key"
	"github.com/locksim/locksim/internal/engine/replay"
)

// Servers of one kind, such as the three of a Redlock, are twins. If two states differ only in which twin is
// which, the same schedules go on from both with the twins swapped, and no property depends on which is which.
// So under Reductions.Twins such states share a key. And where nothing tells two twins apart, only the
// first is offered a step, since the same step at the second would lead to such a state.
//
// That holds if the code treats the twins alike, which replay.Twins.Test finds out before a proof rests on it.

// TwinMonitor is the Monitor of a Workload that allows Reductions.Twins.
type TwinMonitor interface {
	// Split returns a key of what it keeps about each twin, and a Monitor with the rest, which is only asked for its Key.
	Split() (rest Monitor, byServer []string)
}

// twinKeys takes states apart into a key for each twin, and the rest.
type twinKeys struct {
	w        *World
	keys     []key.Builder
	rest     State
	monitors map[monitorID]splitMonitor
	rests    key.Table[monitorID, struct{}]
}

type splitMonitor struct {
	rest     monitorID // in twinKeys.rests
	byServer []string
}

func (t *twinKeys) monitor(s *State) splitMonitor {
	m, known := t.monitors[s.monitor]
	if !known {
		if t.monitors == nil {
			t.monitors = map[monitorID]splitMonitor{}
		}
		rest, byServer := t.w.Monitor(s).(TwinMonitor).Split()
		m = splitMonitor{t.rests.Add(key.Builder(rest.Key()), func() struct{} { return struct{}{} }), byServer}
		t.monitors[s.monitor] = m
	}
	return m
}

func (t *twinKeys) isTwin(server int8) bool { return server >= 0 && server < t.w.Twins.Count() }

// split fills in keys and rest.
func (t *twinKeys) split(s *State) {
	count, monitor := t.w.Twins.Count(), t.monitor(s)
	if t.keys == nil {
		t.keys = make([]key.Builder, count)
	}
	rest := t.rest.Set(s)
	rest.monitor, rest.servers, rest.queue, rest.blocks = monitor.rest, append(rest.servers[:0], s.servers[count:]...), rest.queue[:0], rest.blocks[:0]
	for i := range t.keys {
		t.keys[i] = t.keys[i][:0]
		key.Ints(&t.keys[i], int(s.servers[i]), int(t.w.usedServers()>>i&1))
		t.keys[i].String(monitor.byServer[i])
	}
	for p := range s.procs {
		chains := t.w.Twins.Split(s.procs[p].history)
		rest.procs[p].history = replay.ID(chains[count])
		for i := range t.keys {
			t.keys[i].Int(int(chains[i]))
		}
	}
	held := 0 // replies and closings are delivered in the order of the queue, but requests may run in any
	for _, it := range s.queue {
		place := 0
		if it.kind != request {
			held++
			place = held
		}
		if t.isTwin(it.Server) {
			key.Ints(&t.keys[it.Server], int(it.kind), int(it.message), place, int(bit(it.late)<<1|bit(it.started)))
		} else {
			rest.queue = append(rest.queue, it)
		}
	}
	for _, b := range s.blocks {
		if t.isTwin(b.server) {
			key.Ints(&t.keys[b.server], -1, int64(b.until-s.now), int64(b.kind), int64(b.process), int64(b.session))
		} else {
			rest.blocks = append(rest.blocks, b)
		}
	}
}

// appendKeys appends those of the twins in an order of their own, and returns the rest of the state.
func (t *twinKeys) appendKeys(b []byte, s *State) ([]byte, *State) {
	t.split(s)
	slices.SortFunc(t.keys, func(a, b key.Builder) int { return bytes.Compare(a, b) })
	all := key.Builder(b)
	for _, k := range t.keys {
		all.Int(len(k))
		all = append(all, k...)
	}
	return all, &t.rest
}

// withoutRepeats drops the choices in list[first:] that are about a twin with an earlier one just like it.
func (t *twinKeys) withoutRepeats(s *State, list []Choice, first int) []Choice {
	t.split(s)
	kept := slices.DeleteFunc(list[first:], func(c Choice) bool {
		return t.isTwin(c.Server) && slices.ContainsFunc(t.keys[:c.Server], func(earlier key.Builder) bool { return bytes.Equal(earlier, t.keys[c.Server]) })
	})
	return list[:first+len(kept)]
}
