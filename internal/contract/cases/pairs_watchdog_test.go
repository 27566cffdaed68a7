package cases

import (
	"context"
	"math/rand"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// watchdog renews a lease. Its zero value is sound, and each field is a bug.
type watchdog struct {
	every         func() time.Duration // in place of a third of the TTL
	script        string               // in place of ownersTTL
	errorRenews   bool                 // an error counts as a renewal
	noTimer       bool                 // the loss is noticed only when a call has failed
	survivesError bool                 // it goes on if the release fails
}

// hold renews until the context that it returns ends.
func (w watchdog) hold(ctx context.Context, a *attempt, taken time.Time) (context.Context, context.CancelFunc) {
	held, lose := context.WithCancel(ctx)
	trusted := either(w.noTimer, time.Hour, a.ttl*9/10)
	if time.Since(taken) >= trusted {
		lose()
	}
	timer := time.AfterFunc(trusted-time.Since(taken), lose)
	every := either(w.every == nil, func() time.Duration { return a.ttl / 3 }, w.every)
	go func() {
		defer timer.Stop()
		defer lose()
		for nap(held, every()) {
			sent := time.Now()
			if n, err := a.script(held, either(w.script == "", ownersTTL, w.script)); n == 0 && (err == nil || !w.errorRenews) {
				return
			}
			timer.Reset(trusted - time.Since(sent))
		}
	}()
	return held, lose
}

func (w watchdog) acquire(ctx context.Context, a *attempt) (*model.Lease, error) {
	w, taken := either(a.bug, w, watchdog{}), time.Now()
	if won, err := a.take(ctx); !won {
		return nil, err
	}
	held, lose := w.hold(context.WithoutCancel(ctx), a, taken)
	return &model.Lease{Lost: held.Done(), Release: func(ctx context.Context) error {
		if !w.survivesError {
			lose()
		}
		_, err := a.script(ctx, ownersDel)
		if err == nil {
			lose()
		}
		return err
	}}, nil
}

var (
	lateByJitter  = watchdog{noTimer: true, every: func() time.Duration { return 20*time.Second + time.Duration(rand.Int63n(int64(12*time.Second))) }}
	ignoresErrors = watchdog{noTimer: true, errorRenews: true}
	waitsForCall  = watchdog{noTimer: true, every: func() time.Duration { return 12 * time.Second }}
	inSeconds     = watchdog{script: ifOwner + `return redis.call('PEXPIRE',KEYS[1],ARGV[2]/1000)`}
	dropsExpiry   = watchdog{script: ifOwner + `redis.call('SET',KEYS[1],ARGV[1],'XX') return 1`}
	addsToExpiry  = watchdog{script: ifOwner + `return redis.call('PEXPIRE',KEYS[1],redis.call('PTTL',KEYS[1])+ARGV[2])`}
	ignoresResult = watchdog{noTimer: true, script: `if redis.call('GET',KEYS[1])==ARGV[1] then redis.call('PEXPIRE',KEYS[1],ARGV[2]) end return 1`}
)

func TestWatchdogs(t *testing.T) {
	partition, crash := under(sim.Faults{Partitions: 1}), under(sim.Faults{Crashes: 1})
	checkPairs(t, []pair{
		lockPair("jitter beyond the margin", model.LeaseExclusion, locksim.Lock{}, lateByJitter.acquire),
		lockPair("seconds given to PEXPIRE", model.LeaseExclusion, locksim.Lock{}, inSeconds.acquire),
		lockPair("each renewal adds a TTL", model.NoDeadlock, crash, addsToExpiry.acquire),
		lockPair("an error counts as a renewal", model.LeaseExclusion, partition, ignoresErrors.acquire),
		lockPair("no timer while a call hangs", model.LeaseExclusion, partition, waitsForCall.acquire),
		lockPair("a loser counts itself, and clears a lock that has been renewed", model.OwnerRelease, locksim.Lock{}, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			lease, err := watchdog{}.acquire(ctx, a)
			if lease == nil && a.Incr(ctx, "losers").Err() == nil && a.bug {
				a.me = a.Get(ctx, a.key).Val()
				time.Sleep(a.ttl + time.Second)
				_, _ = a.script(ctx, ownersDel)
			}
			return lease, err
		}),
		lockPair("the script always answers 1", model.LeaseExclusion, under(sim.Faults{Pauses: 1}), ignoresResult.acquire),
		lockPair("the renewal lengthens a rival's key", model.LeaseExclusion, locksim.Lock{Processes: 3, Faults: &sim.Faults{Pauses: 1}},
			watchdog{noTimer: true, script: `return redis.call('PEXPIRE',KEYS[1],ARGV[2])`}.acquire),
		lockPair("the renewal overwrites a rival's key", model.LeaseExclusion, under(sim.Faults{Pauses: 1}),
			watchdog{noTimer: true, script: `redis.call('SET',KEYS[1],ARGV[1],'PX',ARGV[2]) return 1`}.acquire),
		lockPair("it ends silently with the caller's context", model.LeaseExclusion, under(sim.Faults{Cancels: 1}), func(ctx context.Context, a *attempt) (*model.Lease, error) {
			taken := time.Now()
			if won, err := a.take(ctx); !won {
				return nil, err
			}
			_, lose := watchdog{}.hold(either(a.bug, ctx, context.WithoutCancel(ctx)), a, taken)
			return &model.Lease{Renews: true, Release: a.releaseAfter(lose)}, nil
		}),
	})
}

// Its process never ends, so no newcomer is sent in. That must not come out as a proof.
func TestWatchdogThatOutlivesAFailedRelease(t *testing.T) {
	c := lockPair("", model.NoDeadlock, under(sim.Faults{FailedCalls: 1}), watchdog{survivesError: true}.acquire)
	r := locksim.Explore(t, c.scenario(true))
	if r.Verdict(c.violates) == model.Proved || !strings.Contains(r.String(), "left a goroutine") || strings.Contains(r.String(), "Deadline") {
		t.Errorf("want no proof, the goroutine named, and no talk of an Acquire that blocks:\n%s", r)
	}
}
