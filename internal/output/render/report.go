package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/output/report"
	"github.com/locksim/locksim/model"
)

// Summary writes the verdicts, with what they cover and rest on.
func Summary(r *report.Report) string {
	var b lines
	for _, result := range r.Results {
		line := fmt.Sprintf("  %-17s %-10s", Printable(string(result.Property)), result.Verdict)
		if !result.Required {
			line += " (not required)"
		}
		b.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	b.add("not-found", reasons(r)...)
	b.addBounds(r)
	for _, seen := range []bool{true, false} {
		var list []string
		for _, s := range r.Coverage.Sightings {
			if s.Seen == seen {
				list = append(list, s.What)
			}
		}
		b.addList(map[bool]string{true: "seen", false: "not seen"}[seen], "", list)
	}
	b.addGaps(r)
	return b.String()
}

// Passed says in a few lines what a check has shown. Summary has the full bounds.
func Passed(r *report.Report) string {
	var b lines
	b.addRequired(r)
	b.add("searched", covered(r))
	b.addList("also", " (each is a pass: a smaller search of its own)", passesRun(r.Coverage))
	b.addList("skipped", "", r.Coverage.Skipped)
	b.addList("not tried", "", r.Coverage.Untried)
	b.addList("not tried", " with a failed call", r.Coverage.NeverFailed)
	b.add("warning", r.Warnings...)
	return b.String()
}

// Failed is what follows the stories of a check: the verdicts on the required properties, and the warnings.
func Failed(r *report.Report) string {
	var b lines
	b.addRequired(r)
	b.add("warning", r.Warnings...)
	return b.String()
}

// Unproved is for a check that has neither a story nor a proof. It says how far the search came.
func Unproved(r *report.Report) string {
	var b lines
	b.addRequired(r)
	b.addBounds(r)
	b.add("warning", r.Warnings...)
	return b.String()
}

// addRequired has a line for each verdict, and for not-found one for each reason.
func (b *lines) addRequired(r *report.Report) {
	for _, verdict := range []model.Verdict{model.Violated, model.Proved, model.NotFound} {
		for _, reason := range reasons(r) {
			var names []string
			for _, result := range r.Results {
				if result.Required && result.Verdict == verdict && result.Reason == reason {
					names = append(names, string(result.Property))
				}
			}
			b.addList(string(verdict), strings.TrimSuffix(": "+reason, ": "), names)
		}
	}
}

// covered is Bounds, Faults and Searched in one sentence, without the details.
func covered(r *report.Report) string {
	var kinds []string
	for _, f := range r.Bounds.Faults {
		kinds = append(kinds, f.Kind)
	}
	size := count(r.Bounds.Processes, "process", "processes") + " with no fault"
	if r.Bounds.Total > 0 {
		size = fmt.Sprintf("%s with up to %s (%s)", count(r.Bounds.Processes, "process", "processes"),
			count(r.Bounds.Total, "fault", "faults"), strings.Join(kinds, ", "))
	}
	size += faultLimits(r.Bounds)
	if !r.Coverage.Exhaustive {
		return "only some schedules of " + size + ": " + Searched(r.Coverage)
	}
	return "every order of steps for " + size + ", in " + count(r.Coverage.States, "state", "states")
}

// faultLimits qualifies the number of faults.
func faultLimits(b report.Bounds) string {
	switch {
	case b.FewerProcesses != 0:
		return fmt.Sprintf(", more than one fault only with %d processes", b.FewerProcesses)
	case b.FreeCancel:
		return ", and a cancel besides"
	}
	return ""
}

func passesRun(c report.Coverage) (names []string) {
	for _, p := range c.Passes {
		if p.Complete {
			names = append(names, p.Name)
		}
	}
	return names
}

// Line is a labelled fact about a report.
type Line struct{ Label, Text string }

// Scope says what a report's verdicts cover, and what they do not.
func Scope(r *report.Report) []Line {
	var b lines
	b.addBounds(r)
	b.addGaps(r)
	return b.added
}

func reasons(r *report.Report) (list []string) {
	for _, result := range r.Results {
		if !slices.Contains(list, result.Reason) {
			list = append(list, result.Reason)
		}
	}
	return list
}

type lines struct {
	strings.Builder
	added []Line
}

func (b *lines) add(label string, texts ...string) {
	for _, text := range texts {
		if text != "" {
			b.added = append(b.added, Line{label, text})
			fmt.Fprintf(b, "%-10s %s\n", label+":", Printable(text))
		}
	}
}

func (b *lines) addList(label, suffix string, items []string) {
	if len(items) > 0 {
		b.add(label, strings.Join(items, ", ")+suffix)
	}
}

func (b *lines) addBounds(r *report.Report) {
	b.add("bounds", Bounds(r.Bounds))
	b.add("faults", Faults(r.Bounds))
	b.addList("passes", "", passesRun(r.Coverage))
	if r.Bounds.Total > 1 {
		b.addList("also", " (each with at most 1 fault)", r.Bounds.Variants)
	} else {
		b.addList("also", "", r.Bounds.Variants)
	}
	b.add("polls", r.Bounds.Polls)
	b.add("searched", Searched(r.Coverage))
}

// addGaps says what the verdicts do not cover.
func (b *lines) addGaps(r *report.Report) {
	var needless []string
	for _, p := range r.Coverage.Passes {
		if p.NotNeeded != "" {
			needless = append(needless, p.Name+" ("+p.NotNeeded+")")
		}
	}
	b.addList("no need", "", needless)
	b.addList("skipped", "", r.Coverage.Skipped)
	b.addList("not tried", "", r.Coverage.Untried)
	b.addList("not tried", " as lengths: the code teaches them, but they outlast the run", texts(r.Bounds.TooLong))
	b.addList("not tried", " with a failed call", r.Coverage.NeverFailed)
	b.add("assumed", r.Assumptions...)
	b.add("warning", r.Warnings...)
}

func texts(lengths []report.Duration) (list []string) {
	for _, length := range lengths {
		list = append(list, length.String())
	}
	return list
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}

// Bounds describes the size of a scenario.
func Bounds(b report.Bounds) string {
	parts := []string{count(b.Processes, "process", "processes")}
	if b.Workers > 1 {
		parts[0] += fmt.Sprint(" of ", b.Workers, " workers")
	}
	if b.Rounds != 0 {
		parts = append(parts, count(b.Rounds, "round", "rounds"), count(b.Servers, "server", "servers"))
	}
	if b.Key != "" {
		parts = append(parts, "key "+b.Key)
	}
	switch {
	case b.Period != 0:
		parts = append(parts, fmt.Sprintf("%s with faults and %d without, period %v", count(b.Ticks, "tick", "ticks"), b.Takeover, b.Period))
	case b.Window != 0:
		parts = append(parts, fmt.Sprintf("TTL %v, grace %v, joins and faults in the first %v of at least %v", b.TTL, b.Grace, b.Window, b.Window+b.Settle))
	case b.TTL != 0:
		parts = append(parts, fmt.Sprintf("TTL %v, work %v", b.TTL, b.Work))
	}
	if b.Deadline != 0 {
		parts = append(parts, fmt.Sprint("deadline ", b.Deadline))
	}
	return strings.Join(append(parts, fmt.Sprint("seed ", b.Seed)), ", ")
}

// Faults describes the budget and the lengths that were tried.
func Faults(b report.Bounds) string {
	if b.Total == 0 {
		return "none"
	}
	var kinds []string
	sum := 0
	for _, f := range b.Faults {
		kinds, sum = append(kinds, f.Text), sum+f.Most
	}
	text := "up to " + strings.Join(kinds, ", ")
	if b.Total < sum {
		text = fmt.Sprintf("any %d of %s", b.Total, strings.Join(kinds, ", "))
	}
	return text + faultLimits(b) + "; lengths " + strings.Join(texts(b.Lengths), ", ")
}

// Searched describes how much of that was covered.
func Searched(c report.Coverage) string {
	var parts []string
	if c.Exhaustive {
		parts = append(parts, "every schedule")
	} else if c.Complete != "" {
		parts = append(parts, c.Complete)
	}
	if c.States > 0 {
		parts = append(parts, count(c.States, "state", "states"), count(c.Replays, "replay", "replays"))
	}
	if c.Audited > 0 {
		parts = append(parts, count(c.Audited, "schedule", "schedules")+" checked live")
	}
	if c.Random > 0 || len(parts) == 0 {
		parts = append(parts, count(c.Random, "random schedule", "random schedules"))
	}
	return strings.Join(parts, ", ")
}
