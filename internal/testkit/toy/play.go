package toy

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/fault"
)

// Transcript is what came of one schedule.
type Transcript struct {
	Said    string // what the jobs said, as in "0s A: hello; 5s B: bye". The second worker of A is A2
	Records string // at the end
	Flags   world.Flags
	Spent   fault.Tally
}

type listener struct{ lines []string }

func (*listener) Row(*world.State, world.Row) {}

func (l *listener) Event(_ *world.State, o world.Observed) {
	if o.Kind != world.Noted || o.Note != said {
		return
	}
	who := process.Name(int(o.Process))
	if o.Worker > 0 {
		who += fmt.Sprint(o.Worker + 1)
	}
	l.lines = append(l.lines, fmt.Sprintf("%v %s: %s", o.At, who, o.Text))
}

// Play takes the steps with these labels, and then lets the schedule take its course: no further
// fault strikes, no late request lands, and only a timetable begins rounds.
func Play(t *testing.T, cfg world.Config, labels ...string) (result Transcript) {
	t.Helper()
	cfg.Narrate = true
	_, timed := cfg.Workload.(world.Scheduled)
	var heard listener
	In(t, cfg, &heard, func(w *world.World) {
		s := w.Start()
		for step := 0; !s.Over() || step < len(labels); step++ {
			choices := Choices(t, w, s)
			open := w.At(s).Labels(choices)
			at := slices.IndexFunc(choices, func(c world.Choice) bool {
				return !c.Costs() && c.Move != world.Land && (c.Move != world.Begin || timed)
			})
			if step < len(labels) {
				at = slices.Index(open, labels[step])
			}
			if at < 0 {
				t.Fatalf("step %d of %q is not among %q", step+1, labels, open)
			}
			result.Flags |= Step(t, w, s, choices[at])
		}
		result.Records, result.Spent = Records(w.At(s)), s.Spent()
	})
	result.Said = strings.Join(heard.lines, "; ")
	return result
}

// Choices is World.Choices, which must not fail.
func Choices(t *testing.T, w *world.World, s *world.State) []world.Choice {
	choices, err := w.Choices(s, nil)
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
	return choices
}

// Step is World.Step, which must not fail.
func Step(t *testing.T, w *world.World, s *world.State, c world.Choice) world.Flags {
	flags, err := w.Step(s, c)
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
	return flags
}

// Every takes each step of each schedule, and tells visit the steps so far and the flags of the last.
// It merges no states, so a search can be compared with it.
func Every(t *testing.T, w *world.World, visit func(path []world.Choice, flags world.Flags)) {
	var from func(*world.State, []world.Choice)
	from = func(s *world.State, before []world.Choice) {
		for _, c := range Choices(t, w, s) {
			next, path := new(world.State).Set(s), append(slices.Clip(before), c)
			visit(path, Step(t, w, next, c))
			from(next, path)
		}
	}
	from(w.Start(), nil)
}
