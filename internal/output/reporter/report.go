package reporter

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/engine/check"
	"github.com/locksim/locksim/internal/engine/replay"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/internal/output/report"
	"github.com/locksim/locksim/internal/output/schedule"
	"github.com/locksim/locksim/internal/plan"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/model"
)

// erraticTries is how often a schedule of code that is not deterministic is run, in the hope that it
// goes the same way again.
const erraticTries = 50

func (s *Session) report(o *plan.Outcome) (*report.Report, error) {
	stories := map[world.Flags]*report.Story{}
	for _, flag := range slices.Sorted(maps.Keys(o.Finds)) {
		story, err := s.confirm(o, flag)
		if err != nil {
			return nil, err
		}
		stories[flag] = story
	}
	r := &report.Report{Subject: s.options.Subject, Bounds: s.bounds(o), Warnings: slices.Clone(s.engine.Main.Warnings), Assumptions: s.assumptions(o)}
	for _, flag := range []world.Flags{world.Panicked, world.Stuck} {
		if story := stories[flag]; story != nil {
			r.Incidents = append(r.Incidents, story)
			if !o.Erratic {
				o.Reason = story.Headline
			}
		}
	}
	for _, p := range s.engine.Main.Properties {
		r.Results = append(r.Results, s.result(o, p, stories[s.engine.Main.Flag(p)]))
	}
	s.addCoverage(r, o)
	if leaks, where := s.engine.Runtime.Leaks(); leaks > 0 {
		r.Warnings = append(r.Warnings, "in some schedules a goroutine is left running after its process has stopped: "+where)
	}
	return r, nil
}

func (s *Session) result(o *plan.Outcome, p model.Property, story *report.Story) report.Result {
	result := report.Result{Property: p, Verdict: model.NotFound, Required: slices.Contains(s.engine.Main.Required, p)}
	switch doubt := s.engine.Runtime.DoubtViolations(); {
	case story != nil && doubt != "":
		result.Reason = doubt
	case story != nil:
		result.Verdict, result.Story, result.Advice = model.Violated, story, story.Advice
	case o.Seen&s.engine.Main.Flag(p) != 0:
		result.Reason = "a violation was seen, but did not happen again: " + o.Reason
	case !o.Exhaustive || o.Reason != "":
		result.Reason = o.Reason
	default:
		result.Verdict = model.Proved
		for i, sighting := range s.engine.Main.Sightings {
			if o.Seen&scenario.SightingFlag(i) == 0 && slices.Contains(sighting.Tests, p) {
				result.Verdict, result.Reason = model.NotFound, "nothing put it to the test: "+sighting.Warning
			}
		}
	}
	return result
}

// confirm runs the schedule that raised a flag again, live. It returns nil if it does not again.
func (s *Session) confirm(o *plan.Outcome, flag world.Flags) (*report.Story, error) {
	find := o.Finds[flag]
	for range erraticTries {
		t, err := s.tell(find.Pass, s.in(o.LiveReductions(), find.Variant), following(find.Path))
		if err == nil && t.raised&flag != 0 {
			return t.story(flag), nil
		}
		if _, misfit := errors.AsType[*MisfitError](err); err == nil || misfit {
			err = &replay.DivergenceError{}
		}
		if err := o.Tolerate(err); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

func (s *Session) bounds(o *plan.Outcome) scenario.Bounds {
	b := s.engine.Main.Bounds
	b.FewerProcesses = o.FewerProcesses
	if slices.Contains(s.engine.Scenario.Skip, plan.Faults) {
		b.Faults, b.Total, b.FreeCancel = []scenario.FaultBound{}, 0, false
	}
	for _, v := range o.Variants {
		b.Variants = append(b.Variants, schedule.DescribeVariant(v, s.engine.Main.World.Epoch))
	}
	var polls []string
	if o.Reductions.Polls {
		polls = append(polls, "in a run of polls that change nothing, faults strike at the first, second and last, and rivals arrive at the first")
	}
	if o.Reductions.PollOrder != 0 {
		polls = append(polls, "polls that keep falling at one instant keep their order from the third on (the opposite one has at most 1 fault)")
	}
	if len(polls) > 0 {
		b.Polls = strings.Join(polls, ", and ") + "; Search.EveryPoll lifts that"
	}
	return b
}

func (s *Session) assumptions(o *plan.Outcome) (list []string) {
	if s.engine.Runtime.Opaque() && !o.Erratic {
		list = append(list, "values that differ from run to run are opaque names: unique, and only stored and compared for equality")
	}
	if o.Exhaustive && o.Reductions.Merge {
		list = append(list, "the code does not care in which order replies from several servers arrive within one instant, unless it acts between them")
	}
	if o.Exhaustive && o.Reductions.Twins {
		list = append(list, "the code treats servers of one kind alike (every history was replayed with them in other places)")
	}
	if o.Exhaustive && o.Reductions.Shift {
		list = append(list, "the code goes by how much time has passed, and not by what the clock reads (every replay had another clock)")
	}
	main := s.engine.Main
	if most := main.World.Budget.Most; s.engine.Scenario.Planned() && most[fault.Restart]+most[fault.Failover] == 0 && main.Suffers(fault.Restart, s.engine.Uses) {
		list = append(list, "Redis keeps what it has acknowledged; set Faults.Restarts or Faults.Failovers if yours may not")
	}
	return list
}

func (s *Session) addCoverage(r *report.Report, o *plan.Outcome) {
	c := &r.Coverage
	*c = report.Coverage{Exhaustive: o.Exhaustive, States: o.States, Replays: o.Replays, Random: o.Random, Audited: o.Audited}
	c.Skipped = s.engine.Scenario.Skip
	for _, pass := range o.Passes {
		c.Passes = append(c.Passes, report.Pass(pass))
	}
	if !o.Exhaustive {
		c.Complete = s.describeSize(o.Completed)
	}
	add := func(sighting scenario.Sighting, seen bool) {
		c.Sightings = append(c.Sightings, report.Sighting{What: sighting.What, Seen: seen})
		if !seen && sighting.Warning != "" && (o.Exhaustive || o.Random > 0) {
			r.Warnings = append(r.Warnings, sighting.Warning)
		}
	}
	for i, sighting := range s.engine.Main.Sightings {
		add(sighting, o.Seen&scenario.SightingFlag(i) != 0)
	}
	for kind := range fault.Kinds {
		row := kind.Row()
		if s.engine.Main.World.Budget.Most[kind] > 0 && !slices.Contains(c.Skipped, plan.Faults) {
			add(scenario.Sighting{What: withArticle(row.Name) + " struck", Warning: "no " + row.Name + " ever struck"}, o.Struck[kind] > 0)
		} else if o.Tried[kind] == 0 {
			c.Untried = append(c.Untried, row.Name)
		}
	}
	for _, line := range slices.Sorted(maps.Keys(o.Lines)) {
		if !o.Lines[line] {
			c.NeverFailed = append(c.NeverFailed, line)
		}
	}
}

func (s *Session) describeSize(size check.Size) string {
	text := "every schedule"
	switch size.Processes {
	case 0:
		return ""
	case s.engine.Main.World.Processes:
	default:
		text += fmt.Sprint(" of ", size.Processes, " processes")
	}
	if size.Faults == 0 {
		text += " without faults"
	} else {
		text += fmt.Sprintf(" with at most %d of the faults", size.Faults)
	}
	if size.Processes < s.engine.Main.World.Processes && size.Faults > 0 {
		text += " and " + s.describeSize(check.Size{Processes: s.engine.Main.World.Processes, Faults: size.Faults - 1})
	}
	return text
}

func withArticle(noun string) string {
	if strings.ContainsAny(noun[:1], "aeiou") {
		return "an " + noun
	}
	return "a " + noun
}
