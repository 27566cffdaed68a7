package play

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mitchellh/go-wordwrap"

	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/internal/output/glossary"
	"github.com/locksim/locksim/internal/output/render"
	"github.com/locksim/locksim/internal/output/report"
	"github.com/locksim/locksim/internal/output/reporter"
	"github.com/locksim/locksim/internal/scenario"
)

var challenges = [...]string{
	glossary.Lock: "Can you get two to work at once, lose an update, release another's lock, or lock it for ever?",
	glossary.Election: "Can you get an alarm raised twice, or keep the survivors from taking over? " +
		"First choose when each process joins: at tick 0, which is the first, or later.",
	glossary.Leader:  "Can you get two to lead at once, or leave the survivors without a leader?",
	glossary.Program: "Can you break one of them?",
}

const rules = `You are the scheduler. Commands take no time, and time passes only when none is waiting to run.
Type a step's number, or: faults, undo, hint, run, story, save FILE, help, quit.
`

func (g *game) kind() glossary.Kind { return glossary.KindOf(g.subject.Properties()) }

func (g *game) introduce(faults string) {
	const width = 100
	g.say("%s (%s), with the faults: %s", g.subject.Name, g.subject.About, faults)
	brief := g.kind().Setting()
	if g.kind() == glossary.Program {
		brief += " The rules: " + scenario.Join(g.subject.Properties()) + "."
	}
	g.printf("\n%s\n%s", wordwrap.WrapString(brief+" "+challenges[g.kind()], width), rules)
}

// menu is the options in the order of their numbers: the steps, and then the faults.
func (g *game) menu() []reporter.Option {
	steps, faults := g.options()
	return slices.Concat(steps, faults)
}

func (g *game) options() (steps, faults []reporter.Option) {
	for _, o := range g.now().Options {
		if o.Fault {
			faults = append(faults, o)
		} else {
			steps = append(steps, o)
		}
	}
	// By whom they strike, with which a label begins.
	slices.SortStableFunc(faults, func(a, b reporter.Option) int { return strings.Compare(a.Label[:1], b.Label[:1]) })
	return steps, faults
}

func (g *game) look() {
	now := g.now().Now
	g.printf("\nAt %v\n", now.At)
	for _, p := range now.Processes {
		g.field(p.Name, g.state(p))
	}
	for _, server := range now.Servers {
		if !server.Unused {
			g.field(server.Name, contents(server)...)
		}
	}
	g.say("   %s", now.Store)
	if violated := g.now().Violated; len(violated) > 0 {
		g.field("violated", scenario.Join(violated))
	}
	steps, faults := g.options()
	if len(steps)+len(faults) == 0 {
		g.printf("\nThe schedule has ended. Type undo, story, save FILE or quit.\n")
		return
	}
	g.printf("\nWhat happens next?\n")
	g.list(steps, 1)
	if len(faults) > 0 {
		g.say("   f  list the faults: %s", summary(faults))
	}
}

func (g *game) field(name string, lines ...string) {
	for _, line := range lines {
		g.say("   %-8s %s", name, line)
		name = ""
	}
}

func (g *game) state(p report.ProcessState) string {
	var parts []string
	switch {
	case p.Crashed:
		parts = append(parts, "crashed")
	case p.Paused:
		parts = append(parts, "paused")
	case p.Running && len(p.Requests) == 0:
		parts = append(parts, "working or waiting")
	case p.Running:
		parts = append(parts, "running")
	case g.kind() == glossary.Election:
		parts = append(parts, "idle")
	case slices.Contains(g.now().Story.Processes, p.Name):
		parts = append(parts, "finished")
	default:
		parts = append(parts, "not begun")
	}
	if p.Cut {
		parts = append(parts, render.Cut(p.CutBy))
	}
	if g.kind() == glossary.Leader && p.Believes {
		parts = append(parts, "leads")
	} else if p.Holds {
		parts = append(parts, "has a lease")
	}
	if len(p.Requests) > 0 {
		parts = append(parts, "next: "+strings.Join(p.Requests, "; "))
	}
	return strings.Join(parts, ", ")
}

func contents(server report.ServerState) (lines []string) {
	for _, e := range server.Entries {
		line := e.Name + " = " + e.Value
		if e.TTL > 0 {
			line += fmt.Sprint(", expires in ", e.TTL.Round(time.Millisecond))
		} else if strings.HasPrefix(server.Name, "redis") {
			line += ", no TTL"
		}
		lines = append(lines, line)
	}
	if server.Owner != "" {
		lines = append(lines, render.Owner(server))
	}
	if len(lines) == 0 {
		lines = []string{"empty"}
	}
	if server.Behind {
		lines = append(lines, render.Replica(server))
	}
	return lines
}

func (g *game) listFaults() {
	steps, faults := g.options()
	if len(faults) == 0 {
		g.say("No fault can strike now.")
	}
	g.list(faults, len(steps)+1)
}

func (g *game) list(options []reporter.Option, first int) {
	width := 0
	for _, o := range options {
		width = max(width, utf8.RuneCountInString(o.Label))
	}
	for i, o := range options {
		g.say("%s", strings.TrimRight(fmt.Sprintf("%4d  %-*s   %s", first+i, width, o.Label, g.detail(o)), " "))
	}
}

// detail leaves out a process's only request, which stands beside that process.
func (g *game) detail(o reporter.Option) string {
	for _, p := range g.now().Now.Processes {
		if strings.HasPrefix(o.Label, p.Name+" ") && slices.Equal(p.Requests, []string{o.Detail}) {
			return ""
		}
	}
	return o.Detail
}

// summary names each kind of fault on offer once.
func summary(faults []reporter.Option) string {
	var kinds []string
	for kind := range fault.Kinds {
		row := kind.Row()
		if slices.ContainsFunc(faults, func(o reporter.Option) bool { return o.Kind == kind }) {
			kinds = append(kinds, row.Name)
		}
	}
	return strings.Join(kinds, ", ")
}

// tell writes lines of the story as sentences: one or two of them make a poor table.
func (g *game) tell(lines []report.Step) {
	for _, l := range lines {
		text := l.Text
		if l.Who != "" {
			text = render.Who(l) + ": " + text
		}
		if l.Result != "" {
			text += "  ->  " + l.Result
		}
		if l.Source != "" {
			text += "   (" + l.Source + ")"
		}
		g.say("   %s", text)
		if l.Violation != "" && g.kind() == glossary.Program {
			g.say("      %s", l.Violation)
		}
	}
}
