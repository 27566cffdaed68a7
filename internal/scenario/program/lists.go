package program

import "slices"

// listID stands for a list of effects, so that a monitor's state is one number. List 0 is empty.
type listID int32

// effectLists holds every list of effects that some schedule has had.
type effectLists struct {
	lists  [][]string
	longer map[addition]listID
}

type addition struct {
	list   listID
	effect string
}

func newEffectLists() *effectLists {
	return &effectLists{lists: [][]string{nil}, longer: map[addition]listID{}}
}

func (l *effectLists) get(list listID) []string { return slices.Clone(l.lists[list]) }

// add returns the list that has one more effect at its end.
func (l *effectLists) add(list listID, effect string) listID {
	id, known := l.longer[addition{list, effect}]
	if !known {
		id = listID(len(l.lists))
		l.lists = append(l.lists, append(l.get(list), effect))
		l.longer[addition{list, effect}] = id
	}
	return id
}
