package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/locksim/locksim/internal/cli/catalog"
	"github.com/locksim/locksim/internal/testkit/doctest"
	"github.com/locksim/locksim/internal/testkit/effort"
)

func fitsIn100Columns(t *testing.T, text string) {
	t.Helper()
	for line := range strings.SplitSeq(text, "\n") {
		if utf8.RuneCountInString(line) > 100 {
			t.Errorf("too wide: %s", line)
		}
	}
}

// cell is an object of -json.
type cell struct {
	Subject, Faults, Property, Verdict, Requirement string
	Advisory                                        bool
}

func cells(t *testing.T, args ...string) (list []cell) {
	t.Helper()
	if err := json.Unmarshal([]byte(output(t, "", append(args, "-json")...)), &list); err != nil {
		t.Fatal(err)
	}
	return list
}

// verdictsIn lists those of the first line that begins with the label, after the heading.
func verdictsIn(text, heading, label string) []string {
	_, text, _ = strings.Cut(text, heading)
	_, text, _ = strings.Cut(text, "\n  "+label+" ")
	line, _, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(text, "?", "not-found")), "\n")
	return regexp.MustCompile(`proved|violated|not-found`).FindAllString(line, -1)
}

func TestFirstScreen(t *testing.T) {
	text := output(t, "")
	doctest.Block(t, "README.md", "table", doctest.Fence(text))
	fitsIn100Columns(t, text)
	if lines := strings.Count(text, "\n"); lines > 35 {
		t.Errorf("it has %d lines, want at most 35", lines)
	}

	// A requirement is proved only if all its properties are.
	var want []string
	last := ""
	for _, c := range cells(t, "buggy/lock", "fixed/lock", "--faults", "pause") {
		if c.Requirement != "" && c.Requirement != last {
			want = append(want, c.Verdict)
		} else if c.Requirement != "" && c.Verdict != "proved" {
			want[len(want)-1] = c.Verdict
		}
		last = c.Requirement
	}
	if got := verdictsIn(text, "fixed/lock", "pause"); !slices.Equal(got, want) || !slices.Contains(got, "violated") {
		t.Errorf("under a pause it shows %v, and -json %v", got, want)
	}
}

func TestJSONHasEveryRowOfEverySubject(t *testing.T) {
	list := cells(t, "--random", "1")
	for _, subject := range catalog.All() {
		for _, row := range subject.Rows {
			if !slices.ContainsFunc(list, func(c cell) bool { return c.Subject == subject.Name && c.Faults == row.Name }) {
				t.Errorf("-json lacks %s under %s", subject.Name, row.Name)
			}
		}
	}
}

func TestAllShowsEverySubjectAsJSONDoes(t *testing.T) {
	effort.Long(t)
	args := []string{"--all", "--faults", "none", "--processes", "2"}
	text, list := output(t, "", args...), cells(t, args...)
	fitsIn100Columns(t, text)
	for _, subject := range catalog.All() {
		var want []string
		for _, c := range list {
			// A lock's advisory properties are told in words.
			if c.Subject == subject.Name && (!c.Advisory || subject.Lock == nil) {
				want = append(want, c.Verdict)
			}
		}
		if got := verdictsIn(text, "\n"+subject.Name+" (", "none"); len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("the table shows %s as %v, and -json as %v", subject.Name, got, want)
		}
	}
}

func TestOutputIsTheSameOnOneCoreAndTwo(t *testing.T) {
	run := func(cores string) string {
		t.Setenv("GOMAXPROCS", cores)
		file := filepath.Join(t.TempDir(), "report.html")
		output(t, "", "report", "buggy/lock", "buggy/election-first", "-o", file)
		page, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		return string(page) + output(t, "", "-json", "buggy/lock-unique", "buggy/election-first")
	}
	if run("1") != run("2") {
		t.Error("the helper process changes the page or the JSON")
	}
}

func TestHelpAndListFit(t *testing.T) {
	list := output(t, "", "list")
	fitsIn100Columns(t, list)
	for _, subject := range catalog.All() {
		if !strings.Contains(list, "  "+subject.Name+" ") {
			t.Errorf("list lacks %s", subject.Name)
		}
	}
	for _, name := range commandNames(newRoot(t)) {
		fitsIn100Columns(t, output(t, "", "help", name))
	}
}
