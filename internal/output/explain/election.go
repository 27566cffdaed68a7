package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/internal/output/glossary"
	"github.com/locksim/locksim/internal/output/report"
	"github.com/locksim/locksim/model"
)

// tickOf is the name of the tick that a step begins or raises, as in "12:01".
func tickOf(step report.Step) string {
	_, name, _ := strings.Cut(step.Text, " ")
	return name
}

func beginOf(process string) match {
	return func(step report.Step) bool { return step.Kind == report.Begins && step.Who == process }
}

// asksOf matches the commands of a process, but for those that only begin or end a transaction and do not fail.
func asksOf(process string) match {
	return func(step report.Step) bool {
		return commandOf(process)(step) && (failed(step) || !slices.Contains([]string{"BEGIN", "START", "COMMIT", "ROLLBACK"}, step.Verb))
	}
}

// decision finds the command on whose answer a process acts. That is its last other one, or in an election its last write of that tick.
func (s story) decision(act int) int {
	process := s.Steps[act].Who
	began := s.latest(act, beginOf(process))
	latest := s.latest(act, func(step report.Step) bool { return asksOf(process)(step) && step.Text != s.Steps[act].Text })
	if latest < began || latest < 0 {
		return -1
	}
	if write := s.latestChange(act, process); s.kind == glossary.Election && write > began && !failed(s.Steps[latest]) {
		return s.latest(write, asksOf(process))
	}
	return latest
}

// after is as in ", after its INSERT (job.go:3) answers 1", or "" if the process sent nothing.
func (s story) after(act int) string {
	if at := s.decision(act); at >= 0 {
		return fmt.Sprintf(", after its %s %s", s.verb(at), s.outcome(at))
	}
	return ""
}

func (s story) repeatedAlarm() cause {
	second := s.last()
	tick := tickOf(s.Steps[second])
	first := s.latest(second-1, func(step report.Step) bool { return step.Milestone && tickOf(step) == tick })
	if first < 0 {
		return cause{}
	}
	c := because("", fmt.Sprintf("%s raises the alarm of %s at %v%s.", s.who(first), tick, s.Steps[first].At, s.after(first)),
		fmt.Sprintf("%s raises it again at %v%s.", s.who(second), s.Steps[second].At, s.after(second)))
	switch began, decided := s.latest(second, beginOf(s.Steps[second].Who)), s.decision(second); {
	case began >= 0 && tickOf(s.Steps[began]) != tick:
		c.sentences[1] = fmt.Sprintf("%s raises it again during tick %s, as a retry%s.", s.who(second), tickOf(s.Steps[began]), s.after(second))
		c.advice = "A retry cannot know whether the first alarm was raised, so an election that retries repeats by design. The receiver must drop repeats."
	case decided >= 0 && failed(s.Steps[decided]):
		c.advice = errorIsNoWin
	case !s.has(fault.Restart, fault.Failover):
		c.advice = "Nothing refuses a second claim on this tick. Claim the tick itself, with a unique row or key that is named by the tick and outlives any delay."
	}
	return c
}

func (s story) missedAlarm() cause {
	var missed, excused []string
	for _, step := range s.Steps {
		tick := tickOf(step)
		raised := func(step report.Step) bool { return step.Milestone && tickOf(step) == tick }
		switch {
		case step.Kind != report.Begins || slices.Contains(missed, tick) || slices.Contains(excused, tick) || s.first(0, raised) >= 0:
		case slices.Contains(strings.FieldsFunc(s.Steps[s.last()].Violation, func(r rune) bool { return r == ' ' || r == ',' }), tick):
			missed = append(missed, tick)
		default:
			excused = append(excused, tick)
		}
	}
	if len(missed) == 0 {
		return because("", "No process runs the election for that tick: each is down, paused, or still busy with an earlier one.")
	}
	c := s.nobodyRaises(missed[0])
	if len(excused) > 0 && s.Property == model.AtLeastOnce {
		reason := "no process that survives was up by then"
		if s.has(fault.Skew) {
			reason = "it lies outside the ticks that every surviving process gets"
		}
		c.sentences = append(c.sentences, fmt.Sprintf("The missing alarm of %s does not count, because %s.", strings.Join(excused, " and "), reason))
	}
	return c
}

// nobodyRaises says how each process's round of the tick ends.
func (s story) nobodyRaises(tick string) (c cause) {
	var endings []string
	for began, step := range s.Steps {
		if step.Kind != report.Begins || tickOf(step) != tick {
			continue
		}
		end := s.first(began+1, beginOf(step.Who))
		if end < 0 {
			end = s.last()
		}
		latest, crash := s.latest(end, asksOf(step.Who)), s.latest(end, func(c report.Step) bool { return c.Kind == report.Crash && c.Who == step.Who })
		switch {
		case latest < began:
			endings = append(endings, step.Who+" gets no command through")
		case crash > began:
			endings = append(endings, step.Who+" crashes after its "+s.verb(latest))
		default:
			endings = append(endings, fmt.Sprintf("%s gives up after its %s %s", step.Who, s.verb(latest), s.outcome(latest)))
		}
		if claim := s.latestChange(end, step.Who); claim > began && claim >= latest && (crash > began || failed(s.Steps[claim])) && s.Property == model.AtLeastOnce {
			c.advice = "A process can win a tick and then fail to raise it. If a miss is worse than a repeat, record when a tick is done, " +
				"retry those that are not, and have the receiver drop repeats."
		}
	}
	c.sentences = []string{fmt.Sprintf("At tick %s, %s, so nobody raises the alarm.", tick, strings.Join(endings, ", and "))}
	return c
}
