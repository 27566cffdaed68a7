package verdict_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/cli/catalog"
	"github.com/locksim/locksim/internal/output/verdict"
)

const childVariable = "LOCKSIM_TEST_ARTIFACTS"

// check runs this test again in a child process, in dir, where it checks each subject under a pause.
// It returns the child's output and the pages that it left.
func check(t *testing.T, dir, subjects string, flags ...string) (output string, pages map[string]string) {
	t.Helper()
	if os.Getenv(childVariable) != "" {
		for name := range strings.FieldsSeq(subjects) {
			subject, err := catalog.Find(name)
			if err != nil {
				t.Fatal(err)
			}
			row := catalog.Under("pause")
			row.Processes = 2
			locksim.Check(t, subject.Public(row))
		}
		t.SkipNow()
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	child := exec.CommandContext(t.Context(), self, append(flags, "-test.v", "-test.run=^"+t.Name()+"$")...)
	child.Dir, child.Env = dir, append(os.Environ(), childVariable+"=1")
	out, err := child.CombinedOutput()
	if child.ProcessState == nil {
		t.Fatal(err)
	}
	pages = map[string]string{}
	if err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".html" {
			return err
		}
		if relative, _ := filepath.Rel(dir, path); !strings.Contains(string(out), relative+"\n") {
			t.Errorf("the output does not say where %s is:\n%s", path, out)
		}
		data, err := os.ReadFile(path)
		pages[filepath.Base(path)] = string(data)
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return string(out), pages
}

func TestEachFailedCheckLeavesAPage(t *testing.T) {
	output, pages := check(t, t.TempDir(), "buggy/lock fixed/lock buggy/lock-scripted", "-test.artifacts")
	const blindDelete = "owner-release is violated"
	if len(pages) != 2 || !strings.Contains(pages["locksim.html"], blindDelete) {
		t.Fatalf("got %d pages, want two, the first with buggy/lock's story:\n%s", len(pages), output)
	}
	if !strings.Contains(pages["locksim.html"], "LOCKSIM_REPLAY=&#39;story.txt&#39; go test -run") {
		t.Error("the page does not say how to replay a schedule")
	}
	if second := pages["locksim-2.html"]; strings.Contains(second, blindDelete) || !strings.Contains(second, "no-lost-update is violated") {
		t.Error("the second page is not buggy/lock-scripted's")
	}
}

func TestNoPageUnlessAsked(t *testing.T) {
	output, pages := check(t, t.TempDir(), "buggy/lock")
	if len(pages) != 0 || strings.Contains(output, ".html") || !strings.Contains(output, "the check failed") {
		t.Errorf("got %d pages, want a failure that writes and names none:\n%s", len(pages), output)
	}
}

func TestFailedReplayLeavesItsStory(t *testing.T) {
	dir := t.TempDir()
	t.Setenv(verdict.SaveVariable, "1")
	check(t, dir, "buggy/lock")
	output, pages := check(t, dir, "buggy/lock", "-test.artifacts")
	if failed := strings.Count(output, "the saved schedule"); failed == 0 || len(pages) != failed {
		t.Fatalf("got %d pages for %d failed schedules:\n%s", len(pages), failed, output)
	}
	for name, page := range pages {
		if !strings.Contains(page, "is violated") || strings.Contains(page, `<table class="verdicts"`) {
			t.Errorf("%s should have a story, and no verdicts", name)
		}
	}
}
