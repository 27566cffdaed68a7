package program

import (
	"cmp"
	"strings"

	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/model"
)

// recorder turns the events of one schedule into lines for a story.
type recorder struct{ lists *eventLists }

// History is empty: the rules are the user's.
func (*recorder) History() model.History { return model.History{} }

func (*recorder) Record(o world.Observed) scenario.Line {
	switch decode(o.Event).(type) {
	case jobFailed:
		return scenario.Line{Text: "Run fails", Result: o.Text}
	case runEnded:
		return scenario.Line{Text: "every job has ended", Nobody: true}
	case ruleBroken:
		return scenario.Line{Quote: cmp.Or(o.Text, "an error with no text")}
	}
	return scenario.Line{}
}

func (r *recorder) Annotate(m world.Moment) scenario.Annotation {
	effects := r.lists.effects(m.Monitor().(monitor).events)
	if len(effects) == 0 {
		return scenario.Annotation{Store: "no effects"}
	}
	return scenario.Annotation{Store: "effects: " + strings.Join(effects, ", ")}
}
