package toy

import (
	"fmt"
	"time"

	"github.com/locksim/locksim/internal/engine/world"
)

// Monitor raises the flags that jobs pass to Raise, and remembers them.
type Monitor struct{ Raised world.Flags }

// Key implements world.Monitor.
func (m Monitor) Key() string { return fmt.Sprint(m.Raised) }

// Stop implements world.Monitor.
func (Monitor) Stop() time.Duration { return 0 }

// Observe implements world.Monitor.
func (m Monitor) Observe(e world.Event) world.Reaction {
	flags := Flags(e)
	if flags == 0 {
		return world.Reaction{Next: m}
	}
	return world.Reaction{Next: Monitor{m.Raised | flags}, Findings: []world.Finding{{Flag: flags}}}
}

// Flags are those that the event raises.
func Flags(e world.Event) world.Flags {
	if e.Kind == world.Noted && e.Note == raised {
		return world.Flags(e.Value)
	}
	return 0
}

// Workload lets every round begin at any stop, or never.
type Workload struct {
	Sound world.Reductions
	Until time.Duration      // if not 0, every schedule ends then, whatever is still running
	Early bool               // a schedule may end with processes at work
	Each  func(world.Moment) // optional; called after each step
	Last  func(world.Moment) // optional; called when a schedule ends
}

// Reductions implements world.Workload.
func (w Workload) Reductions() world.Reductions { return w.Sound }

// Stage implements world.Workload.
func (w Workload) Stage(m world.Moment) world.Stage {
	switch {
	case w.Until == 0:
		return world.Stage{Faults: true, Begins: true, Lands: true, Early: w.Early, End: world.MayWhenIdle}
	case m.Now() < w.Until:
		return world.Stage{Faults: true, Begins: true, Lands: true, Stop: w.Until}
	}
	return world.Stage{End: world.Now}
}

// Inspect implements world.Workload.
func (Workload) Inspect(_ world.Moment, c world.Change) world.Event { return c.Event }

// AfterStep implements world.Workload.
func (w Workload) AfterStep(m world.Moment) {
	if w.Each != nil {
		w.Each(m)
	}
}

// Finish implements world.Workload.
func (w Workload) Finish(m world.Moment, _ bool) {
	if w.Last != nil {
		w.Last(m)
	}
}

// Period is the time between the rounds of a Timetable.
const Period = 10 * time.Second

// Openings is a regular expression for the labels with which processes join a Timetable.
const Openings = "comes up"

// Timetable begins a round on every process at each Period of its own clock, until Until.
type Timetable struct{ Workload }

// Openings implements world.Scheduled.
func (Timetable) Openings(world.Moment, int) []world.Opening {
	return []world.Opening{{Label: Openings}}
}

// FirstRound implements world.Scheduled.
func (Timetable) FirstRound(_ int16, skew time.Duration) int16 { return int16(skew / Period) }

// Due implements world.Scheduled.
func (Timetable) Due(round int16) time.Duration { return time.Duration(round+1) * Period }

// DueAfter implements world.Scheduled.
func (Timetable) DueAfter(t time.Duration) time.Duration { return t.Truncate(Period) + Period }

// FaultsEnd implements world.Scheduled.
func (t Timetable) FaultsEnd() time.Duration { return t.Until }

// Waited implements world.Scheduled. A round that comes due while the last is running is skipped.
func (t Timetable) Waited(m world.Moment, i int) {
	if p := m.Process(i); p.Running && !p.Paused && t.Due(p.Next[0])-p.Skew <= m.Now() {
		m.SkipRound(i)
	}
}

// Resumed implements world.Scheduled. The rounds that came due in the pause began on time.
func (t Timetable) Resumed(m world.Moment, i int) {
	for p := m.Process(i); t.Due(p.Next[0])-p.Skew <= m.Now(); p = m.Process(i) {
		due := t.Due(p.Next[0]) - p.Skew
		if p.Running {
			m.SkipRound(i)
		} else {
			m.BeginRound(i, due)
		}
		m.RunOn(i, due)
	}
}
