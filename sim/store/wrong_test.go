package store_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/output/reporter"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/store"
)

// errorOf returns what ends the check of jobs that send "get", "set" and "get", and ignore all errors.
func errorOf[S any](t *testing.T, server *store.Server[S], services ...sim.Service) string {
	program := locksim.Program{Services: services, Faults: &sim.Faults{},
		Run: func(ctx context.Context, p *sim.Process) error {
			for _, verb := range []string{"get", "set", "get"} {
				_, _ = server.Call(ctx, p, verb)
			}
			p.Effect("done")
			return nil
		},
		Invariants: []locksim.Invariant{{Name: "any", Holds: func(context.Context, *sim.Process, []string) error { return nil }}}}
	_, err := reporter.Explore(t.Context(), t, scenario.Of(program), reporter.Options{})
	return fmt.Sprint(err)
}

func modelOf[S any](handle func(s *S, verb string) string) store.Model[S] {
	return store.Model[S]{Name: "mine", Handle: func(_ context.Context, s *S, args []string) ([]string, error) {
		return []string{handle(s, args[0])}, nil
	}}
}

func refused[S any](t *testing.T, want string, m store.Model[S]) {
	t.Helper()
	server := store.New(m)
	if got := errorOf(t, server, server); !strings.Contains(got, want) {
		t.Errorf("got the error %q, want %q", got, want)
	}
}

func idle[S any]() store.Model[S] { return modelOf(func(*S, string) string { return "" }) }

func TestAStateThatIsNotPlainDataIsRefused(t *testing.T) {
	type hidden struct{ owner string }
	type indexed struct {
		Rows []Row
		Last *Row
	}
	refused(t, "[key].owner is an unexported field", modelOf(func(s *map[string]hidden, _ string) string { return (*s)["k"].owner }))
	refused(t, ".Done is a channel", idle[struct{ Done chan bool }]())
	refused(t, ".Hooks[i] is a function", idle[struct{ Hooks []func() }]())
	refused(t, "It needs no mutex", idle[struct{ sync.Mutex }]())
	refused(t, "hidden.owner is an unexported field", modelOf(func(s *any, _ string) string { *s = hidden{}; return "" }))
	refused(t, "the key of a map holds a pointer", modelOf(func(s *map[*int]bool, _ string) string { *s = map[*int]bool{new(1): true}; return "" }))
	refused(t, "a slice holds itself", modelOf(func(s *[]any, _ string) string { *s = []any{nil}; (*s)[0] = *s; return "" }))
	refused(t, "a pointer to one of its own fields or elements", modelOf(func(s *indexed, _ string) string {
		s.Rows = []Row{{}}
		s.Last = &s.Rows[0]
		return ""
	}))
}

func TestAHandlerThatGoesByMoreThanItsInputIsRefused(t *testing.T) {
	const want = "is not deterministic"
	count, value := 0, ""
	refused(t, want, modelOf(func(*int, string) string { count++; return fmt.Sprint(count) }))
	refused(t, "the earlier request get was tried again", modelOf(func(_ *int, verb string) string {
		if verb == "set" {
			value = "x"
		}
		return value
	}))
	refused(t, want, modelOf(func(s *string, _ string) string { *s = rand.Text(); return "" }))
	refused(t, "a time from time.Now", modelOf(func(s *time.Time, _ string) string { *s = time.Now(); return "" }))
	refused(t, "use store.Now", modelOf(func(s *int, _ string) string { *s = time.Now().Year(); return "" }))

	unsorted := modelOf(func(s *map[string]bool, _ string) (keys string) {
		for key := range *s {
			keys += key
		}
		return keys
	})
	unsorted.Init = func() map[string]bool { return map[string]bool{"a": true, "b": true, "c": true} }
	refused(t, "sort a map's keys", unsorted)

	random := idle[string]()
	random.Init = rand.Text
	refused(t, "Init: it is not deterministic", random)
}

func TestAHandlerThatDoesNotReturnIsRefused(t *testing.T) {
	refused(t, "it panicked at wrong_test.go:", modelOf(func(s *map[string]bool, verb string) string { (*s)[verb] = true; return "" }))
	refused(t, "ended its goroutine", modelOf(func(*int, string) string { runtime.Goexit(); return "" }))
	refused(t, "blocks, in a sleep", modelOf(func(*int, string) string { time.Sleep(time.Millisecond); return "" }))
	refused(t, "store.Now needs the context", modelOf(func(*int, string) string { return store.Now(context.Background()).String() }))
	t.Run("for good", func(t *testing.T) {
		effort.Long(t)
		refused(t, "it blocks or loops", modelOf(func(*int, string) string { <-t.Context().Done(); return "" }))
	})
}

func TestAServerThatIsSetUpWronglyIsRefused(t *testing.T) {
	named := idle[int]()
	named.Name = "My Store"
	refused(t, `Name is "My Store"`, named)
	refused(t, "neither Handle nor HTTP", store.Model[int]{Name: "mine"})
	first, second, web := store.New(idle[int]()), store.New(idle[string]()), counter("web")
	for want, got := range map[string]string{
		`two servers named "mine"`:             errorOf(t, first, first, second),
		"is not among the scenario's Services": errorOf(t, first, second),
		"the model has no Handle":              errorOf(t, web, web),
	} {
		if !strings.Contains(got, want) {
			t.Errorf("got the error %q, want %q", got, want)
		}
	}
}
