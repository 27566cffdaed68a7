// Package model defines what "correct" means for a lock, an election or a leader. It has the [Lease] that your Acquire
// returns, the properties, and the verdicts on them. docs/verdicts.md explains them together.
package model

import "context"

// Lease is what a successful Acquire hands to the job. It runs from Acquire's return until Release
// is called, the process crashes, or one TTL has passed.
type Lease struct {
	// Release gives the lock up. The job calls it once, and ignores its error.
	Release func(ctx context.Context) error
	// Token is the fencing token: a number that rises with each holder, so that the ledger can refuse an earlier one. 0
	// means that the lock has none.
	Token uint64
	// Extend is optional, and is called halfway through the work. A nil error means that the lock is held for another TTL.
	// After an error, the job skips to Release.
	Extend func(ctx context.Context) error
	// Lost is optional. The lock closes it when it can no longer be trusted, and the job then stops. With Lost, the lease
	// runs past the TTL until the channel closes. A lock that does not renew itself must therefore close it before the TTL
	// has passed.
	Lost <-chan struct{}
	// Renews says that the lock renews itself, or lasts as long as its session. Such a lock needs it if it has no Lost.
	// With Lost, it also catches a watchdog that never sends a renewal, which otherwise passes as a lock that has none.
	Renews bool

	_ struct{} // so that fields can be added
}

// Fence says which of the ledger's operations check the token.
type Fence int

const (
	// FenceReadsAndWrites refuses any operation whose token is below the highest accepted.
	FenceReadsAndWrites Fence = iota
	// FenceWrites checks only writes. That is the usual advice, but it still loses updates: an old holder can write after
	// its successor has read.
	FenceWrites
)
