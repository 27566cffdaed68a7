// Package protocol is the server's side of PostgreSQL's wire protocol, inside a simulated process.
//
// Starting up and preparing a statement are answered on the spot, since a pool does them whenever it
// likes. The server hears of a Parse only in a transaction that could notice it. What a client sends up to a Sync is one request, as is a simple query.
package protocol

import (
	"errors"
	"io"
	"net"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/sim/simpg/internal/postgres"
)

// Directory is where clients look for the server's socket. Nothing can exist below /dev/null.
const Directory = "/dev/null/locksim"

// backends are the connections of one process, which a cancel request names by their number.
type backends struct{ all []*backend }

// Dial connects a process to its server.
func Dial(p *process.Process, server int, catalogs *postgres.Catalogs) net.Conn {
	b := &backend{
		p: p, catalogs: catalogs, status: 'I', path: postgres.DefaultSearchPath,
		siblings: process.Client(p, server, func() (*backends, func()) { return &backends{}, func() {} }),
	}
	b.conn = &conn{Conn: p.Conn(server, b), backend: b}
	return b.conn
}

// conn adds to a process's connection the server's power to hang up.
type conn struct {
	net.Conn
	backend *backend

	mu       sync.Mutex
	hungUp   bool
	farewell []byte // what is still to be read after that
}

func (c *conn) RemoteAddr() net.Addr { return &net.UnixAddr{Net: "unix", Name: Directory} }

// hangUp takes effect once a Read is woken.
func (c *conn) hangUp(farewell []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hungUp, c.farewell = true, farewell
}

func (c *conn) Read(b []byte) (int, error) {
	if n, err := c.readFarewell(b); n > 0 || err != nil {
		return n, err
	}
	n, err := c.Conn.Read(b)
	if n, err := c.readFarewell(b); n > 0 || err != nil {
		return n, err
	}
	return n, err
}

func (c *conn) readFarewell(b []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.hungUp && len(c.farewell) == 0 {
		return 0, io.EOF
	}
	n := copy(b, c.farewell)
	c.farewell = c.farewell[n:]
	return n, nil
}

// rollback is the message as lib/pq sends it.
const rollback = "Q\x00\x00\x00\x0dROLLBACK\x00"

// Write settles a race. When a transaction's context ends, database/sql rolls it back, while lib/pq
// sends a cancel request and gives the connection up. Either ends the transaction: the second wins.
func (c *conn) Write(b []byte) (int, error) {
	if string(b) == rollback {
		if c.backend.p.Settle(); c.backend.cancelledAt.Equal(time.Now()) {
			c.hangUp(nil)
			return len(b), nil
		}
	}
	n, err := c.Conn.Write(b)
	if c.backend.terminated {
		c.hangUp(nil)
		_ = c.Close() // which cannot fail
	}
	if target := c.backend.interrupted; target != nil {
		c.backend.interrupted = nil
		_ = target.SetReadDeadline(time.Unix(1, 0)) // wakes its reader, and cannot fail
	}
	return n, err
}

// Failed gives timeouts. After any other error of the socket, a driver may have database/sql send the statement again.
func (b *backend) Failed(cause error) error {
	if errors.Is(cause, process.ErrStopped) {
		return cause
	}
	b.failed = true
	if errors.Is(cause, wire.ErrRefused) {
		return &net.OpError{Op: "read", Net: "tcp", Err: os.NewSyscallError("read", syscall.ETIMEDOUT)}
	}
	return &net.OpError{Op: "read", Net: "tcp", Err: os.ErrDeadlineExceeded}
}

// cancel passes a cancel request on, unless there is nothing that it could interrupt.
func (b *backend) cancel(number uint32, out process.Outbox) {
	var target *backend
	if number >= 1 && int(number) <= len(b.siblings.all) {
		target = b.siblings.all[number-1]
	}
	if target == nil || target.failed || target.cancelledAt.Equal(time.Now()) { // lib/pq may or may not send two
		b.conn.hangUp(nil)
		return
	}
	target.cancelledAt = time.Now()
	session, named := target.out.Session()
	if !named || len(target.sent) == 0 {
		b.conn.hangUp(nil)
		return
	}
	running := target.sent[0].commands[len(target.sent[0].commands)-1][1]
	b.cancelling = true
	out.Send(wire.Request{Commands: []wire.Command{postgres.Cancel(running, session)}})
	// lib/pq goes on waiting for the reply, while database/sql waits for it on a mutex, under which virtual
	// time stands still. It gives up the connection after a cancel, whatever the server does, so it is told now.
	if target.status == 'T' && CalledBy("github.com/lib/pq.") && !postgres.MayCommit(target.sent[0].commands) {
		target.conn.hangUp(encode(nil, errorResponse(postgres.Cancelled()), &pgproto3.ReadyForQuery{TxStatus: 'E'}))
		b.interrupted = target.conn
	}
}

// CalledBy reports whether one of the nearest callers has this text in its name.
func CalledBy(function string) bool {
	var pcs [12]uintptr
	frames := runtime.CallersFrames(pcs[:runtime.Callers(2, pcs[:])])
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); strings.Contains(frame.Function, function) {
			return true
		}
	}
	return false
}
