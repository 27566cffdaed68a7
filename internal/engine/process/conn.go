package process

import (
	"errors"
	"io"
	"net"
	"os"
	"time"

	"github.com/locksim/locksim/internal/engine/host"
	"github.com/locksim/locksim/internal/engine/wire"
)

// Protocol translates the bytes of one connection. Its methods are called one at a time, with the
// process's mutex held: they must not block, or call a method of Process other than StartAgain.
type Protocol interface {
	// Consume deals with the complete messages at the start of b, and returns the rest. An error ends the check.
	Consume(b []byte, out Outbox) (rest []byte, err error)
	// Encode appends what the server sends for a reply or a push.
	Encode(b []byte, r *wire.Reply) []byte
	// Failed returns the error of a read for wire.ErrRefused, wire.ErrUnanswered or ErrStopped. The client must
	// pass it on to its caller, and not try again.
	Failed(cause error) error
}

// Dialable is a kind of server that a client of the user's own making can reach through a dialer.
type Dialable interface {
	wire.Service
	// Dial returns a connection to the server with this index, or nil if addr is not its address.
	Dial(p *Process, server int, addr string) net.Conn
}

// Listener is a Dialable that, under locksim test, a client reaches by dialing for itself.
type Listener interface {
	Dialable
	// Listens reports whether a host and port, such as "redis:6379", mean the server with this index.
	Listens(p *Process, server int, addr string) bool
}

// Dial returns a connection to a server, or nil and no error if addr is not its address.
func (p *Process) Dial(service Dialable, server int, addr string) (net.Conn, error) {
	conn := service.Dial(p, server, addr)
	if conn == nil {
		return nil, nil
	}
	err := p.refuseIfStopping()
	if err == nil {
		err = p.Connecting(server)
	}
	if err != nil {
		_ = conn.Close() // it has sent nothing
		return nil, err
	}
	return conn, nil
}

// refuseIfStopping keeps a client that reconnects after every error from setting up one connection after another.
func (p *Process) refuseIfStopping() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.stopping || host.Callers().Passes(keepsDialErrors) {
		return nil
	}
	p.countRefusal()
	return ErrStopped
}

// Outbox takes what a Protocol makes of the client's messages.
type Outbox struct{ c *conn }

// Send makes a step of a request. Its Session is filled in.
func (o Outbox) Send(r wire.Request) {
	o.c.behind = append(o.c.behind, nil)
	o.c.send(Send{Request: r})
}

// Session returns the connection's name, which it has only while the server could tell it from another.
func (o Outbox) Session() (session wire.Session, named bool) { return o.c.session, o.c.named }

// Join adds a command to the last request, unless that has left the process already.
func (o Outbox) Join(cmd wire.Command) bool {
	n := len(o.c.unsent)
	if n > 0 {
		last := &o.c.unsent[n-1].Request
		last.Commands = append(last.Commands, cmd)
	}
	return n > 0
}

// Answer replies on the spot, with no step, behind the replies that are still to come.
func (o Outbox) Answer(b []byte) {
	switch c, n := o.c, len(o.c.behind); {
	case n > 0:
		c.behind[n-1] = append(c.behind[n-1], b...)
	case !c.silent:
		c.readable = append(c.readable, b...)
		c.signal()
	}
}

// Conn connects to a server, for a client that speaks in bytes.
func (p *Process) Conn(server int, protocol Protocol) net.Conn {
	c := &conn{endpoint: p.connect(server, DefaultTimeout), protocol: protocol}
	c.receive = c.accept
	return c
}

type conn struct {
	*endpoint
	protocol Protocol
	partial  []byte // the start of a message
	readable []byte
	// behind has an element for each request in flight: the answers that were made on the spot to
	// later messages, which must not overtake its reply.
	behind [][]byte
}

func (c *conn) Write(b []byte) (int, error) {
	if err := c.p.checkCaller(); err != nil {
		return 0, err
	}
	c.p.mu.Lock()
	defer c.p.mu.Unlock()
	switch {
	case c.closed:
		return 0, net.ErrClosed
	case c.p.stopping:
		c.p.countRefusal()
		return 0, ErrStopped
	case c.failure != nil: // as on a real socket, it is the read that tells
		return len(b), nil
	}
	pending := b
	if len(c.partial) > 0 {
		pending = append(c.partial, b...)
	}
	rest, err := c.protocol.Consume(pending, Outbox{c})
	if err != nil {
		c.p.failure = err
		c.p.bubble.Signal()
		return 0, err
	}
	c.partial = append([]byte(nil), rest...)
	return len(b), nil
}

func (c *conn) accept(r *wire.Reply) {
	c.readable = c.protocol.Encode(c.readable, r)
	if !r.Push {
		c.readable = append(c.readable, c.behind[0]...)
		c.behind = c.behind[1:]
	}
}

func (c *conn) Read(b []byte) (int, error) {
	c.p.mu.Lock()
	defer c.p.mu.Unlock()
	switch err := c.await(func() bool { return len(c.readable) > 0 }, nil); {
	case err == nil:
		n := copy(b, c.readable)
		c.readable = c.readable[:copy(c.readable, c.readable[n:])]
		return n, nil
	case errors.Is(err, wire.ErrTimeout):
		return 0, &net.OpError{Op: "read", Net: "tcp", Err: os.ErrDeadlineExceeded}
	case c.closed:
		return 0, net.ErrClosed
	case errors.Is(err, wire.ErrBroken):
		return 0, io.EOF
	case errors.Is(err, ErrStopped):
		c.p.countRefusal()
		return 0, c.protocol.Failed(err)
	default:
		err = c.protocol.Failed(err)
		c.p.noteFailure(err)
		return 0, err
	}
}

func (c *conn) Close() error {
	c.close()
	return nil
}

func (c *conn) SetReadDeadline(t time.Time) error {
	c.p.mu.Lock()
	defer c.p.mu.Unlock()
	c.setDeadline(t)
	c.signal()
	return nil
}

func (c *conn) SetDeadline(t time.Time) error    { return c.SetReadDeadline(t) }
func (c *conn) SetWriteDeadline(time.Time) error { return nil } // writes never block
func (c *conn) LocalAddr() net.Addr              { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }
func (c *conn) RemoteAddr() net.Addr {
	return &net.TCPAddr{IP: net.IPv4(127, 0, 0, byte(c.server+1))}
}
