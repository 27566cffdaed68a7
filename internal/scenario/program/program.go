// Package program is the scenario of the user's own code, judged by the user's own rules.
package program

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/locksim/locksim/internal/engine/probe"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// Program is the scenario.Kind. The public type of that name documents its fields.
type Program struct {
	Setup, Run func(ctx context.Context, p *sim.Process) error
	Invariants []Invariant
}

// Invariant is as the public type of that name.
type Invariant struct {
	Name  model.Property
	Holds func(ctx context.Context, p *sim.Process, effects []string) error
	AtEnd bool
}

const (
	usualLease  = 30 * time.Second // stands in for a TTL, where the code teaches no other
	longestWait = 25 * time.Hour
)

func (g Program) validate() error {
	var problems []error
	if g.Run == nil {
		problems = append(problems, errors.New("Program.Run is nil: set it to a function that runs one job"))
	}
	if n := len(g.Invariants); n == 0 {
		problems = append(problems, errors.New("Program.Invariants is empty, so there is nothing to check: add a rule that your jobs must keep"))
	} else if n > scenario.MaxProperties {
		problems = append(problems, fmt.Errorf("Program.Invariants has %d, but may have at most %d", n, scenario.MaxProperties))
	}
	for i, rule := range g.Invariants {
		switch name := string(rule.Name); {
		case strings.TrimSpace(name) == "" || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }):
			problems = append(problems, fmt.Errorf(`Program.Invariants[%d] has the name %q: give it one such as "paid-once"`, i, name))
		case slices.ContainsFunc(g.Invariants[:i], func(other Invariant) bool { return other.Name == rule.Name }):
			problems = append(problems, fmt.Errorf("Program.Invariants has two named %q", name))
		case rule.Holds == nil:
			problems = append(problems, fmt.Errorf("the invariant %q has a nil Holds", name))
		}
	}
	return errors.Join(problems...)
}

// Properties lists the names of the invariants.
func (g Program) Properties() (names []model.Property) {
	for _, rule := range g.Invariants {
		names = append(names, rule.Name)
	}
	return names
}

// Prepare implements scenario.Kind.
func (g Program) Prepare(s scenario.Settings, b scenario.Bench) (*scenario.Prepared, error) {
	if err := g.validate(); err != nil {
		return nil, err
	}
	if s.Neighbour || s.LastMoment {
		return nil, fmt.Errorf("%w: a program chooses its own resources, and how long it holds them", scenario.ErrNotNeeded)
	}
	if s.Long && g.Setup == nil {
		return nil, fmt.Errorf("%w: the program has no Setup that could grow old", scenario.ErrNotNeeded)
	}
	s.Require = g.Properties()
	p, err := s.Start(b, s.Require, 2, scenario.Epoch, nil)
	if err != nil {
		return nil, err
	}
	w := &p.World
	setTimes(p, nil)
	seen, err := probe.Once(b.Prober, "program", func() (measured, error) { return g.measure(b, *w) })
	if err != nil {
		return nil, err
	}
	load := seen.workload
	if s.Long {
		load.longestDelay = scenario.JustPast(max(24*time.Hour, seen.setup[0].longestExpiry())).Round(process.Resolution)
	}
	load.install(w)
	seen.setup.install(p, load.rules)
	setTimes(p, seen.waits, b.LearnedExpiries()...)
	b.KeepPatience(p)
	p.Bounds.Rounds, p.Bounds.Servers, p.Lane = w.Rounds, max(1, s.Servers), "effects"
	p.Sightings = []scenario.Sighting{
		sawAction:  {What: "a job changed something", Warning: "no job ever had an effect, or changed anything on a server", Tests: s.Require},
		sawSuccess: {What: "a job succeeded", Warning: "every job returns an error, even with no fault: " + seen.loneError, Tests: s.Require},
	}
	p.Hang = ". Give its context a timeout"
	p.Recorder = func(time.Duration) scenario.Recorder { return &recorder{lists: load.lists} }
	return p, nil
}

// setTimes is given for how long a job that stops dead can turn the next away, where no server's timer shows that.
func setTimes(p *scenario.Prepared, waits []time.Duration, expiries ...time.Duration) {
	p.SetLengths(longestWait, []time.Duration{usualLease / 2, scenario.JustPast(usualLease)}, slices.Concat(expiries, waits)...)
	p.World.IdleJump = scenario.JustPast(slices.Max(append([]time.Duration{usualLease}, waits...))).Round(process.Resolution)
	p.World.Patience = p.Patience(max(p.World.IdleJump, p.Longest())).Round(time.Second)
}
