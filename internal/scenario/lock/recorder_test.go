package lock

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/model"
)

// judges shows each event to the monitor and to porcupine.
type judges struct {
	monitor  world.Monitor
	recorder *recorder
	now      time.Duration
	violated bool
}

func newJudges(processes int, hasToken bool) *judges {
	r := rules{ttl: 30 * time.Second, heldFor: 30 * time.Second, processes: processes, workers: 1, servers: 1, hasLost: true, hasToken: hasToken}
	return &judges{monitor: newMonitor(r), recorder: newRecorder(r, "", nil)}
}

// agreeOn fails unless the two say the same of lease-exclusion, were the schedule to end here.
func (j *judges) agreeOn(t *testing.T, e world.Event) {
	t.Helper()
	if e.Kind == world.Elapsed {
		j.now += e.Length
	}
	reaction := j.monitor.Observe(e)
	j.monitor = reaction.Next
	j.violated = j.violated || slices.ContainsFunc(reaction.Findings, func(f world.Finding) bool {
		return f.Flag == scenario.PropertyFlag(slices.Index(properties, model.LeaseExclusion))
	})
	j.recorder.Record(world.Observed{Event: e, At: j.now})
	history := j.recorder.History()
	if holds, err := history.Holds(model.LeaseExclusion, 0); err != nil || holds == j.violated {
		t.Fatalf("at %v, the monitor says violated=%t and porcupine holds=%t (%v) of %v", j.now, j.violated, holds, err, history.Lease)
	}
}

func noted(process int8, note uint8) world.Event {
	return world.Event{Kind: world.Noted, Job: world.Job{Process: process}, Note: note}
}

var extendable = acquireReturned{hasExtend: true}

func elapsed(d time.Duration) world.Event { return world.Event{Kind: world.Elapsed, Length: d} }

func TestALeaseThatEndsDuringItsExtendRunsAgain(t *testing.T) {
	j := newJudges(2, false)
	for _, e := range []world.Event{
		{Kind: world.Began}, noted(0, extendable.note().Kind),
		elapsed(15 * time.Second), noted(0, noteExtending),
		elapsed(16 * time.Second), noted(0, noteExtended),
		{Kind: world.Began, Job: world.Job{Process: 1}}, noted(1, extendable.note().Kind),
	} {
		j.agreeOn(t, e)
	}
	if !j.violated {
		t.Error("B acquired within A's extended lease, but lease-exclusion holds")
	}
}

// The jobs here succeed whenever they like, so they reach histories that few locks would.
func TestMonitorAgreesWithPorcupineAfterEveryEvent(t *testing.T) {
	const processes, schedules = 3, 3000
	violations := 0
	for seed := range schedules {
		token, sessionsEnd := int64(seed%2), seed%4 < 2
		j := newJudges(processes, token != 0)
		for _, e := range interleavings(processes).Example(seed) {
			if e.Kind == world.Paused && sessionsEnd {
				e = world.Event{Kind: world.Changed, Cause: world.Dropped, Job: e.Job, Value: effect{endsLease: true}.value()}
			} else if e.Kind == world.Noted && e.Note >= noteAcquired {
				e.Value = token
			}
			j.agreeOn(t, e)
		}
		if j.violated {
			violations++
		}
	}
	if violations < schedules/10 || violations > schedules*9/10 {
		t.Errorf("%d of %d schedules violate lease-exclusion, so one answer is hardly tested", violations, schedules)
	}
}

// interleavings draws one job for each process, and mixes them with time and faults.
func interleavings(processes int8) *rapid.Generator[[]world.Event] {
	return rapid.Custom(func(t *rapid.T) (events []world.Event) {
		kind := rapid.SampledFrom([]acquireReturned{extendable, {hasExtend: true, renews: true, hasLost: true},
			{renews: true, hasLost: true}, {renews: true}, {}}).Draw(t, "kind")
		jobs := make([][]world.Event, processes)
		for p := range processes {
			jobs[p] = []world.Event{{Kind: world.Began, Job: world.Job{Process: p}}, noted(p, kind.note().Kind)}
			if kind.hasExtend {
				outcome := rapid.SampledFrom([]uint8{noteExtended, noteExtended, noteNotExtended}).Draw(t, "outcome")
				jobs[p] = append(jobs[p], noted(p, noteExtending), noted(p, outcome))
			}
			if kind.hasLost && rapid.Bool().Draw(t, "lost") { // at any point after Acquire
				jobs[p] = append(jobs[p][:rapid.IntRange(2, len(jobs[p])).Draw(t, "when")], noted(p, noteLost))
			}
			jobs[p] = append(jobs[p], noted(p, noteReleasing), world.Event{Kind: world.Finished, Job: world.Job{Process: p}})
		}
		for range 40 {
			p := rapid.Int8Range(0, processes-1).Draw(t, "process")
			move := rapid.SampledFrom([]world.EventKind{world.Noted, world.Elapsed, world.Noted, world.Noted, world.Elapsed,
				world.Struck, world.Noted, world.Paused, world.Noted, world.Crashed}).Draw(t, "move")
			switch {
			case move == world.Elapsed:
				events = append(events, elapsed(rapid.SampledFrom([]time.Duration{15, 16, 1, 30}).Draw(t, "seconds")*time.Second))
			case len(jobs[p]) == 0:
			case move == world.Noted || jobs[p][0].Kind == world.Began:
				events, jobs[p] = append(events, jobs[p][0]), jobs[p][1:]
			default:
				if events = append(events, world.Event{Kind: move, Job: world.Job{Process: p}, Length: time.Second}); move == world.Crashed {
					jobs[p] = nil
				}
			}
		}
		return events
	})
}
