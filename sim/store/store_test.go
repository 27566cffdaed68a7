package store_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/output/page"
	"github.com/locksim/locksim/internal/output/render"
	"github.com/locksim/locksim/internal/output/reporter"
	"github.com/locksim/locksim/internal/output/schedule"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/store"
)

// outcomes returns, sorted, every text that a job of one process can return under the faults.
func outcomes(t *testing.T, faults sim.Faults, job func(context.Context, *sim.Process) string, services ...sim.Service) (texts []string) {
	t.Helper()
	locksim.Check(t, locksim.Program{Services: services, Processes: 1, Faults: &faults,
		Run: func(ctx context.Context, p *sim.Process) error {
			p.Effect(job(ctx, p))
			return nil
		},
		Invariants: []locksim.Invariant{{Name: "any", Holds: func(_ context.Context, _ *sim.Process, effects []string) error {
			texts = append(texts, effects...)
			return nil
		}}}})
	return slices.Compact(slices.Sorted(slices.Values(texts)))
}

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf(" got %q\nwant %q", got, want)
	}
}

func TestEachFaultStrikesALock(t *testing.T) {
	for _, c := range []struct {
		faults   sim.Faults
		violated model.Property
		story    string
	}{
		{sim.Faults{Pauses: 1}, model.NoLostUpdate, "Rows[settlement] expires"},
		{sim.Faults{LostReplies: 1}, model.NoOrphan, "table: insert settlement A1 30s"},
		{sim.Faults{Restarts: 1}, model.LeaseExclusion, "restarts empty"},
		{sim.Faults{Failovers: 1}, model.LeaseExclusion, "fails over"},
		{sim.Faults{ClockJumps: 1}, model.LeaseExclusion, "clock jumps"},
		{sim.Faults{Refusals: 1}, model.NoOrphan, "error: the server is unavailable"},
	} {
		t.Run(c.story, func(t *testing.T) {
			lock := tableLock("delete-own")
			lock.Processes, lock.Faults = 2, &c.faults
			session, err := reporter.Open(t, scenario.Of(lock), reporter.Options{})
			if err != nil {
				t.Fatal(err)
			}
			defer session.Close()
			r, err := session.Explore(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			story := r.Result(c.violated).Story
			if story == nil || !strings.Contains(render.Story(story), c.story) {
				t.Fatalf("want %s violated, in a story with %q:\n%s", c.violated, c.story, render.Summary(r))
			}
			saved, err := schedule.Parse(story.Schedule)
			if err != nil {
				t.Fatal(err)
			}
			if end, err := session.Replay(saved); err != nil || !slices.Contains(end.Violated, c.violated) {
				t.Errorf("the saved schedule does not violate it (error %v):\n%s", err, story.Schedule)
			}
			var html strings.Builder
			if err := page.WriteStory(&html, story, ""); err != nil || !strings.Contains(html.String(), "Rows[settlement]") {
				t.Errorf("the page does not show the store's data (error %v)", err)
			}
		})
	}
}

type conflict struct{ Holder string }

func (*conflict) Error() string { return "conflict" }

func TestTheCallerGetsTheHandlersError(t *testing.T) {
	errTwin := errors.New(ErrHeld.Error())
	server := store.New(store.Model[int]{Name: "errors", Handle: func(_ context.Context, _ *int, args []string) ([]string, error) {
		return args, map[string]error{"held": ErrHeld, "twin": errTwin, "a": &conflict{"a"}, "b": fmt.Errorf("%w", &conflict{"b"}), "c": &conflict{"c"}}[args[0]]
	}})
	expect(t, outcomes(t, sim.Faults{}, func(ctx context.Context, p *sim.Process) (text string) {
		for _, arg := range []string{"held", "twin", "a", "b", "c", "none"} {
			results, err := server.Call(ctx, p, arg)
			c, _ := errors.AsType[*conflict](err)
			text += fmt.Sprintf("%v %v %v; ", results, errors.Is(err, ErrHeld), c != nil && c.Holder == arg)
		}
		return text
	}, server), "[held] true false; [twin] false false; [a] false true; [b] false true; [c] false true; [none] false false; ")
}

// counter answers with how many requests it has had, and with the request.
func counter(name string) *store.Server[int] {
	return store.New(store.Model[int]{Name: name, IgnoreHeaders: []string{"x-request-id"}, HTTP: func(count *int, w http.ResponseWriter, r *http.Request) {
		*count++
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("ETag", name)
		w.WriteHeader(http.StatusCreated)
		fmt.Fprintln(w, *count, r.Method, r.Host, r.URL, r.Header.Get("If-Match"), r.Header.Get("X-Request-Id") == "", string(body))
	}})
}

func post(ctx context.Context, client *http.Client, url string) string {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, url, io.MultiReader(strings.NewReader("a body")))
	request.Header.Set("If-Match", "7")
	request.Header.Set("X-Request-Id", uuid.NewString())
	start := time.Now()
	response, err := client.Do(request)
	if failure, ok := errors.AsType[net.Error](err); ok {
		return fmt.Sprintf("timeout %v after %v", failure.Timeout(), time.Since(start).Round(time.Second))
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return strings.TrimSpace(response.Status + " " + response.Header.Get("ETag") + " " + string(body))
}

func TestWhatAnHTTPClientSees(t *testing.T) {
	const answer = "201 Created bank 1 POST bank.example /charges?a=1 7 true a body"
	bank := counter("bank")
	for name, client := range map[string]func(*sim.Process) *http.Client{
		"Client": bank.Client,
		"Dial": func(p *sim.Process) *http.Client {
			transport := &http.Transport{DialContext: p.Dial}
			p.Cleanup(transport.CloseIdleConnections)
			return &http.Client{Transport: transport}
		},
	} {
		t.Run(name, func(t *testing.T) {
			job := func(ctx context.Context, p *sim.Process) string {
				return post(ctx, client(p), "http://bank.example/charges?a=1")
			}
			expect(t, outcomes(t, sim.Faults{Refusals: 1}, job, counter("other"), bank), answer, "503 Service Unavailable")
			expect(t, outcomes(t, sim.Faults{LostReplies: 1}, job, bank), answer, "timeout true after 5s")
			expect(t, outcomes(t, sim.Faults{FailedCalls: 1}, job, bank), answer, "timeout false after 0s", "timeout true after 0s")
		})
	}
	expect(t, outcomes(t, sim.Faults{LostReplies: 1}, func(ctx context.Context, p *sim.Process) string {
		client := bank.Client(p)
		client.Timeout = time.Minute
		return post(ctx, client, "https://bank.example/charges?a=1")
	}, bank), answer, "timeout true after 1m0s")
}

func TestTwoServersOfOneModelKeepApart(t *testing.T) {
	a, b := counter("a"), counter("b")
	expect(t, outcomes(t, sim.Faults{}, func(ctx context.Context, p *sim.Process) string {
		return post(ctx, a.Client(p), "http://x/")[:15] + ", " + post(ctx, b.Client(p), "http://x/")[:15]
	}, a, b), "201 Created a 1, 201 Created b 1")
}

// gate is shut until a time, and "pass" waits for it to open.
type gate struct {
	Opens  time.Time
	Passed int
}

func TestARequestWaitsForAChangeADeadlineOrItsTimeout(t *testing.T) {
	server := store.New(store.Model[gate]{Name: "gate", Handle: func(ctx context.Context, g *gate, args []string) ([]string, error) {
		d, _ := time.ParseDuration(args[1])
		if args[0] == "shut" {
			g.Opens = store.Now(ctx).Add(d)
			return nil, nil
		}
		g.Passed++
		shut := store.Now(ctx).Before(g.Opens)
		if shut && store.Wait(ctx, d) {
			return nil, nil
		}
		return []string{fmt.Sprint("shut ", shut, ", request ", g.Passed)}, nil
	}})
	expect(t, outcomes(t, sim.Faults{}, func(ctx context.Context, p *sim.Process) (text string) {
		start := time.Now()
		pass := func(ctx context.Context, timeout string) {
			results, err := server.Call(ctx, p, "pass", timeout)
			text += fmt.Sprintf("%v %v at %v; ", results, err, time.Since(start).Round(time.Second))
		}
		_, _ = server.Call(ctx, p, "shut", "20s")
		pass(ctx, "8s")
		impatient, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		pass(impatient, "1m")
		pass(ctx, "1m")
		_, _ = server.Call(ctx, p, "shut", "20s")
		time.AfterFunc(3*time.Second, func() { _, _ = server.Call(ctx, p, "shut", "-1s") })
		pass(ctx, "1m")
		return text
	}, server), "[shut true, request 1] <nil> at 8s; [] context deadline exceeded at 9s; [shut false, request 2] <nil> at 20s; [shut false, request 3] <nil> at 23s; ")
}

func TestAnInvariantReadsTheState(t *testing.T) {
	bank := counter("bank")
	r := locksim.Explore(t, locksim.Program{Services: []sim.Service{bank}, Processes: 2, Faults: &sim.Faults{},
		Run: func(ctx context.Context, p *sim.Process) error {
			post(ctx, bank.Client(p), "https://bank.example/charges")
			return nil
		},
		Invariants: []locksim.Invariant{{Name: "charged-once", Holds: func(_ context.Context, p *sim.Process, _ []string) error {
			if count := bank.State(p); count > 1 {
				return fmt.Errorf("charged %d times", count)
			}
			return nil
		}}}})
	for _, want := range []string{"charged 2 times", "bank: POST /charges (If-Match: 7) a body", "201 Created (Etag: bank) 2 POST"} {
		if story := r.Story("charged-once"); !strings.Contains(story, want) {
			t.Errorf("the story lacks %q:\n%s", want, story)
		}
	}
}
