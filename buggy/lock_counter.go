package buggy

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

// CounterLock is safe under every fault of a process or the network, if the store checks its token on reads
// as well as writes. But the token comes from a counter alone, which goes back when Redis restarts or fails
// over. Two holders then get the same token, and updates are lost.
type CounterLock struct {
	Lock
	keys  []string
	owner string
	ttl   time.Duration
}

// A retry that finds its own value gets the same token again.
var counterScript = redis.NewScript(`-- acquire
local holder = redis.call('GET', KEYS[1])
if not holder then
	redis.call('INCR', KEYS[2])
	redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
elseif holder ~= ARGV[1] then
	return false
end
return redis.call('GET', KEYS[2])`)

// AcquireCounter makes one attempt to lock resource for ttl, and returns [ErrHeld] if it is taken.
func AcquireCounter(ctx context.Context, client redis.UniversalClient, resource string, ttl time.Duration) (*CounterLock, error) {
	key, owner := keyPrefix+resource, rand.Text()
	keys := []string{key, "fence:61336:" + key}
	token, err := counterScript.Run(ctx, client, keys, owner, ttl.Milliseconds()).Uint64()
	if err != nil {
		return nil, acquireError(key, err)
	}
	return &CounterLock{Lock{client, key, token, compareAndDelete(client, key, owner)}, keys, owner, ttl}, nil
}

var extendScript = redis.NewScript(`-- extend
if redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('GET', KEYS[2]) == ARGV[2] then
	return redis.call('PEXPIRE', KEYS[1], ARGV[3])
end
return 0`)

// Extend restarts the lease, unless it has ended.
func (l *CounterLock) Extend(ctx context.Context) error {
	held, err := extendScript.Run(ctx, l.client, l.keys, l.owner, l.token, l.ttl.Milliseconds()).Bool()
	if err == nil && !held {
		return errors.New("lock was lost")
	}
	return err
}
