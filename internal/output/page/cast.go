package page

import (
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/output/glossary"
	"github.com/locksim/locksim/internal/output/render"
	"github.com/locksim/locksim/internal/output/report"
)

// cast is who appears in a story, and what their states mean there.
type cast struct {
	kind               glossary.Kind
	processes, servers []string
	keepers            []string // the servers that can have the lock; none if the story never says whose it is
}

func newCast(s *report.Story) cast {
	c := cast{kind: glossary.KindOf(s.Judged), processes: s.Processes, servers: s.Servers}
	for _, name := range s.Servers {
		if slices.ContainsFunc(s.Steps, func(step report.Step) bool {
			return slices.ContainsFunc(step.After.Servers, func(server report.ServerState) bool {
				return server.Owner != "" && family(server.Name) == family(name)
			})
		}) {
			c.keepers = append(c.keepers, name)
		}
	}
	return c
}

// family is what the names of like servers share: redis1 and redis2 vote on one lock, and db does not.
func family(server string) string { return strings.TrimRight(server, "0123456789") }

// owns reports whether the lock is the process's on a majority of the servers that keep it.
func (c cast) owns(process string, world report.Snapshot) bool {
	n := 0
	for _, server := range world.Servers {
		if server.Owner == process && !server.Expired {
			n++
		}
	}
	return 2*n > len(c.keepers)
}

// mistaken reports whether a process works on, although its claim is gone.
func (c cast) mistaken(p report.ProcessState, world report.Snapshot) bool {
	if len(c.keepers) == 0 {
		return p.Believes && !p.Holds && c.kind != glossary.Leader
	}
	return p.Believes && !c.owns(p.Name, world)
}

func (c cast) milestone() shape {
	if c.kind == glossary.Election {
		return alarmShape
	}
	return effectShape
}

func (c cast) status(p report.ProcessState, world report.Snapshot) string {
	if p.Crashed {
		return "crashed"
	}
	words := []string{"idle"}
	if p.Paused {
		words[0] = "paused"
	} else if p.Running {
		words[0] = "running"
	}
	if p.Cut {
		words = append(words, render.Cut(p.CutBy))
	}
	switch {
	case c.mistaken(p, world):
		words = append(words, "believes it has the lock, but does not")
	case p.Believes && c.kind == glossary.Leader:
		words = append(words, "leads")
	case p.Believes && !p.Holds:
		words = append(words, "has the lock", "its lease is over")
	case p.Believes:
		words = append(words, "has the lock")
	case c.owns(p.Name, world):
		words = append(words, "the lock is in its name")
	}
	return strings.Join(words, "; ")
}
