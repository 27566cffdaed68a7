package store

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/wire"
)

// Dial is for locksim itself. Code under test reaches it through the Dial of its sim.Process.
func (s *Server[S]) Dial(p *process.Process, server int, addr string) net.Conn {
	if !s.Listens(p, server, addr) {
		return nil
	}
	if err := s.repeatOnVirtualClock(); err != nil {
		_ = s.stop(p, "%w", err) // the check ends, so the client need not be told
	}
	return p.Conn(server, &connection{name: s.model.Name, ignored: s.model.IgnoreHeaders})
}

// Listens is for locksim itself. It reports whether the address is among the model's Hosts.
func (s *Server[S]) Listens(_ *process.Process, _ int, addr string) bool {
	addr = strings.ToLower(addr)
	host, _, _ := net.SplitHostPort(addr)
	patterns := s.model.Hosts
	if len(patterns) == 0 {
		patterns = []string{s.model.Name, s.model.Name + ".*"}
	}
	return s.model.HTTP != nil && slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = strings.ToLower(pattern)
		byHost, _ := path.Match(pattern, host) // a malformed pattern matches nothing
		withPort, _ := path.Match(pattern, addr)
		return byHost || withPort || pattern == addr
	})
}

// connection is the process.Protocol under a client that dials: HTTP/1.1 without TLS.
type connection struct {
	name    string
	ignored []string
	methods []string // of the requests that have no reply yet
}

// tlsHandshake is the first byte that a TLS client sends.
const tlsHandshake = 0x16

func (c *connection) Consume(b []byte, out process.Outbox) ([]byte, error) {
	if len(b) > 0 && b[0] == tlsHandshake {
		return nil, fmt.Errorf("the store %s was dialled with TLS, which is not simulated: use an http:// address, or hand your code the store's Client", c.name)
	}
	for bytes.Contains(b, []byte("\r\n\r\n")) {
		unread := bytes.NewReader(b)
		buffered := bufio.NewReader(unread)
		r, err := http.ReadRequest(buffered)
		if err != nil {
			return nil, fmt.Errorf("the store %s was sent something other than HTTP/1.1: %w", c.name, err)
		}
		if len(r.TransferEncoding) > 0 && !bytes.HasSuffix(b, []byte("\r\n\r\n")) { // more chunks are to come
			break
		}
		cmd, err := httpCommand(r, c.ignored)
		if errors.Is(err, io.ErrUnexpectedEOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("the store %s could not read a request's body: %w", c.name, err)
		}
		c.methods = append(c.methods, r.Method)
		out.Send(wire.Request{Commands: []wire.Command{cmd}})
		b = b[len(b)-unread.Len()-buffered.Buffered():]
	}
	return b, nil
}

func (c *connection) Encode(b []byte, r *wire.Reply) []byte {
	buffer := bytes.NewBuffer(b)
	response := responseOf(r.Values[0], &http.Request{Method: c.methods[0]})
	defer response.Body.Close()
	c.methods = c.methods[1:]
	_ = response.Write(buffer) // both ends are in memory, and the length is that of the body
	return buffer.Bytes()
}

func (*connection) Failed(cause error) error {
	if errors.Is(cause, process.ErrStopped) {
		return cause
	}
	return networkError(cause)
}
