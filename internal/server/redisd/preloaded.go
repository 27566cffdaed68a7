package redisd

import (
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/wire"
)

// Preload says which scripts a server has before any is sent to it. Only a saved schedule asks for any.
type Preload uint8

const (
	// NoScripts is how a real server begins.
	NoScripts Preload = iota
	// UntilRestart has every script until the server restarts or fails over.
	UntilRestart
	// ForGood always has every script. EVALSHA is then sent as EVAL, and SCRIPT takes no step.
	ForGood
)

// WithScripts returns a service whose servers begin with scripts, once it has adopted them. It shares all else with h, and is not closed itself.
func (h *Host) WithScripts(preload Preload) *Host {
	other := *h
	other.preload = preload
	return &other
}

// Adopt returns the first state of a server, with any data that a program's Setup gave it, as that of one of h's servers.
func (h *Host) Adopt(first wire.Server) wire.Server {
	adopted := *first.(*state)
	adopted.host, adopted.cache, adopted.key = h, scriptCache{all: h.preload != NoScripts}, ""
	return &adopted
}

// preloadedScripts is a connection's part in that. A server cannot have a script of which locksim has seen only the
// digest. So the client is told NOSCRIPT, and once it has sent the source, the schedule starts again.
type preloadedScripts struct {
	p      *process.Process
	host   *Host
	loaded *[]string // the digests of the scripts that this process has given to SCRIPT LOAD
}

func newPreloadedScripts(p *process.Process, h *Host) *preloadedScripts {
	if h.preload == NoScripts {
		return nil
	}
	return &preloadedScripts{p, h, process.Client(p, 0, func() (*[]string, func()) { return new([]string), func() {} })}
}

// answer is connection.answerLocally for a command with at least one argument.
func (s *preloadedScripts) answer(cmd wire.Command) (wire.Value, bool) {
	forGood := s.host.preload == ForGood
	switch name := cmd[0]; {
	case name == "EVAL" || name == "EVAL_RO":
		s.add(cmd[1])
	case name == "EVALSHA" || name == "EVALSHA_RO":
		source, known := s.host.sources.find(cmd[1])
		if known && forGood {
			cmd[0], cmd[1] = strings.Replace(name, "SHA", "", 1), source
		}
		return errNoScript, !known
	case name == "SCRIPT" && strings.EqualFold(cmd[1], "LOAD") && len(cmd) == 3:
		digest := s.add(cmd[2])
		*s.loaded = append(*s.loaded, digest)
		return bulkReply(digest), forGood
	case name == "SCRIPT" && strings.EqualFold(cmd[1], "EXISTS"):
		// A process is told only of its own scripts, so that what it does next does not depend on earlier runs.
		reply := arrayReply()
		for i := 2; i < len(cmd); i++ {
			own := slices.Contains(*s.loaded, strings.ToLower(cmd[i]))
			if reply.Items = append(reply.Items, boolReply(own)); !own {
				cmd[i] = ""
			}
		}
		return reply, forGood
	}
	return wire.Value{}, false
}

func (s *preloadedScripts) add(source string) string {
	digest, isNew := s.host.sources.add(source)
	if isNew {
		s.p.StartAgain()
	}
	return digest
}
