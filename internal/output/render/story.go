// Package render writes reports and stories as text.
package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/locksim/locksim/internal/scenario"

	"github.com/locksim/locksim/internal/output/report"
)

const (
	// A longer cell stays whole, and the cells after it go on the next line, in their own columns.
	maxStepWidth   = 72
	maxResultWidth = 32
	// Of more than this many lines in a row that go round in a loop, only the ends are shown.
	maxRepeats = 8
)

// Story writes the headline, the setting, the steps, and why they end as they do.
func Story(s *report.Story) string {
	text, label := Printable(s.Headline)+"\n"+Printable(s.Setting)+"\n\n"+Steps(s.Steps), "\nWhy: "
	for _, sentence := range s.Why {
		text, label = text+label+Printable(sentence)+"\n", "     "
	}
	if s.Assumes != "" {
		text += "\n" + s.Assumes + "\n"
	}
	return text
}

// Advice follows a story, and is "" if that has none.
func Advice(s *report.Story) string {
	if s.Advice == "" {
		return ""
	}
	return "\nWhat to do: " + Printable(s.Advice) + "\n"
}

// Steps writes a table of them.
func Steps(steps []report.Step) string {
	rows := [][5]string{{"time", "who", "step", "result", ""}}
	told := slices.DeleteFunc(slices.Clone(steps), func(s report.Step) bool { return s.Routine })
	for _, s := range fold(told) {
		mark := ""
		if s.Fault || s.Violation != "" {
			mark = "<- " + cmp.Or(s.Violation, "fault") + "   "
		}
		rows = append(rows, [5]string{s.At.String(), Who(s), Printable(s.Text), Printable(s.Result), Printable(strings.TrimSpace(mark + s.Source))})
	}
	var widths [4]int
	for _, row := range rows {
		for i, most := range [...]int{20, 20, maxStepWidth, maxResultWidth} {
			if n := utf8.RuneCountInString(row[i]); n <= most {
				widths[i] = max(widths[i], n)
			}
		}
	}
	var b strings.Builder
	for _, row := range rows {
		b.WriteString(inColumns(row, widths))
	}
	if at := slices.IndexFunc(told, func(s report.Step) bool { return s.Worker != 0 }); at >= 0 {
		fmt.Fprintf(&b, "   (%s is a worker: one of several jobs that run at once in process %s)\n", Who(told[at]), told[at].Who)
	}
	if len(told) < len(steps) {
		b.WriteString("   (of the ticks that went as they should, only the alarm is shown)\n")
	}
	return b.String()
}

func inColumns(row [5]string, widths [4]int) (text string) {
	const gap = 3
	line, edge := "", gap
	for i, cell := range row {
		if cell != "" {
			if utf8.RuneCountInString(line)+gap > edge {
				text, line = text+line+"\n", ""
			}
			line += strings.Repeat(" ", edge-utf8.RuneCountInString(line)) + cell
		}
		if i < len(widths) {
			edge += widths[i] + gap
		}
	}
	return text + line + "\n"
}

// Who names the process or server that takes a step, with its worker if it has several.
func Who(s report.Step) string {
	if s.Worker == 0 {
		return s.Who
	}
	return scenario.WorkerName(s.Who, s.Worker)
}

// fold shortens the runs of lines that only repeat one of the last few, as those of a poll do.
func fold(steps []report.Step) (folded []report.Step) {
	repeats := func(i int) bool {
		s := steps[i]
		for _, earlier := range steps[max(0, i-6):i] {
			if Who(s) == Who(earlier) && s.Result == earlier.Result && !s.Fault && s.Violation == "" &&
				(s.Text == earlier.Text || s.Source != "" && s.Source == earlier.Source && s.Exchange != nil) {
				return true
			}
		}
		return false
	}
	for i := 0; i < len(steps); {
		end := i
		for end < len(steps) && repeats(end) {
			end++
		}
		if end-i > maxRepeats {
			folded = append(folded, report.Step{At: steps[i].At, Text: fmt.Sprintf("... %d more like the above", end-i-1)})
			i = end - 1
		}
		end = max(end, i+1)
		folded, i = append(folded, steps[i:end]...), end
	}
	return folded
}

// Printable keeps text from the code under test on its line, and from steering a terminal.
func Printable(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

// PrintableLines is Printable for a message that may have several lines, such as an error with a stack.
func PrintableLines(text string) string {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\t", "    ").Replace(text), "\n")
	for i, line := range lines {
		lines[i] = Printable(line)
	}
	return strings.Join(lines, "\n")
}
