package election

import (
	"strings"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/model"
)

// tag names the alarms of a tick in a story. It is never 0.
func tag(tick int64) int64 { return 2*tick + 1 }

// recorder turns the events of one schedule into lines for a story.
type recorder struct {
	calendar
	alarms []string
}

// History is empty: no property of an election is defined by linearizability.
func (r *recorder) History() model.History { return model.History{} }

func (r *recorder) Record(o world.Observed) scenario.Line {
	switch e := decode(o.Event).(type) {
	case tickBegan:
		return scenario.Line{Text: "tick " + r.name(e.tick), Begins: true}
	case tickSkipped:
		return scenario.Line{Text: "skips tick " + r.name(e.tick)}
	case tickFailed:
		return scenario.Line{Text: "Tick fails", Result: o.Text}
	case alarmRaised:
		r.alarms = append(r.alarms, r.name(e.tick)+" by "+process.Name(int(o.Process)))
		return scenario.Line{Text: "fire " + r.name(e.tick), Result: "alarm raised", Milestone: true, Tag: tag(e.tick)}
	case runEnded:
		return scenario.Line{Text: "the run ends", Nobody: true}
	}
	return scenario.Line{}
}

func (r *recorder) Annotate(world.Moment) scenario.Annotation {
	if len(r.alarms) == 0 {
		return scenario.Annotation{Store: "no alarms"}
	}
	return scenario.Annotation{Store: "alarms: " + strings.Join(r.alarms, ", ")}
}
