package lock

import (
	"testing"

	"github.com/locksim/locksim/internal/testkit/keytest"
)

func TestKeyCoversEveryField(t *testing.T) {
	m := newMonitor(rules{processes: 2, workers: 1, servers: 2})
	keytest.Covers(t, m, m.Key, "rules")
}
