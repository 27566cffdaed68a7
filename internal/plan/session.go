// Package plan is the table of passes that make up a check, and runs them. A pass is a few small
// exhaustive searches, and varies one thing that ordinary production varies.
package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/locksim/locksim/internal/engine/check"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/scenario"
)

// Session holds one scenario ready to run. Only one is open at a time in a program: Open waits.
type Session struct {
	*check.Session
	Scenario scenario.Scenario
	// Main is the scenario as the user wrote it. It is made anew whenever something is learned about the code.
	Main *scenario.Prepared

	redis    wire.Service
	prepared map[string]*scenario.Prepared // by pass
}

// Open checks the scenario. The error says why it cannot be run. Unless patient, as for someone in a
// debugger, the session gives up on a process that hangs.
func Open(t *testing.T, sc scenario.Scenario, redis wire.Service, patient bool) (*Session, error) {
	for _, name := range sc.Skip {
		if !slices.Contains(Names(), name) {
			return nil, fmt.Errorf("Search.Skip has %q, which is not a pass; choose from %s", name, strings.Join(Names(), ", "))
		}
	}
	s := &Session{Scenario: sc, redis: redis}
	var err error
	s.Session, err = check.Open(t, patient, s.prepareMain)
	return s, err
}

func (s *Session) prepareMain(engine *check.Session) (err error) {
	s.Session, s.prepared = engine, map[string]*scenario.Prepared{}
	if s.Main, err = s.prepare(s.Scenario.Settings); err != nil {
		return err
	}
	return s.Main.CheckSupport(s.Uses)
}

func (s *Session) prepare(settings scenario.Settings) (*scenario.Prepared, error) {
	p, err := s.Scenario.Prepare(settings, scenario.Bench{Session: s.Session, Redis: s.redis})
	if err != nil {
		return nil, err
	}
	w := p.World
	p.Code = fmt.Sprint(w.Processes, w.Workers, w.Rounds, settings.Long, settings.Neighbour, settings.LastMoment, settings.TimeToNotice)
	return p, nil
}

// Prepared returns the scenario as a pass has it. The name "" stands for the scenario as it was written.
// The error wraps scenario.ErrNotNeeded if the scenario has no such pass. It is for use inside Adapt.
func (s *Session) Prepared(name string) (*scenario.Prepared, error) {
	at := slices.IndexFunc(passes, func(p pass) bool { return p.name == name })
	switch {
	case name != "" && !slices.Contains(Names(), name):
		return nil, fmt.Errorf("there is no pass %q; choose from %s", name, strings.Join(Names(), ", "))
	case at < 0 || passes[at].vary == nil:
		return s.Main, nil
	case slices.Contains(s.Scenario.Skip, name):
		return nil, fmt.Errorf("the pass %q is %w: Search.Skip leaves it out", name, scenario.ErrNotNeeded)
	case s.prepared[name] != nil:
		return s.prepared[name], nil
	}
	settings := s.Scenario.Settings
	passes[at].vary(s, &settings)
	p, err := s.prepare(settings)
	if err != nil {
		return nil, err
	}
	p.Asymmetric = p.World.Workers > s.Main.World.Workers // only the workers of Main are tested for symmetry
	s.prepared[name] = p
	return p, nil
}
