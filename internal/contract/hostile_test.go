package contract_test

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	randv2 "math/rand/v2"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/testkit/child"
	"github.com/locksim/locksim/internal/testkit/textcheck"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

func withClient(client func(p *sim.Process) *redis.Client) locksim.Lock {
	return locksim.Lock{Acquire: func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
		return takeAs(ctx, client(p), key, rand.Text(), ttl)
	}}
}

const (
	here    = `hostile_test\.go:\d+`
	erratic = `not-found: .*behaves differently`
)

var hostile = []struct {
	name     string
	scenario func(t *testing.T) locksim.Scenario
	want     []string
}{
	{"nil scenario", func(*testing.T) locksim.Scenario { return nil }, []string{"scenario is nil"}},
	{"nil Acquire", func(*testing.T) locksim.Scenario { return locksim.Lock{} }, []string{"Acquire is nil"}},
	{"nil Tick", func(*testing.T) locksim.Scenario { return locksim.Election{} }, []string{"Tick is nil"}},
	{"a fault of more ticks than can be counted", func(*testing.T) locksim.Scenario {
		return locksim.Election{Tick: stubbornLeader, Period: time.Second, Lengths: []time.Duration{24 * time.Hour}}
	}, []string{"Lengths has 24h0m0s, but each must be at most 10000 periods of 1s"}},
	{"nil Run", func(*testing.T) locksim.Scenario { return locksim.Program{} }, []string{"Program.Run is nil", "Invariants is empty"}},
	{"a leader with nil Run", func(*testing.T) locksim.Scenario { return locksim.Leader{Grace: -1} }, []string{"Leader.Run is nil", "Grace is -1ns"}},
	{"a total and no kind", func(*testing.T) locksim.Scenario {
		return locksim.Lock{Acquire: plainLock, Faults: &sim.Faults{Total: 2}, Lengths: []time.Duration{0}, Workers: 9}
	}, []string{`Total is 2, but no kind.*sim.Faults\{Crashes: 1`, "Lengths has 0s", "Workers is 9"}},
	{"invariants without a proper name", func(*testing.T) locksim.Scenario {
		return locksim.Program{Run: checkThenPay, Invariants: []locksim.Invariant{{Name: "a", Holds: someEffect}, {Name: "a"}, {}, {Name: "b"}}}
	}, []string{`two named "a"`, `Invariants\[2\] has the name ""`, `"b" has a nil Holds`}},
	{"a failing Setup", func(*testing.T) locksim.Scenario {
		return with(program(nil, checkThenPay, atMostOneEffect), func(p *locksim.Program) {
			p.Setup = func(context.Context, *sim.Process) error { return errors.New("out of cheese") }
		})
	}, []string{"Setup fails: out of cheese"}},
	{"an invariant that writes", func(*testing.T) locksim.Scenario {
		return program(nil, checkThenPay, func(ctx context.Context, p *sim.Process, _ []string) error { return p.Redis().Incr(ctx, "n").Err() })
	}, []string{`"the-rule" writes`}},
	{"an invariant that panics later", func(*testing.T) locksim.Scenario {
		return program(nil, checkThenPay, func(_ context.Context, _ *sim.Process, effects []string) error {
			if len(effects) > 0 {
				panic("boom")
			}
			return nil
		})
	}, []string{`"the-rule" panics: boom at ` + here}},
	{"an invariant that blocks", func(*testing.T) locksim.Scenario {
		return atEnd(program(nil, checkThenPay, func(ctx context.Context, p *sim.Process, _ []string) error { return p.Redis().BLPop(ctx, 0, "q").Err() }))
	}, []string{`"the-rule" blocks`}},
	{"an invariant that is broken from the start", func(*testing.T) locksim.Scenario { return program(nil, checkThenPay, someEffect) },
		[]string{`"the-rule" is broken before any job has run: no payment.*AtEnd`}},
	{"a program that waits for ever with rounds to go", func(*testing.T) locksim.Scenario {
		return with(program(noFaults, func(ctx context.Context, p *sim.Process) error {
			if p.Redis().Incr(ctx, "n").Val() > 1 {
				<-ctx.Done()
			}
			return nil
		}, atMostOneEffect), func(p *locksim.Program) { p.Rounds = 2 })
	}, []string{"never returns.*" + here}},
	{"never leads", func(*testing.T) locksim.Scenario {
		return locksim.Leader{Run: func(context.Context, *sim.Process, func(context.Context)) error { return errors.New("out of cheese") }}
	}, []string{"no process ever leads.*out of cheese"}},
	{"nil Release", func(*testing.T) locksim.Scenario {
		return locksim.Lock{Acquire: altered(plainLock, func(_ *sim.Process, _ string, l *model.Lease) { l.Release = nil })}
	}, []string{"nil Release"}},
	{"absurd sizes", func(*testing.T) locksim.Scenario {
		return locksim.Lock{Acquire: plainLock, Processes: 1000, Rounds: -1, Servers: 99, TTL: time.Microsecond, Work: -1, Fence: 7,
			Faults: &sim.Faults{Pauses: -1}, Search: locksim.Search{MaxStates: -1, Random: -1}, Require: []model.Property{"no-dedlock"}}
	}, []string{"Processes is 1000", "Rounds is -1", "Servers is 99", "TTL is 1µs", "Work is -1ns", "Fence is 7", "Pauses is -1",
		"MaxStates is -1", "Random is -1", `"no-dedlock" is not a property; choose from .*no-deadlock`}},
	{"a property of the other kind", func(*testing.T) locksim.Scenario {
		return locksim.Lock{Acquire: plainLock, Require: []model.Property{model.Takeover}}
	}, []string{`"takeover" is not-applicable`}},
	{"always fails", func(*testing.T) locksim.Scenario {
		return locksim.Lock{Acquire: func(ctx context.Context, p *sim.Process, _ string, _ time.Duration) (*model.Lease, error) {
			return nil, errors.Join(p.Redis().Ping(ctx).Err(), errors.New("out of cheese"))
		}}
	}, []string{"lone Acquire.*out of cheese"}},
	{"never fires", func(*testing.T) locksim.Scenario {
		return locksim.Election{Tick: func(context.Context, *sim.Process, time.Time, func(time.Time)) error {
			return errors.New("out of cheese")
		}}
	}, []string{"never fires.*out of cheese"}},
	{"no database", func(*testing.T) locksim.Scenario {
		return locksim.Election{Tick: func(ctx context.Context, p *sim.Process, _ time.Time, _ func(time.Time)) error {
			return p.SQL().PingContext(ctx)
		}}
	}, []string{"no Database.*" + here}},
	{"panics", func(*testing.T) locksim.Scenario {
		return after(func(context.Context, *sim.Process, bool) { panic("boom") })
	}, []string{"panics.*boom at " + here}},
	{"panics in one schedule", func(*testing.T) locksim.Scenario {
		lock := after(func(_ context.Context, _ *sim.Process, acquired bool) {
			if !acquired {
				panic("boom")
			}
		})
		lock.Search.AllowNotFound = true
		return lock
	}, []string{"in one schedule.* panics: boom at " + here, `B +SET settlement`, "no fault"}},
	{"calls t.Fatal", func(t *testing.T) locksim.Scenario {
		return after(func(context.Context, *sim.Process, bool) { t.Fatal("boom") })
	}, []string{"boom", here + ", as t.Fatal"}},
	{"never returns", func(*testing.T) locksim.Scenario {
		return after(func(context.Context, *sim.Process, bool) { select {} })
	}, []string{"lone Acquire.*never returns.*" + here}},
	{"sleeps for ever", func(*testing.T) locksim.Scenario {
		return after(func(context.Context, *sim.Process, bool) {
			for {
				time.Sleep(time.Second)
			}
		})
	}, []string{"never returns.*" + here}},
	{"spins", func(*testing.T) locksim.Scenario {
		return after(func(context.Context, *sim.Process, bool) {
			for start := time.Now(); time.Since(start) < time.Second; { //nolint:revive // it is meant to spin
			}
		})
	}, []string{"spins at " + here}},
	{"retries without sleeping", func(*testing.T) locksim.Scenario {
		return locksim.Lock{Acquire: func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
			for {
				if lease, _ := plainLock(ctx, p, key, ttl); lease != nil {
					return lease, nil
				}
			}
		}}
	}, []string{`_test\.go:\d+ retries for ever without sleeping`}},
	{"retries for ever after a crash", func(*testing.T) locksim.Scenario {
		return locksim.Lock{Faults: oneCrash, Processes: 2, Acquire: polling(
			func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
				lease, err := plainLock(ctx, p, key, 0)
				if lease != nil {
					p.Redis().Expire(ctx, key, ttl)
				}
				return lease, err
			}, 100*time.Millisecond)}
	}, []string{`no-deadlock is violated`, `Acquire never returns`, `more like the above`}},
	{"waits for ever for a rival", func(*testing.T) locksim.Scenario {
		return after(func(ctx context.Context, _ *sim.Process, acquired bool) {
			if !acquired {
				<-ctx.Done()
			}
		})
	}, []string{`B never returns.*` + here, "Lock.Deadline"}},
	{"a goroutine left running", func(*testing.T) locksim.Scenario {
		return after(func(context.Context, *sim.Process, bool) { go func() { select {} }() })
	}, []string{"left running.*" + here}},
	{"a ticker left running", func(*testing.T) locksim.Scenario {
		return after(func(context.Context, *sim.Process, bool) {
			go func() {
				for range time.Tick(time.Second) { //nolint:revive // it only has to tick
				}
			}()
		})
	}, []string{"left running.*" + here}},
	{"renewal left running", func(*testing.T) locksim.Scenario {
		return after(func(_ context.Context, p *sim.Process, _ bool) {
			go func() {
				for range time.Tick(10 * time.Second) {
					p.Redis().Expire(context.Background(), "settlement", time.Minute)
				}
			}()
		})
	}, []string{"goroutine, ticker or timer.*" + here}},
	{"a distant timer left running", func(*testing.T) locksim.Scenario {
		return after(func(_ context.Context, p *sim.Process, _ bool) {
			time.AfterFunc(time.Hour, func() { p.Redis().Del(context.Background(), "settlement") })
		})
	}, []string{"goroutine, ticker or timer.*" + here}},
	{"a mutex across a call", func(*testing.T) locksim.Scenario {
		return after(func(ctx context.Context, p *sim.Process, _ bool) {
			var mu sync.Mutex
			var both sync.WaitGroup
			for range 2 {
				both.Go(func() {
					mu.Lock()
					defer mu.Unlock()
					p.Redis().Ping(ctx)
				})
			}
			both.Wait()
		})
	}, []string{"mutex at " + here}},
	{"an endless script", func(*testing.T) locksim.Scenario {
		return after(func(ctx context.Context, p *sim.Process, _ bool) { p.Redis().Eval(ctx, "while true do end", nil) })
	}, []string{"script.*" + here}},
	{"a swallowed unknown command", func(*testing.T) locksim.Scenario {
		return after(func(ctx context.Context, p *sim.Process, acquired bool) {
			if !acquired {
				p.Redis().Do(ctx, "frobnicate")
			}
		})
	}, []string{"FROBNICATE is not simulated.*" + here}},
	{"a shared token counter", func(*testing.T) locksim.Scenario {
		var counter atomic.Uint64
		return locksim.Lock{Acquire: altered(plainLock, func(_ *sim.Process, _ string, l *model.Lease) { l.Token = counter.Add(1) })}
	}, []string{erratic}},
	{"a shared owner value", func(*testing.T) locksim.Scenario {
		var value atomic.Value
		return locksim.Lock{Faults: noFaults, Acquire: func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
			value.Store(rand.Text())
			_, err := takeAs(ctx, p.Redis(), key, fmt.Sprint(value.Load()), ttl)
			if p.Redis().Get(ctx, key).Val() != value.Load() {
				return nil, err
			}
			return &model.Lease{Release: func(ctx context.Context) error {
				return p.Redis().Eval(ctx, dropScript, []string{key}, value.Load()).Err()
			}}, nil
		}}
	}, []string{erratic}},
	{"a path by math/rand/v2", func(*testing.T) locksim.Scenario {
		return after(func(ctx context.Context, p *sim.Process, acquired bool) {
			if !acquired && randv2.IntN(2) == 0 {
				p.Redis().Ping(ctx)
			}
		})
	}, []string{erratic + `.*_test\.go:\d+`}},
	{"a TTL by math/rand/v2", func(*testing.T) locksim.Scenario {
		return locksim.Lock{Require: model.Unfenced(), Acquire: func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
			return plainLock(ctx, p, key, ttl+randv2.N(time.Second))
		}}
	}, []string{erratic}},
	{"map order", func(*testing.T) locksim.Scenario {
		return after(func(ctx context.Context, p *sim.Process, _ bool) {
			for key := range map[string]bool{"aaaaaaaaaaaa": true, "bbbbbbbbbbbb": true, "cccccccccccc": true} {
				p.Redis().Get(ctx, key)
			}
		})
	}, []string{erratic}},
	{"a select tie", func(*testing.T) locksim.Scenario {
		return after(func(ctx context.Context, p *sim.Process, _ bool) {
			ready := make(chan bool)
			close(ready)
			select {
			case <-ready:
			case <-ready:
				p.Redis().Ping(ctx)
			}
		})
	}, []string{erratic}},
	{"a client with a real address", func(*testing.T) locksim.Scenario {
		return withClient(func(p *sim.Process) *redis.Client {
			client := redis.NewClient(&redis.Options{Addr: p.Addrs()[0]})
			p.Cleanup(func() { _ = client.Close() })
			return client
		})
	}, []string{"real address.*p.Dial"}},
	{"a client made outside", func(t *testing.T) locksim.Scenario {
		client := redis.NewClient(&redis.Options{Addr: miniredis.RunT(t).Addr()})
		return withClient(func(*sim.Process) *redis.Client { return client })
	}, []string{"real address.*p.Dial"}},
	{"the client of another process", func(*testing.T) locksim.Scenario {
		var first atomic.Pointer[redis.Client]
		return withClient(func(p *sim.Process) *redis.Client {
			first.CompareAndSwap(nil, p.Redis())
			return first.Load()
		})
	}, []string{"another process"}},
	{"the wrong key", func(*testing.T) locksim.Scenario { return locksim.Lock{Acquire: plainLock, Key: "lock:settlement"} },
		[]string{`Key is "lock:settlement".*"settlement"`}},
	{"too few states", func(*testing.T) locksim.Scenario {
		return locksim.Lock{Acquire: plainLock, Require: model.Unfenced(), Search: locksim.Search{MaxStates: 1000}}
	}, []string{"not-found: .*state limit", "AllowNotFound", "500 random schedules"}},
}

// TestHostile gives Check what it cannot judge. It must fail, name the cause, and prove nothing.
func TestHostile(t *testing.T) {
	for _, c := range hostile {
		t.Run(c.name, func(t *testing.T) {
			if child.Inside() {
				locksim.Check(t, c.scenario(t))
				return
			}
			t.Parallel()
			output, passed := child.Test{}.Run(t)
			if passed || regexp.MustCompile(`(?m)^ +proved:`).MatchString(output) {
				t.Errorf("the check passed, or proved something:\n%s", output)
			}
			textcheck.Has(t, output, c.want...)
		})
	}
}

// Each run of this lock computes for so long that the time is up before the search has begun, or has looked at the clock.
func TestTimeoutAboutToStrikeInSlowCode(t *testing.T) {
	if child.Inside() {
		locksim.Check(t, locksim.Lock{Require: model.Unfenced(), Acquire: func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
			for sum, n := [sha256.Size]byte{}, 0; n < 500_000; n++ {
				sum = sha256.Sum256(sum[:])
			}
			return plainLock(ctx, p, key, ttl)
		}})
		return
	}
	output, _ := child.Test{Args: []string{"-test.timeout=4s"}}.Run(t)
	if textcheck.Has(t, output, `(?s)not-found: .*-timeout`); strings.Contains(output, "panic") {
		t.Errorf("the program panicked:\n%s", output)
	}
}

func TestTimeoutAboutToStrike(t *testing.T) {
	if child.Inside() {
		locksim.Check(t, locksim.Lock{Acquire: plainLock, Processes: 8, Rounds: 3, Require: model.Unfenced()})
		return
	}
	output, passed := child.Test{Args: []string{"-test.timeout=4s"}}.Run(t)
	if passed {
		t.Errorf("the check passed:\n%s", output)
	}
	textcheck.Has(t, output, "not-found: .*-timeout", `searched: .*\d+ states`)
}
