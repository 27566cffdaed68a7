package schedule

// migrate turns a schedule of an earlier format into the one that means the same in today's.
// Nothing outside this file knows that there were other formats.
func (s *Schedule) migrate(version int) {
	switch version {
	case 1:
		s.Scripts = ScriptsKept
	case 2:
		s.Scripts = ScriptsLoaded
	}
}
