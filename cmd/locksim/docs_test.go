package main

import (
	"os"
	"strings"
	"testing"

	"github.com/locksim/locksim/internal/testkit/doctest"
)

func TestDocsShowAStoryAndItsSchedule(t *testing.T) {
	t.Chdir(t.TempDir())
	explain := []string{"explain", "buggy/lock", "owner-release", "--faults", "pause"}
	doctest.Block(t, "README.md", "story", doctest.Fence(output(t, "", explain...)))

	output(t, "", append(explain, "--save", "story.txt")...)
	saved, err := os.ReadFile("story.txt")
	if err != nil {
		t.Fatal(err)
	}
	doctest.Block(t, "docs/cli.md", "file", doctest.Fence(string(saved)))
}

func TestDocsShowTheCommand(t *testing.T) {
	help := output(t, "", "help")
	fitsIn100Columns(t, help)
	doctest.Block(t, "docs/cli.md", "help", doctest.Fence(help[strings.Index(help, "Usage:"):]))

	turns := strings.Split(output(t, "A begins\n1\nhint\nhelp\n", "play", "buggy/lock", "--processes", "2"), "\n> ")
	doctest.Block(t, "docs/cli.md", "play", doctest.Fence("> "+strings.Join(turns[2:5], "\n> ")))
}
