// Package replay remembers what the code under test does. Goroutines cannot be copied, but a
// deterministic process is a function of what it has been told, and when. So a Tree keeps every history
// of inputs that a process has had, with the output for each, and runs code only for a history that is
// new. To get a process to such a point it replays the earlier inputs, and compares the outputs with
// those that it remembers.
//
// Methods that return no error report one through package abort.
package replay

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/abort"
	"github.com/locksim/locksim/internal/engine/key"
	"github.com/locksim/locksim/internal/engine/message"
	"github.com/locksim/locksim/internal/engine/process"
)

// Config says what the processes run, and which shortcuts the Tree may take.
type Config struct {
	process.Setup
	// A process whose timer is further off than Patience is taken to have none. Farsighted looks
	// much further once its jobs have returned, which would be too slow to do in every schedule.
	Farsighted bool
	// NextJob, if not nil, says when the first job after a time is due, on the process's own clock.
	NextJob func(after time.Duration) time.Duration
	// Races, if not nil, is added to when a select is seen to take either of two cases.
	Races SelectRaces

	Shift, Merge, Forget bool // as in world.Reductions
}

// ID is the number of a history. The zero ID is the empty one, of a process that has not started.
type ID int32

// Input is what leads from one history to the next. It has no padding, so that it hashes quickly.
type Input struct {
	At       time.Duration // on the process's own clock
	argument int64         // what the kind needs: see the functions in input.go
	Parent   ID
	Kind     process.InputKind
	Process  int8
	target   int16
}

// History is all that one process has been told: its last input, and through that the ones before.
type History struct {
	Input
	Now   time.Duration // on its own clock, once it had dealt with the input
	Began time.Duration // when its last job did
	Burst int16         // inputs since its clock last moved

	output   outputID
	wake     ID     // the history after its next timer with a visible effect, or unknown
	pattern  uint32 // a hash of what it has sent since it last woke
	running  uint8  // a bit for each worker that has a job under way
	dormant  bool   // it has no timer
	CanDrift bool   // as in process.Output
	undrawn  bool   // as in process.Output
	repeats  int8   // see Tree.Repeats; unknown at first
	routine  int8   // see Tree.Routine; unknown at first
	raced    bool   // its output is one of several that a select can lead to
	races    uint8  // the selects with two ready cases that it is known to have passed
	delay    delay
}

const unknown = -1

type outputID int32

// Output is a process.Output without its time, and with numbers for its messages.
type Output struct {
	process.Output
	Sent      []Sent
	Listeners []Connection
}

// Connection is a session at a server.
type Connection struct {
	Session message.SessionID
	Server  int8
}

// Sent is a request or a closing.
type Sent struct {
	Connection
	Close bool
	Send  message.SendID
}

const (
	// MaxBurst is more commands than any code sends without waiting, short of a busy loop.
	MaxBurst = process.MaxBurst
	// maxParked bounds the processes that are kept alive at the tips of the tree, in the hope that
	// the next input there need not wait for a replay.
	maxParked = 48
	// startWork is what it costs to start a process, in inputs to a running one.
	startWork = 8
)

type parked struct {
	history ID
	now     time.Duration // it may have been let run on in silence
	live    *process.Live
}

// Tree is not safe for concurrent use.
type Tree struct {
	cfg      Config
	rt       *process.Runtime
	messages *message.Table

	nodes    []History
	children key.Steps[ID, Input, ID]
	outputs  key.Table[outputID, Output]
	parked   []parked
	latest   map[int8]ID // by process
	runs     int
	work     int
	key      key.Builder

	failed     map[string]bool          // true for a line at which a call has failed; false for one that has only made a local call
	verbs      key.Table[int32, string] // of local calls
	localCalls map[ID][]process.LocalCall
	racesAfter map[Input]uint8 // for each input that led to a select with two ready cases
	mostRaces  uint8
	cases      map[Input][]uint8 // that the selects of an input take, where that is settled
	raced      SelectRaces       // see Raced
}

// New makes a Tree that has yet to run any code.
func New(rt *process.Runtime, messages *message.Table, cfg Config) *Tree {
	cfg.Workers = max(1, cfg.Workers)
	return &Tree{cfg: cfg, rt: rt, messages: messages, nodes: make([]History, 1, 32), latest: map[int8]ID{},
		failed: map[string]bool{}, localCalls: map[ID][]process.LocalCall{}, racesAfter: map[Input]uint8{}, cases: map[Input][]uint8{}, raced: SelectRaces{}}
}

// Close takes down the processes that are still alive. The Tree can go on being used.
func (t *Tree) Close() (err error) {
	for _, p := range t.parked {
		err = cmp.Or(err, p.live.Close())
	}
	t.parked = nil
	return err
}

// Runs counts the times that a process was started, to be given a history from its beginning.
func (t *Tree) Runs() int { return t.runs }

// Work measures the time spent on running code, in a unit that is the same on every machine.
func (t *Tree) Work() int { return t.work }

// Held estimates how many bytes the Tree takes.
func (t *Tree) Held() int { return t.outputs.Held + 2*key.EntryBytes*len(t.nodes) }

// At returns a history. The pointer is good until another is added.
func (t *Tree) At(id ID) *History { return &t.nodes[id] }

// Output returns what the process did with the last input of a history, which must not be empty.
func (t *Tree) Output(id ID) *Output { return &t.outputs.Rows[t.nodes[id].output] }

// Listening lists the connections on which the process would hear a reply.
func (t *Tree) Listening(id ID) []Connection {
	if id == 0 {
		return nil
	}
	return t.Output(id).Listeners
}

// Child returns the history that an input leads to.
func (t *Tree) Child(in Input) ID {
	id, known := t.children.Get(in.Parent, in)
	if !known {
		out, live := t.execute(in)
		id = t.add(in, out, live)
		t.children.Add(in.Parent, in, id)
	}
	return id
}

// Hear is Child for a reply or its loss.
//
// With Merge, replies from different servers that arrive at one instant, and of which all but the
// last have no visible effect, are heard in the order of the servers. The servers still run the
// requests in every order. This is not valid for code that remembers which reply came first, so the
// report states it, and the audit compares it with the true order.
func (t *Tree) Hear(in Input) ID {
	if id, known := t.children.Get(in.Parent, in); known {
		return id
	}
	if last := t.nodes[in.Parent].Input; t.cfg.Merge && in.target >= 0 && last.target > in.target &&
		last.At == in.At && t.Output(in.Parent).Silent() && isAnswer(last.Kind) {
		swapped := in
		swapped.Parent = last.Parent
		if last.Parent = t.Hear(swapped); t.Output(last.Parent).Silent() {
			id := t.Child(last)
			t.children.Add(in.Parent, in, id)
			return id
		}
	}
	return t.Child(in)
}

// executeOnce runs the code: from where it is parked, or else from the start of its history.
func (t *Tree) executeOnce(in Input) (*process.Output, *process.Live) {
	for try, runs, work := 1, t.runs, t.work; ; try++ {
		t.runs, t.work = runs, work // only the last try counts
		live, path := t.revive(in)
		inputs := t.inputs(path)
		for i, id := range path {
			inputs[i].Undrawn = t.nodes[id].undrawn
		}
		outputs, err := live.Do(append(inputs, t.expand(in)))
		t.work += len(outputs)
		// What goes wrong once a replay has left its history says nothing.
		if err = cmp.Or(t.compare(path, outputs, try < raceRetries), err); err == nil {
			return &outputs[len(path)], live
		}
		if closeErr := live.Close(); errors.Is(err, errOtherCase) { // else the first error is the one that explains
			err = closeErr
		}
		abort.If(err)
	}
}

// revive returns a process, and the histories that it must go through before the input.
func (t *Tree) revive(in Input) (*process.Live, []ID) {
	if at := slices.IndexFunc(t.parked, func(p parked) bool { return p.history == in.Parent && p.now <= in.At }); at >= 0 {
		live := t.parked[at].live
		t.parked = slices.Delete(t.parked, at, at+1)
		return live, nil
	}
	t.runs++
	t.work += startWork
	return t.rt.Start(&t.cfg.Setup, int(in.Process), t.clockOffset()), t.path(in.Parent)
}

func (t *Tree) park(p parked) {
	if t.parked = append(t.parked, p); len(t.parked) > maxParked {
		oldest := t.parked[0].live
		t.parked = slices.Delete(t.parked, 0, 1)
		abort.If(oldest.Close())
	}
}

// path lists the histories that lead to one, and that one last.
func (t *Tree) path(id ID) []ID {
	var path []ID
	for ; id != 0; id = t.nodes[id].Parent {
		path = append(path, id)
	}
	slices.Reverse(path)
	return path
}

// ErrBusy means that time could not pass because a process never stopped sending.
var ErrBusy = errors.New("retries for ever without sleeping, so virtual time cannot pass")

func (t *Tree) add(in Input, out *process.Output, live *process.Live) ID {
	id, parent := ID(len(t.nodes)), t.nodes[in.Parent]
	n := History{Input: in, Now: out.At, Began: parent.Began, running: parent.running, wake: unknown, repeats: unknown, routine: unknown, output: t.addOutput(out)}
	if in.Kind == process.Begin || in.Kind == process.BeginLate {
		n.Began = in.At
		n.running |= 1 << (int(in.target) % t.cfg.Workers)
	} else if n.Now == parent.Now {
		n.Burst = parent.Burst + 1
	}
	n.running &^= out.Ended
	n.dormant, n.undrawn, n.CanDrift = out.Dormant, out.Undrawn, out.CanDrift
	n.delay, n.raced = t.delayAfter(in), t.mayRace(in)
	n.races = max(parent.races, t.racesAfter[in])
	n.pattern = Pattern(parent.pattern, in.Kind, out)
	for _, source := range out.FailedAt {
		t.failed[source] = true
	}
	t.nodes = append(t.nodes, n)
	t.noteLocalCalls(id, out)
	t.latest[in.Process] = id
	t.park(parked{id, out.At, live})
	if n.Burst > MaxBurst {
		abort.If(fmt.Errorf("the code under test%s %w", t.lastSource(id), ErrBusy))
	}
	return id
}

func (t *Tree) addOutput(out *process.Output) outputID {
	row := Output{Output: *out}
	t.key = t.key[:0]
	key.Ints(&t.key, len(out.Sends), len(out.Listening), int(out.Ended))
	t.key.Bools(out.Remembers, out.FailedLocally)
	for _, s := range out.Sends {
		id := t.messages.AddSend(s)
		row.Sent = append(row.Sent, Sent{Connection{t.messages.Send(id).SessionID, int8(s.Server)}, s.Close, id})
		key.Ints(&t.key, int(id), s.Server)
	}
	for _, a := range out.Listening {
		session := t.messages.AddSession(a.Session)
		row.Listeners = append(row.Listeners, Connection{session, int8(a.Server)})
		key.Ints(&t.key, int(session), a.Server)
	}
	t.key.String(out.Panic)
	t.key.String(out.Failure)
	for _, n := range out.Notes {
		message.AddNote(&t.key, n)
	}
	return t.outputs.Add(t.key, func() Output { return row })
}

// isVisitor reports whether the history is of the extra process that a scenario sends in.
func (t *Tree) isVisitor(n *History) bool { return int(n.Process) == t.cfg.Processes }

// Lines maps each line of the code that has called on a server to whether a call there has ever failed.
func (t *Tree) Lines() map[string]bool {
	lines := maps.Clone(t.failed)
	delete(lines, "")
	for _, send := range t.messages.Sends() {
		if send.Ran && send.Source != "" {
			lines[send.Source] = t.failed[send.Source]
		}
	}
	return lines
}

// ActsOnTimers reports whether a timer has ever made the code under test send something. Only then can a
// late reading of the clock reach a server or an effect. A request has no Source if a client's own goroutine writes it.
func (t *Tree) ActsOnTimers() bool {
	return slices.ContainsFunc(t.nodes, func(n History) bool {
		return (n.Kind == process.Wake || n.Kind == process.Stall) && !t.isVisitor(&n) &&
			slices.ContainsFunc(t.outputs.Rows[n.output].Sends, func(s process.Send) bool { return s.Source != "" || s.Server != process.Outside && !s.Close })
	})
}

// KeepsValues reports whether a process has been seen to keep a value of its own from one job to the next.
func (t *Tree) KeepsValues() bool {
	return slices.ContainsFunc(t.outputs.Rows, func(out Output) bool { return out.Remembers })
}

// OutlivesJobs reports whether a process has been seen to keep a session open, or to send something, with no job under way.
func (t *Tree) OutlivesJobs() bool {
	return slices.ContainsFunc(t.nodes[1:], func(n History) bool {
		out := &t.outputs.Rows[n.output]
		return n.running == 0 && !t.isVisitor(&n) && len(out.Listeners) > 0
	})
}
