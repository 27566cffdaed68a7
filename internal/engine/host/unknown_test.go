package host_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/engine/host"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

func TestOnAnUnknownGoNothingIsProved(t *testing.T) {
	host.PretendUnknownGo(t)
	atMost := func(n int) func(context.Context, *sim.Process, []string) error {
		return func(_ context.Context, _ *sim.Process, effects []string) error {
			if len(effects) > n {
				return errors.New("too many")
			}
			return nil
		}
	}
	r := locksim.Explore(t, locksim.Program{Processes: 2, Faults: &sim.Faults{Pauses: 1},
		Invariants: []locksim.Invariant{{Name: "once", Holds: atMost(1)}, {Name: "twice", Holds: atMost(2)}},
		Run: func(_ context.Context, p *sim.Process) error {
			time.Sleep(time.Second)
			p.Effect("pays")
			return nil
		}})
	text := strings.Join(strings.Fields(r.String()), " ")
	if r.Verdict("once") != model.Violated || r.Verdict("twice") != model.NotFound || !strings.Contains(text, runtime.Version()) || strings.Contains(text, "frozen") {
		t.Errorf("want once violated, twice not-found for the release of Go, and no claim about timers:\n%s", r)
	}
}
