// Package check makes the searches that a plan asks for, gathers what they find, and tests them against
// live runs. It deals in flags, and does not know what they mean.
package check

import (
	"errors"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/engine/probe"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/replay"
	"github.com/locksim/locksim/internal/engine/world"
)

// Target is a scenario made ready to run.
type Target struct {
	World      world.Config
	Violations world.Flags // those that call for a story
	Required   world.Flags // those of them that fail a test
	MaxStates  int         // 0 for the default
	Random     int         // if positive, that many random schedules take the place of the search
	EveryPoll  bool        // lifts the bound of world.Reductions.Polls
	Fewer      bool        // a schedule in which some processes never begin is one of the scenario's
	OwnClock   bool        // the scenario decides what the clock reads, so OtherClocks are not searched
	Asymmetric bool        // its processes and workers are not taken to be interchangeable
	// Code is equal for targets whose processes run the same code, so that their searches can share what they remember of it.
	Code string
	// Variants are further ones that the scenario wants searched.
	Variants []process.Variant
	// OnVariant, if not nil, changes what else in a world depends on its variant.
	OnVariant func(*world.Config)
	// Referee returns a second opinion on one schedule.
	Referee func() Referee
	// Covers reports whether the world's lengths already allow for a record that lives this long.
	Covers func(expiry time.Duration) bool
}

// Referee follows one schedule. It shares no state with the monitor.
type Referee interface {
	Follow(world.Observed)
	// Agrees returns an error if it differs from the flags that the monitor raised. An error that
	// wraps ErrNoOpinion only rules a proof out.
	Agrees(raised world.Flags) error
}

// ErrNoOpinion means that a Referee reached no answer.
var ErrNoOpinion = errors.New("no second opinion")

// OtherClocks are added to the epoch, which is noon, for code that reads the clock. The first lies a
// millisecond before a new second, minute, hour and day, where cutting a time down loses the most. The
// second is one that rounding moves down too.
var OtherClocks = [...]time.Duration{12*time.Hour - time.Millisecond, 7*time.Minute + 29400*time.Millisecond}

// Session runs the code of one scenario. Only one is open at a time in a program: Open waits.
type Session struct {
	*probe.Prober
	Runtime *process.Runtime
	Learned

	prepare  func(*Session) error
	prepared bool
}

// Open calls prepare, now and whenever something is learned. Unless patient, as for someone in a
// debugger, the session gives up on a process that hangs.
func Open(t *testing.T, patient bool, prepare func(*Session) error) (*Session, error) {
	rt, err := process.Open(t, patient)
	if err != nil {
		return nil, err
	}
	s := &Session{Runtime: rt, prepare: prepare, Learned: Learned{Expiries: map[string][]time.Duration{}, races: replay.SelectRaces{}}}
	s.Prober = probe.New(rt, func(w *world.World, usedServers uint32) {
		s.used |= usedServers
		s.noteExpiries(w)
	})
	if err := s.Adapt(func() error { return nil }); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close ends the session.
func (s *Session) Close() { s.Runtime.Close() }

// maxLessons is far more than there are things to learn about one piece of code.
const maxLessons = 100

// Adapt runs f, and starts again whenever something is learned that changes how the code is handled.
func (s *Session) Adapt(f func() error) error {
	for range maxLessons {
		var err error
		if !s.prepared {
			err = s.prepare(s)
		}
		if s.prepared = err == nil; s.prepared {
			err = f()
		}
		if !errors.Is(err, process.ErrLearned) {
			return err
		}
		s.Forget()
		s.prepared = false
		s.note(err)
	}
	return errors.New("the code under test keeps sending new kinds of values that differ from run to run")
}

// Reductions are those that hold for this code in a target, as far as is known.
func (s *Session) Reductions(p *Target) world.Reductions {
	kinds := map[string]bool{}
	for _, service := range p.World.Services {
		kinds[service.Name()] = true
	}
	twins := len(kinds) < len(p.World.Services)
	return p.World.Workload.Reductions().Only(world.Reductions{
		Symmetry: !s.Runtime.Named() && !s.asymmetric && !p.Asymmetric, Focus: true, Forget: !s.failedAudit,
		Merge: !s.failedAudit && twins, Twins: !s.failedAudit && twins && !s.tellsServersApart,
		Shift: !s.failedAudit && !s.readsClock, Polls: !p.EveryPoll, Unused: ^s.used,
	})
}

// Config is a target's world with some reductions.
func (s *Session) Config(p *Target, r world.Reductions, v process.Variant) world.Config {
	cfg := p.World
	cfg.Reductions, cfg.Variant = r, v
	cfg.Races, cfg.Variant.SelectRaces = s.races, v.SelectRaces || len(s.races) > 0
	if p.OnVariant != nil {
		p.OnVariant(&cfg)
	}
	return cfg
}

// InWorld calls f with a new world, and takes its processes down afterwards.
func (s *Session) InWorld(cfg world.Config, witness world.Witness, f func(*world.World) error) (err error) {
	w := probe.NewWorld(s.Runtime, cfg, witness)
	defer func() {
		if closeErr := w.Tree.Close(); err == nil {
			err = closeErr
		}
	}()
	return f(w)
}
