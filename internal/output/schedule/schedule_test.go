package schedule_test

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/output/schedule"
	"github.com/locksim/locksim/model"
)

const sample = `locksim schedule 3
subject: buggy/lock
property: no-deadlock
processes: 2
work: 3s
faults: crash
seed: 7
steps: 4

A begins
A runs SETNX
A crashes
wait  # until 31s
`

func parse(t *testing.T, text string) *schedule.Schedule {
	t.Helper()
	s, err := schedule.Parse(text)
	if err != nil {
		t.Fatalf("%v, in:\n%s", err, text)
	}
	return s
}

func TestRoundTrip(t *testing.T) {
	s := &schedule.Schedule{Subject: "buggy/lock", Property: model.NoDeadlock, Processes: 2, Work: 3 * time.Second, Faults: "crash", Seed: 7,
		Steps: []schedule.Step{{Label: "A begins", Line: 10}, {Label: "A runs SETNX", Line: 11}, {Label: "A crashes", Line: 12},
			{Label: "wait", Comment: "until\n31s", Line: 13}}}
	if got := s.String(); got != sample {
		t.Errorf("written as:\n%s", got)
	}
	s.Steps[3].Comment = ""
	if got := parse(t, sample); !reflect.DeepEqual(got, s) {
		t.Errorf("read as %+v, want %+v", got, s)
	}
}

func TestVersion1OpensForEver(t *testing.T) {
	s, err := schedule.Load("testdata/version1.txt")
	if err != nil {
		t.Fatal(err)
	}
	if s.Subject != "TestLock/three_servers#01" || s.Property != model.OwnerRelease || s.Processes != 3 ||
		s.Work != 45*time.Second || s.Seed != math.MaxUint64 || !strings.HasSuffix(s.Faults, "total=9") {
		t.Errorf("the header is read as %+v", s)
	}
	if want := (schedule.Step{Label: "wait", Line: 19}); len(s.Steps) != 25 || s.Steps[8] != want {
		t.Errorf("the steps are read as %+v", s.Steps)
	}
}

func TestFormsThatEditorsAndPeopleWrite(t *testing.T) {
	want := parse(t, sample).String()
	for name, text := range map[string]string{
		"CRLF":                strings.ReplaceAll(sample, "\n", "\r\n"),
		"byte order mark":     "\ufeff" + sample,
		"blank lines":         "\n \n" + strings.ReplaceAll(sample, "\n", "\n\t\n"),
		"no last line end":    strings.TrimSpace(sample),
		"comments":            "# from a pull request\n" + strings.ReplaceAll(sample, "\n", " # why: because\n"),
		"upper case":          strings.ToUpper(sample),
		"lower case":          strings.ToLower(sample),
		"indented and spaced": strings.NewReplacer(" ", " \t", "\n", " \n  ").Replace(sample),
		"no-break spaces":     strings.ReplaceAll(sample, " ", "\u00a0"),
		"no count of steps":   strings.Replace(sample, "steps: 4\n", "", 1),
	} {
		t.Run(name, func(t *testing.T) {
			if got := parse(t, text).String(); !strings.EqualFold(got, want) {
				t.Errorf("read as:\n%s", got)
			}
		})
	}
}

func TestDamageNamesItsLine(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{sample, "", "line 1: the file is empty"},
		{"locksim schedule 3", "hello", `line 1: "hello" is not the start of a schedule`},
		{"schedule 3", "schedule 0", "line 1: "},
		{"schedule 3", "schedule 4", "line 1: the format is version 4"},
		{"subject", "topic", `line 2: "topic" is not a field`},
		{"seed: 7", "scripts: some", `line 7: scripts is "some"`},
		{"seed: 7", "variant: sideways", `line 7: variant is "sideways"`},
		{"processes: 2", "processes: 99", `line 4: processes is "99"`},
		{"3s", "3", `line 5: work is "3"`},
		{"faults: crash", "faults: flood", `line 6: faults is "flood": unknown fault`},
		{"seed: 7", "seed: -7", `line 7: seed is "-7"`},
		{"steps: 4", "seed: 8", "line 8: seed is given twice"},
		{"A runs SETNX", "A ru", `line 11: "A ru" is not a step`},
		{"SETNX", "SETNX\x00", `line 11: "A runs SETNX\x00" is not a step`},
		{"A crashes", "<<<<<<< HEAD", "line 12: "},
		{"A crashes", "seed: 1", "line 12: "},
		{"wait  # until 31s\n", "", "line 12: the file has 3 steps, but its header says 4"},
		{sample[strings.Index(sample, "A begins"):], "", "line 9: the file ends before its first step"},
	} {
		if _, err := schedule.Parse(strings.Replace(sample, c.old, c.new, 1)); err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("with %q for %q the error is %v, want %s", c.new, c.old, err, c.want)
		}
	}
}

func TestSaveMakesTheDirectoryAndLeavesOneFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "story.txt")
	for _, text := range []string{"an older file", sample} {
		if err := schedule.Save(path, text); err != nil {
			t.Fatal(err)
		}
	}
	if s, err := schedule.Load(path); err != nil || len(s.Steps) != 4 {
		t.Errorf("Load gives %+v, %v", s, err)
	}
	if entries, err := os.ReadDir(filepath.Dir(path)); err != nil || len(entries) != 1 {
		t.Errorf("the directory holds %v, %v", entries, err)
	}
}

func TestReplayCommandSurvivesAShell(t *testing.T) {
	for path, want := range map[string]string{
		"out/story.txt": "locksim replay out/story.txt",
		"-x.txt":        "locksim replay ./-x.txt",
		"it's $5.txt":   `locksim replay 'it'\''s $5.txt'`,
	} {
		if got := schedule.ReplayCommand(path); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestPassAndScriptsAreKept(t *testing.T) {
	s := parse(t, parse(t, "locksim schedule 3\nPass: Outage\nScripts: Loaded\nA begins").String())
	if s.Pass != "outage" || s.Scripts != schedule.ScriptsLoaded {
		t.Errorf("read as %+v", s)
	}
}

func TestALengthMayBeWrittenInAnyUnit(t *testing.T) {
	for label, want := range map[string]bool{"A pauses 60s": true, "a PAUSES 1M": true, "A pauses 60000ms": true, "A pauses 61s": false, "B pauses 1m": false} {
		if got := schedule.Same("A pauses 1m0s", label); got != want {
			t.Errorf("for %q, Same is %v", label, got)
		}
	}
}

func TestAHugeFileIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "huge.txt")
	if err := errors.Join(schedule.Save(path, sample), os.Truncate(path, 100<<20)); err != nil {
		t.Fatal(err)
	}
	if _, err := schedule.Load(path); err == nil || !strings.Contains(err.Error(), "larger than 4 MB") {
		t.Errorf("the error is %v", err)
	}
}
