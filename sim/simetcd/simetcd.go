// Package simetcd is a simulated etcd for the real clientv3, with its concurrency.Mutex and Election.
// It has keys, revisions, transactions, leases and watches. Every request is a step, open to every
// fault. Anything else that etcd offers ends the check with an error that names it.
//
// List [Server] in a scenario's Services, and give the code under test [Client].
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

// Config is for code that calls clientv3.New itself. The code may set Endpoints, credentials and timeouts,
// and may add to DialOptions, but must keep those that are there: they are what reaches the simulated
// server. Close the client with p.Cleanup.
func Config(p *sim.Process) clientv3.Config { return connection.Config(find(p, "Config")) }

func find(p *sim.Process, function string) (*process.Process, int) {
	inner := process.Of(p)
	_, server := process.Server[etcdd.Service](inner, "simetcd."+function+" was called, but the scenario has no etcd: add simetcd.Server() to its Services")
	return inner, server
}
