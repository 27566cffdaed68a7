package simetcd

import (
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simetcd/internal/connection"
	"github.com/locksim/locksim/sim/simetcd/internal/etcdd"
)

// Server returns an empty etcd cluster, for a scenario's Services.
func Server() sim.Service { return etcdd.Service{} }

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
	_, server := process.Server[etcdd.Service](inner, "simetcd."+function+" was called, but the scenario has no etcd: add simetcd.Server() to its Services")
	return inner, server
}
