package contract_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	miniserver "github.com/alicebob/miniredis/v2/server"
	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/engine/host"
	"github.com/locksim/locksim/internal/testkit/child"
	"github.com/locksim/locksim/internal/testkit/textcheck"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// A check does no harm: not to the program's memory, not to the real world, and not to other tests.

const (
	inHarmTest      = `harm_test\.go:\d+`
	addressVariable = "LOCKSIM_TEST_ADDRESS"
)

// refused runs a check in a child, where the loser of a lock calls use with the address. It must fail, and say so.
func refused(t *testing.T, serve func() string, use func(address string) func(context.Context), want ...string) {
	t.Helper()
	if child.Inside() {
		call := use(os.Getenv(addressVariable))
		lock := after(func(ctx context.Context, _ *sim.Process, acquired bool) {
			if !acquired {
				call(ctx)
			}
		})
		lock.Search.AllowNotFound = true
		locksim.Check(t, lock)
		return
	}
	output, passed := child.Test{Env: []string{addressVariable + "=" + serve()}}.Run(t)
	if passed {
		t.Errorf("the check passed:\n%s", output)
	}
	textcheck.Has(t, output, append(want, inHarmTest, `p\.Dial`)...)
}

func TestNoRequestLeavesTheProgram(t *testing.T) {
	var requests atomic.Int32
	serve := func() string {
		server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/pay" {
				requests.Add(1)
			}
		}))
		t.Cleanup(server.Close)
		return server.URL
	}
	get := func(url string) {
		if response, err := http.Get(url); err == nil {
			_ = response.Body.Close()
		}
	}
	refused(t, serve, func(url string) func(context.Context) {
		get(url) // leaves an idle connection
		return func(context.Context) { get(url + "/pay") }
	}, `(HTTP request to|dial) 127\.0\.0\.1`)
	if n := requests.Load(); n > 0 {
		t.Errorf("the server got %d requests", n)
	}
}

func TestNoDialWithTheJobsContextLeavesTheProgram(t *testing.T) {
	server := miniredis.RunT(t)
	refused(t, server.Addr, func(address string) func(context.Context) {
		return func(ctx context.Context) { _, _ = new(net.Dialer).DialContext(ctx, "tcp", address) }
	}, `dial 127\.0\.0\.1`)
	if n := server.TotalConnectionCount(); n > 0 {
		t.Errorf("the server got %d connections", n)
	}
}

func TestNoLookupLeavesTheProgram(t *testing.T) {
	server := miniredis.RunT(t) // stands in for the name server
	refused(t, server.Addr, func(address string) func(context.Context) {
		net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) { return net.Dial("tcp", address) }}
		return func(context.Context) { _, _ = net.Dial("tcp", "payments.invalid:443") }
	}, `look up a host name|dial payments\.invalid`)
	if n := server.TotalConnectionCount(); n > 0 {
		t.Errorf("the name server got %d connections", n)
	}
}

// An unchanged Go cannot stop this one. It is seen when it waits for the answer, so the server takes its time.
func TestAnOpenConnectionEndsTheCheck(t *testing.T) {
	var commands atomic.Int32
	server := miniredis.RunT(t)
	server.Server().SetPreHook(func(_ *miniserver.Peer, name string, _ ...string) bool {
		if name == "INCR" {
			commands.Add(1)
			time.Sleep(200 * time.Millisecond)
		}
		return false
	})
	refused(t, server.Addr, func(address string) func(context.Context) {
		client := redis.NewClient(&redis.Options{Addr: address})
		client.Ping(t.Context())
		return func(ctx context.Context) { client.Incr(ctx, "attempts") }
	}, `a real socket`)
	if n := commands.Load(); n > 1 || n > 0 && host.Patched() {
		t.Errorf("the server got %d commands", n)
	}
}

// Sending a metric over UDP never waits.
func TestASocketThatNeverWaitsEndsTheCheck(t *testing.T) {
	if !child.Inside() {
		output, _ := child.Test{}.Run(t)
		textcheck.Has(t, output, "FAIL", `a real socket at `+inHarmTest)
		return
	}
	collector, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer collector.Close()
	locksim.Check(t, after(func(context.Context, *sim.Process, bool) {
		_, _ = collector.WriteTo([]byte("attempts:1|c"), collector.LocalAddr())
	}))
}

func TestOtherTestsKeepTheirNetworkDuringACheck(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	begun, fetched := make(chan bool, 1), make(chan error, 1)
	go func() {
		<-begun
		response, err := http.Get(server.URL)
		if err == nil {
			err = response.Body.Close()
		}
		fetched <- err
	}()
	var once sync.Once
	lock := after(func(context.Context, *sim.Process, bool) {
		once.Do(func() {
			begun <- true
			for len(fetched) == 0 {
				runtime.Gosched()
			}
		})
	})
	lock.Faults = noFaults
	locksim.Check(t, lock)
	if err := <-fetched; err != nil {
		t.Error(err)
	}
}

// A link to go-redis's logger once made the first check of a program write into memory that had been reused.
func TestACheckLeavesTheHeapAlone(t *testing.T) {
	if !child.Inside() {
		if output, passed := (child.Test{}).Run(t); !passed {
			t.Error(output)
		}
		return
	}
	runtime.GC()
	target, cells := new(int), make([]**int, 100_000)
	for i := range cells {
		cells[i] = new(target)
	}
	locksim.Check(t, locksim.Lock{Acquire: plainLock, Processes: 2, Faults: noFaults, Require: model.Unfenced()})
	if i := slices.IndexFunc(cells, func(cell **int) bool { return *cell != target }); i >= 0 {
		t.Errorf("the check overwrote object %d", i)
	}
}

func TestUUIDsAreSeededAndATestKeepsItsOwnSource(t *testing.T) {
	lock := locksim.Lock{Acquire: ownedBy(uuid.NewString), Processes: 2, Faults: noFaults}
	if r := locksim.Explore(t, lock); r.Verdict(model.OwnerRelease) != model.Proved || strings.Contains(r.String(), "opaque names") {
		t.Errorf("want a proof that assumes nothing of names:\n%s", r)
	}
	uuid.SetRand(strings.NewReader(strings.Repeat("w", 16)))
	defer uuid.SetRand(host.Random)
	lock.Acquire = plainLock
	if locksim.Explore(t, lock); !strings.HasPrefix(uuid.NewString(), "77777777") {
		t.Error("the check took the test's source away")
	}
}

func TestTheContextsOfTestsCanBeUsed(t *testing.T) {
	outer := t.Context()
	t.Run("inner", func(t *testing.T) {
		lock := after(func(_ context.Context, p *sim.Process, _ bool) {
			p.Redis().Get(outer, "config")
			p.Redis().Get(t.Context(), "config")
		})
		lock.Faults = noFaults
		locksim.Check(t, lock)
	})
}

type heldError struct{ by string }

func (e *heldError) Error() string { return "held by " + e.by }

func TestATypedNilErrorIsARefusal(t *testing.T) {
	locksim.Check(t, locksim.Lock{Processes: 2, Faults: onePause, Require: model.Unfenced(),
		Acquire: func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
			if lease, _ := plainLock(ctx, p, key, ttl); lease != nil {
				return lease, nil
			}
			return nil, (*heldError)(nil)
		}})
}

// A subscriber holds a mutex while it reconnects, and its health check waits for that mutex.
func TestASubscriberWithAHealthCheck(t *testing.T) {
	faults := &sim.Faults{Pauses: 1, Disconnects: 1, LostReplies: 1, FailedCalls: 1, Total: 1}
	locksim.Check(t, program(faults, func(ctx context.Context, p *sim.Process) error {
		subscription := p.Redis().Subscribe(ctx, "cancel")
		defer subscription.Close()
		select {
		case <-subscription.Channel():
		case <-time.After(7 * time.Second):
		}
		return claimThenPay(0)(ctx, p)
	}, atMostOneEffect))
}

func TestAnOwnerMadeOfHostAndPid(t *testing.T) {
	machine := func() string {
		name, _ := os.Hostname()
		return fmt.Sprint(name, "-", os.Getpid())
	}
	lock := locksim.Lock{Acquire: ownedBy(machine), Processes: 2, Faults: onePause}
	r, want := locksim.Explore(t, lock), model.NotFound
	if host.Patched() {
		want = model.Proved
	}
	if r.Verdict(model.OwnerRelease) != want || strings.Contains(r.String(), "os.Hostname") == host.Patched() {
		t.Errorf("want owner-release %s, and the cause if there is no proof:\n%s", want, r)
	}
	// With a random part the owners differ, so a violation is the code's own.
	lock.Acquire = ownedBy(func() string { return machine() + "-" + rand.Text() })
	if r := locksim.Explore(t, lock); r.Verdict(model.NoLostUpdate) != model.Violated {
		t.Errorf("want no-lost-update violated:\n%s", r)
	}
}

func TestParallelChecksStopBeforeTheTimeout(t *testing.T) {
	if child.Inside() {
		for i := range 4 {
			t.Run(fmt.Sprint(i), func(t *testing.T) {
				t.Parallel()
				locksim.Check(t, locksim.Lock{Acquire: plainLock, Processes: 8, Rounds: 3, Require: model.Unfenced()})
			})
		}
		return
	}
	output, _ := child.Test{Args: []string{"-test.timeout=5s", "-test.parallel=4"}}.Run(t) // which fails the test on a panic
	if n := strings.Count(output, "did not begin, because go test -timeout"); n != 3 {
		t.Errorf("%d checks say that they did not begin, want 3:\n%s", n, output)
	}
}
