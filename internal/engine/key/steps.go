package key

// Steps remembers what each input does to each numbered state. Its zero value is ready for use.
//
// It is a map, but a search looks things up in the order in which they were added, and most states meet only
// a few inputs. So those few lie side by side in a list, where a lookup seldom has to wait for memory.
type Steps[ID ~int32, In comparable, Out any] struct {
	newest []int32 // by state: 1 + the place in list of its last step, or 0
	list   []step[In, Out]
	others map[stateAndInput[ID, In]]Out // of the states that have mostListed steps in the list
}

const mostListed = 4

type step[In, Out any] struct {
	in      In
	out     Out
	earlier int32 // as in newest
}

type stateAndInput[ID, In any] struct {
	in   In
	from ID
}

// Get reports false for a step that has not been added.
func (s *Steps[ID, In, Out]) Get(from ID, in In) (out Out, known bool) {
	if int(from) >= len(s.newest) {
		return out, false
	}
	listed := 0
	for at := s.newest[from]; at != 0; at, listed = s.list[at-1].earlier, listed+1 {
		if step := &s.list[at-1]; step.in == in {
			return step.out, true
		}
	}
	if listed == mostListed {
		out, known = s.others[stateAndInput[ID, In]{in, from}]
	}
	return out, known
}

// Add is for a step that is not yet known.
func (s *Steps[ID, In, Out]) Add(from ID, in In, out Out) {
	for int(from) >= len(s.newest) {
		s.newest = append(s.newest, 0)
	}
	listed := 0
	for at := s.newest[from]; at != 0; at = s.list[at-1].earlier {
		listed++
	}
	if listed < mostListed {
		s.list = append(s.list, step[In, Out]{in, out, s.newest[from]})
		s.newest[from] = int32(len(s.list))
		return
	}
	if s.others == nil {
		s.others = map[stateAndInput[ID, In]]Out{}
	}
	s.others[stateAndInput[ID, In]{in, from}] = out
}

// Held estimates how many bytes it takes.
func (s *Steps[ID, In, Out]) Held() int { return EntryBytes * (len(s.list) + len(s.others)) }
