package store_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/store"
)

// lease keeps its expiry as a time or as a number. The first counts from the present, unless the caller is told it.
type lease struct {
	Owner   string
	Expires time.Time
	Millis  int64
}

func leaseLock(form string) locksim.Lock {
	server := store.New(store.Model[lease]{Name: "lease", Handle: func(ctx context.Context, l *lease, args []string) ([]string, error) {
		now := store.Now(ctx)
		switch expires := now.Add(30 * time.Second); {
		case args[0] == "free":
			*l = lease{} // whoever holds it
		case !now.After(l.Expires) || now.UnixMilli() <= l.Millis:
			return nil, ErrHeld
		case form == "number":
			*l = lease{Owner: args[1], Millis: expires.UnixMilli()}
		default:
			if *l = (lease{Owner: args[1], Expires: expires}); form == "told" {
				return []string{expires.String()}, nil
			}
		}
		return nil, nil
	}})
	return locksim.Lock{Services: []sim.Service{server}, Processes: 2,
		Acquire: func(ctx context.Context, p *sim.Process, _ string, _ time.Duration) (*model.Lease, error) {
			if _, err := server.Call(ctx, p, "take", rand.Text()); err != nil {
				return nil, err
			}
			return &model.Lease{Release: func(ctx context.Context) error {
				_, err := server.Call(ctx, p, "free")
				return err
			}}, nil
		}}
}

func TestVerdictsDoNotDependOnHowAnExpiryIsKept(t *testing.T) {
	for _, c := range []struct {
		faults  sim.Faults
		release model.Verdict
	}{{sim.Faults{Crashes: 1}, model.Proved}, {sim.Faults{Pauses: 1}, model.Violated}} {
		for _, form := range []string{"time", "told", "number"} {
			lock := leaseLock(form)
			lock.Faults = &c.faults
			r := locksim.Explore(t, lock)
			if r.Verdict(model.OwnerRelease) != c.release || r.Verdict(model.NoDeadlock) != model.Proved {
				t.Errorf("%s: want owner-release %s, and no-deadlock proved:\n%s", form, c.release, r)
			}
			if relative := strings.Contains(r.String(), "goes by how much time has passed"); relative != (form == "time") {
				t.Errorf("%s: is the search right to take the times for relative?\n%s", form, r)
			}
		}
	}
}

func TestTimesStayAsTheyWereWritten(t *testing.T) {
	type times struct{ Stamped, Sent time.Time }
	server := store.New(store.Model[times]{Name: "times", Handle: func(ctx context.Context, s *times, args []string) (_ []string, err error) {
		switch args[0] {
		case "stamp":
			s.Stamped = store.Now(ctx)
		case "age":
			return []string{store.Now(ctx).Sub(s.Stamped).Round(time.Second).String()}, nil
		default:
			s.Sent, err = time.Parse(time.DateOnly, args[0])
		}
		return nil, err
	}})
	expect(t, outcomes(t, sim.Faults{}, func(ctx context.Context, p *sim.Process) string {
		start := time.Now()
		_, _ = server.Call(ctx, p, "stamp")
		time.Sleep(7 * time.Second)
		age, _ := server.Call(ctx, p, "age")
		stamped := server.State(p).Stamped
		_, _ = server.Call(ctx, p, "9999-12-31")
		time.Sleep(7 * time.Second)
		later := server.State(p)
		return fmt.Sprint(age, stamped.Sub(start).Round(time.Second), later.Stamped.Equal(stamped), later.Sent)
	}, server), "[7s] 0s true 9999-12-31 00:00:00 +0000 UTC")
}

func TestOnlyATimeThatLayAheadExpires(t *testing.T) {
	server := store.New(store.Model[map[string]time.Time]{Name: "times",
		Handle: func(ctx context.Context, s *map[string]time.Time, args []string) ([]string, error) {
			if *s == nil {
				*s = map[string]time.Time{"lease": store.Now(ctx).Add(time.Second)}
			}
			(*s)[args[0]] = (*s)["lease"].Add(-time.Second) // the time of the first request
			return nil, nil
		}})
	story := locksim.Explore(t, locksim.Program{Services: []sim.Service{server}, Processes: 1, Faults: &sim.Faults{},
		Run: func(ctx context.Context, p *sim.Process) error {
			for _, name := range []string{"first", "second"} { // the second comes at the very time of the expiry
				_, _ = server.Call(ctx, p, name)
				time.Sleep(time.Second)
			}
			p.Effect("end")
			return nil
		},
		Invariants: []locksim.Invariant{{Name: "endless", Holds: func(_ context.Context, _ *sim.Process, effects []string) error {
			if len(effects) > 0 {
				return errors.New("it has ended")
			}
			return nil
		}}}}).Story("endless")
	if strings.Count(story, "expires") != 1 || !strings.Contains(story, "state[lease] expires") {
		t.Errorf("want the lease to expire, and nothing else:\n%s", story)
	}
}
