package redisd

import (
	"fmt"
	"net"
	"strings"

	"github.com/tidwall/redcon"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/wire"
)

// connection is the process.Protocol under a Redis client.
type connection struct {
	preloaded *preloadedScripts // nil unless the server begins with scripts

	words      [][]byte // reused by the parser
	db         int
	multi      bool
	subscribed bool
	waiting    int // requests that have no reply yet
}

func (h *Host) connect(p *process.Process, server int) net.Conn {
	return p.Conn(server, &connection{preloaded: newPreloadedScripts(p, h)})
}

// singleServerAdvice is for the clients that begin by asking which servers there are.
const singleServerAdvice = "Sentinel, Cluster and Ring clients cannot be checked, but a lock sends the same commands through a plain one. " +
	"Let your code take a redis.UniversalClient, which they all are, and in the test hand it p.Redis(): " +
	"var client redis.UniversalClient = p.Redis(). To check what a failover does to it, add Failovers: 1 to the Faults"

func (c *connection) Consume(b []byte, out process.Outbox) ([]byte, error) {
	for len(b) > 0 {
		complete, words, _, rest, err := redcon.ReadNextCommand(b, c.words)
		if err != nil {
			return nil, fmt.Errorf("a client sent something other than Redis commands (TLS is not simulated): %w", err)
		}
		if !complete {
			break
		}
		if c.words, b = words, rest; len(words) == 0 {
			continue
		}
		cmd := copyCommand(words)
		if cmd[0] == "SENTINEL" || cmd[0] == "CLUSTER" || cmd[0] == "COMMAND" {
			return nil, fmt.Errorf("the Redis command %s is not simulated. %s", cmd[0], singleServerAdvice)
		}
		if len(b) == 0 && c.isRetriedAsEval(cmd) { // any command before the last is an earlier call's
			out.Answer(noScriptBytes)
			continue
		}
		c.handle(cmd, out)
	}
	return b, nil
}

// copyCommand copies the words out of the client's buffer, in one allocation for all the text.
func copyCommand(words [][]byte) wire.Command {
	size := 0
	for _, word := range words {
		size += len(word)
	}
	var text strings.Builder
	text.Grow(size)
	cmd := make(wire.Command, len(words))
	for i, word := range words {
		text.Write(word)
		cmd[i] = text.String()[text.Len()-len(word):]
	}
	cmd[0] = strings.ToUpper(cmd[0])
	return cmd
}

func (c *connection) handle(cmd wire.Command, out process.Outbox) {
	sortArguments(cmd)
	if reply, ok := c.answerLocally(cmd); ok {
		out.Answer(AppendRESP(nil, reply))
		return
	}
	queued := c.multi
	switch cmd[0] {
	case "MULTI":
		c.multi = true
	case "EXEC", "DISCARD":
		c.multi = false
	case "SUBSCRIBE", "PSUBSCRIBE":
		c.subscribed = true
	}
	// Queued commands change nothing until EXEC, so they need no steps of their own.
	if !queued || !out.Join(cmd) {
		c.waiting++
		out.Send(wire.Request{DB: c.db, Commands: []wire.Command{cmd}})
	}
}

func (c *connection) Encode(b []byte, r *wire.Reply) []byte {
	for _, v := range r.Values {
		b = AppendRESP(b, v)
	}
	if !r.Push {
		c.waiting--
		c.subscribed = c.subscribed && (r.Open || c.waiting > 0)
	}
	return b
}
