package program

import (
	"time"

	"github.com/locksim/locksim/internal/engine/key"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/scenario"
)

// The indices of the sightings.
const (
	sawAction = iota
	sawSuccess
)

// monitor keeps what an invariant may see of a schedule. The checkers are the user's invariants, which the workload asks.
type monitor struct {
	rules
	events  listID
	now     time.Duration // kept only if detailed
	faulted bool          // a fault has struck; kept only if loneJobFails
}

// rules are the same in all states of a monitor.
type rules struct {
	lists *eventLists
	// detailed is set if an invariant calls Events. Otherwise only the texts of effects are kept, so that
	// schedules that differ in times, processes or faults can reach the same state.
	detailed bool
	// loneJobFails is set if it is not known yet that a job can succeed with no fault.
	loneJobFails bool
}

func (m monitor) Key() string {
	var b key.Builder
	key.Ints(&b, int64(m.events), int64(m.now))
	b.Bools(m.faulted)
	return string(b)
}

func (monitor) Stop() time.Duration { return 0 }

func (m monitor) Observe(raw world.Event) world.Reaction {
	var findings scenario.Findings
	switch e := decode(raw).(type) {
	case effectHappened:
		effect := process.Event{What: m.lists.texts.Rows[e.text]}
		if m.detailed {
			effect.At, effect.Process = m.now, e.process
		}
		m.events = m.lists.add(m.events, effect)
		findings.Saw(sawAction)
	case faultStruck:
		if m.detailed {
			m.events = m.lists.add(m.events, process.Event{At: m.now, Process: e.process, What: e.kind.String(), Fault: true})
		}
		m.faulted = m.loneJobFails
	case timePassed:
		if m.detailed {
			m.now += e.length
		}
	case serverChanged:
		findings.Saw(sawAction)
	case jobSucceeded:
		if !m.faulted {
			findings.Saw(sawSuccess)
		}
	case ruleBroken:
		findings.List = []world.Finding{{Flag: scenario.PropertyFlag(e.rule)}}
	}
	return world.Reaction{Next: m, Findings: findings.List}
}
