package bench

import (
	"context"
	"crypto/rand"
	"errors"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/examples/bench/handwritten"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// mistake is the one thing that is wrong with an otherwise sound lock.
type mistake string

const (
	expiryApart mistake = "expiry-apart"
	blindDel    mistake = "blind-del"
	getThenDel  mistake = "get-then-del"
	noToken     mistake = "no-token"
	tokenApart  mistake = "token-apart"
)

var mistakes = []mistake{expiryApart, blindDel, getThenDel, noToken, tokenApart}

// firstStories has two workloads for each mistake. The hand-written test fails if it finds it, and else passes.
func firstStories() (all []workload) {
	for _, m := range mistakes {
		all = append(all,
			workload{name: "first-story/" + string(m) + "/locksim", fails: true, test: func(t *testing.T) {
				locksim.Check(t, locksim.Lock{Acquire: func(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
					lock, err := m.acquire(ctx, p.Redis(), resource, ttl)
					if err != nil {
						return nil, err
					}
					return &model.Lease{Release: lock.Release, Token: lock.Token()}, nil
				}})
			}},
			// It interleaves whole calls, so it cannot find what goes wrong between two commands of one call.
			workload{name: "first-story/" + string(m) + "/handwritten", fails: m != getThenDel && m != tokenApart, test: func(t *testing.T) {
				if n, violated := handwritten.Search(t.Context(), t, m.acquire, schedules, 1); len(violated) > 0 {
					t.Errorf("%s is violated: in schedule %d", violated[0], n)
				}
			}})
	}
	return all
}

type mistakenLock struct {
	mistake
	client     *redis.Client
	key, owner string
	token      uint64
}

const (
	takeScript = `if not redis.call('set', KEYS[1], ARGV[1], 'nx') then return 0 end
if ARGV[3] ~= 'expiry-apart' then redis.call('pexpire', KEYS[1], ARGV[2]) end
if ARGV[3] == 'token-apart' then return 1 end
return redis.call('incr', KEYS[2])`
	releaseScript = `if redis.call('get', KEYS[1]) == ARGV[1] then return redis.call('del', KEYS[1]) end
return 0`
)

func (m mistake) acquire(ctx context.Context, client *redis.Client, resource string, ttl time.Duration) (_ handwritten.Lock, err error) {
	l, counter := &mistakenLock{mistake: m, client: client, key: "lock:" + resource, owner: rand.Text()}, "token:"+resource
	if l.token, err = client.Eval(ctx, takeScript, []string{l.key, counter}, l.owner, ttl.Milliseconds(), string(m)).Uint64(); err != nil {
		return nil, err
	}
	switch {
	case l.token == 0:
		err = errors.New("the lock is held")
	case m == expiryApart:
		err = client.PExpire(ctx, l.key, ttl).Err()
	case m == tokenApart:
		l.token, err = client.Incr(ctx, counter).Uint64()
	case m == noToken:
		l.token = 0
	}
	return l, err
}

func (l *mistakenLock) Token() uint64 { return l.token }

func (l *mistakenLock) Release(ctx context.Context) error {
	if l.mistake != blindDel && l.mistake != getThenDel {
		return l.client.Eval(ctx, releaseScript, []string{l.key}, l.owner).Err()
	}
	if l.mistake == getThenDel && l.client.Get(ctx, l.key).Val() != l.owner {
		return nil
	}
	return l.client.Del(ctx, l.key).Err()
}
