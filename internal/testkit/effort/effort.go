// Package effort keeps "go test ./..." and CI quick. Slow tests run, and long comparisons run at full size,
// only with LOCKSIM_RELEASE=1 in the environment, which ".ci/run release" sets.
package effort

import (
	"os"
	"testing"

	"github.com/locksim/locksim/internal/engine/host"
)

// Release reports whether the slow tests are to run.
func Release() bool { return os.Getenv("LOCKSIM_RELEASE") == "1" && !testing.Short() }

// Size picks how many cases to run.
func Size[N int | uint64](quick, release N) N {
	if Release() {
		return release
	}
	return quick
}

// Long skips a slow test, unless the slow tests are to run.
func Long(t testing.TB) {
	t.Helper()
	if !Release() {
		t.Skip("this is slow, and runs with LOCKSIM_RELEASE=1")
	}
}

// Patched skips a test, unless it was built by locksim test.
func Patched(t testing.TB) {
	t.Helper()
	if !host.Patched() {
		t.Skip("it needs " + host.PatchedCommand)
	}
}
