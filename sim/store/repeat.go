package store

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// The search remembers what a handler did, and does not ask again. That is right only if the handler goes by nothing
// but its input. The functions in this file test that, by giving it the same input several times.

var (
	errNotDeterministic = errors.New("the handler is not deterministic: it did something else when it was given the same state and request again. " +
		"Keep all state in the model's struct and none in other variables, make ids from a counter there, use store.Now and not time.Now, and sort a map's keys before you list them")
	errSleeps = errors.New("the handler blocks, in a sleep: " + blockingAdvice)
)

// sample is an input, and the fingerprint of what came of it.
type sample struct {
	input
	want string
}

// samples are some of the inputs of the check under way, each with a request of its own.
type samples struct {
	mu      sync.Mutex
	list    []sample
	calls   int // of handle
	clocked int // how many of the list have been repeated on a virtual clock
	// relative has the inputs, each with its result, that isRelative has passed. Live runs meet them again.
	relative map[digest]bool
}

const (
	maxSamples, maxRelative = 64, 500_000
	// For this many requests every sample is repeated after each. From then on one is, after every few.
	thoroughCalls, callsPerRepeat = 24, 4
)

func (s *samples) clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.list, s.calls, s.clocked, s.relative = nil, 0, 0, map[digest]bool{}
}

func (s *samples) findRelative(d digest) (unique, known bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	unique, known = s.relative[d]
	return unique, known
}

func (s *samples) noteRelative(d digest, unique bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.relative) < maxRelative {
		s.relative[d] = unique
	}
}

// repeat calls the handler again at once. Go mostly ranges over a small map in the order in which it was filled,
// so with maps it does that in both orders.
func (s *Server[S]) repeat(first sample) (again result, err error) {
	times := 1
	if first.data.unordered {
		times = 3
	}
	for i := 0; i < times && err == nil; i++ {
		if again, err = s.call(first.input, i%2 == 0); err == nil && again.fingerprint(first.input) != first.want {
			err = errNotDeterministic
		}
	}
	return again, err
}

// repeatEarlier calls the handler on earlier inputs, which shows if the latest has left a trace outside the state.
func (s *Server[S]) repeatEarlier(latest sample) error {
	for _, earlier := range s.samples.due(latest) {
		again, err := s.call(earlier.input, false)
		if err != nil {
			return err
		}
		if again.fingerprint(earlier.input) != earlier.want {
			return fmt.Errorf("afterwards the earlier request %s was tried again, and %w", describeCommand(earlier.cmd), errNotDeterministic)
		}
	}
	return nil
}

// due returns the samples to repeat now, and keeps the latest if its request is new.
func (s *samples) due(latest sample) []sample {
	s.mu.Lock()
	defer s.mu.Unlock()
	due := s.list
	switch s.calls++; {
	case s.calls <= thoroughCalls:
	case s.calls%callsPerRepeat == 0:
		due = due[s.calls/callsPerRepeat%len(due):][:1]
	default:
		due = nil
	}
	if len(s.list) < maxSamples && !slices.ContainsFunc(s.list, func(old sample) bool { return slices.Equal(old.cmd, latest.cmd) }) {
		s.list = append(s.list, latest)
	}
	return due
}

// repeatOnVirtualClock is called from inside a simulated process, where time.Now reads a virtual clock. Two calls
// outside one would not show that a handler reads the real clock in whole seconds, so that nothing ever expires.
func (s *Server[S]) repeatOnVirtualClock() error {
	for _, earlier := range s.samples.unclocked() {
		start := time.Now()
		again, err := s.call(earlier.input, false)
		switch {
		case err != nil:
		case time.Since(start) > 0:
			err = errSleeps
		case again.fingerprint(earlier.input) != earlier.want:
			err = errNotDeterministic
		}
		if err != nil {
			return fmt.Errorf("on the request %s: %w", describeCommand(earlier.cmd), err)
		}
	}
	return nil
}

func (s *samples) unclocked() (fresh []sample) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fresh, s.clocked = s.list[s.clocked:], len(s.list)
	return fresh
}
