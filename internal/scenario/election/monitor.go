package election

import (
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/key"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/model"
)

// monitor records who is up and which alarms have been raised, and hands each event to the checkers.
type monitor struct {
	calendar
	lastTwoFrom int64 // the earliest tick that may turn out to be one of the last two

	members    []member
	alarms     []int64 // the ticks, sorted; one from lastTwoFrom on is there twice if its alarm was repeated
	extraTicks int16   // by which long faults and late requests have put the end off
}

type member struct {
	up, crashed bool
	firstTick   int64
}

var properties = model.ElectionProperties()

const sawRival = 0

var sightings = []scenario.Sighting{
	sawRival: {What: "two processes contended", Warning: "no two processes were ever up together, so the verdicts say little"},
}

func newMonitor(c calendar, processes, ticks int) *monitor {
	return &monitor{calendar: c, lastTwoFrom: int64(ticks - 2), members: make([]member, processes)}
}

func (m *monitor) Key() string {
	var b key.Builder
	b.Int(int(m.extraTicks))
	for _, p := range m.members {
		b.Int64(p.firstTick)
		b.Bools(p.up, p.crashed)
	}
	key.Ints(&b, m.alarms...)
	return string(b)
}

func (m *monitor) Stop() time.Duration { return 0 }

func (m *monitor) Observe(raw world.Event) world.Reaction {
	next, findings := *m, scenario.Findings{Properties: properties}
	next.members = slices.Clone(m.members)
	switch e := decode(raw).(type) {
	case tickBegan:
		if !m.members[e.process].up {
			next.members[e.process] = member{up: true, firstTick: e.tick}
		}
		for i, other := range m.members {
			if other.up && i != int(e.process) {
				findings.Saw(sawRival)
			}
		}
	case crashed:
		next.members[e.process] = member{crashed: true}
	case faultBegan:
		next.extraTicks = max(m.extraTicks, ceilDiv(e.length-usualLongest(m.period), m.period))
	case lateWrite:
		next.extraTicks = max(m.extraTicks, e.ticksLate)
	case alarmRaised:
		findings.Add(model.AtMostOnce, m.checkAtMostOnce(e))
		if n := m.timesRaised(e.tick); n == 0 || n == 1 && e.tick >= m.lastTwoFrom {
			at, _ := slices.BinarySearch(m.alarms, e.tick)
			next.alarms = slices.Insert(slices.Clone(m.alarms), at, e.tick)
		}
	case runEnded:
		findings.AddFinding(model.Takeover, m.checkTakeover(e))
		findings.Add(model.AtLeastOnce, m.checkAtLeastOnce(e))
	}
	return world.Reaction{Next: &next, Findings: findings.List}
}

func (m *monitor) timesRaised(tick int64) int {
	from, _ := slices.BinarySearch(m.alarms, tick)
	to, _ := slices.BinarySearch(m.alarms, tick+1)
	return to - from
}
