// Package reporter takes a scenario to its report: it has the engine search it, and tells the stories
// by running their schedules live.
package reporter

import (
	"context"
	"testing"

	"github.com/locksim/locksim/internal/engine/check"
	"github.com/locksim/locksim/internal/output/report"
	"github.com/locksim/locksim/internal/plan"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/internal/server/redisd"
)

// Options are the settings that are not part of a scenario.
type Options struct {
	Subject  string
	Brief    bool           // only verdicts are wanted: stories are confirmed, but not shortened
	Hurry    bool           // stop soon after a required property is found violated
	Patient  bool           // never give up on a process that hangs: someone may be in a debugger
	Progress func(Progress) // optional; called often, from the goroutine that searches
}

// Progress is how far a search has come.
type Progress = check.Progress

// Session holds one scenario ready to run. Only one is open at a time in a program: Open waits.
type Session struct {
	engine  *plan.Session
	options Options
	redis   *redisd.Host
}

// Open checks the scenario. The error says why it cannot be run.
func Open(t *testing.T, sc scenario.Scenario, options Options) (_ *Session, err error) {
	s := &Session{options: options, redis: redisd.New()}
	if s.engine, err = plan.Open(t, sc, s.redis, options.Patient); err != nil {
		s.redis.Close()
		return nil, err
	}
	return s, nil
}

// Close ends the session.
func (s *Session) Close() {
	s.redis.Close()
	s.engine.Close()
}

// Explore gives a verdict on every property. If ctx ends, it reports on what it has covered.
func (s *Session) Explore(ctx context.Context) (r *report.Report, err error) {
	err = s.engine.Adapt(func() error {
		outcome, err := s.engine.Explore(ctx, check.Options{Brief: s.options.Brief, Hurry: s.options.Hurry, Progress: s.options.Progress})
		if err == nil {
			r, err = s.report(outcome)
		}
		return err
	})
	return r, err
}

// Explore is Open, Session.Explore and Close.
func Explore(ctx context.Context, t *testing.T, sc scenario.Scenario, options Options) (*report.Report, error) {
	s, err := Open(t, sc, options)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	return s.Explore(ctx)
}
