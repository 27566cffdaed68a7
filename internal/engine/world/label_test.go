package world_test

import (
	"context"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/internal/testkit/toy"
)

// varied does one of each thing that a label can name, on two servers.
func varied(ctx context.Context, p *process.Process, _ process.Job) {
	ctx = p.Cancellable(ctx)
	if p.Fails(1, "connect") {
		return
	}
	link := p.Link(1, toy.Timeout)
	defer link.Close()
	_, _ = link.Call(ctx, wire.Command{"KEEP", "k"}) // it goes on whatever the answer
	_, _ = link.Call(ctx, wire.Command{"GET", "k"})
	toy.Call(ctx, p, "TOSS")
	toy.Call(ctx, p, "NEXT n")
	p.Effect("paid")
}

// A label that the grammar refuses would be saved in a schedule that cannot be read again.
func TestEveryLabelFitsTheGrammar(t *testing.T) {
	grammar := regexp.MustCompile(`(?i)^` + world.Grammar(toy.Openings) + `$`)
	moves, ways := map[world.Move]bool{}, map[world.Way]bool{}
	try := func(cfg world.Config) {
		start := cfg.Servers[0].Start
		cfg.Services, cfg.Servers = slices.Repeat(cfg.Services, 2), []world.Server{{Name: "toy1", Start: start}, {Name: "toy2", Start: start}}
		cfg.Narrate, cfg.Lengths = true, []time.Duration{300 * time.Microsecond, 6500 * time.Millisecond}
		toy.In(t, cfg, nil, func(w *world.World) {
			eachState(t, w, w.Start(), func(s *world.State, choices []world.Choice) {
				labels := w.At(s).Labels(choices)
				for i, label := range labels {
					moves[choices[i].Move], ways[choices[i].Way] = true, true
					if !grammar.MatchString(label) || slices.Index(labels, label) != i {
						t.Fatalf("%q does not fit, or stands twice in %q", label, labels)
					}
				}
			})
		})
	}
	for kind := range fault.Kinds {
		cfg := toy.Config(1, varied, kind)
		cfg.Workload = toy.Workload{Early: true}
		try(cfg)
		cfg.Workload = toy.Timetable{Workload: toy.Workload{Until: toy.Period + time.Second}}
		try(cfg)
		cfg = toy.Config(1, calling("ADD n"), kind)
		cfg.Workers = 2
		try(cfg)
	}
	frozen := toy.Config(1, keeping, fault.Pause)
	frozen.Variant.Frozen = true
	try(frozen)
	try(toy.Config(1, onTheMinute, fault.Drift))
	if len(moves) != int(world.Strike)+1 || len(ways) != world.Ways() {
		t.Errorf("only the moves %v and the ways %v of %d were offered", moves, ways, world.Ways())
	}
	for _, label := range []string{"", "A", "A runs", "A pauses soon", "AB crashes", "A crashes twice"} {
		if grammar.MatchString(label) {
			t.Errorf("%q fits", label)
		}
	}
}
