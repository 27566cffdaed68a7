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

const (
	noteFailed uint8 = iota + 1
	foundEnd         // Value is the last tick that counts
	askFire          // Value is the tick, counted from the epoch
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
func (e Election) Prepare(s scenario.Settings, b scenario.Bench) (*scenario.Plan, error) {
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
	p.Sightings, p.Advice, p.Lane = sightings, advice, "alarms"
	p.Abridged = []model.Property{model.Takeover, model.AtLeastOnce}
	p.Recorder = func(clock time.Duration) scenario.Recorder { return &recorder{calendar: c.moved(clock)} }
	if err := e.addNewYear(p, c, t.ticks); err != nil {
		return nil, err
	}
	t.setLengths(p)
	kept, err := rehearse(b, *w, t)
	if err != nil {
		return nil, err
	}
	absence, err := b.TimeToReplace(*w, 0, func(o world.Observed) bool { return o.Kind == world.Asked && o.Note == askFire })
	if err != nil {
		return nil, err
	}
	t.setLengths(p, append(b.LearnedExpiries(), absence.After, kept)...)
	return p, nil
}

// addNewYear has the election searched also with the turn of the year between its first two ticks,
// where the minute, the hour, the day and the month all start again from the bottom.
func (e Election) addNewYear(p *scenario.Plan, c calendar, ticks int) error {
	midnight := time.Date(scenario.Epoch.Year(), time.January, 1, 0, 0, 0, 0, time.UTC)
	clock := midnight.Add(-1).Truncate(e.Period).Sub(c.epoch)
	if p.OwnClock = true; clock == 0 { // so long a period has it there already
		return nil
	}
	p.Variants = []process.Variant{{Clock: clock}}
	servers, err := p.StartServers(c.epoch.Add(clock))
	p.OnVariant = func(cfg *world.Config) {
		if moved := c.moved(cfg.Variant.Clock); cfg.Variant.Clock != 0 {
			cfg.Servers, cfg.Run, cfg.Monitor = servers, moved.run(e.Tick), newMonitor(moved, cfg.Processes, ticks)
		}
	}
	return err
}

func (t timetable) setLengths(p *scenario.Plan, learned ...time.Duration) {
	run := time.Duration(t.ticks) * t.period
	p.SetLengths(run, []time.Duration{t.period / 2, scenario.JustPast(t.period), t.usualLongest()}, learned...)
	// A tick may last the whole run, with every pause and the greatest skew.
	p.World.Patience = run + time.Duration(p.World.Budget.Total+1)*max(4*t.period, p.Longest()+t.period/2) + 2*time.Minute
}

// rehearse makes sure that the election does something that the faults can get at. It returns the longest
// time for which a record was kept before the code deleted it, which is an expiry in all but name.
func rehearse(b scenario.Bench, cfg world.Config, t timetable) (kept time.Duration, err error) {
	fired, failure := false, ""
	since := make([]map[string]time.Duration, len(cfg.Servers))
	err = b.Run(probe.Trial{World: cfg, Observe: func(o world.Observed, m world.Moment) {
		if o.Kind == world.Ran {
			present := map[string]time.Duration{}
			for _, e := range m.Entries(o.Server) {
				if id := cmp.Or(e.ID, e.Name); e.TTL == 0 {
					present[id] = cmp.Or(since[o.Server][id], o.At)
				}
			}
			for id, made := range since[o.Server] {
				if _, stays := present[id]; !stays {
					kept = max(kept, o.At-made)
				}
			}
			since[o.Server] = present
		}
		fired = fired || o.Kind == world.Asked && o.Note == askFire
		if o.Kind == world.Noted {
			failure = ": Tick returns the error " + o.Text
		}
	}})
	if err == nil && !fired {
		return 0, fmt.Errorf("the election never fires, in %d ticks with no fault%s", t.ticks, failure)
	}
	return kept, err
}

// calendar numbers the ticks.
type calendar struct {
	epoch  time.Time
	period time.Duration
}

func (c calendar) moved(by time.Duration) calendar { return calendar{c.epoch.Add(by), c.period} }

func (c calendar) time(tick int64) time.Time { return c.epoch.Add(time.Duration(tick) * c.period) }

// number is that of the last tick at or before t.
func (c calendar) number(t time.Time) int64 {
	return int64(t.Truncate(c.period).Sub(c.epoch) / c.period)
}

func (c calendar) name(tick int64) string {
	layout := "15:04:05.999"
	if c.period >= time.Hour {
		layout = "Jan 2 15:04"
	} else if c.period%time.Minute == 0 {
		layout = "15:04"
	}
	return c.time(tick).Format(layout)
}

func (c calendar) run(tick Tick) func(context.Context, *process.Process, process.Job) {
	return func(ctx context.Context, p *process.Process, job process.Job) {
		fire := func(t time.Time) { p.Ask(process.Note{Kind: askFire, Value: c.number(t), Text: "fire"}) }
		if err := tick(p.Cancellable(ctx), process.Public[sim.Process](p), c.time(int64(job.Round)), fire); err != nil {
			n := process.Note{Kind: noteFailed}
			if p.Narrating() {
				n.Text = err.Error()
			}
			p.Note(n)
		}
	}
}

func advice(p model.Property, faults world.Tally) string {
	switch {
	case p == model.AtLeastOnce:
		return "Record when a tick is done and retry those that are not. The receiver must then drop repeats."
	case p == model.AtMostOnce:
		return claimTheTick
	case faults[world.Crash] > 0:
		return "Make sure that what a dead process leaves behind runs out, or raise Election.Takeover if that takes longer."
	}
	return "Something that went wrong once keeps every process from raising the alarm. Make sure that the next tick starts afresh, or that what is in the way runs out."
}

const claimTheTick = "Claim the tick itself, with a unique row or key that outlives any delay, rather than a leadership."
