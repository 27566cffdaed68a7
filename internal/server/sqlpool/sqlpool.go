// Package sqlpool lets the calls of database/sql fail that send a simulated server nothing.
package sqlpool

import (
	"database/sql/driver"
	"sync/atomic"

	"github.com/locksim/locksim/internal/engine/process"
)

func init() { process.Register(process.Library{Connects: []string{"database/sql.(*DB).Conn"}}) }

// Gate is what the connections of one pool have in common. A nil Gate lets everything through.
type Gate struct {
	p       *process.Process
	server  int
	refusal atomic.Pointer[error] // of a call that is still going through the idle connections
}

// NewGate is for a process's pool of connections to a server.
func NewGate(p *process.Process, server int) *Gate { return &Gate{p: p, server: server} }

// Reuse is for a driver's ResetSession. DB.Conn must be able to fail whether or not a connection is idle,
// but hears of an error only from a dial. So the idle ones are found to be dead first.
func (g *Gate) Reuse() error {
	if g == nil {
		return nil
	}
	if g.refusal.Load() == nil {
		err := g.p.Connecting(g.server)
		if err == nil {
			return nil
		}
		g.refusal.Store(&err)
	}
	return driver.ErrBadConn
}

// Dial is for a driver's Connect.
func (g *Gate) Dial() error {
	if g == nil {
		return nil
	}
	if err := g.refusal.Swap(nil); err != nil {
		return *err
	}
	return g.p.Connecting(g.server)
}
