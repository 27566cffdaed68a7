package replay

import (
	"cmp"
	"slices"

	"github.com/locksim/locksim/internal/engine/key"
	"github.com/locksim/locksim/internal/engine/message"
	"github.com/locksim/locksim/internal/engine/process"
)

// Twins is about the first few servers, which are all of one kind. It takes histories apart into what has
// passed with each twin and the rest, and tests that the code has no other way to tell the twins apart.
type Twins struct {
	tree   *Tree
	count  int
	split  []splitHistory // by history, as far as they have been needed
	chains key.Table[Chain, struct{}]
	key    key.Builder
	tested int // histories
}

// Chain numbers a sequence of inputs and outputs. Only the empty one is 0.
type Chain int32

type splitHistory struct {
	chains []Chain // one for each twin, and then one for the rest
	turns  int     // the points at which the process has done something, or has been told more than a server's reply
}

// NewTwins returns the Twins of a Tree, which may be fewer than two.
func NewTwins(t *Tree) *Twins {
	count := 0
	for count < len(t.cfg.Services) && t.cfg.Services[count].Name() == t.cfg.Services[0].Name() {
		count++
	}
	w := &Twins{tree: t, count: count, split: []splitHistory{{chains: make([]Chain, count+1)}}}
	w.chains.Add(nil, func() struct{} { return struct{}{} })
	return w
}

// Count is how many there are.
func (w *Twins) Count() int8 { return int8(w.count) }

// Split returns what has passed between the process and each twin, and last all the rest of its history. Each
// input is kept with its turn, so the parts give the history back, but for the order of replies that come from
// different servers at one instant with nothing to be seen in between. Merge assumes that this order does not matter.
func (w *Twins) Split(id ID) []Chain {
	for len(w.split) <= int(id) {
		w.splitNext()
	}
	return w.split[id].chains
}

func (w *Twins) splitNext() {
	id := ID(len(w.split))
	n, out := w.tree.At(id), w.tree.Output(id)
	h := splitHistory{slices.Clone(w.split[n.Parent].chains), w.split[n.Parent].turns}
	// extend adds the key to the chain of a server.
	extend := func(server int) {
		if server < 0 || server >= w.count {
			w.key.Int(server)
			server = w.count
		}
		key.Ints(&w.key, int(h.chains[server]), h.turns)
		h.chains[server] = w.chains.Add(w.key, func() struct{} { return struct{}{} })
		w.key = w.key[:0]
	}
	fromServer := isAnswer(n.Kind) && n.target >= 0
	if !fromServer {
		h.turns++
	}
	key.Ints(&w.key, int64(n.Kind), int64(n.Process), int64(n.At), n.argument)
	if namesServer(n.Kind) {
		extend(int(n.target))
	} else {
		w.key.Int(int(n.target))
		extend(process.Outside)
	}
	if !fromServer || !out.Silent() {
		h.turns++
		key.Ints(&w.key, -1, int64(n.Now), int64(out.Ended))
		for _, note := range out.Notes {
			message.AddNote(&w.key, note)
		}
		extend(process.Outside)
	}
	for _, sent := range out.Sent {
		key.Ints(&w.key, -2, sent.Send)
		extend(int(sent.Server))
	}
	w.split = append(w.split, h)
}

// Held estimates how many bytes it takes.
func (w *Twins) Held() int { return key.EntryBytes * (len(w.split) + len(w.chains.Rows)) }

func namesServer(kind process.InputKind) bool { return isAnswer(kind) || kind == process.FailLocalCall }

// Test reports whether the code treats the twins alike. It replays every history that is new since the last
// test with the twins in other places, and each output must be the one that is remembered, in those places.
func (w *Twins) Test() (alike bool, err error) {
	t := w.tree
	covered := make([]bool, len(t.nodes))
	for id, tests := ID(len(t.nodes)-1), 0; int(id) >= max(1, w.tested); id-- {
		if covered[id] {
			continue
		}
		path := t.path(id)
		for _, at := range path {
			covered[at] = true
		}
		tests++
		if alike, err := w.sameWhenMoved(path, 1+tests%(w.count-1)); err != nil || !alike {
			return false, err
		}
	}
	w.tested = len(t.nodes)
	return true, nil
}

// sameWhenMoved replays a history with every twin so many places further on.
func (w *Twins) sameWhenMoved(path []ID, places int) (bool, error) {
	t := w.tree
	move := func(server *int, by int) {
		if *server >= 0 && *server < w.count {
			*server = (*server + by) % w.count
		}
	}
	inputs := t.inputs(path)
	for i := range inputs {
		if inputs[i].Undrawn = t.nodes[path[i]].undrawn; namesServer(inputs[i].Kind) {
			move(&inputs[i].Server, places)
		}
	}
	live := t.rt.Start(&t.cfg.Setup, int(t.nodes[path[0]].Process), 0)
	outputs, err := live.Do(inputs)
	if err = cmp.Or(err, live.Close()); err != nil {
		return false, err
	}
	for i := range outputs {
		out := &outputs[i]
		for j := range out.Sends {
			move(&out.Sends[j].Server, w.count-places)
		}
		for j := range out.Listening {
			move(&out.Listening[j].Server, w.count-places)
		}
		slices.SortStableFunc(out.Sends, func(a, b process.Send) int { return a.Server - b.Server })
		slices.SortStableFunc(out.Listening, func(a, b process.Address) int { return a.Server - b.Server })
	}
	// A select that takes its other case is a difference too. That only costs a larger search.
	return t.firstDifference(path, outputs) < 0, nil
}
