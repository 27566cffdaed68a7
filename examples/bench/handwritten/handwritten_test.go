package handwritten_test

import (
	"slices"
	"testing"

	"github.com/locksim/locksim/examples/bench/handwritten"
)

func TestFindsTheOriginalsBugs(t *testing.T) {
	if n, violated := handwritten.Search(t.Context(), t, handwritten.Original, 5000, len(handwritten.Detects())); !slices.Equal(violated, handwritten.Detects()) {
		t.Errorf("%d schedules violated %v, want %v", n, violated, handwritten.Detects())
	}
}

func TestPassesTheFixedLock(t *testing.T) {
	if n, violated := handwritten.Search(t.Context(), t, handwritten.Fixed, 200, 1); n != 200 || len(violated) > 0 {
		t.Errorf("%d schedules violated %v, want 200 and nothing", n, violated)
	}
}
