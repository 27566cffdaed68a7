package election

import (
	"fmt"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/engine/world"
)

// Each checker returns the words for a violation, or nothing.

// checkAtMostOnce checks that no tick's alarm is raised twice.
func (m *monitor) checkAtMostOnce(e alarmRaised) string {
	if m.timesRaised(e.tick) > 0 {
		return "the alarm of " + m.name(e.tick) + " is raised twice"
	}
	return ""
}

// checkTakeover checks that, if a process survives, each of the last two ticks' alarms is raised exactly once.
func (m *monitor) checkTakeover(e runEnded) world.Finding {
	if !slices.ContainsFunc(m.members, func(p member) bool { return !p.crashed }) {
		return world.Finding{}
	}
	for _, tick := range []int64{e.lastTick - 1, e.lastTick} {
		switch m.timesRaised(tick) {
		case 0:
			return world.Finding{Text: "the alarm of " + m.name(tick) + " is never raised"}
		case 2:
			return world.Finding{Text: "the alarm of " + m.name(tick) + " is raised twice", Blames: tag(tick)}
		}
	}
	return world.Finding{}
}

// checkAtLeastOnce checks that every tick that a surviving process was up for has had its alarm raised. Ticks
// before 0 and after the last do not count: only a skewed clock meets them, so nobody else could have stood in.
func (m *monitor) checkAtLeastOnce(e runEnded) string {
	first := e.lastTick + 1
	for _, p := range m.members {
		if p.up {
			first = min(first, max(0, p.firstTick))
		}
	}
	var missed []string
	for tick := first; tick <= e.lastTick; tick++ {
		if m.timesRaised(tick) == 0 {
			missed = append(missed, m.name(tick))
		}
	}
	switch len(missed) {
	case 0:
		return ""
	case 1:
		return "1 alarm is missed: " + missed[0]
	}
	return fmt.Sprintf("%d alarms are missed: %s", len(missed), strings.Join(missed, ", "))
}
