package simetcd

import (
	"net"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simetcd/internal/connection"
	"github.com/locksim/locksim/sim/simetcd/internal/etcdd"
)

// Server returns an empty etcd cluster, for a scenario's Services.
// Under locksim test, a client that dials for itself reaches it at port 2379 of any host.
func Server() sim.Service { return service{} }

// service is a process.Listener.
type service struct{ etcdd.Service }

func (service) Listens(_ *process.Process, _ int, addr string) bool {
	return strings.HasSuffix(addr, ":2379")
}

func (s service) Dial(p *process.Process, server int, addr string) net.Conn {
	if !s.Listens(p, server, addr) {
		return nil
	}
	return connection.Dial(p, server)
}

// Client returns the process's client of the scenario's etcd. The process owns it, and closes it.
func Client(p *sim.Process) *clientv3.Client { return connection.Client(find(p, "Client")) }

// Config is for code that calls clientv3.New itself. The code may set Endpoints, credentials and timeouts. It may add
// to DialOptions, but must keep those that are there, because they connect it to the simulated server. Close the client
// with p.Cleanup.
//
// Prefer [Client] where you can. A client from Config is slower to check once it has kept a lease alive. If two
// goroutines start watches on it at the same instant, their order is not repeatable, and nothing can be proved.
func Config(p *sim.Process) clientv3.Config { return connection.Config(find(p, "Config")) }

func find(p *sim.Process, function string) (*process.Process, int) {
	inner := process.Of(p)
	_, server := process.Server[service](inner, "simetcd."+function+" was called, but the scenario has no etcd: add simetcd.Server() to its Services")
	return inner, server
}
