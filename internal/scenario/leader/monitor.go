package leader

import (
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/key"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/model"
)

// rules are the same in all states of a monitor.
type rules struct {
	ttl, grace time.Duration
	settle     time.Duration // from the end of the last fault to the end of the run
	rowLife    time.Duration // for how long a leader's row keeps a newcomer out; 0 if there is none
	gap        time.Duration // between two terms, for which the end of the run waits
	elected    time.Duration // how long a process with nobody in its way takes to win
	// timeToNotice is for how long a term whose lease ended with its session is excused; 0 if it is not.
	timeToNotice time.Duration
	oneSchedule  bool
}

// monitor hands each event to the checkers, and keeps the times that the workload goes by.
type monitor struct {
	*rules
	candidates candidates
	oneLeader  oneLeader
	keepsLease keepsLease
	left       countdowns
	expiry     expiry
}

func newMonitor(r rules, processes int, window, longestFault time.Duration) *monitor {
	return &monitor{rules: &r, candidates: make(candidates, processes), keepsLease: make(keepsLease, processes),
		left: countdowns{window: window, aftermath: window + longestFault, run: window + r.settle}}
}

func (m *monitor) Key() string {
	var b key.Builder
	m.candidates.addTo(&b)
	key.Ints(&b, m.oneLeader.overlap)
	m.keepsLease.addTo(&b)
	m.left.addTo(&b)
	m.expiry.addTo(&b)
	return string(b)
}

func (m *monitor) Stop() time.Duration {
	stop := m.left.run
	if m.left.window > 0 {
		stop = m.left.window
	}
	if m.expiry.rowLeft > 0 {
		return min(stop, m.expiry.rowLeft)
	}
	return stop
}

func (m *monitor) Observe(raw world.Event) world.Reaction {
	e, next := decode(raw), *m
	next.candidates = m.candidates.after(e, *m.rules)
	next.left.observe(e, *m.rules)
	next.expiry.observe(e, next.candidates, m.rowLife)

	findings := scenario.Findings{Properties: properties}
	findings.Add(model.OneLeader, next.oneLeader.check(e, m.candidates, m.grace))
	findings.Add(model.HasLeader, checkHasLeader(e, m.candidates))
	findings.Add(model.KeepsLease, next.keepsLease.check(e, m.candidates, m.ttl))
	if _, passes := e.(timePassed); passes && m.candidates.contend() {
		findings.Saw(sawRival)
	}
	next.candidates, next.keepsLease = shared(m.candidates, next.candidates), shared(m.keepsLease, next.keepsLease)
	return world.Reaction{Next: &next, Findings: findings.List}
}

// shared returns the old list if the new one is equal, since a search keeps every state of the monitor.
func shared[List ~[]E, E comparable](old, now List) List {
	if slices.Equal(old, now) {
		return old
	}
	return now
}

var properties = model.LeaderProperties()

const sawRival = 0

func sightings(processes int) []scenario.Sighting {
	rival := scenario.Sighting{What: "two processes contended", Warning: "no process was ever up while another led"}
	if processes > 1 {
		rival.Tests = []model.Property{model.OneLeader}
	}
	return []scenario.Sighting{sawRival: rival}
}
