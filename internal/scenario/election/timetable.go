package election

import (
	"fmt"
	"time"

	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/scenario"
)

// Openings is a regular expression for the labels with which processes join, in a schedule.
const Openings = `joins at tick \d+`

// tickDelay is how long after its clock passes a multiple of the period a process ticks.
const tickDelay = time.Millisecond

// timetable is the world.Workload: it begins a round on every process whenever its own clock passes
// a multiple of the period.
type timetable struct {
	period    time.Duration
	faulty    int // ticks in which processes may join and faults strike
	ticks     int // in all
	processes int
}

// Reductions has Focus, since the monitor does not ask when within an instant a tick began. It has no
// Shift, since the code is told the time.
func (timetable) Reductions() world.Reductions {
	return world.Reductions{Symmetry: true, Focus: true, Forget: true, Merge: true, Polls: true}
}

// ceilDiv rounds up, for negative numbers too.
func ceilDiv(a, b time.Duration) int16 {
	q := a / b
	if a%b > 0 {
		q++
	}
	return int16(q)
}

// usualLongest is the longest fault that Takeover leaves room for. A longer one puts the end off.
func usualLongest(period time.Duration) time.Duration { return scenario.JustPast(3 * period) }

// lead is how many ticks a clock with this skew is ahead at its first.
func (t timetable) lead(skew time.Duration) int16 { return ceilDiv(skew-tickDelay, t.period) }

// Openings lets a process join at any tick with faults, provided that one is up for the first. If
// processes are interchangeable, they join in order.
func (t timetable) Openings(m world.Moment, process int) (list []world.Opening) {
	earliest, latest, founded := int16(0), int16(t.faulty-1), false
	for i := range process {
		p := m.Process(i)
		joined := p.Next[0] - t.lead(p.Skew)
		if founded = founded || joined == 0; m.Symmetric() {
			earliest = joined
		}
	}
	if !founded && (m.Symmetric() || process == t.processes-1) {
		latest = 0
	}
	for tick := earliest; tick <= latest; tick++ {
		opening := world.Opening{Number: tick, Label: fmt.Sprint("joins at tick ", tick)}
		if tick > 0 {
			opening.Text = fmt.Sprint("will not be up until ", time.Duration(tick)*t.period)
		}
		list = append(list, opening)
	}
	return list
}

func (t timetable) FirstRound(opening int16, skew time.Duration) int16 { return opening + t.lead(skew) }
func (t timetable) Due(round int16) time.Duration                      { return time.Duration(round)*t.period + tickDelay }
func (t timetable) DueAfter(at time.Duration) time.Duration {
	return t.Due(ceilDiv(at-tickDelay+1, t.period))
}
func (t timetable) FaultsEnd() time.Duration { return time.Duration(t.faulty) * t.period }

// Waited passes over a tick that has come while the process's last is still running.
func (t timetable) Waited(m world.Moment, process int) {
	if p := m.Process(process); p.Running && !p.Paused && t.nextTick(p) <= m.Now() {
		m.SkipRound(process)
	}
}

// Resumed makes known the ticks that came while the process was paused. They are timers too, and came on time.
func (t timetable) Resumed(m world.Moment, process int) {
	for p := m.Process(process); !p.Crashed && t.nextTick(p) <= m.Now(); p = m.Process(process) {
		if p.Running {
			m.SkipRound(process)
		} else {
			m.BeginRound(process, t.nextTick(p))
		}
		if !m.Process(process).Crashed {
			m.RunOn(process, t.nextTick(p))
		}
	}
}

// nextTick is when the process's next is due, on the clock of the world.
func (t timetable) nextTick(p world.Standing) time.Duration { return t.Due(p.Next[0]) - p.Skew }

// lastTick is the one that the fastest clock reads when the run would end without skew. The run
// goes on until the slowest has had it too, so that skew does not eat into the time to take over.
func (t timetable) lastTick(m world.Moment) int16 {
	lead := int16(0)
	for i := range t.processes {
		lead = max(lead, t.lead(m.Process(i).Skew))
	}
	return int16(t.ticks-1) + lead + m.Monitor().(*monitor).extraTicks
}

func (t timetable) Stage(m world.Moment) world.Stage {
	stage, last := world.Stage{Faults: m.Now() < t.FaultsEnd(), End: world.WhenIdle}, t.lastTick(m)
	stage.Lands = m.Now() < time.Duration(t.ticks)*t.period
	for i := range t.processes {
		if p := m.Process(i); !p.Crashed && !p.Absent && p.Next[0] <= last {
			stage.Begins, stage.End = true, world.NotYet
		}
	}
	return stage
}

// Inspect gives a late request that changes something the number of ticks by which it outlasted the faults.
func (t timetable) Inspect(m world.Moment, c world.Change) world.Event {
	if late := m.Now() - t.FaultsEnd(); c.Kind == world.Ran && !c.Heard && late > 0 && m.Altered(c) {
		c.Note, c.Value = noteLateWrite, min(int64(ceilDiv(late, t.period)), int64(t.ticks-t.faulty))
	}
	return c.Event
}

func (timetable) AfterStep(world.Moment) {}
func (t timetable) Finish(m world.Moment, _ bool) {
	m.Tell(world.Job{}, noteRunEnded, int64(t.lastTick(m)), "")
}
