package schedule

import (
	"regexp"
	"slices"
)

var sqlStep = regexp.MustCompile(`(?i)\b(db|select|insert|replace|update|delete|do)\b`)

// usesSQL reports whether a step names the database, or what could be one of its statements.
func (s *Schedule) usesSQL() bool {
	return slices.ContainsFunc(s.Steps, func(step Step) bool { return sqlStep.MatchString(step.Label) })
}
