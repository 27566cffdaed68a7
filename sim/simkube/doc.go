// Package simkube simulates the Kubernetes API server for elections and locks that use Leases, as those of client-go
// and controller-runtime do. It imports nothing from k8s.io, so it works with your own release of client-go.
//
// List [Leases] in a scenario's Services, and give your client [Transport]. The manual's docs/servers.md has a recipe.
//
// # Supported requests
//
// The server has Get, Create, Update, Delete with preconditions, and List of coordination.k8s.io/v1 Leases, in JSON. A
// List may select by key=value, key!=value, key and !key. A lease has its holder, duration, acquire and renew times,
// transitions, labels, annotations, owner references, UID and creation time. Each request is one step of a schedule.
//
// All leases share one counter of resource versions. A story writes a version as in "v3", and leaves out the namespace
// "default". An update that changes nothing keeps its version, and so does a renewal in the same microsecond as the
// last write. An update of a missing lease creates it, unless it names a UID. The errors are 404 NotFound, 409
// AlreadyExists, 409 Conflict, 422 Invalid, 400 BadRequest, and 500 for a version that is misplaced or does not parse.
//
// These end the check with an error that says what to do, even if your code ignores errors:
//
//   - Other resources, including Events and discovery.
//   - Watches, and reads with a ResourceVersion, which may be stale. Informers and caches therefore do not work.
//   - Protobuf, which is client-go's default, and CBOR. Set ContentType to "application/json".
//   - Patch, Apply, DeleteCollection, dry runs, paging, field selectors, generateName and finalizers.
//   - Coordinated leader election.
//
// # What faults look like
//
// After a lost reply or a late request, and in a partition, a request waits until its context ends or the partition
// does. A failed call gives "connection refused" if it did not run and "connection timed out" if it did, and client-go
// retries neither. A refusal is 503 Service Unavailable. Restarts, failovers and clock jumps do not strike this server,
// because the real one acknowledges only what etcd has stored, and no lease depends on its clock.
//
// # Differences from the real server
//
// Every namespace exists, everything is permitted, and no request is throttled. No controller runs, so a lease outlives
// its owner. Replies have no managedFields, and errors 400 and 422 are worded differently. The clocks of all clients
// run at the same rate.
//
// # Comparison with a real server
//
// If kube-apiserver and etcd are on PATH, the tests of internal/server/kube start them privately. They send both
// servers 2,000 seeded random requests, valid and invalid, or 10,000 with LOCKSIM_RELEASE=1. Status codes, objects,
// reasons, invalid fields and version changes must be equal. What locksim assumes about client-go is tested in
// examples/kubernetes/assumptions_test.go.
package simkube
