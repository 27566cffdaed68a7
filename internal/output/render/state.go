package render

import (
	"strings"

	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/internal/output/report"
)

// Owner says whose the lock is on a server that has it.
func Owner(s report.ServerState) string {
	if s.Expired {
		return s.Owner + "'s lease has run out"
	}
	return "the lock is " + s.Owner + "'s"
}

// Replica says what a server's replica has, once that has missed a write. Until then it is "".
func Replica(s report.ServerState) string {
	var records []string
	for _, e := range s.Replica {
		records = append(records, e.Name+" = "+e.Value)
	}
	switch {
	case !s.Behind:
		return ""
	case len(records) == 0:
		return "its replica is behind, and is empty"
	}
	return "its replica is behind, and has " + strings.Join(records, ", ")
}

// Cut describes a process that a fault of this kind keeps from a server.
func Cut(by fault.Kind) string {
	switch by {
	case fault.Outage:
		return "refused by a server"
	case fault.Slow:
		return "waits for a slow call"
	}
	return "cut off"
}
