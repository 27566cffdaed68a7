package schedule

import (
	"regexp"
	"slices"
	"strings"
)

var forgetfulStep = regexp.MustCompile(`(?i)\b(evalsha(_ro)?|script|restarts|replica)\b`)

// migrate turns a schedule of an earlier format into the one that means the same in today's.
// Nothing outside this file knows that there were other formats.
func (s *Schedule) migrate(version int) {
	if rest, ok := strings.CutPrefix(s.Subject, "fixed/lock"); ok && version <= 2 {
		s.Subject = "buggy/lock-counter" + rest // the lock that had that name
	}
	s.EitherMySQL = s.EitherMySQL || version <= 2 && s.usesSQL()
	switch version {
	case 1:
		s.Scripts = ScriptsKept
	case 2:
		// Redis could lose its scripts only in a scenario with restarts or failovers. Only then were these steps possible.
		s.Scripts = ScriptsKept
		if slices.ContainsFunc(s.Steps, func(step Step) bool { return forgetfulStep.MatchString(step.Label) }) {
			s.Scripts = ScriptsLoaded
		}
	}
}
