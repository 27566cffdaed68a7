package simkube

import (
	"net/http"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/server/kube"
	"github.com/locksim/locksim/sim"
)

// Host is the API server's address, for rest.Config. Nothing can listen on port 0, so a client that
// was not given the Transport fails at once.
const Host = "http://127.0.0.1:0"

// Leases returns an API server for a scenario's Services. Every namespace exists, and starts with no lease.
func Leases() sim.Service { return kube.Service{} }

// Transport returns an HTTP transport that connects the process to the API server:
//
//	config := &rest.Config{Host: simkube.Host, Transport: simkube.Transport(p)}
//	config.ContentType = "application/json"
//
// Like net/http's, it has no timeout. A request whose reply is lost waits until its context ends, or
// for the Timeout of the rest.Config or http.Client; with neither, it waits for ever.
func Transport(p *sim.Process) http.RoundTripper {
	inner := process.Of(p)
	_, server := process.Server[kube.Service](inner, "simkube.Transport was called, but the scenario has no API server: add simkube.Leases() to its Services")
	return kube.Transport{Process: inner, Server: server}
}
