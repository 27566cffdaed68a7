package explain

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/locksim/locksim/internal/output/report"
	"github.com/locksim/locksim/internal/server/outside"
)

// randomName is how a story shows a random value.
var randomName = regexp.MustCompile(`\b[A-Z]\d+\b`)

// isEffect matches an Effect, and a Call that has run, whatever its caller has heard.
func isEffect(step report.Step) bool {
	return step.Milestone || step.Kind == report.Request && step.Target == (outside.Server{}).Name() && !answersError(step)
}

// brokenRule cannot know what a program's rule asks. It knows an effect that is repeated, and one that follows an error.
func (s story) brokenRule() cause {
	second := s.latest(s.last(), isEffect)
	if second < 0 {
		return cause{}
	}
	effect := s.Steps[second]
	first := s.latest(second-1, func(step report.Step) bool {
		return isEffect(step) && randomName.ReplaceAllString(step.Text, "") == randomName.ReplaceAllString(effect.Text, "")
	})
	noun := "effect"
	if isCommand(effect) {
		noun = "call"
	}
	if first < 0 || second != s.last() {
		return because("", s.effect(second, "the last "+noun)+".")
	}
	c := because("", s.effect(first, "the "+noun)+".", s.effect(second, "it again")+".")
	followsError := func(act int) bool { return s.decision(act) >= 0 && failed(s.Steps[s.decision(act)]) }
	switch {
	case s.Steps[first].Text != effect.Text:
		c.advice = "The two effects differ only in a random value, so their receiver cannot tell that one is a repeat. " +
			"If that value is a key against repeats, it must be the same for every try at the same work: derive it from the work, such as from an order's id."
	case s.first(0, func(step report.Step) bool { return step.Text == effect.Text && failed(step) }) >= 0:
		c.advice = "A call that returns an error may still take effect. Do not make it again, or send a key with it by which its receiver drops a repeat."
	case followsError(first) || followsError(second):
		c.advice = errorIsNoWin
	case s.bothCheckFirst(first, second):
		c.advice = "Both jobs read before either has written. Make the check and the change one command, or one transaction that locks what it reads."
	}
	return c
}

func (s story) effect(i int, what string) string {
	return fmt.Sprintf("%s makes %s at %v%s", s.who(i), what, s.Steps[i].At, s.after(i))
}

// bothCheckFirst reports whether, with no fault, two jobs get the same answer to the same read at one instant.
func (s story) bothCheckFirst(first, second int) bool {
	if slices.ContainsFunc(s.Steps, func(step report.Step) bool { return step.Fault }) || s.who(first) == s.who(second) {
		return false
	}
	for i, read := range s.Steps {
		same := s.first(i, func(other report.Step) bool {
			return other.Text == read.Text && other.Result == read.Result && other.At == read.At && (other.Who != read.Who || other.Worker != read.Worker)
		})
		if asksOf(read.Who)(read) && !s.changes(i) && same >= 0 {
			return true
		}
	}
	return false
}
