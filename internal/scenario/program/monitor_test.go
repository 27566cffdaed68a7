package program

import (
	"testing"

	"github.com/locksim/locksim/internal/testkit/keytest"
)

func TestKeyCoversEveryField(t *testing.T) {
	m := new(monitor)
	keytest.Covers(t, m, func() string { return m.Key() }, "rules")
}
