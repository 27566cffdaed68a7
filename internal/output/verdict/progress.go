package verdict

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/output/render"
	"github.com/locksim/locksim/internal/output/reporter"
)

const progressInterval = 5 * time.Second

// LogProgress returns a function that now and then says how far a check has come.
func LogProgress(t *testing.T) func(reporter.Progress) {
	start, next := time.Now(), progressInterval
	return func(p reporter.Progress) {
		elapsed := time.Since(start)
		if elapsed < next {
			return
		}
		next = elapsed + progressInterval
		line := fmt.Sprintf("after %v, %s", elapsed.Round(time.Second), Progress(p))
		if testing.Verbose() {
			t.Log("locksim:", line)
		} else { // without -v, a test's log is held back until it has failed
			fmt.Fprintf(os.Stderr, "locksim: %s: %s\n", render.Printable(t.Name()), line)
		}
	}
}

// Progress says which pass a check is in, how many are left, and how much has been searched.
func Progress(p reporter.Progress) string {
	switch {
	case p.Schedules > 0:
		return fmt.Sprint(p.Schedules, " random schedules")
	case p.Pass == "":
		return fmt.Sprint(p.States, " states")
	case p.PassesLeft == 0:
		return fmt.Sprintf("in the last pass (%s), %d states", p.Pass, p.States)
	}
	return fmt.Sprintf("in the pass %s, with at most %d more to come, %d states", p.Pass, p.PassesLeft, p.States)
}
