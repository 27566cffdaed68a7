// Package leader is the scenario of an election that campaigns and renews by itself.
package leader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/locksim/locksim/internal/engine/probe"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// Leader is the scenario.Kind. The public type of that name documents its fields.
type Leader struct {
	Run                func(ctx context.Context, p *sim.Process, lead func(term context.Context)) error
	TTL, Grace, Window time.Duration
}

// DefaultFaults allows any one of the faults that strike a process or its network.
func DefaultFaults() *sim.Faults {
	return scenario.WithPlan(&sim.Faults{Crashes: 1, Pauses: 1, LostReplies: 1, LateRequests: 1, FailedCalls: 1, Partitions: 1, Cancels: 1, Total: 1})
}

const (
	restartDelay = time.Second
	// unknownTTL is taken where a dead leader is never replaced, which the search will then show.
	unknownTTL = 30 * time.Second
	// usualTimeToNotice is how long a leader with no Grace has to notice that its session has ended.
	usualTimeToNotice = 30 * time.Second
)

func (l Leader) validate() error {
	var missing error
	if l.Run == nil {
		missing = errors.New("Leader.Run is nil: set it to a function that campaigns until its context ends")
	}
	return errors.Join(missing,
		scenario.InRange("TTL", l.TTL, time.Millisecond, scenario.MaxDuration),
		scenario.InRange("Grace", l.Grace, 1, scenario.MaxDuration),
		scenario.InRange("Window", l.Window, time.Millisecond, scenario.MaxDuration))
}

// Prepare implements scenario.Kind.
func (l Leader) Prepare(s scenario.Settings, b scenario.Bench) (*scenario.Prepared, error) {
	if s.Neighbour || s.LastMoment || s.Workers > 1 {
		return nil, fmt.Errorf("%w: a process runs one election, once at a time", scenario.ErrNotNeeded)
	}
	s.Rounds = 1 // Run is started again whenever it returns
	p, err := s.Start(b, model.LeaderProperties(), 2, scenario.Epoch, l.validate())
	if err != nil {
		return nil, err
	}
	w := &p.World
	if s.Planned() && w.Budget.Most[fault.Cancel] > 0 && w.Budget.Total < w.Budget.Most.Sum() { // shutting down is normal, and uses up no fault
		w.Budget.Total++
		w.Budget.Reserved[fault.Cancel], p.Bounds.FreeCancel = 1, true
	}
	w.Run, w.Workload, w.AllBegin = l.run, workload{}, true
	seen, err := probe.Once(b.Prober, fmt.Sprint("election of ", max(2, w.Processes)), func() (timing, error) { return measure(b, *w, l.TTL) })
	if err != nil {
		return nil, err
	}
	if w.Processes == 1 && !seen.winsAlone {
		return nil, fmt.Errorf("%w: a lone process never leads, so this election needs at least two", scenario.ErrNotNeeded)
	}
	ttl := seen.ttl
	if seen.ttlGuessed {
		p.Warnings = append(p.Warnings, "a dead leader was never replaced, so TTL could not be measured, and "+ttl.String()+" was taken")
	}
	lastStruck := max(seen.elected, seen.renewed)
	// Only a fault at the second renewal tests the deadline that the first has set, and a slow reply puts the second off.
	if w.Budget.Most[fault.Slow] > 0 {
		lastStruck += 2 * (lastStruck - seen.elected)
	}
	window := cmp.Or(l.Window, max(ttl/2, scenario.JustPast(lastStruck))).Round(process.Resolution)
	// Long enough for what a dead leader left to run out, and for that to happen again to a successor's first try.
	settle := 2*max(ttl, seen.renewed-seen.elected) + seen.elected + 2*restartDelay + l.Grace.Round(process.Resolution)
	// A leader that goes on while it is cut off outstays Grace only in a partition that does.
	usual := []time.Duration{ttl / 2, scenario.JustPast(ttl), scenario.JustPast(ttl + l.Grace)}
	p.SetLengths(window+settle, usual, b.LearnedExpiries()...)
	r := rules{ttl: ttl, grace: l.Grace, settle: settle, gap: 2 * restartDelay, elected: seen.elected}
	// A Grace is itself the time to notice, and one-leader allows for it already.
	if s.TimeToNotice && l.Grace == 0 {
		endsWithSession, err := probe.Once(b.Prober, "lease ends with session", func() (bool, error) { return seen.endsWithSession(b, *w) })
		if err != nil {
			return nil, err
		}
		if endsWithSession {
			r.timeToNotice = usualTimeToNotice
		}
	}
	// Each process that joins late puts the end off again.
	w.Patience = 2*(window+p.Longest()+ttl+settle+timeouts+r.timeToNotice) + time.Duration(w.Processes)*settle
	run := window + settle
	if s.Long { // for what goes wrong only with age, such as a renewal whose context has a timeout of ten minutes
		run = min(run+min(400*ttl, max(time.Hour, 20*ttl)), scenario.MaxDuration).Truncate(time.Second) + time.Second
		r.oneSchedule, r.gap, w.Patience = true, settle, w.Patience+run
	}
	p.OnVariant = func(cfg *world.Config) {
		m := newMonitor(r, cfg.Processes, window, p.Longest())
		cfg.Monitor, m.rowLife, m.left.run = m, seen.rowLives[cfg.Variant.Clock], run
	}
	p.OnVariant(w)
	p.Bounds.TTL, p.Bounds.Grace, p.Bounds.Window = scenario.Duration(ttl), scenario.Duration(l.Grace), scenario.Duration(window)
	p.Bounds.Settle = scenario.Duration(settle)
	p.Sightings = sightings(w.Processes)
	p.Recorder = func(time.Duration) scenario.Recorder { return new(recorder) }
	return p, nil
}

// run starts the program again whenever it returns, as a supervisor would.
func (l Leader) run(ctx context.Context, p *process.Process, job process.Job) {
	// Each note waits for those that must come before it, whichever goroutines they come from.
	lead := func(term context.Context) {
		if term == nil {
			p.Fail(errors.New("lead was given a nil context: give it one that ends when the process stops being the leader"))
			return
		}
		if p.Settle(); term.Err() != nil {
			return
		}
		if job.Visitor {
			p.Note(process.Note{Kind: noteVisitorLeads})
		}
		p.Note(process.Note{Kind: noteLeads})
		select {
		case <-term.Done():
		case <-ctx.Done():
		}
		p.Note(process.Note{Kind: noteStops})
	}
	for ctx.Err() == nil {
		running, stop := context.WithCancel(p.Cancellable(ctx))
		err := l.Run(running, process.Public[sim.Process](p), lead)
		stop()
		note := process.Note{Kind: noteReturned}
		if err != nil && p.Narrating() {
			note.Text = fmt.Sprint(err)
		}
		p.Settle()
		p.Note(note)
		select {
		case <-time.After(restartDelay):
		case <-ctx.Done():
		}
	}
}
