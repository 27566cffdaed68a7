package world_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/internal/testkit/toy"
)

// calling sends the commands in turn, and says each answer.
func calling(commands ...string) toy.Job {
	return func(ctx context.Context, p *process.Process, _ process.Job) {
		ctx = p.Cancellable(ctx)
		for _, command := range commands {
			toy.Say(p, toy.Call(ctx, p, command))
		}
	}
}

// keeping has the server keep a record for its session, and looks at it ten seconds later.
func keeping(ctx context.Context, p *process.Process, _ process.Job) {
	link := p.Link(0, toy.Timeout)
	toy.Say(p, toy.Text(link.Call(ctx, wire.Command{"KEEP", "k"})))
	time.Sleep(10 * time.Second)
	toy.Say(p, toy.Text(link.Call(ctx, wire.Command{"GET", "k"})))
}

// connecting says something first, which must be heard once however the rest goes.
func connecting(ctx context.Context, p *process.Process, _ process.Job) {
	if toy.Say(p, "dials"); p.Fails(0, "connect") {
		toy.Say(p, "refused")
	} else {
		toy.Call(ctx, p, "ADD n")
	}
}

func readingClocks(ctx context.Context, p *process.Process, _ process.Job) {
	toy.Say(p, "mine "+time.Now().UTC().Format(time.TimeOnly))
	toy.Say(p, "server's "+toy.Call(ctx, p, "TIME"))
}

// insisting tries again at once, until it gets through.
func insisting(ctx context.Context, p *process.Process, _ process.Job) {
	for ctx.Err() == nil {
		if answer := toy.Call(ctx, p, "ADD n"); answer == "1" {
			toy.Say(p, answer)
			return
		}
	}
}

func impatient(ctx context.Context, p *process.Process, _ process.Job) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	toy.Say(p, toy.Call(ctx, p, "ADD n"))
}

func onTheMinute(_ context.Context, p *process.Process, _ process.Job) {
	time.Sleep(time.Until(time.Now().Truncate(time.Minute).Add(time.Minute)))
	toy.Say(p, time.Now().UTC().Format(time.TimeOnly))
}

var adding = calling("ADD n", "GET n")

// faultCases has a schedule for each way in which each fault strikes. Steps are separated by commas.
var faultCases = []struct {
	fault                fault.Kind
	job                  toy.Job
	steps, said, records string
}{
	{fault.Crash, adding, "A begins, A runs ADD, A crashes", "0s A: 1", "n=1"},
	{fault.Crash, keeping, "A begins, A runs KEEP, A crashes", "0s A: 1", ""},

	{fault.Pause, adding, "A begins, A pauses 7s, B begins, B runs ADD", "0s B: 1; 0s B: 1; 7s A: 2; 7s A: 2", "n=2"},
	{fault.Pause, adding, "A begins, A pauses 7s after ADD, B begins, B runs ADD", "0s B: 2; 0s B: 2; 7s A: 1; 7s A: 2", "n=2"},
	{fault.Pause, readingClocks, "A begins after a pause of 7s", "7s A: mine 12:00:07; 7s A: server's 12:00:07", ""},

	{fault.LostReply, adding, "A begins, A loses the reply to ADD", "5s A: i/o timeout; 5s A: 1", "n=1"},

	{fault.LateRequest, adding, "A begins, A delays ADD", "5s A: i/o timeout; 5s A: 0", ""},
	{fault.LateRequest, adding, "A begins, A delays ADD, wait, A wakes, A runs GET, A lands late ADD", "5s A: i/o timeout; 5s A: 0", "n=1"},

	{fault.Partition, adding, "A begins, A is cut off from toy for 7s, B begins, B runs ADD", "0s B: 1; 0s B: 1; 7s A: 2; 7s A: 2", "n=2"},
	{fault.Partition, adding, "A begins, A is cut off from toy for 7s after ADD, B begins, B runs ADD", "0s B: 2; 0s B: 2; 7s A: 1; 7s A: 2", "n=2"},

	{fault.Skew, readingClocks, "A begins and its clock is 7s ahead", "0s A: mine 12:00:07; 0s A: server's 12:00:00", ""},
	{fault.Skew, readingClocks, "A begins and its clock is 7s behind", "0s A: mine 11:59:53; 0s A: server's 12:00:00", ""},

	{fault.Restart, adding, "A begins, A runs ADD, toy restarts", "0s A: 1; 0s A: 0", ""},
	{fault.Restart, keeping, "A begins, A runs KEEP, toy restarts", "0s A: 1; 10s A: connection is broken", ""},

	{fault.Failover, calling("ADD n", "ADD n", "GET n"), "A begins, A runs ADD, toy stalls its replica, A runs ADD, toy fails over", "0s A: 1; 0s A: 2; 0s A: 1", "n=1"},
	{fault.Failover, adding, "A begins, toy stalls its replica, A runs ADD, A runs GET", "0s A: 1; 0s A: 1", "n=1"},

	{fault.ClockJump, readingClocks, "A begins, toy jumps 7s", "0s A: mine 12:00:00; 0s A: server's 12:00:07", ""},

	{fault.FailedCall, adding, "A begins, A fails to send ADD", "0s A: connection refused; 0s A: 0", ""},
	{fault.FailedCall, adding, "A begins, A fails after ADD", "0s A: no answer; 0s A: 1", "n=1"},
	{fault.FailedCall, connecting, "A begins, A cannot connect with toy", "0s A: dials; 0s A: refused", ""},
	{fault.FailedCall, keeping, "A begins, A runs KEEP, wait, A gets an error for GET", "0s A: 1; 10s A: rejected", "k=1"},

	{fault.Cancel, adding, "A begins, A is cancelled", "0s A: context canceled; 0s A: context canceled", "n=1"},
	{fault.Cancel, adding, "A begins, A is cancelled before ADD", "0s A: context canceled; 0s A: context canceled", ""},

	{fault.Disconnect, keeping, "A begins, A runs KEEP, A is dropped by toy", "0s A: 1; 10s A: connection is broken", ""},
	{fault.Disconnect, adding, "A begins, A is dropped by toy", "0s A: connection is broken; 0s A: 0", ""},
	{fault.Disconnect, keeping, "A begins, A is dropped by toy on the reply to KEEP", "0s A: 1; 10s A: connection is broken", ""},
	{fault.Disconnect, adding, "A begins, A is dropped by toy after ADD", "0s A: connection is broken; 0s A: 1", "n=1"},

	{fault.Outage, adding, "A begins, A is shut out of toy for 7s, B begins, B runs ADD", "0s A: connection is broken; 0s B: 1; 0s A: connection refused; 0s B: 1", "n=1"},
	{fault.Outage, adding, "A begins, A is shut out of toy for 7s after ADD", "0s A: connection is broken; 0s A: connection refused", "n=1"},
	{fault.Outage, keeping, "A begins, A runs KEEP, A is shut out of toy for 7s", "0s A: 1; 10s A: connection is broken", ""},
	{fault.Outage, insisting, "A begins, A is shut out of toy for 7s", "7s A: 1", "n=1"},

	{fault.Refusal, adding, "A begins, A is refused ADD", "0s A: read-only; 0s A: 0", ""},

	{fault.Slow, adding, "A begins, A is slow to send ADD, B begins, B runs ADD", "0s B: 1; 0s B: 1; 5s A: 2; 5s A: 2", "n=2"},
	{fault.Slow, adding, "A begins, A gets a slow reply to ADD, B begins, B runs ADD", "0s B: 2; 0s B: 2; 5s A: 1; 5s A: 2", "n=2"},
	{fault.Slow, impatient, "A begins, A gets a slow reply to ADD", "1.999s A: 1", "n=1"},

	{fault.Drift, onTheMinute, "A begins, A will wake early", "59.999s A: 12:00:59", ""},
}

func TestEachFaultDoesWhatItsHelpSays(t *testing.T) {
	for kind := range fault.Kinds {
		row := kind.Row()
		t.Run(row.Name, func(t *testing.T) {
			tried := false
			for _, c := range faultCases {
				if c.fault != kind {
					continue
				}
				tried = true
				cfg := toy.Config(2, c.job, c.fault)
				want := toy.Transcript{Said: c.said, Records: c.records, Spent: cfg.Budget.Most}
				if got := toy.Play(t, cfg, strings.Split(c.steps, ", ")...); got != want {
					t.Errorf("%s, but %q gives\n%+v, want\n%+v", row.Help, c.steps, got, want)
				}
			}
			if !tried {
				t.Errorf("no schedule shows that %s", row.Help)
			}
		})
	}
}

func TestNoScheduleOverspends(t *testing.T) {
	for kind := range fault.Kinds {
		f := kind
		other := (f + 1) % fault.Kinds
		job := func(ctx context.Context, p *process.Process, j process.Job) {
			if calling("ADD n", "ADD n")(ctx, p, j); f == fault.Drift || other == fault.Drift {
				onTheMinute(ctx, p, j)
			}
		}
		cfg := toy.Config(1, job, f, other, other)
		cfg.Budget.Total = 2
		var most fault.Tally
		toy.In(t, cfg, nil, func(w *world.World) {
			eachState(t, w, w.Start(), func(s *world.State, _ []world.Choice) {
				for k, n := range s.Spent() {
					most[k] = max(most[k], n)
				}
				if s.Faults() > 2 || s.Faults() != s.Spent().Sum() {
					t.Fatalf("a state counts %d faults, and has spent %v", s.Faults(), s.Spent())
				}
			})
		})
		if most[f] != 1 || most[other] == 0 || most.Sum() != int(most[f]+most[other]) {
			t.Errorf("with one %v and two %v allowed, the most that strike are %v", f, other, most)
		}
	}
}

// plain is a server that takes none of the optional faults.
type plain struct{ wire.Server }

func (plain) Actions() []wire.Action { return nil }

func (p plain) Apply(in wire.Input) (wire.Outcome, error) {
	outcome, err := p.Server.Apply(in)
	outcome.Next = plain{outcome.Next}
	return outcome, err
}

func TestNoFaultStrikesAServerThatLacksIt(t *testing.T) {
	cfg := toy.Config(1, adding, fault.Restart, fault.Failover, fault.ClockJump)
	cfg.Servers[0].Start = plain{cfg.Servers[0].Start}
	toy.In(t, cfg, nil, func(w *world.World) {
		eachState(t, w, w.Start(), func(s *world.State, choices []world.Choice) {
			if slices.ContainsFunc(choices, world.Choice.Costs) {
				t.Fatalf("it offers %q", w.At(s).Labels(choices))
			}
		})
	})
}

// eachState visits s and all that can follow it.
func eachState(t *testing.T, w *world.World, s *world.State, visit func(*world.State, []world.Choice)) {
	choices := toy.Choices(t, w, s)
	visit(s, choices)
	for _, c := range choices {
		next := new(world.State).Set(s)
		toy.Step(t, w, next, c)
		eachState(t, w, next, visit)
	}
}
