package render_test

import (
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/locksim/locksim/internal/output/render"
	"github.com/locksim/locksim/internal/output/report"
)

func second(n int) report.Duration { return report.Duration(time.Duration(n) * time.Second) }

func TestStoryLinesUpItsColumns(t *testing.T) {
	got := render.Story(&report.Story{Headline: "headline", Setting: "setting", Steps: []report.Step{
		{Who: "A", Text: "SET clé 1", Result: "OK", Source: "lock.go:1"},
		{Who: "A", Text: "pauses for 31s", Fault: true},
		{At: second(30), Who: "redis", Text: "clé expires"},
		{At: second(31), Who: "A", Text: "DEL clé", Result: "1", Source: "lock.go:2", Violation: "deletes B's lock"},
	}})
	want := `headline
setting

   time   who     step             result
   0s     A       SET clé 1        OK       lock.go:1
   0s     A       pauses for 31s            <- fault
   30s    redis   clé expires
   31s    A       DEL clé          1        <- deletes B's lock   lock.go:2
`
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestColumnsLineUpWhateverTheLengthOfACell(t *testing.T) {
	long := strings.Repeat("x", 300)
	got := render.Steps([]report.Step{{Who: "A", Text: long, Result: "OK", Source: "a.go:1"}, {Who: "B", Text: "GET k", Result: long, Source: "b.go:2"}})
	want := `   time   who   step    result
   0s     A     ` + long + `
                        OK       a.go:1
   0s     B     GET k   ` + long + `
                                 b.go:2
`
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func poll(times int) (steps []report.Step) {
	for i := range times {
		steps = append(steps, report.Step{At: second(i), Who: "B", Text: "SET k B1 NX", Result: "nil"},
			report.Step{At: second(i), Who: "B", Text: "PTTL k", Result: "-1"})
	}
	return steps
}

func TestALongPollKeepsItsEnds(t *testing.T) {
	got := render.Steps(append(poll(100), report.Step{At: second(100), Who: "B", Text: "SET k B1 NX", Result: "OK"}))
	want := `   time    who   step                          result
   0s      B     SET k B1 NX                   nil
   0s      B     PTTL k                        -1
   1s            ... 197 more like the above
   1m39s   B     PTTL k                        -1
   1m40s   B     SET k B1 NX                   OK
`
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestAShortPollIsToldInFull(t *testing.T) {
	if got := render.Steps(poll(5)); strings.Count(got, "SET k") != 5 || strings.Count(got, "PTTL k") != 5 {
		t.Errorf("got:\n%s", got)
	}
}

func TestFoldingHidesNoFaultViolationOrNewStep(t *testing.T) {
	steps := slices.Insert(poll(100), 150, report.Step{Who: "redis", Text: "k expires"})
	steps[50].Fault, steps[100].Violation = true, "wrong"
	got := render.Steps(steps)
	if !strings.Contains(got, "<- fault") || !strings.Contains(got, "<- wrong") || !strings.Contains(got, "k expires") ||
		strings.Count(got, "more like the above") != 4 {
		t.Errorf("got:\n%s", got)
	}
}

func TestPrintable(t *testing.T) {
	for text, want := range map[string]string{
		`plain "quoted" \ 100%s é 锁`: `plain "quoted" \ 100%s é 锁`,
		"a\nb\r\tc\x00":              `a\nb\r\tc\x00`,
		"\x1b[2J\a":                  `\x1b[2J\a`,
		"\u009b\u202e\u2028":         `\u009b\u202e\u2028`,
	} {
		if got := render.Printable(text); got != want {
			t.Errorf("Printable(%q) = %s, want %s", text, got, want)
		}
	}
}

func TestControlCharactersStayText(t *testing.T) {
	tell := func(text string) string {
		return render.Story(&report.Story{Headline: text, Setting: text,
			Steps: []report.Step{{Who: "A", Text: text, Result: text, Source: text, Violation: text}}}) +
			render.Summary(&report.Report{Bounds: report.Bounds{Key: text}, Results: []report.Result{{Reason: text}},
				Warnings: []string{text}, Assumptions: []string{text}})
	}
	got := tell("a\x1b[2J\r\nb")
	if strings.ContainsFunc(got, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) ||
		strings.Count(got, "\n") != strings.Count(tell("ab"), "\n") || strings.Count(got, `a\x1b[2J\r\nb`) != 10 {
		t.Errorf("got %q", got)
	}
}
