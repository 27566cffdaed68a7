package table

import (
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/output/glossary"
)

// rules states what the properties of the row's kind ask. A program's are Go code, and have no such line.
func rules(row Row) (text string) {
	if row.kind() == glossary.Lock {
		for _, r := range glossary.Requirements() {
			text += entry(r.Name, r.Rule)
		}
	}
	for _, p := range row.Subject.Properties() {
		if p.Requirement() == "" && row.kind() != glossary.Program {
			text += entry(string(p), p.Rule())
		}
	}
	return text
}

func unique(texts []string) (list []string) {
	for _, text := range texts {
		if text != "" && !slices.Contains(list, text) {
			list = append(list, text)
		}
	}
	return list
}

func faultLegend(rows []Row) string {
	var entries []glossary.Entry
	for _, row := range rows {
		entries = glossary.Merge(entries, glossary.Conditions(row.Conditions.Name, row.Report.Bounds))
	}
	text := entry("faults", "what may strike in a schedule, at any moment: one of each kind that is named")
	for _, e := range entries {
		text += entry(rowIndent+e.Term, e.Meaning)
	}
	var passes []string
	for _, row := range rows {
		for _, p := range row.Report.Coverage.Passes {
			if p.Complete {
				passes = append(passes, p.Name)
			}
		}
	}
	if len(passes) > 0 {
		text += entry("passes", "a default row also has smaller searches, where they can matter: "+strings.Join(unique(passes), ", "))
	}
	return text
}

func verdictLegend(rows []Row) string {
	return entry("proved", "holds in every schedule (every order of steps and faults) within the bounds") +
		entry(violated, "some schedule breaks it; in lower case if it is advisory, and so not required") + notFoundLegend(rows)
}

func notFoundLegend(rows []Row) (text string) {
	var reasons []string
	for _, row := range rows {
		for _, result := range row.Report.Results {
			reasons = append(reasons, reason(result))
		}
	}
	for _, why := range unique(reasons) {
		text += entry(unknown, "not-found, which is no proof: "+why)
	}
	return text
}
