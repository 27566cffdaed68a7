// Package simetcd simulates etcd for the real clientv3, including its concurrency.Mutex, Election and NewSTM. It is a
// separate module, so that only its users download gRPC.
//
// List [Server] in a scenario's Services, and give your code [Client]. The manual's docs/servers.md has recipes.
//
// # Supported requests
//
// The server has Get, Put, Delete and Txn with their options, nested transactions, past revisions and Compact. For
// leases it has Grant, Revoke, KeepAlive, KeepAliveOnce, TimeToLive and Leases. Watches support past revisions,
// filters, previous values and RequestProgress. Errors and limits are those of a cluster with the default settings and
// no authentication.
//
// These end the check with an error that names them:
//
//   - The calls of Cluster, Maintenance and Auth, and therefore AutoSyncInterval and RejectOldCluster.
//   - A read that has WithSerializable but not WithRev, which a real member may answer with old data. NewSTM makes such
//     reads at the isolation levels RepeatableReads and ReadCommitted.
//
// # What faults look like
//
//   - After a lost reply or a late request, a call fails with rpctypes.ErrTimeout after 7 s, or when its context ends.
//     Keep-alives and watches stall for 7 s, and then resume.
//   - A failed call returns ErrTooManyRequests if it did not run, and ErrTimeout if it did. Keep-alives and watches
//     resume, but a watch under WithRequireLeader ends with ErrNoLeader.
//   - A refusal fails a Put, a Grant or a Txn that has a put with ErrNoSpace. Keep-alives and watches are not refused.
//   - After a disconnect, a call fails with gRPC's Unavailable. Keep-alives and watches resume.
//   - In a partition, everything waits. The client gives its lease up once a TTL has passed.
//
// Except after a failed call, the client itself repeats a Get, Grant or Revoke, as it does in production. A lease
// outlives a crash and a disconnect. Restarts, failovers and clock jumps do not strike etcd.
//
// # Differences from a real cluster
//
//   - A lease ends the moment that its TTL has passed. A real one ends up to half a second later, or later still if the
//     cluster elects a new leader.
//   - Lease ids are a001, a002 and so on for process A, and b001 and so on for B. Code that depends on their order is
//     searched in both orders.
//   - A session's first keep-alive is sent after a millisecond, which makes Done as late as it can be. A real one is
//     sent within half a second.
//   - A watch's events arrive at once unless a fault holds them, and WithProgressNotify sends nothing by itself.
//   - KeepAlive on the lease of a concurrency.Session reports revision 0. The session never reads it.
//
// # Comparison with a real server
//
// If etcd is on PATH, this module's tests start a private one. They compare responses, errors and watch events for
// 2,000 seeded random requests, or 20,000 with LOCKSIM_RELEASE=1.
//
// With Client or Config, a check makes no gRPC connection. The simulation is the client's last interceptor, so retries
// and keep-alive loops are the client's own code. A client that dials for itself speaks gRPC to a server inside its
// process, which hands each call to the same simulation. locksim relies on a few details of the client's code, and each
// has a test. To try another release of the client, run them in your own module:
//
//	go test -run TestAssume github.com/locksim/locksim/sim/simetcd/internal/connection
package simetcd
