package leader

import (
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/model"
)

// recorder turns the events of one schedule into lines for a story.
type recorder struct{}

// History is empty: no property of a leader is defined by linearizability.
func (*recorder) History() model.History { return model.History{} }

func (*recorder) Record(o world.Observed) scenario.Line {
	switch decode(o.Event).(type) {
	case joined:
		return scenario.Line{Text: "starts", Begins: true}
	case termBegan:
		return scenario.Line{Text: "leads"}
	case termEnded:
		return scenario.Line{Text: "stops leading"}
	case runReturned:
		return scenario.Line{Text: "Run returns", Result: o.Text}
	case runEnded:
		return scenario.Line{Text: "the run ends", Nobody: true}
	case timePassed:
		if slices.ContainsFunc(o.Findings, func(f world.Finding) bool { return f.Text != "" }) {
			return scenario.Line{Text: "time passes", Nobody: true}
		}
	}
	return scenario.Line{}
}

func (*recorder) Annotate(m world.Moment) scenario.Annotation {
	a := scenario.Annotation{Store: "nobody leads"}
	var names []string
	for i, p := range m.Monitor().(*monitor).candidates {
		if p.terms > 0 {
			a.Believes |= 1 << i
			names = append(names, process.Name(i))
		}
		if p.terms > 0 && p.excusedFor() == 0 {
			a.Holds |= 1 << i
		}
	}
	if len(names) > 0 {
		a.Store = "leading: " + strings.Join(names, ", ")
	}
	return a
}
