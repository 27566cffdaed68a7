package redisd

import (
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/tidwall/redcon"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/wire"
)

// connection is the process.Protocol under a Redis client.
type connection struct {
	host       *Host
	server     int
	preloaded  *preloadedScripts // nil unless the server begins with scripts
	resp3      *resp3            // nil in RESP2
	inCluster  bool              // it is a Cluster client's connection to its node
	toSentinel bool              // it is a Sentinel client's subscription
	// detectsCluster is for a client that asks whether the server is a cluster, and can do with either answer.
	detectsCluster bool

	words      [][]byte // reused by the parser
	db         int
	tracking   tracking
	multi      bool
	subscribed bool
	waiting    int // requests that have no reply yet
}

// options are the settings of a connection that go to the server with each request.
type options uint8

const (
	inRESP3 options = 1 << iota
	inCluster
	tracksReads
	ignoresOwnWrites
)

func (h *Host) connect(p *process.Process, server int, addr string) net.Conn {
	return p.Conn(server, &connection{host: h, server: server, preloaded: newPreloadedScripts(p, h), inCluster: strings.HasSuffix(addr, ":"+nodePort)})
}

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
		if err := c.handle(copyCommand(words), len(b) > 0, out); err != nil {
			return nil, err
		}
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

// handle is told whether the client has sent more commands along with this one.
func (c *connection) handle(cmd wire.Command, pipelined bool, out process.Outbox) error {
	sortArguments(cmd)
	switch reply, local, err := c.answerLocally(cmd, pipelined); {
	case err != nil:
		return err
	case local && c.resp3 != nil:
		out.Answer(appendRESP3(nil, reply))
	case local:
		out.Answer(AppendRESP(nil, reply))
	case !pipelined && c.isRetriedAsEval(cmd): // any command before the last is an earlier call's
		out.Answer(noScriptBytes)
	case cmd[0] == "SUBSCRIBE" && slices.Contains(cmd, sentinelChannel):
		out.Answer(c.subscribeToSentinel(cmd))
	default:
		c.send(cmd, out)
	}
	return nil
}

func (c *connection) options() options {
	o := c.tracking.options()
	if c.resp3 != nil {
		o |= inRESP3
	}
	if c.inCluster {
		o |= inCluster
	}
	return o
}

func (c *connection) send(cmd wire.Command, out process.Outbox) {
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
	joined := queued && out.Join(cmd)
	if !joined {
		c.waiting++
		out.Send(wire.Request{DB: c.db, Options: uint8(c.options()), Commands: []wire.Command{cmd}})
	}
	if c.resp3 != nil {
		c.resp3.expect(cmd, joined)
	}
	c.tracking.excepted = c.tracking.excepted && c.multi
}

func (c *connection) Encode(b []byte, r *wire.Reply) []byte {
	if !r.Push {
		c.waiting--
		c.subscribed = c.subscribed && (r.Open || c.waiting > 0)
	}
	if c.resp3 != nil {
		return c.resp3.encode(b, r)
	}
	for _, v := range r.Values {
		b = AppendRESP(b, v)
	}
	return b
}
