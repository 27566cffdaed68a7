package schedule

import "strings"

// migrate turns a schedule of an earlier format into the one that means the same in today's.
// Nothing outside this file knows that there were other formats.
func (s *Schedule) migrate(version int) {
	if rest, ok := strings.CutPrefix(s.Subject, "fixed/lock"); ok && version <= 2 {
		s.Subject = "buggy/lock-counter" + rest // the lock that had that name
	}
	switch version {
	case 1:
		s.Scripts = ScriptsKept
	case 2:
		s.Scripts = ScriptsLoaded
	}
}
