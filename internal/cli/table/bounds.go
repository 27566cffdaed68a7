package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/internal/output/render"
	"github.com/locksim/locksim/internal/output/report"
	"github.com/locksim/locksim/internal/scenario"
)

// bounds gives those that most rows have, and then how the others differ.
func bounds(rows []Row) string {
	usual := commonest(each(rows, render.Bounds))
	text := entry("bounds", usual) + exceptions(rows, func(b report.Bounds) string {
		own := slices.DeleteFunc(strings.Split(render.Bounds(b), ", "), func(part string) bool {
			return slices.Contains(strings.Split(usual, ", "), part)
		})
		return strings.Join(own, ", ")
	})
	if timed := slices.DeleteFunc(slices.Clone(rows), func(r Row) bool { return !takesTime(r.Report.Bounds) }); len(timed) > 0 {
		text += lengths(timed)
	}
	return text + exceptions(rows, func(b report.Bounds) string {
		return listed("also searched, with at most 1 fault: ", b.Variants, ", ")
	}) + exceptions(rows, func(b report.Bounds) string {
		polls, _, _ := strings.Cut(b.Polls, ";") // the rest is for those who write a test
		return polls
	})
}

func takesTime(b report.Bounds) bool {
	for kind := range fault.Kinds {
		if row := kind.Row(); row.Timed && slices.ContainsFunc(b.Faults, func(f scenario.FaultBound) bool { return f.Kind == row.Name }) {
			return true
		}
	}
	return false
}

func lengths(rows []Row) string {
	tried := func(b report.Bounds) string { return listed("lasts ", b.Lengths, " or ") }
	usual := commonest(each(rows, tried))
	return entry("", "a fault that takes time "+usual) + exceptions(rows, func(b report.Bounds) string {
		if tried(b) == usual {
			return ""
		}
		return "it " + tried(b)
	}) + exceptions(rows, func(b report.Bounds) string {
		return listed("not tried, since the run is shorter: ", b.TooLong, ", ")
	})
}

func each(rows []Row, describe func(report.Bounds) string) (texts []string) {
	for _, row := range rows {
		texts = append(texts, describe(row.Report.Bounds))
	}
	return texts
}

func commonest(texts []string) string {
	counts := map[string]int{}
	for _, text := range texts {
		counts[text]++
	}
	return slices.MaxFunc(texts, func(a, b string) int { return counts[a] - counts[b] })
}

// listed is "" if there are no items.
func listed[T string | report.Duration](prefix string, items []T, separator string) string {
	if len(items) == 0 {
		return ""
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	return prefix + strings.Join(texts, separator)
}

// exceptions gives each way in which rows differ once, after their names. A usual row's difference is "".
func exceptions(rows []Row, difference func(report.Bounds) string) (text string) {
	differences := each(rows, difference)
	for _, d := range unique(differences) {
		var who []string
		for i := range rows {
			if differences[i] == d {
				who = append(who, scope(rows, differences, i))
			}
		}
		text += entry("", strings.Join(unique(who), "; ")+": "+d)
	}
	return text
}

// scope is the shortest name for rows that all differ from the usual bounds as the ith does.
func scope(rows []Row, differences []string, i int) string {
	subject, conditions := true, true
	for j, other := range rows {
		if differences[j] != differences[i] {
			subject = subject && other.Subject.Name != rows[i].Subject.Name
			conditions = conditions && other.Conditions.Name != rows[i].Conditions.Name
		}
	}
	switch {
	case subject:
		return rows[i].Subject.Name
	case conditions:
		return rows[i].Conditions.Name
	}
	return rows[i].String()
}
