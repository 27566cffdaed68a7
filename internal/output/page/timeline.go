package page

import (
	"slices"
	"strconv"

	"github.com/locksim/locksim/internal/output/glossary"
	"github.com/locksim/locksim/internal/output/report"
)

// timeline has a line for each step and a lane for each party. It is spaced by step and not by time,
// since most steps share their instant with others.
type timeline struct {
	Lanes []lane
	Lines []line
	cast  cast
}

// across is a distance as a share of the width of all lanes, so that a narrow screen can squeeze them.
type across float64

func (a across) String() string { return strconv.FormatFloat(100*float64(a), 'g', 4, 64) + "%" }

type lane struct {
	Name     string
	X, Width across // X is of its middle
}

// line is one step, or else stands for several that are folded away.
type line struct {
	report.Step
	Number int    // from 1
	Folded []line // if there are any, Step is the last of them
	Hidden bool   // it is one of those
	Later  bool   // time has passed since the line above, if there is one
	Pieces []piece
	Mark   mark
	Arrow  *arrow
	Quoted report.Step // whose code is shown: this one, or an earlier one if a violation has no line of its own
	cast   cast
}

// mark is the symbol of a step, on the lane of whoever takes it.
type mark struct {
	X     across
	Shape shape // "" for none
}

type shape string

// Each is the id of a symbol in lanes.tmpl.
const (
	plainShape     shape = "step"
	tickShape      shape = "tick"
	faultShape     shape = "fault"
	crashShape     shape = "crash"
	violationShape shape = "violation"
	alarmShape     shape = "alarm"
	effectShape    shape = "effect"
)

type arrow struct {
	From, To across
	End      mark // what it leaves on the lane to which it points
}

func newTimeline(s *report.Story) timeline {
	t := timeline{cast: newCast(s)}
	if len(s.Steps) == 0 {
		return t
	}
	names := slices.Concat(s.Processes, s.Servers)
	if slices.ContainsFunc(s.Steps, func(step report.Step) bool { return s.Lane != "" && step.Target == s.Lane }) {
		names = append(names, s.Lane)
	}
	for i, name := range names {
		width := 1 / across(len(names))
		t.Lanes = append(t.Lanes, lane{name, (across(i) + 0.5) * width, width})
	}
	labelled := report.Duration(-1)
	for i := 0; i < len(s.Steps); {
		n := folded(s.Steps, i)
		if n == 0 {
			t.Lines = append(t.Lines, t.line(s.Steps, i, labelled))
			labelled = s.Steps[i].At
			i++
			continue
		}
		last := s.Steps[i+n-1]
		fold := line{Step: last, Pieces: t.pieces(before(s.Steps, i), last.After)}
		for end := i + n; i < end; i++ {
			l := t.line(s.Steps, i, before(s.Steps, i).At)
			l.Hidden = true
			fold.Folded = append(fold.Folded, l)
		}
		t.Lines = append(t.Lines, fold)
	}
	return t
}

// Width is that of all lanes, in pixels, where there is room: each is wide enough for any one's name.
func (t timeline) Width() int {
	const charWidth = 8
	widest := len("redis1")
	for _, l := range t.Lanes {
		widest = max(widest, len(l.Name))
	}
	return len(t.Lanes) * (widest + 1) * charWidth
}

func before(steps []report.Step, i int) report.Snapshot {
	if i == 0 {
		return report.Snapshot{At: -1}
	}
	return steps[i-1].After
}

// line draws the ith step, below one whose time is given.
func (t timeline) line(steps []report.Step, i int, above report.Duration) line {
	s := steps[i]
	l := line{Step: s, Number: i + 1, Later: s.At != above, Pieces: t.pieces(before(steps, i), s.After), Quoted: s, cast: t.cast}
	if s.Violation != "" {
		l.Quoted = lastWithCode(steps[:i+1])
	}
	if own, ok := t.lane(s.Who); ok {
		l.Mark, l.Arrow = mark{own.X, shapeOf(s, t.cast.kind)}, t.arrow(own, s)
	}
	return l
}

// lastWithCode prefers a step of whoever takes the last one.
func lastWithCode(steps []report.Step) report.Step {
	last := steps[len(steps)-1]
	for _, anyone := range []bool{false, true} {
		for _, s := range slices.Backward(steps) {
			if s.Source != "" && (anyone || s.Who == last.Who && s.Worker == last.Worker) {
				return s
			}
		}
	}
	return last
}

func (t timeline) lane(name string) (lane, bool) {
	if i := slices.IndexFunc(t.Lanes, func(l lane) bool { return l.Name == name }); i >= 0 {
		return t.Lanes[i], true
	}
	return lane{}, false
}

func (t timeline) arrow(own lane, s report.Step) *arrow {
	target, ok := t.lane(s.Target)
	clearance := own.Width / 5 // of a bar or a mark
	switch {
	case !ok || target == own:
		return nil
	case s.Kind == report.Reply:
		return &arrow{From: target.X, To: own.X + clearance}
	case s.Milestone:
		return &arrow{From: own.X, To: target.X - clearance, End: mark{target.X, t.cast.milestone()}}
	}
	return &arrow{From: own.X, To: target.X - clearance}
}

func shapeOf(s report.Step, kind glossary.Kind) shape {
	switch {
	case s.Violation != "":
		return violationShape
	case s.Kind == report.Crash:
		return crashShape
	case s.Fault:
		return faultShape
	case s.Kind == report.Begins && kind == glossary.Election:
		return tickShape
	}
	return plainShape
}
