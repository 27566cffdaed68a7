package explain

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/internal/output/glossary"
	"github.com/locksim/locksim/internal/output/render"
	"github.com/locksim/locksim/internal/output/report"
)

// story looks things up in a story's steps. A step is given by its index, and -1 means that there is none.
type story struct {
	*report.Story
	kind glossary.Kind
}

type match = func(report.Step) bool

func (s story) last() int { return len(s.Steps) - 1 }

// first finds the first matching step from that one on.
func (s story) first(from int, m match) int {
	if at := slices.IndexFunc(s.Steps[from:], m); at >= 0 {
		return from + at
	}
	return -1
}

// latest finds the last matching step up to that one.
func (s story) latest(upTo int, m match) int {
	for upTo >= 0 && !m(s.Steps[upTo]) {
		upTo--
	}
	return upTo
}

// latestChange finds the last command of a process, up to that step, that changed what a server holds.
func (s story) latestChange(upTo int, process string) int {
	for upTo >= 0 && (s.Steps[upTo].Who != process || !s.changes(upTo)) {
		upTo--
	}
	return upTo
}

func isCommand(step report.Step) bool { return step.Verb != "" }

func commandOf(process string) match {
	return func(step report.Step) bool { return isCommand(step) && step.Who == process }
}

func faultOf(kinds ...fault.Kind) match {
	return func(step report.Step) bool { return step.Fault && slices.Contains(kinds, step.Cause) }
}

func (s story) has(kinds ...fault.Kind) bool { return s.first(0, faultOf(kinds...)) >= 0 }

// failed reports whether the caller of a command got an error from the network or the server, in place of its answer.
func failed(step report.Step) bool {
	return isCommand(step) && (step.Exchange == nil && step.Cause != fault.Slow || faultOf(fault.LostReply, fault.FailedCall, fault.Refusal)(step))
}

func answersError(step report.Step) bool {
	return step.Exchange != nil && step.Exchange.Reply != nil &&
		slices.ContainsFunc(step.Exchange.Reply.Values, func(v wire.Value) bool { return v.Kind == wire.Error })
}

func (s story) before(i int) report.Snapshot {
	if i == 0 {
		return report.Snapshot{}
	}
	return s.Steps[i-1].After
}

func processIn(world report.Snapshot, name string) report.ProcessState {
	if at := slices.IndexFunc(world.Processes, func(p report.ProcessState) bool { return p.Name == name }); at >= 0 {
		return world.Processes[at]
	}
	return report.ProcessState{}
}

func serverIn(world report.Snapshot, name string) report.ServerState {
	if at := slices.IndexFunc(world.Servers, func(s report.ServerState) bool { return s.Name == name }); at >= 0 {
		return world.Servers[at]
	}
	return report.ServerState{}
}

// written lists the records to which a command gave a new value.
func (s story) written(i int) []wire.Entry {
	step := s.Steps[i]
	if step.Exchange == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(serverIn(step.After, step.Target).Entries), s.unchangedBy(i, step.Target))
}

// unchangedBy returns a test of whether a server had a record, with the same value, before that step.
func (s story) unchangedBy(i int, server string) func(wire.Entry) bool {
	old := map[[3]string]bool{}
	for _, e := range serverIn(s.before(i), server).Entries {
		old[[3]string{e.ID, e.Name, e.Value}] = true
	}
	return func(e wire.Entry) bool { return old[[3]string{e.ID, e.Name, e.Value}] }
}

func sameRecord(a, b wire.Entry) bool { return a.ID == b.ID && a.Name == b.Name }

func (s story) changes(i int) bool { return len(s.written(i)) > 0 }

func (s story) who(i int) string { return render.Who(s.Steps[i]) }

// command names a step's command, as in "A's DEL (lock.go:61)".
func (s story) command(i int) string { return s.who(i) + "'s " + s.verb(i) }

func (s story) verb(i int) string {
	if step := s.Steps[i]; step.Source != "" {
		return step.Verb + " (" + step.Source + ")"
	}
	return s.Steps[i].Verb
}

// outcome is what came of a command, as in "answers 0".
func (s story) outcome(i int) string {
	step := s.Steps[i]
	later := s.first(i+1, func(next report.Step) bool { return next.Exchange != nil && render.Who(next) == s.who(i) })
	switch {
	case failed(step):
		return "fails"
	case step.Exchange != nil && step.Exchange.Reply == nil && later >= 0 && s.Steps[later].Kind == report.Reply:
		return s.outcome(later)
	case step.Result == "(is under way)":
		return "has begun"
	case step.Exchange == nil || step.Exchange.Reply == nil:
		return "has to wait"
	case answersError(step):
		return fmt.Sprintf(`answers "%.60s"`, step.Result)
	}
	return fmt.Sprintf("answers %.60s", step.Result)
}

// words splits a step's text into names and values.
func (s story) words(i int) []string {
	return strings.FieldsFunc(s.Steps[i].Text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`'"(),;=`, r) })
}

// onlyIn lists the words of one step that another lacks.
func (s story) onlyIn(i, other int) []string {
	theirs := s.words(other)
	return slices.DeleteFunc(s.words(i), func(word string) bool { return slices.Contains(theirs, word) })
}

// either picks the words for a lock, or those for a leader.
func (s story) either(lock, leader string) string {
	if s.kind == glossary.Leader {
		return leader
	}
	return lock
}
