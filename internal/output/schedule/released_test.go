package schedule_test

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/locksim/locksim/internal/cli/play"
	"github.com/locksim/locksim/internal/output/schedule"
)

// storyLine is a step of a story, which begins with its time.
var storyLine = regexp.MustCompile(`(?m)^   \d.*$`)

// However the world grows, a schedule that a release saved must lead where it led then.
func TestReleasedSchedulesStillTellTheirViolation(t *testing.T) {
	for version, count := range map[int]int{1: 162, 2: 274} {
		archive, err := txtar.ParseFile(fmt.Sprintf("testdata/format%d.txtar", version))
		if err != nil {
			t.Fatal(err)
		}
		if len(archive.Files) != count {
			t.Fatalf("format %d has %d schedules: some were added or lost", version, len(archive.Files))
		}
		for _, file := range archive.Files {
			t.Run(fmt.Sprint(version, "/", file.Name), func(t *testing.T) { replayReleased(t, path.Base(file.Name), string(file.Data)) })
		}
	}
}

func replayReleased(t *testing.T, property, text string) {
	// The migrated schedule must also survive being saved in today's format.
	saved := parse(t, parse(t, text).String())
	story, err := play.Replay(t, saved)
	if err != nil || !strings.HasPrefix(story, property+" is violated") {
		t.Fatalf("the replay's error is %v, and it tells:\n%s", err, story)
	}
	// What follows the end of a schedule, such as a newcomer's calls, is not saved in it.
	if last := saved.Steps[len(saved.Steps)-1].Label; last == "end" || last == "newcomer" {
		return
	}
	// A step's wording may change, but not when it is taken or by whom.
	_, released, _ := strings.Cut(text, "# ends: ")
	want := strings.Fields(strings.Join(strings.Split(released, " | ")[:2], " "))
	lines := storyLine.FindAllString(story, -1)
	got := strings.Fields(lines[len(lines)-1])
	got[1], _, _ = strings.Cut(got[1], ".") // a worker's number
	if !slices.Equal(got[:len(want)], want) {
		t.Errorf("the story ended with %s, and now is:\n%s", strings.TrimSpace(released), story)
	}
}

func TestOlderFormatsGetTheirScripts(t *testing.T) {
	for file, want := range map[string]string{
		"1\nredis restarts": schedule.ScriptsKept, "2\nA runs EVAL": schedule.ScriptsKept,
		"2\nredis restarts": schedule.ScriptsLoaded, "2\nA runs EVALSHA": schedule.ScriptsLoaded, "3\nA runs EVALSHA": "",
	} {
		if s := parse(t, fmt.Sprint("locksim schedule ", file)); s.Scripts != want {
			t.Errorf("in format %s the scripts are %q, want %q", file, s.Scripts, want)
		}
	}
}
