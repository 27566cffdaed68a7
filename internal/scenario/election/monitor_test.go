package election

import (
	"testing"

	"github.com/locksim/locksim/internal/testkit/keytest"
)

func TestKeyCoversEveryField(t *testing.T) {
	m := newMonitor(calendar{}, 2, 8)
	m.alarms = []int64{0}
	keytest.Covers(t, m, func() string { return m.Key() }, "calendar", "lastTwoFrom")
}
