package world

import (
	"fmt"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/engine/key"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/replay"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/fault"
)

// hasTwin reports whether another server is of the same kind, so that a request must say which it is for.
func (c *Config) hasTwin(server int8) bool {
	return c.Servers[server].Name != c.Services[server].Name()
}

func (c *Config) serverName(server int8) string {
	if server == everyServer {
		return "any server"
	}
	return c.Servers[server].Name
}

func (m Moment) describe(it item) string {
	send := m.w.Messages.Send(it.send())
	if it.Server == process.Outside {
		return send.Question.Text
	}
	text := m.Server(it.Server).Describe(send.Request)
	if m.w.cfg.hasTwin(it.Server) {
		text = m.w.cfg.serverName(it.Server) + ": " + text
	}
	return text
}

// View is a state as a person would look at it.
type View struct {
	Entries   [][]wire.Entry // by server
	Processes []ProcessView
}

// ProcessView is one process in a View.
type ProcessView struct {
	Running, Paused, Crashed bool
	Cut                      bool       // a fault keeps it from a server
	CutBy                    fault.Kind // which
	Requests                 []string   // on their way; only when narrating
}

// View describes the state.
func (m Moment) View() View {
	var v View
	for i := range m.Servers() {
		v.Entries = append(v.Entries, m.Entries(i))
	}
	for i, p := range m.s.procs {
		pv := ProcessView{Running: p.running != 0, Paused: p.paused(), Crashed: p.crashed}
		if at := slices.IndexFunc(m.s.blocks, func(b block) bool { return int(b.process) == i }); at >= 0 {
			pv.Cut, pv.CutBy = true, m.s.blocks[at].kind
		}
		for _, it := range m.s.queue {
			if int(it.process) == i && it.kind == request && it.late {
				pv.Requests = append(pv.Requests, m.describe(it)+" (late)")
			} else if int(it.process) == i && it.kind == request {
				pv.Requests = append(pv.Requests, m.describe(it))
			}
		}
		v.Processes = append(v.Processes, pv)
	}
	return v
}

// Overdue describes the processes that have outlasted all patience.
func (m Moment) Overdue() string {
	var texts []string
	for i, p := range m.s.procs {
		if !m.w.overdue(m.s, int8(i)) {
			continue
		}
		what := "never returns: after %v it still waits or retries"
		if p.running == 0 {
			what = "has returned, but left a goroutine, ticker or timer that still sends commands after %v"
		}
		texts = append(texts, process.Name(i)+" "+fmt.Sprintf(what, m.w.cfg.Patience)+m.w.Tree.Where(p.history))
	}
	return strings.Join(texts, "; ")
}

// Histories returns those that the processes go through in a schedule.
func (w *World) Histories(path []Choice) (list []replay.ID, err error) {
	w.onAdvance = func(to replay.ID) { list = append(list, to) }
	defer func() { w.onAdvance = nil }()
	s := w.Start()
	for _, c := range path {
		if _, err := w.Step(s, c); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// Fingerprint describes the state in terms that mean the same in every World, whatever its reductions.
func (m Moment) Fingerprint() string {
	var b key.Builder
	b.Int64(int64(m.s.now))
	b.String(m.Monitor().Key())
	for i := range m.Servers() {
		b.String(m.Server(i).Key())
	}
	for _, p := range m.s.procs {
		b.Int(int(p.running))
		b.Bools(p.crashed)
	}
	for _, it := range m.s.queue {
		key.Ints(&b, it.process, it.Server, int8(it.kind))
		if it.kind == request {
			send := m.w.Messages.Send(it.send())
			key.Ints(&b, int64(send.Question.Kind), send.Question.Value)
			b.Strings(slices.Concat(send.Request.Commands...))
		}
	}
	return string(b)
}
