// Package simkube is a simulated Kubernetes API server for elections and locks that run on Leases, as
// those of client-go and controller-runtime do.
//
// It has Get, List, Create, Update and Delete of coordination.k8s.io/v1 Leases, in JSON, with the real
// server's resource versions, conflicts and validation. Each request is a step, open to every fault.
// Any other request stops the check with an error that says what to do, even if the code under test
// would have ignored the error. The module's docs/kubernetes.md has recipes.
//
// The package imports nothing of k8s.io, so it works with the release of client-go that you have.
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

// Transport returns the process's way to the API server:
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
