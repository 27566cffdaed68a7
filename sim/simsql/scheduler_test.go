package simsql_test

import (
	"context"
	"database/sql"
	"fmt"
	"iter"
	"slices"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/testkit/realmysql"
	"github.com/locksim/locksim/sim/simsql"
)

// actor is what a process under the test scheduler has to work with.
type actor struct {
	index int
	db    *sql.DB
	// step waits to be scheduled, for an action that is not a statement.
	step func()
}

func (a actor) name() string { return string(rune('A' + a.index)) }

// experiment is a few processes, run in every order of their steps.
type experiment struct {
	schema    string
	processes []func(actor) error
	// free marks statements that are not steps: they run as soon as they are sent.
	free func(query string) bool
	// reset starts a schedule, and outcome sums it up from the errors of the processes.
	reset   func()
	outcome func(errs []error) string
	now     *time.Time // the server's clock; nil means noon
}

// enumerate counts the orders of steps that lead to each outcome. A real server picks one victim of
// a deadlock, so an order that ends in one counts once for each outcome that any victim gives.
func (e experiment) enumerate(t *testing.T) map[string]int {
	server := startAs(t, realmysql.MariaDB, e.schema, "")
	counts, seen := map[string]int{}, map[string]bool{}
	for script := []int{}; script != nil; {
		s := &schedule{T: t, experiment: e, server: server, script: script}
		outcome := s.play()
		if id := fmt.Sprint(s.order, outcome); !seen[id] {
			seen[id] = true
			counts[outcome]++
		}
		script = s.successor()
	}
	return counts
}

type schedule struct {
	*testing.T
	experiment
	server         wire.Server
	script, widths []int
	order          []int // of the processes' steps, until the server has a choice
	forked         bool
	runners        []*runner
}

// runner is a process as a coroutine, which yields each command, or nil for a step of its own.
type runner struct {
	resume  func() (wire.Command, bool)
	command wire.Command
	ready   bool
	reply   wire.Value
	err     error
}

func (s *schedule) choose(n int) int {
	if len(s.script) == len(s.widths) {
		s.script = append(s.script, 0)
	}
	s.widths = append(s.widths, n)
	return s.script[len(s.widths)-1]
}

func (s *schedule) successor() []int {
	for i, n := range slices.Backward(s.widths) {
		if s.script[i]++; s.script[i] < n {
			return s.script[:i+1]
		}
	}
	return nil
}

func (s *schedule) play() string {
	s.reset()
	for i, process := range s.processes {
		r := new(runner)
		r.resume, _ = iter.Pull(func(yield func(wire.Command) bool) { // always run to its end
			db := simsql.Open(simsql.MySQL(""), func() wire.Stream {
				return &funcLink{call: func(_ context.Context, c wire.Command) (wire.Value, error) {
					yield(c)
					return r.reply, nil
				}}
			})
			defer db.Close()
			r.err = process(actor{index: i, db: db, step: func() { yield(nil) }})
		})
		s.runners = append(s.runners, r)
	}
	for i := range s.runners {
		s.advance(i)
	}
	for {
		var ready []int
		var errs []error
		for i, r := range s.runners {
			if errs = append(errs, r.err); r.ready {
				ready = append(ready, i)
			}
		}
		if len(ready) == 0 {
			if left := s.server.Sessions(); len(left) > 0 {
				s.Fatalf("order %v leaves the sessions %v", s.order, left)
			}
			return s.outcome(errs)
		}
		i := ready[s.choose(len(ready))]
		if !s.forked {
			s.order = append(s.order, i)
		}
		s.send(i)
	}
}

func (s *schedule) advance(i int) {
	r := s.runners[i]
	if r.command, r.ready = r.resume(); r.command != nil && (r.command[0] == "ROLLBACK" || s.free != nil && s.free(r.command[0])) {
		s.send(i)
	}
}

func (s *schedule) send(i int) {
	r := s.runners[i]
	if r.ready = false; r.command == nil {
		s.advance(i)
		return
	}
	now := noon
	if s.now != nil {
		now = *s.now
	}
	all := ways(s, s.server, run(i, now, r.command...))
	outcome := all[s.choose(len(all))]
	s.server, s.forked = outcome.Next, s.forked || len(all) > 1
	for _, reply := range outcome.Replies {
		s.runners[reply.Session.Process].reply = reply.Values[0]
		s.advance(reply.Session.Process)
	}
}
