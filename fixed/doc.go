// Package fixed holds the repairs of package buggy: locks on Redis and MySQL, elections, a leader loop and
// a job that are fit to deploy. It imports nothing else of this module.
//
// # What no lease can promise
//
// The lock is a lease: it ends after its TTL, so that a dead holder cannot keep it. A holder that
// stalls, or works for too long, carries on beside its successor and does not know. Checking the
// lock first does not help, since the stall can come just after the check. Two holders may
// therefore run at once, and only the store that they work on can keep that harmless. An effect
// that no store checks, such as sending mail, can happen twice and must be made idempotent.
//
// # What the store must do
//
// Pass [Lock.Token] with every read and every write. The store keeps, for each resource, the
// highest token that it has accepted. In one atomic step with the operation, it refuses a lower
// token and records a higher one. In SQL, inside a transaction:
//
//	SELECT fence, balance FROM ledger WHERE id = ? FOR UPDATE  -- stop if fence > token
//	UPDATE ledger SET fence = ? WHERE id = ?                   -- for a write, set balance too
//
// Reads must record their token too. If only writes do, an expired holder can write between its
// successor's read and write, and that accepted update is lost.
//
// # What Redis must do
//
// A token is the server's time in microseconds, or the last token plus one if that is more. The last
// token is kept at the key "fence:61336:lock:" + resource. Redis may lose that key or put an older value
// back, as it does in a restart or a failover. Tokens still rise if the clock of the server that takes
// over then reads later than the last token that was handed out. So keep the servers' clocks in step to
// well within the time that a restart or a failover takes. If the clock and the key go back together, the
// store refuses new holders until the clock has caught up, and an old holder can write meanwhile.
//
// A restart, a failover, an eviction or a leap of the clock can also end a lease early. The token
// covers that as it covers a stall. The scripts need Redis 5 or later.
package fixed
