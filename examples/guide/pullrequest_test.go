package guide_test

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/locksim/locksim/internal/testkit/doctest"
)

const page = "docs/guide.md"

func TestPullRequest(t *testing.T) {
	// The go command reuses a test's result unless a file that the test itself read has changed.
	// These are read here, and compiled by a child.
	doctest.Block(t, page, "test", doctest.Source(t, "examples/walkthrough/lock_test.go", "acquire")+"\n"+
		doctest.Source(t, "examples/walkthrough/lock_test.go", "TestLock"))
	doctest.Block(t, page, "lock", doctest.Source(t, "examples/walkthrough/lock.go", "Acquire"))
	doctest.Block(t, page, "release", doctest.Source(t, "examples/walkthrough/release.go", "Release"))
	doctest.Block(t, page, "broken-release", doctest.Source(t, "examples/walkthrough/testdata/release.go", "Release"))

	dir := t.TempDir()
	good, broken := build(t, dir, "release.go"), build(t, dir, "testdata/release.go")

	doctest.Block(t, page, "green", doctest.Fence(good.run(t, true)))
	doctest.Block(t, page, "red", doctest.Fence(broken.run(t, false)))
	if entries, err := os.ReadDir(dir); err != nil || len(entries) > 0 {
		t.Fatalf("unasked, the check wrote %v (%v)", entries, err)
	}

	broken.run(t, false, "LOCKSIM_SAVE=1")
	saved, err := filepath.Glob(filepath.Join(dir, "testdata", "locksim", "TestLock", "owner-release-*"))
	if err != nil || len(saved) != 1 {
		t.Fatalf("saved %v (%v), want one file", saved, err)
	}

	for _, env := range []string{"LOCKSIM_REPLAY=", "LOCKSIM_REPLAY=" + saved[0]} {
		out := broken.run(t, false, env)
		if !strings.Contains(out, "the saved schedule") || !strings.Contains(out, "owner-release is violated") || strings.Contains(out, "the check failed") {
			t.Errorf("with %s, the saved schedule should fail, with no search:\n%s", env, out)
		}
	}

	const passed = "the check passed"
	fixed, _, _ := strings.Cut(good.run(t, true), passed)
	doctest.Block(t, page, "fixed", doctest.Fence(fixed+passed))
}

// checkout is the walkthrough's compiled test, and the directory in which it runs.
type checkout struct{ binary, dir string }

// build compiles the walkthrough with the given file as its release.go.
func build(t *testing.T, dir, release string) checkout {
	t.Helper()
	scratch := t.TempDir()
	binary, overlay := filepath.Join(scratch, "test.exe"), filepath.Join(scratch, "overlay.json")
	data, err := json.Marshal(map[string]map[string]string{"Replace": {"release.go": release}})
	if err := errors.Join(err, os.WriteFile(overlay, data, 0o666)); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-ldflags=-w", "-overlay", overlay, "-o", binary)
	cmd.Dir = filepath.Join("..", "walkthrough")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return checkout{binary, dir}
}

var (
	runLine = regexp.MustCompile(`(?m)^=== RUN.*\n| \([\d.]+s\)$| +$`)
	// The size of a search changes whenever the engine is tuned.
	effort = regexp.MustCompile(`, (in )?\d+ states.*`)
)

// run returns the output of TestLock, less what differs between runs.
func (c checkout) run(t *testing.T, wantPass bool, env ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), c.binary, "-test.run=^TestLock$", "-test.v")
	cmd.Dir = c.dir
	cmd.Env = append(append(cmd.Environ(), "LOCKSIM_SAVE=", "LOCKSIM_REPLAY="), env...)
	out, err := cmd.CombinedOutput()
	if (err == nil) != wantPass {
		t.Fatalf("TestLock should pass: %v; got %v\n%s", wantPass, err, out)
	}
	return effort.ReplaceAllString(runLine.ReplaceAllString(string(out), ""), ", …")
}
