package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/output/glossary"
	"github.com/locksim/locksim/internal/output/report"
	"github.com/locksim/locksim/model"
)

const (
	violated = "VIOLATED"
	unknown  = "?"
)

// Text is the verdict table with its legend. The rows are in the order of Rows.
func Text(rows []Row, style Style) string {
	if len(rows) == 0 {
		return ""
	}
	var b strings.Builder
	for _, ofKind := range runs(rows, func(r Row) string { return r.kind().Title() }) {
		kind := ofKind[0].kind()
		b.WriteString(style.paint(bold, kind.Title()) + "\n" + wrap("", kind.Setting()))
		for _, alike := range runs(ofKind, func(r Row) string { return fmt.Sprint(r.Subject.Properties()) }) {
			b.WriteString("\n" + newGrid(alike, style).String())
		}
		b.WriteString("\n" + rules(ofKind[0]) + bounds(ofKind) + "\n")
	}
	text := b.String() + faultLegend(rows) + verdictLegend(rows)
	if next := nextStep(rows, style); next != "" {
		text += "\n" + next
	}
	return text
}

// runs splits the rows wherever the key changes.
func runs(rows []Row, key func(Row) string) (list [][]Row) {
	for i, row := range rows {
		if i == 0 || key(row) != key(rows[i-1]) {
			list = append(list, nil)
		}
		list[len(list)-1] = append(list[len(list)-1], row)
	}
	return list
}

// grid lays out rows whose subjects have the same properties.
type grid struct {
	layout
	rows       []Row
	properties []model.Property // that have a column
	rest       []model.Property // advisory ones for which there is no room: each subject has a line on them
}

func newGrid(rows []Row, style Style) grid {
	const labels, mostColumns = termWidth - 1, 8
	g := grid{layout: layout{Style: style, gap: 1}, rows: rows, properties: rows[0].Subject.Properties()}
	if first := slices.IndexFunc(g.properties, model.Property.Advisory); first > 0 && len(g.properties) > mostColumns {
		g.properties, g.rest = g.properties[:first], g.properties[first:]
	}
	g.widths = []int{labels}
	for _, p := range g.properties {
		above, below := g.heading(p)
		g.widths = append(g.widths, max(len(violated), len(above), len(below)))
	}
	for _, row := range rows {
		if n := len(rowIndent + row.Conditions.Name); g.width()-g.widths[0]+n <= width {
			g.widths[0] = max(g.widths[0], n)
		}
	}
	g.gap = min(3, max(1, 1+(width-g.width())/len(g.properties)))
	return g
}

// heading breaks a name at its last hyphen, if there are too many to stand side by side whole.
func (g grid) heading(p model.Property) (above, below string) {
	if len(fmt.Sprint(g.properties)) < width-termWidth {
		return "", string(p)
	}
	at := strings.LastIndex(string(p), "-") + 1
	return string(p[:at]), string(p[at:])
}

// group is the requirement that a property serves, or "advisory", or "".
func group(p model.Property) string {
	if p.Advisory() {
		return "advisory"
	}
	return p.Requirement()
}

func (g grid) header() string {
	groups, above, below := []painted{{}}, []painted{{}}, []painted{{text: rowIndent + "faults"}}
	last := ""
	for _, p := range g.properties {
		if groups = append(groups, painted{}); group(p) != last {
			groups[len(groups)-1], last = painted{bold, group(p)}, group(p)
		}
		first, second := g.heading(p)
		above, below = append(above, painted{text: first}), append(below, painted{text: second})
	}
	return g.lines(groups, above, below)
}

func (g grid) String() string {
	var b strings.Builder
	b.WriteString(g.header())
	for _, rows := range runs(g.rows, func(r Row) string { return r.Subject.Name }) {
		b.WriteString(g.paint(bold, rows[0].Subject.Name) + " (" + rows[0].Subject.About + ")\n")
		for _, row := range rows {
			cells := []painted{{text: rowIndent + row.Conditions.Name}}
			for _, p := range g.properties {
				cells = append(cells, mark(row.Report.Result(p)))
			}
			b.WriteString(g.lines(cells))
		}
		if len(g.rest) > 0 {
			b.WriteString(wrap(fmt.Sprintf("%-*s", g.widths[0]+g.gap, rowIndent+"advisory"), inWords(rows, g.rest)))
		}
		b.WriteString(notes(rows))
	}
	return b.String()
}

// inWords gives one subject's verdicts on some properties.
func inWords(rows []Row, properties []model.Property) string {
	var parts []string
	proved := len(rows) * len(properties)
	for _, p := range properties {
		for _, verdict := range []model.Verdict{model.Violated, model.NotFound} {
			var under []string
			for _, row := range rows {
				if row.Report.Result(p).Verdict == verdict {
					under = append(under, row.Conditions.Name)
				}
			}
			if proved -= len(under); len(under) > 0 {
				parts = append(parts, fmt.Sprintf("%s is %s under %s", p, verdict, strings.Join(under, ", ")))
			}
		}
	}
	switch {
	case len(parts) == 0:
		return "all are proved"
	case proved > 0:
		parts = append(parts, "all else is proved")
	}
	return strings.Join(parts, "; ")
}

func mark(r report.Result) painted {
	switch {
	case r.Verdict == model.Proved:
		return painted{green, string(model.Proved)}
	case r.Verdict != model.Violated:
		return painted{text: unknown}
	case r.Property.Advisory():
		return painted{yellow, string(model.Violated)}
	}
	return painted{red, violated}
}

// nextStep names a story that the table has, if it has one.
func nextStep(rows []Row, style Style) string {
	var best string
	for _, row := range rows {
		for _, result := range row.Report.Results {
			if result.Verdict != model.Violated {
				continue
			}
			text := suggestion("See how it happens", explainCommand(row, result.Property, style.Flags)) +
				suggestion("Be the scheduler", "locksim play "+row.Subject.Name)
			if !result.Property.Advisory() {
				return text
			}
			best = cmp.Or(best, text)
		}
	}
	return best
}

// suggestion gives a long command a line of its own, since a wrapped one could not be copied.
func suggestion(purpose, command string) string {
	if line := fmt.Sprintf("%-20s %s", purpose+":", command); len(line) <= width {
		return line + "\n"
	}
	return purpose + ":\n  " + command + "\n"
}

func explainCommand(row Row, p model.Property, flags string) string {
	return "locksim explain " + row.Subject.Name + " " + string(p) + " --faults " + row.Conditions.Name + flags
}

func (r Row) kind() glossary.Kind { return glossary.KindOf(r.Subject.Properties()) }
