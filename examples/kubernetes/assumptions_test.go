package kubernetes_test

import (
	"context"
	"errors"
	"io"
	"math/rand"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr/funcr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/locksim/locksim/examples/kubernetes"
	"github.com/locksim/locksim/sim/simkube"
)

// These tests run client-go with no simulator. Each is one thing that simkube, or its page in the docs,
// takes for granted, so that after an upgrade the one that fails names what changed.

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }
func (roundTripper) CancelRequest(*http.Request)                           {}

func configFor(f roundTripper) *rest.Config {
	config := &rest.Config{Host: simkube.Host, Transport: f}
	config.ContentType = "application/json"
	return config
}

// granting has no lease, and accepts any that it is sent.
func granting(req *http.Request) (*http.Response, error) {
	response := &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: req.Body, Request: req}
	if req.Method == http.MethodGet {
		response.StatusCode, response.Body = http.StatusNotFound, io.NopCloser(strings.NewReader(""))
	}
	return response, nil
}

// elect runs an election for 3 s of a bubble's time.
func elect(t *testing.T, logger klog.Logger, s kubernetes.Settings, f roundTripper) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(klog.NewContext(t.Context(), logger), 3*time.Second)
		defer cancel()
		if err := kubernetes.Elect(ctx, configFor(f), "A", s, func(context.Context) {}); err != nil {
			t.Fatal(err)
		}
	})
}

func TestAssumesThatAnElectionSendsOnlyJSONLeasesOnTheVirtualClock(t *testing.T) {
	const leases = "/apis/coordination.k8s.io/v1/namespaces/default/leases"
	want := []string{
		"00s GET " + leases + "/billing?timeout=5s ",
		"00s POST " + leases + "?timeout=5s application/json",
		"00s PUT " + leases + "/billing?timeout=5s application/json",
		"02s PUT " + leases + "/billing?timeout=5s application/json",
	}
	for range 2 { // the second bubble would trip over a channel or timer that the first left in a global
		var got []string
		elect(t, klog.Logger{}, kubernetes.Defaults, func(req *http.Request) (*http.Response, error) {
			got = append(got, time.Now().Format("05s ")+req.Method+" "+req.URL.RequestURI()+" "+req.Header.Get("Content-Type"))
			return granting(req)
		})
		if !slices.Equal(got, want) {
			t.Fatalf("client-go's election sends other requests than simkube was made for:\n got %q\nwant %q", got, want)
		}
	}
}

func TestAssumesThatJitterComesFromMathRand(t *testing.T) {
	t.Setenv("GODEBUG", "randseednop=0")
	draw := func() time.Duration {
		rand.Seed(1) // as the simulator does
		return wait.Jitter(time.Second, 1.2)
	}
	if first, second := draw(), draw(); first != second {
		t.Error("client-go's jitter no longer comes from the global generator of math/rand, so locksim cannot seed it and runs will not repeat")
	}
}

func TestAssumesThatTimeoutEndsTheRequestsContext(t *testing.T) {
	elect(t, klog.Logger{}, kubernetes.Settings{LeaseDuration: 5 * time.Second, RenewDeadline: 4 * time.Second, RetryPeriod: 2 * time.Second},
		func(req *http.Request) (*http.Response, error) {
			if deadline, _ := req.Context().Deadline(); req.Method == http.MethodGet && time.Until(deadline) != 2*time.Second {
				t.Error("rest.Config.Timeout no longer sets the deadline of the request's context, which is all that simkube's transport watches")
			}
			return granting(req)
		})
}

func TestAssumesThatOnlyAResetIsRetried(t *testing.T) {
	for errno, retried := range map[syscall.Errno]bool{syscall.ECONNREFUSED: false, syscall.ETIMEDOUT: false, syscall.ECONNRESET: true} {
		synctest.Test(t, func(t *testing.T) {
			sent := 0
			lock, err := kubernetes.NewLock(configFor(func(*http.Request) (*http.Response, error) {
				sent++
				return nil, &net.OpError{Op: "read", Net: "tcp", Err: os.NewSyscallError("read", errno)}
			}), "A", time.Minute)
			if err != nil {
				t.Fatal(err)
			}
			if _, _, err := lock.Get(t.Context()); !errors.Is(err, errno) || (sent > 1) != retried {
				t.Errorf("after %q client-go sent a GET %d times and returned %v. simkube counts on it to retry a dropped connection, and not a failed call", errno, sent, err)
			}
		})
	}
}

func TestAssumesThatTheElectionLogsToItsContextsLogger(t *testing.T) {
	lines := 0
	elect(t, funcr.New(func(string, string) { lines++ }, funcr.Options{}), kubernetes.Defaults, granting)
	if lines == 0 {
		t.Error("client-go's election no longer logs to the logger of its context, so the recipe does not silence it")
	}
}
