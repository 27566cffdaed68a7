package page

import (
	"slices"

	"github.com/locksim/locksim/internal/output/glossary"
	"github.com/locksim/locksim/internal/output/report"
	"github.com/locksim/locksim/model"
)

// story is a report's story with all that is shown beside it.
type story struct {
	*report.Story
	timeline
	ID        string
	Replay    string // as in a Row
	Porcupine int    // the number of its view, from 1; or 0
}

func newStory(s *report.Story, id, replay string, views *porcupine) (shown *story, err error) {
	shown = &story{Story: s, timeline: newTimeline(s), ID: id, Replay: replay}
	if shown.cast.kind == glossary.Lock && (s.Property == model.LeaseExclusion || s.Property == model.NoLostUpdate) {
		shown.Porcupine, err = views.add(s)
	}
	return shown, err
}

// Scene says what the processes are there to do.
func (s *story) Scene() string { return s.cast.kind.Setting() }

// processState is a process of a snapshot, in words.
type processState struct {
	Name, Status string
	Requests     []string
}

// Processes describes those of the story as the step leaves them.
func (l line) Processes() (states []processState) {
	for _, p := range l.After.Processes {
		if slices.Contains(l.cast.processes, p.Name) {
			states = append(states, processState{p.Name, l.cast.status(p, l.After), p.Requests})
		}
	}
	return states
}

// Servers lists those of the story as the step leaves them.
func (l line) Servers() []report.ServerState {
	return slices.DeleteFunc(slices.Clone(l.After.Servers), func(s report.ServerState) bool { return !slices.Contains(l.cast.servers, s.Name) })
}
