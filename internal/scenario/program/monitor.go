package program

import (
	"strconv"
	"time"

	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/scenario"
)

// The indices of the sightings.
const (
	sawAction = iota
	sawSuccess
)

// monitor keeps the effects so far. The checkers are the user's invariants, which the workload asks.
type monitor struct{ effects listID }

func (m monitor) Key() string       { return strconv.Itoa(int(m.effects)) }
func (monitor) Stop() time.Duration { return 0 }

func (m monitor) Observe(raw world.Event) world.Reaction {
	var findings scenario.Findings
	switch e := decode(raw).(type) {
	case effectHappened:
		m.effects = e.effects
		findings.Saw(sawAction)
	case serverChanged:
		findings.Saw(sawAction)
	case jobSucceeded:
		findings.Saw(sawSuccess)
	case ruleBroken:
		findings.List = []world.Finding{{Flag: scenario.PropertyFlag(e.rule)}}
	}
	return world.Reaction{Next: m, Findings: findings.List}
}
