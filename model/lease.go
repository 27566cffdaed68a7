// Package model says what "correct" means for a lock or an election: the properties, the verdicts
// on them, and the porcupine models that judge a recorded history. It does no I/O.
package model

import "context"

// Lease is what a successful Acquire hands to the job. It runs from Acquire's return until Release
// is called, the process crashes, or one TTL has passed.
type Lease struct {
	// Release gives the lock up. The job calls it once, and ignores its error.
	Release func(ctx context.Context) error
	// Token is the fencing token, which the ledger checks. 0 means that the lock has none.
	Token uint64
	// Extend is optional, and is called halfway through the work. A nil error means "held for
	// another TTL"; after any other the job skips to Release.
	Extend func(ctx context.Context) error
	// Lost is optional. It says that the lock renews itself, and closes this channel if it learns
	// that it failed. The lease then runs past the TTL until Lost closes. A lock that does not renew
	// may have one too, which it closes before the TTL has passed.
	Lost <-chan struct{}
	// Renews says that the lock renews itself but never reports a loss: a Lost that never closes.
	Renews bool

	_ struct{} // so that fields can be added
}

// Fence says which of the ledger's operations check the token.
type Fence int

const (
	// FenceReadsAndWrites refuses any operation whose token is below the highest accepted.
	FenceReadsAndWrites Fence = iota
	// FenceWrites checks writes alone. It is the textbook fence, and still loses updates.
	FenceWrites
)
