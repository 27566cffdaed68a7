package page_test

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/output/page"
	"github.com/locksim/locksim/internal/output/report"
)

func html(t *testing.T, rows ...page.Row) string {
	t.Helper()
	var b strings.Builder
	if err := page.Write(&b, rows); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

// all lists the first group of each match.
func all(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func TestSameReportsSameBytes(t *testing.T) {
	row := explore(t, "shipped/redlock", "restart")
	first := html(t, row)
	for range 20 {
		if html(t, row) != first {
			t.Fatal("two pages of one report differ")
		}
	}
	if n, views := strings.Count(first, "function svgnew"), strings.Count(first, `class="porcupine"`); n != 1 || views != 2 {
		t.Errorf("porcupine's script is there %d times for %d views, want once for two", n, views)
	}
}

func TestEveryLinkLeadsToOnePlace(t *testing.T) {
	row := explore(t, "buggy/lock", "pause")
	alike, unspellable := row, row
	alike.Subject, unspellable.Subject, unspellable.Faults = "Buggy lock", "잠금", ""
	text := html(t, row, row, alike, unspellable, explore(t, "buggy/election-first", "none"))
	ids := map[string]int{}
	for _, id := range all(` id="([^"]*)"`, text) {
		ids[id]++
	}
	links := all(` (?:href|src)="([^"]*)"`, text)
	for _, link := range links {
		if id, local := strings.CutPrefix(link, "#"); !local || ids[id] != 1 {
			t.Errorf("%s leads to %d places in the page", link, ids[id])
		}
	}
	if !slices.Contains(links, "#buggy-lock.pause.owner-release") {
		t.Error("the cell's link is not the one that docs/cli.md gives")
	}
}

func TestTableHasEveryVerdictLocksFirst(t *testing.T) {
	election, lock := explore(t, "buggy/election-first", "none"), explore(t, "buggy/lock", "crash")
	var want []string
	for _, result := range slices.Concat(lock.Report.Results, election.Report.Results) {
		want = append(want, string(result.Verdict))
	}
	if got := all(`<td><a class="([a-z-]+)`, html(t, election, lock)); !slices.Equal(got, want) {
		t.Errorf("the cells are %q, want %q", got, want)
	}
}

func TestRowWithoutReport(t *testing.T) {
	if err := page.Write(io.Discard, []page.Row{{Subject: "lock", Faults: "none"}}); err == nil {
		t.Error("a row without a report was written")
	}
}

func TestCodeIsQuotedOnlyIfUnchangedSinceTheBuild(t *testing.T) {
	file := filepath.Join(t.TempDir(), "lock.go")
	if err := os.WriteFile(file, []byte("\tfirst()\r\n\t\tsecond()\r\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	past, future := time.Unix(1, 0), time.Now().Add(time.Hour)
	for _, c := range []struct {
		name, source, file string
		modified           time.Time
		want               []string
	}{
		{"first line", "lock.go:1", file, past, []string{"first()"}},
		{"last line", "lock.go:2", file, past, []string{"  second()"}},
		{"past the end", "lock.go:3", file, past, nil},
		{"edited", "lock.go:1", file, future, nil},
		{"missing", "lock.go:1", file + "x", past, nil},
		{"trimmed path", "page.go:1", "page.go", past, nil},
	} {
		if err := os.Chtimes(file, c.modified, c.modified); err != nil {
			t.Fatal(err)
		}
		var b strings.Builder
		if err := page.WriteStory(&b, &report.Story{Steps: []report.Step{{Source: c.source, File: c.file}}}, ""); err != nil {
			t.Fatal(err)
		}
		if got := all(`<mark><i>\d+</i>(.*?)</mark>`, b.String()); !slices.Equal(got, c.want) {
			t.Errorf("%s: the page marks %q, want %q", c.name, got, c.want)
		}
		if strings.Contains(b.String(), filepath.Dir(file)) {
			t.Errorf("%s: the page gives away the file's full path", c.name)
		}
	}
}
