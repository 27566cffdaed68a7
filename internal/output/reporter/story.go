package reporter

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/search"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/internal/output/explain"
	"github.com/locksim/locksim/internal/output/report"
	"github.com/locksim/locksim/internal/output/schedule"
	"github.com/locksim/locksim/internal/plan"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/model"
)

func (s *Session) property(flag world.Flags) model.Property {
	if at := slices.IndexFunc(s.engine.Main.Properties, func(p model.Property) bool { return s.engine.Main.Flag(p) == flag }); at >= 0 {
		return s.engine.Main.Properties[at]
	}
	return ""
}

// story tells the run up to the line that raised the flag, or all of it for flag 0.
func (t *telling) story(flag world.Flags) *report.Story {
	story := &report.Story{Property: t.property(flag), History: t.recorder.History(), Lane: t.prepared.Lane, Judged: t.prepared.Properties}
	finding, last, steps := t.finding(flag)
	names := t.names()
	finding.Text, finding.Rule = names.Replace(finding.Text), names.Replace(finding.Rule)
	for i, l := range t.lines[:last+1] {
		if flag == 0 {
			l.Violation = t.violations(l)
		} else if i == last {
			l.Violation = finding.Text
		} else if l.only != nil && story.Property != "" && !slices.Contains(l.only, story.Property) {
			if n := len(story.Steps); n > 0 && story.Steps[n-1].At == l.At {
				story.Steps[n-1].After = names.snapshot(l.After)
			}
			continue
		}
		story.Steps = append(story.Steps, names.step(l.Step))
	}
	if slices.Contains(t.prepared.Abridged, story.Property) {
		abridge(story.Steps)
	}
	t.cast(story)
	if t.engine.Scenario.Planned() {
		story.Pass = t.pass
	}
	story.Assumes = cmp.Or(plan.Assumption(t.serverPass, t.engine.Scenario.Shape), plan.Assumption(t.pass, t.engine.Scenario.Shape))
	story.Headline, story.Setting = t.headline(flag, finding, story), t.setting(story, steps)
	if story.Property != "" {
		story.Why, story.Advice = explain.Story(story)
		story.Advice = cmp.Or(finding.Advice, story.Advice)
	}
	numberConnections(story)
	story.Schedule = (&schedule.Schedule{
		Subject: t.options.Subject, Property: story.Property, Processes: t.cfg.Processes, Work: time.Duration(t.prepared.Bounds.Work),
		Faults: scenario.FormatFaults(t.engine.Scenario.Faults), Seed: t.cfg.Seed, Variant: t.cfg.Variant, Scripts: t.scripts, Pass: t.savedPass(), Steps: t.steps[:steps],
		EitherMySQL: t.eitherMySQL,
	}).String()
	return story
}

// savedPass is "" for a pass that searches the scenario as it was written.
func (t *telling) savedPass() string {
	if t.pass == plan.Faults || t.pass == plan.Chance {
		return ""
	}
	return t.pass
}

// finding returns the first that raised the flag, the line to blame, and how many steps lead to it.
// Without one, those are the last line and all the steps.
func (t *telling) finding(flag world.Flags) (f world.Finding, last, steps int) {
	for i, l := range t.lines {
		at := slices.IndexFunc(l.findings, func(f world.Finding) bool { return f.Flag == flag })
		if at < 0 {
			continue
		}
		f, last = l.findings[at], i
		for j, earlier := range t.lines[:i] {
			if f.Blames != 0 && earlier.tag == f.Blames {
				last = j
			}
		}
		return f, last, l.choice + 1
	}
	return f, len(t.lines) - 1, len(t.steps)
}

// violations names all that a line violates, for a story that is about no one property.
func (t *telling) violations(l line) string {
	var names []model.Property
	quotes := "" // of the user's own rules
	for _, f := range l.findings {
		if p := t.property(f.Flag); p != "" && !slices.Contains(names, p) {
			if names = append(names, p); p.Rule() == "" {
				quotes += ": " + f.Rule
			}
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "violates " + scenario.Join(names) + t.names().Replace(quotes)
}

// cast lists who appears in the story.
func (t *telling) cast(story *report.Story) {
	appears := func(name string) bool {
		return slices.ContainsFunc(story.Steps, func(s report.Step) bool { return s.Who == name })
	}
	for i := range t.prepared.World.Processes + 1 {
		if name := process.Name(i); appears(name) {
			story.Processes = append(story.Processes, name)
		}
	}
	for i, server := range t.prepared.World.Servers {
		// One of several alike counts against a majority even if it was never reached.
		if server.Name != t.cfg.Services[i].Name() || appears(server.Name) || slices.ContainsFunc(story.Steps, func(s report.Step) bool {
			return s.Exchange != nil && s.Exchange.Server == i
		}) {
			story.Servers = append(story.Servers, server.Name)
		}
	}
}

func (t *telling) headline(flag world.Flags, finding world.Finding, story *report.Story) string {
	switch p := story.Property; flag {
	case 0:
		return "no property is singled out"
	case world.Panicked:
		return "in one schedule the code under test panics: " + story.Steps[len(story.Steps)-1].Result
	case world.Stuck:
		return "in one schedule " + t.overdue
	default:
		text := fmt.Sprintf("%s is violated: %s", p, cmp.Or(finding.Rule, p.Rule()))
		if label := p.Requirement(); label != "" || p.Advisory() {
			text += " (" + cmp.Or(label, "advisory") + ")"
		}
		return text
	}
}

func (t *telling) setting(story *report.Story, steps int) string {
	parts := []string{fmt.Sprint(len(story.Processes), " processes")}
	if len(story.Processes) == 1 {
		parts[0] = "1 process"
	}
	if t.options.Subject != "" {
		parts = slices.Insert(parts, 0, t.options.Subject)
	}
	if b := t.prepared.Bounds; b.Work > b.TTL {
		parts = append(parts, fmt.Sprint(b.Work, " of work"))
	}
	if t.path[:steps].Faults() == 0 {
		parts = append(parts, "no fault")
	} else {
		for kind, n := range t.tallies[steps-1] {
			if n > 0 {
				parts = append(parts, fault.Kind(kind).Count(int(n)))
			}
		}
	}
	if story.Pass != "" {
		parts = append(parts, "pass "+story.Pass)
	}
	parts = append(parts, fmt.Sprint("seed ", t.cfg.Seed))
	if variant := schedule.DescribeVariant(t.cfg.Variant, t.cfg.Epoch); variant != "" {
		parts = append(parts, variant)
	}
	return strings.Join(parts, ", ")
}

// firstViolation is the flag of the first of the properties that the run violated, or of an incident.
func (t *telling) firstViolation(properties []model.Property) world.Flags {
	for _, p := range properties {
		if slices.Contains(t.prepared.Properties, p) && t.raised&t.prepared.Flag(p) != 0 {
			return t.prepared.Flag(p)
		}
	}
	for flag := range search.Each(t.raised & (world.Panicked | world.Stuck)) {
		return flag
	}
	return 0
}
