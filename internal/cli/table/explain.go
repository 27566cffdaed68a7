package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/output/render"
	"github.com/locksim/locksim/internal/output/report"
	"github.com/locksim/locksim/internal/output/schedule"
	"github.com/locksim/locksim/model"
)

// Violation is a story, with the row in which it was found.
type Violation struct {
	Row   Row
	Story *report.Story
}

func (v Violation) faults() (n int) {
	for _, step := range v.Story.Steps {
		if step.Fault {
			n++
		}
	}
	return n
}

func shorter(a, b Violation) int { return len(a.Story.Steps) - len(b.Story.Steps) }

// Violations has one for each of the properties that any row violates: that with the fewest faults,
// then the fewest steps. The shortest comes first.
func Violations(rows []Row, properties []model.Property) (list []Violation) {
	for _, p := range properties {
		var all []Violation
		for _, row := range rows {
			if story := row.Report.Result(p).Story; story != nil {
				all = append(all, Violation{row, story})
			}
		}
		if len(all) > 0 {
			list = append(list, slices.MinFunc(all, func(a, b Violation) int { return cmp.Or(a.faults()-b.faults(), shorter(a, b)) }))
		}
	}
	slices.SortStableFunc(list, shorter)
	return list
}

// Text tells the story, and how to replay it: from the file, or if that is "" by saving one first.
func (v Violation) Text(style Style, file string) string {
	text := render.Story(v.Story) + render.Advice(v.Story) + "\nReplay: "
	if file == "" {
		file = "story.txt"
		text += explainCommand(v.Row, v.Story.Property, style.Flags) + " --save " + file + "\n        "
	}
	return text + render.Printable(schedule.ReplayCommand(file)) + "\n"
}

// Unviolated gives the verdicts on those of the properties that have no story, and what they cover.
// The rows are of one subject.
func Unviolated(rows []Row, properties []model.Property) string {
	var proved, open, reasons, conditions []string
	for _, p := range properties {
		if len(Violations(rows, []model.Property{p})) > 0 {
			continue
		}
		before := len(reasons)
		for _, row := range rows {
			if result := row.Report.Result(p); result.Verdict != model.Proved {
				reasons = append(reasons, fmt.Sprintf("under %s, %s (%s)", row.Conditions.Name, reason(result), render.Searched(row.Report.Coverage)))
			}
		}
		if len(reasons) == before {
			proved = append(proved, string(p))
		} else {
			open = append(open, string(p))
		}
	}
	if len(rows) == 0 || len(proved)+len(open) == 0 {
		return ""
	}
	text := rows[0].Subject.Name + " has no other violation to tell.\n"
	if len(proved)+len(open) == len(properties) {
		text = rows[0].Subject.Name + " has no violation to tell.\n"
	}
	if len(proved) > 0 {
		text += entry(string(model.Proved), strings.Join(proved, ", "))
	}
	if len(open) > 0 {
		text += entry(string(model.NotFound), strings.Join(open, ", "))
	}
	for _, why := range unique(reasons) {
		text += entry("", why)
	}
	for _, row := range rows {
		conditions = append(conditions, row.Conditions.Name)
	}
	return text + entry("faults", strings.Join(conditions, ", ")) + bounds(rows)
}
