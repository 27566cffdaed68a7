// Package check takes a world to an outcome: it has it searched, small cases first, and tests the
// search against live runs. It deals in flags, and does not know what they mean.
package check

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/engine/probe"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/replay"
	"github.com/locksim/locksim/internal/engine/world"
)

// Plan is a scenario made ready to run.
type Plan struct {
	World      world.Config
	Violations world.Flags // those that call for a story
	Required   world.Flags // those of them that fail a test
	MaxStates  int         // 0 for the default
	Random     int         // if positive, that many random schedules take the place of the search
	EveryPoll  bool        // lifts the bound of world.Reductions.Polls
	Fewer      bool        // a schedule in which some processes never begin is one of the scenario's
	OwnClock   bool        // the scenario decides what the clock reads, so OtherClocks are not searched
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

// Session holds one scenario ready to run. Only one is open at a time in a program: Open waits.
type Session struct {
	*probe.Prober
	Runtime *process.Runtime
	Plan    *Plan
	// Expiries gives the lives of the records that each place in the code has been seen to write.
	Expiries map[string][]time.Duration

	prepare func(*Session) (*Plan, error)
	// What has been learned about the code.
	asymmetric bool // it matters which process has which random values, or the later clock
	readsClock bool
	beat       int8 // as in world.Reductions
	tosses     replay.SelectRaces
	used       uint32 // a bit for each server
	caughtOut  bool   // a reduction that rests on an assumption has failed its audit
}

// Open calls prepare, now and whenever something is learned. Unless patient, as for someone in a
// debugger, the session gives up on a process that hangs.
func Open(t *testing.T, patient bool, prepare func(*Session) (*Plan, error)) (*Session, error) {
	rt, err := process.Open(t, patient)
	if err != nil {
		return nil, err
	}
	s := &Session{Runtime: rt, prepare: prepare, Expiries: map[string][]time.Duration{}, tosses: replay.SelectRaces{}}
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
func (s *Session) Adapt(f func() error) (err error) {
	for range maxLessons {
		if err = nil; s.Plan == nil {
			s.Plan, err = s.prepare(s)
		}
		if err == nil {
			err = f()
		}
		if !errors.Is(err, process.ErrLearned) {
			return err
		}
		s.Forget()
		s.Plan, s.readsClock = nil, s.readsClock || errors.Is(err, replay.ErrReadsClock)
		if first, ok := errors.AsType[*world.FirstUseError](err); ok {
			s.used |= 1 << first.Server
		}
	}
	return errors.New("the code under test keeps sending new kinds of values that differ from run to run")
}

// maxExpiries is the most that one place teaches, or an expiry that depends on the length of a fault
// would teach new lengths for ever.
const maxExpiries = 3

// noteExpiries returns those that were not known. A place with too many is taken to compute them, as
// from a deadline: it teaches the longest, and only at first sight.
func (s *Session) noteExpiries(w *world.World) (fresh []time.Duration) {
	for place, seen := range w.Servers.Expiries() {
		known := s.Expiries[place]
		unknown := slices.DeleteFunc(slices.Clone(seen), func(expiry time.Duration) bool { return slices.Contains(known, expiry) })
		if len(known)+len(unknown) > maxExpiries {
			if len(known) > 0 {
				continue
			}
			unknown = unknown[len(unknown)-1:]
		}
		s.Expiries[place], fresh = append(known, unknown...), append(fresh, unknown...)
	}
	return fresh
}

// Reductions are those that hold for this code, as far as is known.
func (s *Session) Reductions() world.Reductions {
	return s.Plan.World.Workload.Reductions().Only(world.Reductions{
		Symmetry: !s.Runtime.Named() && !s.asymmetric, Focus: true, Forget: !s.caughtOut,
		Merge: !s.caughtOut && len(s.Plan.World.Servers) > 1 && s.Plan.World.Services[1] == s.Plan.World.Services[0],
		Shift: !s.caughtOut && !s.readsClock, Polls: !s.Plan.EveryPoll, PollOrder: s.beat, Unused: ^s.used,
	})
}

// Uses reports whether the code has been seen to send anything to a server.
func (s *Session) Uses(server int) bool { return s.used&(1<<server) != 0 }

// Config is the plan's world with some reductions.
func (s *Session) Config(r world.Reductions, v process.Variant) world.Config {
	cfg := s.Plan.World
	cfg.Reductions, cfg.Variant = r, v
	cfg.Races, cfg.Variant.Tosses = s.tosses, v.Tosses || len(s.tosses) > 0
	if s.Plan.OnVariant != nil {
		s.Plan.OnVariant(&cfg)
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
