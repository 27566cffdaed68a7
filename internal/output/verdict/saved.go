package verdict

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/locksim/locksim/internal/engine/host"
	"github.com/locksim/locksim/internal/engine/replay"
	"github.com/locksim/locksim/internal/output/render"
	"github.com/locksim/locksim/internal/output/report"
	"github.com/locksim/locksim/internal/output/reporter"
	"github.com/locksim/locksim/internal/output/schedule"
	"github.com/locksim/locksim/internal/scenario"
)

// The environment variables that Check reads.
const (
	SaveVariable   = "LOCKSIM_SAVE"   // 1 or true: save the schedules of a failure
	ReplayVariable = "LOCKSIM_REPLAY" // a file: run that schedule, and nothing else
)

var unportable = regexp.MustCompile(`[^\pL\pN_.,=+#-]|^\.|\.$`)

// These are the longest name that file systems take, and a path that is short enough for them all.
const longestName, longestPath = 255, 800

// directory is where a test's schedules are kept. No name can lead out of it.
func directory(t *testing.T) string {
	parts := strings.Split(t.Name(), "/")
	for i, part := range parts {
		parts[i] = unportable.ReplaceAllString(part, "_")
	}
	if len(t.Name()) > longestPath || slices.ContainsFunc(parts, func(part string) bool { return len(part) > longestName }) {
		parts = []string{hashedName(t.Name(), t.Name())}
	}
	return filepath.Join("testdata", "locksim", filepath.Join(parts...))
}

// hashedName is a short file name: the start of the title, and a hash of the contents.
func hashedName(title, contents string) string {
	sum := sha256.Sum256([]byte(contents))
	return fmt.Sprintf("%.50s-%x", unportable.ReplaceAllString(title, "_"), sum[:4])
}

// ReplaySaved replays the test's saved schedules, or only the given file if that is not "". It
// reports whether the search should go ahead.
func ReplaySaved(t *testing.T, session *reporter.Session, only string) bool {
	t.Helper()
	if only != "" {
		if replayFile(t, session, only, true) != failed {
			t.Skipf("locksim: only %s was run, because %s is set, so nothing is proved", only, ReplayVariable)
		}
		return false
	}
	entries, err := os.ReadDir(directory(t))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal("locksim:", err)
	}
	passed, stale := true, []string{}
	for _, entry := range entries {
		// Directories belong to subtests, and dot files to editors and version control.
		if !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			switch replayFile(t, session, filepath.Join(directory(t), entry.Name()), false) {
			case failed:
				passed = false
			case noLongerFits:
				stale = append(stale, render.Printable(entry.Name()))
			}
		}
	}
	if len(stale) > 0 {
		t.Logf("locksim: the code no longer takes the steps of these schedules in %s, so you can delete them: %s", directory(t), strings.Join(stale, ", "))
	}
	return passed
}

// namedAsSchedule tells a schedule whose first line is damaged from a README or another file beside it.
func namedAsSchedule(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	return strings.HasSuffix(name, ".txt") && !strings.HasPrefix(name, "readme")
}

// outcome is that of replaying one file.
type outcome int

const (
	harmless outcome = iota
	noLongerFits
	failed
)

// replayFile reports a failure to the test. If aloud, it tells of the other outcomes too.
func replayFile(t *testing.T, session *reporter.Session, path string, aloud bool) outcome {
	t.Helper()
	saved, err := schedule.Load(path)
	if errors.Is(err, schedule.ErrNoSchedule) && !aloud && !namedAsSchedule(path) {
		return harmless
	}
	if err != nil {
		t.Error("locksim:", err)
		return failed
	}
	position, err := session.Replay(saved)
	var misfit *reporter.MisfitError
	var divergence *replay.DivergenceError
	switch {
	case position != nil && position.Fails:
		t.Errorf("locksim: the saved schedule %s fails\n\n%s\nRerun it alone: %s", path, render.Story(position.Violation)+render.Advice(position.Violation), rerun(t, path))
		saveStory(t, position.Violation)
		return failed
	case errors.As(err, &misfit), errors.As(err, &divergence), errors.Is(err, scenario.ErrNotNeeded):
		if aloud {
			t.Logf("locksim: %s: %s", path, render.PrintableLines(err.Error()))
		}
		return noLongerFits
	case err != nil:
		t.Errorf("locksim: %s: %s", path, render.PrintableLines(err.Error()))
		return failed
	case aloud:
		t.Logf("locksim: %s violates nothing that is required\n\n%s", path, render.Steps(position.Story.Steps))
	}
	return harmless
}

// howToReplay saves the schedules if asked to, and gives the commands for what comes next.
func howToReplay(t *testing.T, stories []*report.Story) string {
	t.Helper()
	var b strings.Builder
	paths := make([]string, len(stories))
	for i, story := range stories {
		// The name follows from the contents, so that saving never replaces another schedule.
		paths[i] = filepath.Join(directory(t), hashedName(cmp.Or(string(story.Property), "incident"), story.Schedule)+".txt")
	}
	if save, _ := strconv.ParseBool(os.Getenv(SaveVariable)); !save {
		fmt.Fprintf(&b, "Save as regression tests: %s=1 %s\n", SaveVariable, goTest(t))
	} else {
		for i, story := range stories {
			if err := schedule.Save(paths[i], story.Schedule); err != nil {
				t.Error("locksim:", err)
				return ""
			}
			fmt.Fprintln(&b, "Saved", paths[i])
		}
	}
	fmt.Fprintf(&b, "Replay one alone, in this package's directory (with dlv test, to stop in your lock):\n  %s", rerun(t, paths[0]))
	return b.String()
}

func rerun(t *testing.T, path string) string {
	return fmt.Sprintf("%s=%s %s", ReplayVariable, quote(filepath.ToSlash(path)), goTest(t))
}

func goTest(t *testing.T) string {
	parts := strings.Split(t.Name(), "/")
	for i, part := range parts {
		parts[i] = "^" + regexp.QuoteMeta(part) + "$"
	}
	command := "go test"
	if host.Patched() {
		command = "go tool " + host.PatchedCommand
	}
	return command + " -run " + quote(strings.Join(parts, "/"))
}

// quote makes one word of text for a POSIX shell.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
