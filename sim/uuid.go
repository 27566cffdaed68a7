package sim

import (
	"github.com/google/uuid"

	"github.com/locksim/locksim/internal/engine/host"
)

// google/uuid takes its own copy of crypto/rand's Reader, and has no way to ask for its source, so a check
// could not give that back. It gets one that serves everyone. A source that a test sets later is left alone.
func init() { uuid.SetRand(host.Random) }
