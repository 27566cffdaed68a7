// Package toy is the least that the engine can run: a server of counters, a workload, and a monitor
// that raises whichever flags the jobs name. The engine's own tests use it, so that they depend on no
// real server and no real scenario. It is also the shortest example of each seam.
package toy

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/engine/probe"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/fault"
)

// The durations of a toy world.
const (
	Timeout  = 5 * time.Second // for a lost reply
	Length   = 7 * time.Second // of a fault
	Patience = time.Minute
)

// Epoch is what the clocks read at the start.
var Epoch = time.Date(2025, time.January, 1, 12, 0, 0, 0, time.UTC)

// Job is the code that every process runs.
type Job = func(ctx context.Context, p *process.Process, job process.Job)

// Config is a world of one server, and processes that each run the job once. A fault that is listed
// twice may strike twice.
func Config(processes int, job Job, faults ...fault.Kind) world.Config {
	start, _ := Service{}.Start(Epoch) // it never fails
	cfg := world.Config{
		Setup:   process.Setup{Run: job, Processes: processes, Workers: 1, Services: []wire.Service{Service{}}, Epoch: Epoch, Patience: Patience},
		Servers: []world.Server{{Name: Service{}.Name(), Start: start}}, Workload: Workload{}, Monitor: Monitor{},
		Lengths: []time.Duration{Length}, Rounds: 1, Budget: world.Budget{Total: len(faults)},
	}
	for _, f := range faults {
		cfg.Budget.Most[f]++
	}
	return cfg
}

// In calls f with a new world, which it takes down afterwards. Calls must not be nested.
func In(t *testing.T, cfg world.Config, witness world.Witness, f func(*world.World)) {
	t.Helper()
	rt, err := process.Open(t, true)
	if err != nil {
		t.Fatal(err)
	}
	defer rt.Close()
	w := probe.NewWorld(rt, cfg, witness)
	defer func() {
		if err := w.Tree.Close(); err != nil {
			t.Error(err)
		}
	}()
	f(w)
}

// Call sends a command, such as "ADD n", on a connection of its own. It returns the answer, or the
// text of the error.
func Call(ctx context.Context, p *process.Process, command string) string {
	link := p.Link(0, Timeout)
	defer link.Close()
	return Text(link.Call(ctx, strings.Fields(command)))
}

// Text is that of the value, or else of the error.
func Text(value wire.Value, err error) string {
	if err != nil {
		return err.Error()
	}
	return value.Text
}

// The kinds of Note.
const (
	said uint8 = iota + 1
	raised
)

// Say adds a line to the transcript of a Play.
func Say(p *process.Process, text string) { p.Note(process.Note{Kind: said, Text: text}) }

// Raise has the monitor raise flags.
func Raise(p *process.Process, flags world.Flags) {
	p.Note(process.Note{Kind: raised, Value: int64(flags)})
}

// Records describes what the first server holds, as in "a=1 b=2".
func Records(m world.Moment) string {
	var texts []string
	for _, e := range m.Entries(0) {
		texts = append(texts, fmt.Sprint(e.Name, "=", e.Value))
	}
	return strings.Join(texts, " ")
}
