package contract_test

import (
	"context"
	"crypto/rand"
	"errors"
	mathrand "math/rand"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/testkit/child"
	"github.com/locksim/locksim/internal/testkit/textcheck"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// trying makes up to forty tries, 100 ms apart. After one that fails, regret may hand out a lease all the same.
func trying(regret func(ctx context.Context, p *sim.Process, key string, try int, err error) bool) acquireFunc {
	return func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
		for try := 1; try <= 40; try++ {
			lease, err := plainLock(ctx, p, key, ttl)
			if lease != nil {
				return lease, nil
			}
			if regret(ctx, p, key, try, err) {
				return &model.Lease{Release: func(context.Context) error { return nil }}, nil
			}
			time.Sleep(100 * time.Millisecond)
		}
		return nil, nil
	}
}

// The bound on polls must not hide a bug that shows at one particular poll.
func TestBugsAtOnePoll(t *testing.T) {
	slow := 10 * time.Second
	for name, lock := range map[string]locksim.Lock{
		"the last try": {Faults: noFaults, Work: slow, Acquire: trying(func(_ context.Context, _ *sim.Process, _ string, try int, _ error) bool { return try == 40 })},
		"an error on the last try": {Faults: &sim.Faults{FailedCalls: 1}, Work: slow,
			Acquire: trying(func(_ context.Context, _ *sim.Process, _ string, try int, err error) bool {
				return try == 40 && err != nil
			})},
		"an error on the second try": {Faults: &sim.Faults{FailedCalls: 1},
			Acquire: trying(func(_ context.Context, _ *sim.Process, _ string, try int, err error) bool {
				return try == 2 && err != nil
			})},
		"a try in the middle": {Faults: noFaults, Acquire: trying(func(_ context.Context, _ *sim.Process, _ string, try int, _ error) bool { return try == 17 })},
		"the deadline": {Faults: noFaults, Work: slow, Deadline: 2050 * time.Millisecond,
			Acquire: trying(func(ctx context.Context, _ *sim.Process, _ string, _ int, _ error) bool { return ctx.Err() != nil })},
		"the poll that meets an expiry": {Faults: noFaults, TTL: 3 * time.Second, Work: slow,
			Acquire: trying(func(ctx context.Context, p *sim.Process, key string, try int, _ error) bool {
				return try > 3 && p.Redis().PTTL(ctx, key).Val() < 150*time.Millisecond
			})},
		"the poll that meets a release": {Faults: noFaults, Processes: 3, Work: time.Second,
			Acquire: trying(func(ctx context.Context, p *sim.Process, key string, try int, _ error) bool {
				return errors.Is(p.Redis().Get(ctx, key).Err(), redis.Nil) && try > 5
			})},
	} {
		t.Run(name, func(t *testing.T) {
			lock.Processes = max(2, lock.Processes)
			if r := locksim.Explore(t, lock); r.Verdict(model.LeaseExclusion) != model.Violated {
				t.Errorf("lease-exclusion is not violated:\n%s", r)
			}
		})
	}
}

func TestTheBoundOnPollsIsPrintedAndCanBeLifted(t *testing.T) {
	lock := locksim.Lock{Processes: 2, Faults: &sim.Faults{FailedCalls: 1},
		Acquire: trying(func(_ context.Context, _ *sim.Process, _ string, try int, err error) bool {
			return try == 17 && err != nil
		})}
	textcheck.Has(t, locksim.Explore(t, lock).String(), `lease-exclusion +proved`, `polls: .*Search.EveryPoll`)
	lock.Search.EveryPoll = true
	if r := locksim.Explore(t, lock); r.Verdict(model.LeaseExclusion) != model.Violated || strings.Contains(r.String(), "polls:") {
		t.Errorf("with EveryPoll:\n%s", r)
	}
}

func TestJitterSpansItsRange(t *testing.T) {
	for name, jitter := range map[string]func() time.Duration{
		"a float":    func() time.Duration { return time.Duration(mathrand.Float64() * float64(10*time.Second)) },
		"an integer": func() time.Duration { return time.Duration(mathrand.Intn(10_000)) * time.Millisecond },
		"crypto/rand": func() time.Duration {
			var b [1]byte
			_, _ = rand.Read(b[:])
			return time.Duration(b[0]) * 10 * time.Second / 256
		},
	} {
		for seed := range uint64(2) {
			// The key is short of the TTL only in the lowest sixth of the range.
			r := locksim.Explore(t, locksim.Lock{Processes: 2, Faults: noFaults, Work: time.Minute, Search: locksim.Search{Seed: seed},
				Acquire: func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
					return plainLock(ctx, p, key, ttl-1700*time.Millisecond+jitter())
				}})
			if r.Verdict(model.LeaseExclusion) != model.Violated {
				t.Errorf("with %s and seed %d:\n%s", name, seed, r)
			}
		}
	}
}

func TestAFailingCheckStopsEarly(t *testing.T) {
	if child.Inside() {
		blind := altered(plainLock, func(p *sim.Process, key string, l *model.Lease) {
			l.Release = func(ctx context.Context) error { return p.Redis().Del(ctx, key).Err() }
		})
		locksim.Check(t, locksim.Lock{Acquire: polling(blind, 100*time.Millisecond), Deadline: 5 * time.Second, Require: model.Unfenced()})
		return
	}
	output, passed := child.Test{}.Run(t)
	if passed {
		t.Error("the check passed")
	}
	textcheck.Has(t, output, `violated: .*owner-release`, `not-found: .*no-deadlock.*: not finished`, `deletes B's lock`)
}

func TestANotFoundSaysWhatWasCompleted(t *testing.T) {
	r := locksim.Explore(t, locksim.Lock{Acquire: plainLock, Search: locksim.Search{MaxStates: 15_000}})
	textcheck.Has(t, r.String(), `most likely to finish is Processes: 2`, `searched: +every schedule of 2 processes with at most 2 of the faults and every schedule with at most 1`)
}
