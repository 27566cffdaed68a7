package reporter

import (
	"fmt"
	"slices"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/output/glossary"
	"github.com/locksim/locksim/internal/output/report"
)

// numberConnections says on which connection each command runs, where a lock may depend on that: a server
// keeps a new entry for a connection, and its process has other connections or other workers.
func numberConnections(story *report.Story) {
	if kind := glossary.KindOf(story.Judged); kind != glossary.Lock && kind != glossary.Leader {
		return
	}
	clients, adds := map[[2]string][]*report.Step{}, map[*report.Step]bool{}
	for i, s := range story.Steps {
		if client := [2]string{s.Who, s.Target}; s.Kind == report.Request {
			clients[client] = append(clients[client], &story.Steps[i])
			adds[&story.Steps[i]] = i == 0 || countEntries(s.After) > countEntries(story.Steps[i-1].After)
		}
	}
	for _, steps := range clients {
		var sessions []wire.Session
		keeps := false
		for _, s := range steps {
			keeps = keeps || adds[s] && s.Exchange.Reply != nil && s.Exchange.Reply.Open
			if !slices.Contains(sessions, s.Exchange.Request.Session) {
				sessions = append(sessions, s.Exchange.Request.Session)
			}
		}
		for _, s := range steps {
			if keeps && (len(sessions) > 1 || s.Worker != 0) {
				s.Result += fmt.Sprint(" on connection ", slices.Index(sessions, s.Exchange.Request.Session)+1)
			}
		}
	}
}

func countEntries(world report.Snapshot) (n int) {
	for _, server := range world.Servers {
		n += len(server.Entries)
	}
	return n
}
