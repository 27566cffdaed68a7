package services_test

import (
	"testing"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/model"
)

// expect checks a program that has one invariant.
func expect(t *testing.T, want model.Verdict, program locksim.Program) {
	t.Helper()
	effort.Patched(t)
	rule := program.Invariants[0].Name
	r := locksim.Explore(t, program)
	if t.Log("\n", r, r.Story(rule)); r.Verdict(rule) != want {
		t.Errorf("%s is %s, want %s", rule, r.Verdict(rule), want)
	}
}
