package contract_test

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"slices"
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

// These tests are about what "proved" covers, and about saying so.

var oneFailedCall = &sim.Faults{FailedCalls: 1}

func TestAStoryShowsTheErrorThatTheCodeSwallowed(t *testing.T) {
	r := locksim.Explore(t, locksim.Lock{Processes: 2, Faults: oneFailedCall,
		Acquire: func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
			lease, err := plainLock(ctx, p, key, ttl)
			if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
				return &model.Lease{Release: func(context.Context) error { return nil }}, nil
			}
			return lease, err
		}})
	textcheck.Shows(t, r.Story(model.LeaseExclusion), `1 failed call`, `gets an error read tcp: i/o timeout`, `still holds its lease`)
}

func TestTheTextbookExtend(t *testing.T) {
	if child.Inside() {
		locksim.Check(t, locksim.Lock{Acquire: extendingLock(renewScript), Processes: 2, Require: model.Unfenced()})
		return
	}
	output, _ := child.Test{}.Run(t)
	textcheck.Shows(t, output, `an Extend may not succeed after another job has had the lease`, `A SET .*arrives late`,
		`late request brought the key back`, `What to do: The two leases never overlapped.*fixed\.Lock\.Extend`)
}

func TestAPassingCheckSaysWhatItLeftOut(t *testing.T) {
	if child.Inside() {
		lock := locksim.Lock{Processes: 2, Require: model.Unfenced()}
		lock.Faults, lock.Acquire = oneFailedCall, func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
			lease, err := plainLock(ctx, p, key, ttl)
			if err != nil {
				p.Redis().Incr(ctx, "errors") // which only a second failure could strike
			}
			return lease, err
		}
		locksim.Check(t, lock)
		return
	}
	output, passed := child.Test{}.Run(t)
	textcheck.Has(t, output, `searched: .* 2 processes`, `not tried: crash, pause, .*cancel, disconnect, .*\n`, `not tried: width_test\.go:\d+ with a failed call`)
	if !passed || strings.Count(output, "\n") > 15 {
		t.Errorf("want a pass, in a few lines:\n%s", output)
	}
}

func TestWhatWasNotPutToTheTestIsNotFound(t *testing.T) {
	lostAtOnce := altered(plainLock, func(_ *sim.Process, _ string, l *model.Lease) {
		lost := make(chan struct{})
		close(lost)
		l.Lost = lost
	})
	for name, c := range map[string]struct {
		lock     locksim.Lock
		notFound []model.Property
	}{
		"no job writes":  {locksim.Lock{Acquire: extendingLock("return false")}, ledgerProperties},
		"no lease runs":  {locksim.Lock{Acquire: lostAtOnce}, append([]model.Property{model.LeaseExclusion}, ledgerProperties...)},
		"a lone process": {locksim.Lock{Acquire: plainLock, Processes: 1}, nil},
	} {
		c.lock.Faults = noFaults
		r := locksim.Explore(t, c.lock)
		for _, p := range model.LockProperties() {
			want := map[bool]model.Verdict{true: model.NotFound, false: model.Proved}[slices.Contains(c.notFound, p)]
			if p == model.KeepsLease && c.notFound != nil {
				want = model.Violated // which is why nothing was put to the test
			}
			if r.Verdict(p) != want {
				t.Errorf("%s: %s is %s, want %s", name, p, r.Verdict(p), want)
			}
		}
		if c.notFound != nil {
			textcheck.Has(t, r.String(), "not-found: nothing put it to the test")
		}
	}
}

func TestLengths(t *testing.T) {
	marks := func(life time.Duration, rival bool) locksim.Lock {
		lock := after(func(ctx context.Context, p *sim.Process, acquired bool) {
			if acquired != rival {
				p.Redis().Set(ctx, "mark", 1, life)
			}
		})
		lock.Faults = onePause
		return lock
	}
	given := marks(7*time.Second, false)
	given.Lengths = []time.Duration{time.Minute, time.Second}
	for want, lock := range map[string]locksim.Lock{
		`lengths 7.233s, 15s, 31s, 34s\n`:           marks(7*time.Second, false),
		`lengths 15s, 31s, 34s, 51s\n`:              marks(50*time.Second, true),
		`34s\n(?s:.*)not tried: 24h0m1s as lengths`: marks(24*time.Hour, false),
		`lengths 1s, 1m0s\n`:                        given,
	} {
		textcheck.Has(t, locksim.Explore(t, lock).String(), want)
	}
}

// A lease of four periods is outlasted only by a length that is learned, and the run makes room for it.
func TestAnElectionLearnsItsLease(t *testing.T) {
	r := locksim.Explore(t, locksim.Election{Faults: onePause, Tick: func(ctx context.Context, p *sim.Process, tick time.Time, fire func(time.Time)) error {
		won, err := p.Redis().SetNX(ctx, tick.String(), 1, 4*time.Minute).Result()
		if won {
			fire(tick)
		}
		return err
	}})
	textcheck.Shows(t, r.Story(model.AtMostOnce), `pauses for 4m1s`)
	if r.Verdict(model.Takeover) != model.Proved {
		t.Errorf("takeover is %s:\n%s", r.Verdict(model.Takeover), r.Story(model.Takeover))
	}
}

func TestOwnerReleaseGoesByWhatRivalsCanDo(t *testing.T) {
	releasing := func(release func(context.Context, *redis.Client, string) error) acquireFunc {
		return altered(plainLock, func(p *sim.Process, key string, l *model.Lease) {
			l.Release = func(ctx context.Context) error { return release(ctx, p.Redis(), key) }
		})
	}
	for name, acquire := range map[string]acquireFunc{
		"deletes": releasing(func(ctx context.Context, c *redis.Client, key string) error { return c.Rename(ctx, key, "old").Err() }),
		"cuts short": releasing(func(ctx context.Context, c *redis.Client, key string) error {
			return c.PExpire(ctx, key, time.Millisecond).Err()
		}),
	} {
		r := locksim.Explore(t, locksim.Lock{Acquire: acquire, Processes: 2, Faults: onePause})
		textcheck.Shows(t, r.Story(model.OwnerRelease), name+` B's lock`)
	}
}

func TestWorkers(t *testing.T) {
	// An owner value for each process, and a lock that takes its own value for a resend.
	reentrant := func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
		const take = `return redis.call('get', KEYS[1]) == ARGV[1] or redis.call('set', KEYS[1], ARGV[1], 'nx', 'px', ARGV[2])`
		owner := sim.Local(p, rand.Text)
		return &model.Lease{Release: func(ctx context.Context) error { return p.Redis().Eval(ctx, dropScript, []string{key}, owner).Err() }},
			p.Redis().Eval(ctx, take, []string{key}, owner, ttl.Milliseconds()).Err()
	}
	expectViolated(t, locksim.Explore(t, locksim.Lock{Acquire: reentrant, Processes: 2, Faults: noFaults}))
	r := locksim.Explore(t, locksim.Lock{Acquire: reentrant, Processes: 1, Workers: 2, Faults: noFaults})
	textcheck.Shows(t, r.Story(model.LeaseExclusion), `A\.\d Acquire returns a lease`, `A\.\d Acquire returns a lease <- A\.\d still holds`)
	expectViolated(t, locksim.Explore(t, locksim.Lock{Acquire: plainLock, Processes: 2, Workers: 2, Faults: oneCrash}))
	expectViolated(t, locksim.Explore(t, locksim.Lock{Acquire: plainLock, Processes: 1, Workers: 2, Rounds: 1}), append(ledgerProperties[:4:4], model.NoOrphan)...)
}

func TestCancelsAndDisconnects(t *testing.T) {
	expectViolated(t, locksim.Explore(t, locksim.Lock{Acquire: renewingLock(true), Processes: 2, Faults: &sim.Faults{Cancels: 1}}))
	// The client resends on a new connection, and is refused by its own key.
	r := locksim.Explore(t, locksim.Lock{Acquire: plainLock, Processes: 2, Faults: &sim.Faults{Disconnects: 1}})
	expectViolated(t, r, model.NoOrphan)
	textcheck.Shows(t, r.Story(model.NoOrphan), `A SET .* OK`, `redis drops the connections of A`, `A SET .* nil`)
}
