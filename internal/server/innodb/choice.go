package innodb

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/engine/key"
	"github.com/locksim/locksim/internal/engine/wire"
)

// chooser answers a step's free choices from a script, and with the first option after that.
type chooser struct {
	script []int
	made   []choice
}

type choice struct {
	taken  int
	labels []string
	isPlan bool
}

func (c *chooser) choose(labels ...string) int {
	if len(labels) == 1 {
		return 0
	}
	taken := 0
	if len(c.made) < len(c.script) {
		taken = c.script[len(c.made)]
	}
	c.made = append(c.made, choice{taken: taken, labels: labels})
	return taken
}

func (c *chooser) chooseSession(sessions []*session, before, behind string) int {
	labels := make([]string, len(sessions))
	for i, s := range sessions {
		labels[i] = before + owner(s) + behind
	}
	return c.choose(labels...)
}

// nextScript leads to the next way through the choices, or is nil after the last.
func (c *chooser) nextScript() []int {
	for i, last := range slices.Backward(c.made) {
		if last.taken+1 < len(last.labels) {
			script := make([]int, i+1)
			for j := range script {
				script[j] = c.made[j].taken
			}
			script[i]++
			return script
		}
	}
	return nil
}

// input is a wire.Input, or a request that the server refuses.
type input struct {
	wire.Input
	refuse refusal // nil to run it
}

func (s *server) Apply(in wire.Input) (wire.Outcome, error) { return s.take(input{Input: in}) }

// take follows every way through the input's choices, and offers those that end differently.
func (s *server) take(in input) (wire.Outcome, error) {
	if in.Op == wire.Elapse && len(s.queue) == 0 {
		return wire.Outcome{Next: s}, nil
	}
	var f fork
	readClock := false
	for ways, script := 0, []int{}; script != nil; ways++ {
		if ways == maxWays {
			return wire.Outcome{}, errManyWays
		}
		w := s.newStep(script)
		outcome, err := w.apply(in)
		if err != nil {
			return wire.Outcome{}, err
		}
		if len(w.made) == 0 {
			return outcome, nil
		}
		readClock = readClock || outcome.ReadClock
		outcome.ReadClock = false
		f.add(outcome, w.made)
		script = w.nextScript()
	}
	outcome := f.ways[0].outcome
	if len(f.ways) > 1 {
		f.server, f.input = s, wire.Input{Op: in.Op, Request: in.Request}
		outcome = wire.Outcome{Next: &f}
	}
	outcome.ReadClock = readClock
	return outcome, nil
}

// fork is a server that has been given an input, and has yet to be told which way it goes.
type fork struct {
	*server // as it was before
	input   wire.Input
	ways    []way
}

type way struct {
	outcome wire.Outcome
	labels  []string
	key     string
	pass    string // by which Search.Skip leaves it out, or ""
}

func (f *fork) add(outcome wire.Outcome, made []choice) {
	var b key.Builder
	b.String(outcome.Next.Key())
	for _, r := range outcome.Replies {
		r.Session.AddTo(&b)
		r.Values[0].AddTo(&b)
	}
	w := way{outcome: outcome, key: string(b)}
	if slices.ContainsFunc(f.ways, func(other way) bool { return other.key == w.key }) {
		return
	}
	for _, c := range made {
		w.labels = append(w.labels, c.labels[c.taken])
		if c.isPlan && c.taken > 0 {
			w.pass = plannerPass
		}
	}
	f.ways = append(f.ways, w)
}

func (f *fork) Key() string {
	b := key.Builder{'?'}
	b.String(f.server.Key())
	for _, w := range f.ways {
		b.String(w.key)
	}
	return string(b)
}

func (f *fork) Actions() []wire.Action {
	options := make([]wire.Action, len(f.ways))
	for i, w := range f.ways {
		telling := slices.DeleteFunc(slices.Clone(w.labels), func(label string) bool {
			return !slices.ContainsFunc(f.ways, func(other way) bool { return !slices.Contains(other.labels, label) })
		})
		if len(telling) == 0 {
			telling = w.labels
		}
		options[i] = wire.Action{Kind: wire.Choice, Text: strings.Join(telling, "; "), Pass: w.pass,
			Do: func(time.Time, time.Duration) (wire.Outcome, error) { return w.outcome, nil }}
	}
	return options
}

func (f *fork) ActionsFor(wire.Request) []wire.Action { return nil }

func (f *fork) Apply(wire.Input) (wire.Outcome, error) {
	return wire.Outcome{}, errors.New("the SQL server is waiting for one of its options to be taken")
}

func (f *fork) Timer() time.Duration { return 0 }

func (f *fork) Sessions() []wire.SessionState {
	states := f.server.Sessions()
	if f.input.Op == wire.Elapse {
		return states
	}
	id := f.input.Request.Session
	states = slices.DeleteFunc(states, func(s wire.SessionState) bool { return s.Session == id })
	if f.input.Op == wire.Run {
		states = append(states, wire.SessionState{Session: id, Waiting: true})
		slices.SortFunc(states, func(a, b wire.SessionState) int { return a.Session.Compare(b.Session) })
	}
	return states
}

func processName(id wire.Session) string { return fmt.Sprintf("%c", 'A'+id.Process) }
func owner(s *session) string            { return processName(s.id) + "'s" }
