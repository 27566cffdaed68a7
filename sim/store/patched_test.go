package store_test

import (
	"context"
	"net/http"
	"testing"

	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/sim"
)

func TestPatchedTheDefaultClientReachesAStoreByItsName(t *testing.T) {
	effort.Patched(t)
	server := counter("counter")
	twice := func(client func(*sim.Process) *http.Client) []string {
		return outcomes(t, sim.Faults{}, func(ctx context.Context, p *sim.Process) string {
			return post(ctx, client(p), "http://counter.invalid/") + ", " + post(ctx, client(p), "http://counter.invalid/")
		}, server)
	}
	expect(t, twice(func(*sim.Process) *http.Client { return http.DefaultClient }), twice(server.Client)...)
}
