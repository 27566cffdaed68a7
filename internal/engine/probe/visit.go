package probe

import (
	"time"

	"github.com/locksim/locksim/internal/engine/key"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/replay"
	"github.com/locksim/locksim/internal/engine/servers"
	"github.com/locksim/locksim/internal/engine/world"
)

// Visitors is the world.Prober. It asks questions of servers whose data a scenario cannot read, by sending in an extra
// process that meets no fault and runs a job of the scenario's choosing, such as one Acquire. They work on copies of the servers, in a world of their own. An answer
// depends on the servers and the time alone, so it is remembered, and many worlds may share the answers.
type Visitors struct {
	memory  *world.Memory
	w       *world.World
	shift   bool
	answers map[question]world.Answer
	groups  key.Table[servers.ID, struct{}] // of more than two servers
	state   world.State
	key     key.Builder
}

type question struct {
	world.Visit
	now     time.Duration
	servers uint64
}

// NewWorld returns a world that has yet to run any code, with Visitors of its own unless cfg has some. Its Tree must be closed.
func NewWorld(rt *process.Runtime, cfg world.Config, witness world.Witness) *world.World {
	memory := world.NewMemory(rt, cfg)
	if cfg.Probe == nil {
		cfg.Probe = NewVisitors(memory, cfg)
	}
	return world.New(memory, cfg, witness)
}

// NewVisitors returns Visitors who run the code of cfg.
func NewVisitors(memory *world.Memory, cfg world.Config) *Visitors {
	cfg.Workload, cfg.Monitor, cfg.Budget = nil, nil, world.Budget{}
	return &Visitors{memory: memory, w: world.New(memory, cfg, nil), shift: cfg.Reductions.Shift, answers: map[question]world.Answer{}}
}

// Ask implements world.Prober.
func (p *Visitors) Ask(of world.Snapshot, v world.Visit) world.Answer {
	states := of.In(p.memory)
	q := question{Visit: v, servers: uint64(states[0])<<32 | uint64(states[len(states)-1])}
	if len(states) > 2 {
		p.key = p.key[:0]
		key.Ints(&p.key, states...)
		q.servers = uint64(p.groups.Add(p.key, func() struct{} { return struct{}{} }))
	}
	if !p.shift {
		q.now = of.Now
	}
	answer, known := p.answers[q]
	if !known {
		answer = p.SendIn(p.w.Alone(&p.state, of.Now, states), v)
		p.answers[q] = answer
	}
	return answer
}

// SendIn implements world.Prober. The visitor always takes the first step that is open to it.
func (*Visitors) SendIn(m world.Moment, v world.Visit) world.Answer {
	var seen visitor
	start := m.Now() + v.After
	for m.Admit(v, &seen); seen.Note.Kind == 0 && m.VisitorRuns(); {
		c, ok := m.FirstChoice()
		if !ok || c.Move == world.End || c.Move == world.Aftermath || c.Move == world.Wait && m.Now()+c.Length > start+v.Limit {
			break
		}
		m.Take(c)
	}
	seen.Took = m.Now() - start
	return seen.Answer
}

// visitor is the world.VisitorWitness, and gathers the Answer.
type visitor struct{ world.Answer }

func (v *visitor) Output(out *process.Output) {
	for _, n := range out.Notes {
		if n.Kind >= world.Verdict && v.Note.Kind == 0 {
			v.Note = n
		}
	}
	v.Panic, v.Path = out.Panic, replay.Pattern(v.Path, process.Deliver, out)
}

func (v *visitor) Write() { v.Wrote = true }

// Held implements world.Prober.
func (p *Visitors) Held() int { return key.EntryBytes * len(p.answers) }
