package program

import (
	"slices"

	"github.com/locksim/locksim/internal/engine/key"
	"github.com/locksim/locksim/internal/engine/process"
)

// listID stands for a list of effects and faults, so that a monitor's state is one number. List 0 is empty.
type listID int32

// textID stands for the text of an effect, so that it fits in an event of the world.
type textID int32

// eventLists holds every list that some schedule has had.
type eventLists struct {
	additions []addition // by listID
	ids       map[addition]listID
	texts     key.Table[textID, string]
}

// addition is a list with one more event at its end.
type addition struct {
	to    listID
	event process.Event
}

func newEventLists() *eventLists {
	return &eventLists{additions: make([]addition, 1), ids: map[addition]listID{}}
}

func (l *eventLists) add(list listID, e process.Event) listID {
	id, known := l.ids[addition{list, e}]
	if !known {
		id = listID(len(l.additions))
		l.additions, l.ids[addition{list, e}] = append(l.additions, addition{list, e}), id
	}
	return id
}

func (l *eventLists) addText(text string) textID {
	return l.texts.Add(key.Builder(text), func() string { return text })
}

func (l *eventLists) events(list listID) (events []process.Event) {
	for ; list != 0; list = l.additions[list].to {
		events = append(events, l.additions[list].event)
	}
	slices.Reverse(events)
	return events
}

func (l *eventLists) effects(list listID) (effects []string) {
	for _, e := range l.events(list) {
		if !e.Fault {
			effects = append(effects, e.What)
		}
	}
	return effects
}
