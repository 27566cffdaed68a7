package leader

import (
	"slices"
	"strings"
	"time"
)

// Each checker is given an event and the candidates as they were before it. It returns the words for
// a violation, or "".

// oneLeader checks that no two processes lead at once for longer than Grace. It judges only when time
// passes, so an overlap within one instant is no violation.
type oneLeader struct {
	overlap time.Duration // for how long two have been leading
}

func (c *oneLeader) check(e event, all candidates, grace time.Duration) (violation string) {
	passed, ok := e.(timePassed)
	if !ok {
		return ""
	}
	var excuses []time.Duration
	for _, candidate := range all {
		if candidate.terms > 0 {
			excuses = append(excuses, candidate.excusedFor())
		}
	}
	if len(excuses) < 2 {
		c.overlap = 0
		return ""
	}
	slices.Sort(excuses)
	untilTwoCount := excuses[1]
	if untilTwoCount > 0 {
		c.overlap = 0
	}
	c.overlap += max(0, passed.length-untilTwoCount)
	if c.overlap > grace {
		violation = strings.Join(all.leaders(passed.length-1), " and ") + " have both been leading for " + c.overlap.String()
		c.overlap = grace // longer overlaps need not be told apart
	}
	return violation
}

// checkHasLeader checks that, if a process survives, one leads at the end.
func checkHasLeader(e event, all candidates) (violation string) {
	if e == (runEnded{}) && lacksLeader(all) {
		return "nobody leads"
	}
	return ""
}

// lacksLeader reports whether nobody leads, though every process has joined and one is still up.
func lacksLeader(all candidates) bool {
	return slices.ContainsFunc(all, func(c candidate) bool { return c.up }) && !all.someYetToJoin() && !all.hasLeader()
}
