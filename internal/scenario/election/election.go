// Package election is the election scenario: ticks, their alarms, and the monitor that counts them.
package election

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/probe"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// Tick is the code under test.
type Tick = func(ctx context.Context, p *sim.Process, tick time.Time, fire func(tick time.Time)) error

// Election is the scenario.Kind. The public type of that name documents its fields.
type Election struct {
	Tick     Tick
	Period   time.Duration
	Ticks    int
	Takeover int
}

const (
	maxTicks = 1000
	// maxLength, in periods, keeps the numbers of the ticks within an int16, with a skew and a pause on top of the run.
	maxLength = 10_000
)

func (e *Election) validate() error {
	var missing, grain error
	if e.Tick == nil {
		missing = errors.New("Election.Tick is nil: set it to a function that runs one tick of your election")
	}
	if e.Period%time.Millisecond != 0 {
		grain = fmt.Errorf("Election.Period is %v, but must be whole milliseconds", e.Period)
	}
	return errors.Join(missing, grain,
		scenario.InRange("Period", e.Period, 10*time.Millisecond, 7*24*time.Hour),
		scenario.InRange("Ticks", e.Ticks, 1, maxTicks),
		scenario.InRange("Takeover", e.Takeover, 1, maxTicks))
}

// Prepare implements scenario.Kind.
func (e Election) Prepare(s scenario.Settings, b scenario.Bench) (*scenario.Prepared, error) {
	if s.Neighbour || s.LastMoment || s.Long || s.Workers > 1 || s.Rounds > 1 {
		return nil, fmt.Errorf("%w: each process runs one tick at a time, and every schedule has many", scenario.ErrNotNeeded)
	}
	invalid := e.validate()
	e.Period, e.Ticks, e.Takeover = cmp.Or(e.Period, time.Minute), cmp.Or(e.Ticks, 2), cmp.Or(e.Takeover, 6)
	if at := slices.IndexFunc(s.Lengths, func(d time.Duration) bool { return d/e.Period > maxLength }); at >= 0 {
		invalid = errors.Join(invalid, fmt.Errorf("Election.Lengths has %v, but each must be at most %d periods of %v", s.Lengths[at], maxLength, e.Period))
	}
	c := calendar{epoch: scenario.Epoch.Truncate(e.Period), period: e.Period}
	p, err := s.Start(b, model.ElectionProperties(), 2, c.epoch, invalid)
	if err != nil {
		return nil, err
	}
	w := &p.World
	t := timetable{period: e.Period, faulty: e.Ticks, ticks: e.Ticks + e.Takeover, processes: w.Processes}
	w.Run, w.Workload, w.Monitor = c.run(e.Tick), t, newMonitor(c, w.Processes, t.ticks)
	p.Bounds.Period, p.Bounds.Ticks, p.Bounds.Takeover = scenario.Duration(e.Period), e.Ticks, e.Takeover
	p.Sightings, p.Lane = sightings, "alarms"
	p.Abridged = []model.Property{model.Takeover, model.AtLeastOnce}
	p.Recorder = func(clock time.Duration) scenario.Recorder { return &recorder{calendar: c.moved(clock)} }
	if err := e.addNewYear(b, p, c, t.ticks); err != nil {
		return nil, err
	}
	t.setLengths(p)
	lengths, err := probe.Once(b.Prober, fmt.Sprint("election of ", w.Processes), func() ([]time.Duration, error) { return measure(b, *w, t.ticks) })
	if err != nil {
		return nil, err
	}
	t.setLengths(p, slices.Concat(b.LearnedExpiries(), lengths)...)
	b.KeepPatience(p)
	return p, nil
}

// addNewYear has the election searched also with the turn of the year between its first two ticks,
// where the minute, the hour, the day and the month all start again from the bottom.
func (e Election) addNewYear(b scenario.Bench, p *scenario.Prepared, c calendar, ticks int) error {
	midnight := time.Date(scenario.Epoch.Year(), time.January, 1, 0, 0, 0, 0, time.UTC)
	clock := midnight.Add(-1).Truncate(e.Period).Sub(c.epoch)
	if p.OwnClock = true; clock == 0 { // so long a period has it there already
		return nil
	}
	p.Variants = []process.Variant{{Clock: clock}}
	servers, err := p.StartServers(b, c.epoch.Add(clock))
	p.OnVariant = func(cfg *world.Config) {
		if moved := c.moved(cfg.Variant.Clock); cfg.Variant.Clock != 0 {
			cfg.Servers, cfg.Run, cfg.Monitor = servers, moved.run(e.Tick), newMonitor(moved, cfg.Processes, ticks)
		}
	}
	return err
}

func (t timetable) setLengths(p *scenario.Prepared, learned ...time.Duration) {
	run := time.Duration(t.ticks) * t.period
	p.SetLengths(run, []time.Duration{t.period / 2, scenario.JustPast(t.period), usualLongest(t.period)}, learned...)
	// A tick may last the whole run, with every pause and the greatest skew.
	p.World.Patience = run + time.Duration(p.MostFaults()+1)*max(4*t.period, p.Longest()+t.period/2) + 2*time.Minute
}

func (c calendar) run(tick Tick) func(context.Context, *process.Process, process.Job) {
	return func(ctx context.Context, p *process.Process, job process.Job) {
		fire := func(t time.Time) { p.Ask(process.Note{Kind: noteFire, Value: c.number(t), Text: "fire"}) }
		if err := tick(p.Cancellable(ctx), process.Public[sim.Process](p), c.time(int64(job.Round)), fire); err != nil {
			n := process.Note{Kind: noteFailed}
			if p.Narrating() {
				n.Text = fmt.Sprint(err)
			}
			p.Note(n)
		}
	}
}
