package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/cli/catalog"
	"github.com/locksim/locksim/internal/output/glossary"
	"github.com/locksim/locksim/internal/output/report"
	"github.com/locksim/locksim/model"
)

// comparison is a part of the first screen: some subjects side by side, each with those of its rows that are named.
type comparison struct {
	intro    string
	subjects []string
	faults   []string
	columns  []column
}

// column sums up some properties, under a heading of two lines.
type column struct {
	above, below string
	properties   []model.Property
}

func comparisons() []comparison {
	locks := comparison{
		intro:    "Each process takes a Redis lock, reads a counter, works, and writes it back plus one. We want:\n",
		subjects: []string{"buggy/lock", "fixed/lock"},
		faults:   []string{"none", "crash", "pause", "slow-work", "lost-reply", "late-request", "failed-call", "default"},
	}
	for _, r := range glossary.Requirements() {
		locks.intro += rowIndent + r.Name + "  " + r.Rule + "\n"
		locks.columns = append(locks.columns, column{below: r.Name,
			properties: slices.DeleteFunc(model.LockProperties(), func(p model.Property) bool { return p.Requirement() != r.Name })})
	}
	return []comparison{locks, {
		intro:    "Once a minute each process runs an election in MySQL, and the winner alone should raise an alarm.\n",
		subjects: []string{"buggy/election-first", "buggy/election-second", "fixed/election-tick-row"},
		faults:   []string{"none", "crash", "pause"},
		columns: []column{
			{"never", "twice", []model.Property{model.AtMostOnce}},
			{"recovers", "in time", []model.Property{model.Takeover}},
			{"never", "missed", []model.Property{model.AtLeastOnce}},
		},
	}}
}

// asides explain the names that need it, in the little room beside them.
var asides = map[string]string{
	"slow-work":    "outlasts the lock",
	"lost-reply":   "the command ran",
	"late-request": "it runs later",
	"failed-call":  "error at once",
	"default":      "any two faults",
}

// OverviewRows lists the rows of the first screen.
func OverviewRows(o Overrides) (rows []Row, err error) {
	for _, c := range comparisons() {
		for _, name := range c.subjects {
			subject, err := catalog.Find(name)
			if err != nil {
				return nil, err
			}
			subject.Rows = slices.DeleteFunc(slices.Clone(subject.Rows), func(r catalog.Row) bool { return !slices.Contains(c.faults, r.Name) })
			rows = append(rows, Rows([]catalog.Subject{subject}, o)...)
		}
	}
	return rows, nil
}

// OverviewFirst moves the subjects of the first screen ahead of the others.
func OverviewFirst(rows []Row) {
	place := func(r Row) int {
		if slices.ContainsFunc(comparisons(), func(c comparison) bool { return slices.Contains(c.subjects, r.Subject.Name) }) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(rows, func(a, b Row) int { return place(a) - place(b) })
}

// Overview is the first screen, for those of OverviewRows that have been run.
func Overview(rows []Row, style Style) string {
	if len(rows) == 0 {
		return ""
	}
	text := wrap("", "locksim tries every order of steps, with a fault at any moment. "+violated+": some order breaks the rule. "+
		"proved: none does, within the bounds that \"locksim SUBJECT\" prints.")
	for _, c := range comparisons() {
		if own := slices.DeleteFunc(slices.Clone(rows), func(r Row) bool { return !slices.Contains(c.subjects, r.Subject.Name) }); len(own) > 0 {
			text += "\n" + c.intro + c.grid(own, style) + notes(own)
		}
	}
	return text + notFoundLegend(rows) + "\n" + nextStep(rows, style) +
		suggestion("Every subject", "locksim --all") + suggestion("In a browser", "locksim report")
}

func (c comparison) grid(rows []Row, style Style) string {
	var faults []string
	for _, row := range rows {
		faults = append(faults, row.Conditions.Name)
	}
	faults = unique(faults)
	titles := []painted{{text: fmt.Sprintf("%swith %d processes", rowIndent, rows[0].Report.Bounds.Processes)}}
	above, below := []painted{{}}, []painted{{text: rowIndent + "fault"}}
	body := make([][]painted, len(faults))
	for i, name := range faults {
		body[i] = []painted{{text: rowIndent + name}}
	}
	for _, subject := range c.subjects {
		for i, col := range c.columns {
			if titles = append(titles, painted{}); i == 0 {
				titles[len(titles)-1] = painted{bold, subject}
			}
			above, below = append(above, painted{text: col.above}), append(below, painted{text: col.below})
			for j, name := range faults {
				body[j] = append(body[j], col.cell(rows, subject, name))
			}
		}
	}
	lines := append([][]painted{above, below}, body...)
	l := layout{Style: style, widths: widths(lines), gap: 1}
	for i := len(c.columns); i < len(l.widths); i += len(c.columns) {
		l.widths[i]++ // sets the subjects apart
	}
	room := width - l.width() + l.widths[0]
	for i, name := range faults {
		if label := body[i][0].text + " (" + asides[name] + ")"; asides[name] != "" && len(label) < room {
			body[i][0].text = label
		}
	}
	l.widths[0] = min(room, max(widths(lines)[0], len(titles[0].text))+1)
	return l.lines(append([][]painted{titles}, lines...)...)
}

// cell is the worst of the verdicts, or a dash if the row was not run.
func (c column) cell(rows []Row, subject, faults string) painted {
	at := slices.IndexFunc(rows, func(r Row) bool { return r.Subject.Name == subject && r.Conditions.Name == faults })
	if at < 0 {
		return painted{text: "-"}
	}
	var results []report.Result
	for _, p := range c.properties {
		results = append(results, rows[at].Report.Result(p))
	}
	worstFirst := []model.Verdict{model.Violated, model.NotFound, model.Proved}
	return mark(slices.MinFunc(results, func(a, b report.Result) int {
		return cmp.Compare(slices.Index(worstFirst, a.Verdict), slices.Index(worstFirst, b.Verdict))
	}))
}

// notes are the catalog's words on how to read the verdicts of the rows' subjects.
func notes(rows []Row) string {
	var list []string
	for _, row := range rows {
		list = append(list, wrap(rowIndent, row.Subject.Note))
	}
	return strings.Join(unique(list), "")
}
