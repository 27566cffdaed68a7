package replay

import (
	"cmp"
	"iter"
	"slices"
	"strconv"

	"github.com/locksim/locksim/internal/engine/process"
)

// Jitter finds out whether random values decide more than names: a time, a number in a command, or
// the path that the code takes. If so it returns draws, for process.Variant: four that span the range of
// the first such time or number, and those that lead to a rare branch.
func (t *Tree) Jitter() (draws []int, err error) {
	rare, names, err := t.extremeDraws()
	if err != nil {
		return nil, err
	}
	var candidates []int
	for draw := range 32 {
		candidates = append(candidates, draw+1)
	}
	if t.rt.UsesMathRand() && !names {
		for _, extreme := range process.Extremes(1) {
			candidates = append(candidates, extreme.Draw())
		}
	}
	if draws, err = t.ordinaryDraws(candidates); err != nil {
		return nil, err
	}
	return append(draws, slices.DeleteFunc(rare, func(draw int) bool { return slices.Contains(draws, draw) })...), nil
}

// ordinaryDraws replays one history for each kind of thing that a process has done.
func (t *Tree) ordinaryDraws(candidates []int) (draws []int, err error) {
	for _, id := range t.samples() {
		low, err := t.differs(id, 4)
		high, again := t.differs(id, 3)
		if err = cmp.Or(err, again); err != nil {
			return nil, err
		}
		if low.measured || high.measured {
			return t.span(id, candidates)
		}
		if (low.turned || high.turned) && t.rt.UsesMathRand() {
			draws = []int{1, 2, 3, 4}
		}
	}
	return draws, nil
}

// samples lists one history for each kind of thing that a process has done.
func (t *Tree) samples() (list []ID) {
	const most = 60
	type kind struct {
		pattern uint32
		notes   int
		woken   bool // a retry sends from the same lines as the first try, and differs only in its wait
	}
	seen := map[kind]bool{}
	for id := ID(1); int(id) < len(t.nodes) && len(list) < most; id++ {
		k := kind{t.nodes[id].pattern, len(t.Output(id).Notes), t.nodes[id].Kind == process.Wake}
		if !seen[k] && !t.isVisitor(&t.nodes[id]) {
			seen[k], list = true, append(list, id)
		}
	}
	if len(list) == most {
		list = append(list, slices.DeleteFunc(t.samplesByLine(), func(id ID) bool { return slices.Contains(list, id) })...)
	}
	// Commands with the time in them are all unlike, and can fill the list before a rival's first sleep.
	for index := range t.cfg.Processes {
		at := slices.IndexFunc(t.nodes, func(n History) bool { return n.Kind == process.Wake && int(n.Process) == index })
		if at > 0 && !slices.Contains(list, ID(at)) {
			list = append(list, ID(at))
		}
	}
	return slices.DeleteFunc(list, t.hasRaced)
}

// samplesByLine lists one history for each way of getting from one line that sends to the next, and
// for a wait, also for each line that has failed before it. The size of the code bounds their number.
func (t *Tree) samplesByLine() (list []ID) {
	type trail struct{ sent, failed string } // the last lines to have done so
	type kind struct {
		from  trail
		to    string
		input process.InputKind
		notes int
	}
	trails, seen := make([]trail, len(t.nodes)), map[kind]bool{}
	for id := ID(1); int(id) < len(t.nodes); id++ {
		n, out := &t.nodes[id], t.Output(id)
		k := kind{from: trails[n.Parent], input: n.Kind, notes: len(out.Notes)}
		for _, send := range out.Sends {
			k.to = cmp.Or(send.Source, k.to)
		}
		trails[id] = trail{cmp.Or(k.to, k.from.sent), k.from.failed}
		if n.Kind != process.Wake {
			k.from.failed = ""
			if isAnswer(n.Kind) && n.Kind != process.Deliver {
				trails[id].failed = k.from.sent
			}
		}
		if !seen[k] && !t.isVisitor(n) {
			seen[k], list = true, append(list, id)
		}
	}
	return list
}

// DrawsOnlyShortValues reports whether the code sends random values, and all of them are too short to be
// names. Two jobs will then sooner or later draw the same, as with an owner from rand.Intn(1000).
func (t *Tree) DrawsOnlyShortValues() (short bool, err error) {
	if t.rt.Opaque() {
		return false, nil
	}
	setup := t.cfg.Setup
	setup.Variant.Draw = 3
	for _, id := range t.samples() {
		outputs, err := t.replay(&setup, id, 0)
		if err != nil {
			return false, err
		}
		for i, at := range t.path(id) {
			want := t.remembered(at)
			if !want.SameShape(&outputs[i]) {
				break
			}
			for these, those := range differingWords(&outputs[i], want.Sends) {
				if _, name := process.RandomPart(these, those); name {
					return false, nil
				}
				short = true
			}
		}
	}
	return short, nil
}

// differingWords is for outputs of the same shape.
func differingWords(got *process.Output, want []process.Send) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for j, send := range got.Sends {
			these, those := slices.Concat(send.Request.Commands...), slices.Concat(want[j].Request.Commands...)
			for k := range min(len(these), len(those)) {
				if these[k] != those[k] && !yield(these[k], those[k]) {
					return
				}
			}
		}
	}
}

// difference is the first that other random values make to a history.
type difference struct {
	draw     int
	value    float64
	measured bool // value is a time or a number that differs
	turned   bool // the code took another path
}

func (t *Tree) differs(id ID, draw int) (difference, error) {
	setup := t.cfg.Setup
	setup.Variant.Draw = draw
	outputs, err := t.replay(&setup, id, 0)
	if err != nil {
		return difference{}, err
	}
	for i, at := range t.path(id) {
		want, got := t.remembered(at), outputs[i]
		if want.At != got.At {
			return difference{draw, float64(got.At), true, false}, nil
		}
		if !want.SameShape(&got) {
			return difference{turned: true}, nil
		}
		for these, those := range differingWords(&got, want.Sends) {
			if _, name := process.RandomPart(these, those); !name {
				value, err := strconv.ParseFloat(these, 64)
				return difference{draw, value, err == nil, err != nil}, nil
			}
		}
	}
	return difference{}, nil
}

func (t *Tree) span(id ID, candidates []int) ([]int, error) {
	var all []difference
	for _, draw := range candidates {
		d, err := t.differs(id, draw)
		if err != nil {
			return nil, err
		}
		if d.measured {
			all = append(all, d)
		}
	}
	slices.SortStableFunc(all, func(a, b difference) int { return cmp.Compare(a.value, b.value) })
	var draws []int
	for _, third := range [...]int{3, 0, 1, 2} {
		if draw := all[third*(len(all)-1)/3].draw; !slices.Contains(draws, draw) {
			draws = append(draws, draw)
		}
	}
	return draws, nil
}
