// Package explain says why a story ends in its violation. Every sentence is derived from the story's own
// steps and the states between them. There is advice only where those show a cause that has a known cure.
package explain

import (
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/internal/output/glossary"
	"github.com/locksim/locksim/internal/output/report"
	"github.com/locksim/locksim/model"
)

// cause is what the code did wrong, in one or two sentences, and the cure if the story shows which one is needed.
type cause struct {
	sentences []string
	advice    string
}

func because(advice string, sentences ...string) cause {
	return cause{slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), advice}
}

// Story returns two or three sentences about a story that violates a property, and advice or "".
func Story(told *report.Story) (why []string, advice string) {
	s := story{told, glossary.KindOf(told.Judged)}
	c := s.cause()
	if len(c.sentences) == 0 {
		c.sentences = []string{s.lastCommand()}
	}
	return because("", append([]string{s.faults()}, c.sentences...)...).sentences, c.advice
}

func (s story) cause() cause {
	switch s.kind {
	case glossary.Program:
		return s.brokenRule()
	case glossary.Election:
		if s.Steps[s.last()].Milestone {
			return s.repeatedAlarm()
		}
		return s.missedAlarm()
	}
	switch s.Property {
	case model.NoDeadlock, model.Handover, model.NoOrphan, model.HasLeader:
		return s.lockStays()
	case model.NoLostWakeup:
		return s.waiterSleeps()
	case model.RisingTokens:
		return s.tokenFalls()
	case model.KeepsLease:
		return s.leaseCutShort()
	case model.ExclusiveAccess, model.NoStaleWrite, model.NoLostUpdate:
		return s.ledgerCorrupted()
	}
	c, _ := s.twoHolders()
	return c
}

// faults says which faults strike.
func (s story) faults() string {
	var parts []string
	for i, step := range s.Steps {
		// A fault that also costs a command its reply has a second step of its own.
		_, ofItsOwn := ofCommand[step.Cause]
		if step.Fault && (ofItsOwn || !isCommand(step) || s.latest(s.last(), faultOf(step.Cause)) == i) {
			parts = append(parts, s.fault(i))
		}
	}
	if len(parts) == 0 {
		return "No fault is needed."
	}
	return "At " + s.Steps[s.first(0, func(step report.Step) bool { return step.Fault })].At.String() + ", " + strings.Join(parts, ", and later ") + "."
}

// ofCommand has the words for a fault that strikes one command.
var ofCommand = map[fault.Kind]string{
	fault.LostReply:   " runs, but its reply is lost",
	fault.LateRequest: " is delayed in the network",
	fault.FailedCall:  " returns an error",
	fault.Refusal:     " is refused by the server",
	fault.Slow:        " is slow to arrive",
}

func (s story) fault(i int) string {
	step := s.Steps[i]
	if words, ok := ofCommand[step.Cause]; ok && step.Verb != "" {
		return s.command(i) + words
	}
	switch its, owned := strings.CutPrefix(step.Text, "its "); {
	case owned || step.Cause == fault.Skew || step.Cause == fault.ClockJump:
		return step.Who + "'s " + its
	case isCommand(step):
		return s.command(i) + " meets the " + step.Cause.String()
	case step.Cause == fault.Slow && s.latest(i, commandOf(step.Who)) >= 0:
		return step.Who + " " + strings.Replace(step.Text, "that reply", "the reply to its "+s.verb(s.latest(i, commandOf(step.Who))), 1)
	case step.Cause == fault.FailedCall:
		return step.Who + " " + step.Text + ", which fails"
	}
	return step.Who + " " + step.Text
}

// lastCommand is for a story whose cause is none of those that this package knows.
func (s story) lastCommand() string {
	at := s.latest(s.last(), isCommand)
	if at < 0 {
		return "The code sends no command before the violation."
	}
	return "The last command is " + s.command(at) + ", which " + s.outcome(at) + "."
}
