// Package compare runs the same calls on a model and on the real server, and compares what comes of them.
package compare

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/store"
)

// Script makes calls with the client, and returns a line for each.
type Script func(ctx context.Context, client *http.Client) []string

// Run fails the test unless the script returns the same lines on the model as with a real client.
func Run[S any](t *testing.T, server *store.Server[S], script Script) {
	t.Helper()
	want := script(t.Context(), http.DefaultClient)
	locksim.Check(t, locksim.Program{
		Services: []sim.Service{server}, Processes: 1, Faults: &sim.Faults{},
		Run: func(ctx context.Context, p *sim.Process) error {
			for _, line := range script(ctx, server.Client(p)) {
				p.Effect(line)
			}
			return nil
		},
		Invariants: []locksim.Invariant{{Name: "as-the-real-server", Holds: func(_ context.Context, _ *sim.Process, got []string) error {
			if last := len(got) - 1; last >= 0 && (last >= len(want) || got[last] != want[last]) {
				return fmt.Errorf("the model gives %q, but the real server:\n%s", got[last], strings.Join(want[:min(last+1, len(want))], "\n"))
			}
			return nil
		}}},
	})
	t.Log(strings.Join(want, "\n"))
}

// FreePort returns a port of the loopback address on which nothing listens.
func FreePort(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

// Start runs a server until the test ends, and waits until it is ready. It skips the test if the program is not on PATH.
func Start(t *testing.T, ready func() error, program string, args ...string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "true" {
		t.Skipf("skipping the comparison with the real server: %s is not on PATH", program)
	}
	cmd := exec.CommandContext(t.Context(), program, args...)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // it was killed when the test's context ended
	deadline := time.Now().Add(time.Minute)
	for err := ready(); err != nil; err = ready() {
		if time.Now().After(deadline) {
			t.Fatalf("%s is not ready: %v", program, err)
		}
		time.Sleep(50 * time.Millisecond)
	}
}
