package guide_test

import (
	"testing"

	"github.com/locksim/locksim/internal/testkit/doctest"
)

const recipes = "docs/recipes.md"

func TestRecipesAreTests(t *testing.T) {
	for test, file := range map[string]string{
		"TestCallback":     "shapes/callback_test.go",
		"TestOwnClient":    "shapes/ownclient_test.go",
		"TestGlobalClient": "shapes/global_test.go",
		"watched":          "shapes/watched_test.go",
		"TestLockAtRandom": "walkthrough/lock_test.go",
	} {
		doctest.Block(t, recipes, test, doctest.Source(t, "examples/"+file, test))
	}
	for _, name := range []string{"TestPayment", "semaphore", "TestScheduler", "TestLeaderLoop"} {
		doctest.Block(t, recipes, name, doctest.Source(t, "examples/shapes/shared_test.go", name))
	}
}
