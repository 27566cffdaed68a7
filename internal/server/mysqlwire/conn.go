// Package mysqlwire is the server's side of MySQL's wire protocol, inside a simulated process.
//
// A statement is one request. Logging in, preparing a statement and a driver's BeginTx are answered on
// the spot: a pool does them whenever it likes, and no other session can tell when they happen.
package mysqlwire

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"syscall"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/server/innodb"
)

func init() { process.Register(process.Library{Plumbing: []string{"github.com/go-sql-driver/mysql"}}) }

// Port is that on which the server listens.
const Port = 3306

// Server is what a connection needs to know of the server, and of the way to it.
type Server struct {
	Product innodb.Product
	// Link opens a session. Its argument is how long the client waits for a reply that was lost.
	Link func(timeout time.Duration) wire.Stream
	// Fails reports whether a fault strikes a call that is answered on the spot.
	Fails func(verb string) bool
}

// Conn is a client's connection. As for a real server, a client writes one command and then reads its reply.
type Conn struct {
	server Server
	open   context.Context // until Close
	close  context.CancelFunc

	// Close may come from another goroutine, and uses these.
	mu      sync.Mutex
	link    wire.Stream // nil until the client has logged in
	awaited *command    // whose reply is still to be read

	written  []byte // the start of a packet
	readable packets
	failure  error // which reads return once nothing is readable
	deadline time.Time
	reused   bool // it has come out of a pool, and has sent nothing since
	unheard  int  // how many requests the client has been answered for before the server ran them
	session
}

// Dial returns a connection on which the server has sent its greeting.
func Dial(server Server) *Conn {
	c := &Conn{server: server}
	c.open, c.close = context.WithCancel(context.Background())
	c.readable.greeting(server.Product)
	return c
}

func (c *Conn) Write(b []byte) (int, error) {
	if c.open.Err() != nil {
		return 0, net.ErrClosed
	}
	c.written = append(c.written, b...)
	for c.failure == nil { // as on a real socket, it is the read that tells of a failure
		payload, sequence, rest, complete := cutPacket(c.written)
		if !complete {
			break
		}
		c.readable.sequence = sequence + 1
		c.handle(payload)
		c.written = c.written[:copy(c.written, rest)]
	}
	return len(b), nil
}

// send makes a step of a command. If the server has dropped a pooled connection, a driver finds that out
// before it uses it and takes a new one. Its caller never learns what went with the old.
func (c *Conn) send(request wire.Command) {
	err := c.link.Send(request)
	if errors.Is(err, wire.ErrBroken) && c.reused {
		c.link.Close()
		c.connect()
		err = c.link.Send(request)
	}
	if c.reused = false; err != nil {
		c.fail(err)
	}
}

func (c *Conn) connect() {
	link := c.server.Link(max(process.DefaultTimeout, c.readTimeout))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.link, c.unheard, c.lastID.Valid = link, 0, false
}

// fail ends the connection. Whatever the cause, the driver tells its caller "invalid connection".
func (c *Conn) fail(cause error) {
	c.link.Close()
	if c.failure = cause; c.open.Err() == nil {
		_ = c.link.Explain(mysql.ErrInvalidConn) // it returns its argument
	}
}

func (c *Conn) await(cmd *command) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.awaited = cmd; cmd == nil && c.open.Err() != nil {
		c.link.Close()
	}
}

func (c *Conn) Read(b []byte) (int, error) {
	if cmd := c.awaited; cmd != nil && len(c.readable.bytes) == 0 {
		c.receive(cmd)
		c.await(nil)
	}
	switch {
	case c.open.Err() != nil:
		return 0, net.ErrClosed
	case len(c.readable.bytes) > 0:
		n := copy(b, c.readable.bytes)
		c.readable.bytes = c.readable.bytes[:copy(c.readable.bytes, c.readable.bytes[n:])]
		return n, nil
	case c.failure != nil && !errors.Is(c.failure, wire.ErrBroken):
		return 0, &net.OpError{Op: "read", Net: "tcp", Err: c.failure}
	default:
		return 0, io.EOF
	}
}

func (c *Conn) receive(cmd *command) {
	ctx := c.open
	if !c.deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, c.deadline)
		defer cancel()
	}
	if c.transaction != nil && c.transaction.Done() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(c.transaction, cancel)()
	}
	reply, err := c.link.Receive(ctx)
	for ; err == nil && c.unheard > 0; c.unheard-- {
		reply, err = c.link.Receive(ctx)
	}
	if err == nil {
		err = c.answer(cmd, reply)
	}
	if err != nil {
		c.breakOff(cmd, err)
	}
}

// Close leaves the link to a Read that is waiting or about to, which knows how to give its request up.
func (c *Conn) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.close(); c.link != nil && c.awaited == nil {
		c.link.Close()
	}
	return nil
}

// InTransaction gives the connection the context of the transaction that database/sql has begun on it.
// When that ends, a statement that is in flight fails. In production it would run on and then be rolled
// back, but database/sql waits for it on a mutex, under which virtual time stands still.
func (c *Conn) InTransaction(ctx context.Context) { c.transaction = ctx }

// SyscallConn is how a driver checks a connection that comes out of its pool.
func (c *Conn) SyscallConn() (syscall.RawConn, error) {
	c.reused = true
	return noDescriptor{}, c.failure
}

// noDescriptor is a socket with nothing to read.
type noDescriptor struct{}

func (noDescriptor) Control(func(uintptr)) error    { return nil }
func (noDescriptor) Read(func(uintptr) bool) error  { return nil }
func (noDescriptor) Write(func(uintptr) bool) error { return nil }

// SetReadDeadline does not affect a Read that is already waiting.
func (c *Conn) SetReadDeadline(t time.Time) error {
	if c.deadline = t; !t.IsZero() {
		c.readTimeout = time.Until(t)
	}
	return nil
}

// SetDeadline is SetReadDeadline, because writes never block.
func (c *Conn) SetDeadline(t time.Time) error { return c.SetReadDeadline(t) }

// SetWriteDeadline does nothing.
func (c *Conn) SetWriteDeadline(time.Time) error { return nil }

// LocalAddr is the loopback address.
func (c *Conn) LocalAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }

// RemoteAddr is the loopback address, with the server's port.
func (c *Conn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: Port} }
