package fixed

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
)

// ErrHeld is returned by Acquire when another holder has the lock.
var ErrHeld = errors.New("lock is held")

// ErrLost is returned by Extend and Release when the lease has already ended.
var ErrLost = errors.New("lock was lost")

const keyPrefix = "lock:"

// counterPrefix goes before the lock's key to name its counter, which a script can reach only in
// the same cluster slot. The digits make the prefix's CRC16 zero, the value that the checksum starts
// from, and it has no braces, so it changes neither a key's checksum nor its hash tag. Wrapping the
// key in braces instead would fail for a resource such as "a}b" or "{}".
const counterPrefix = "fence:61336:"

// Lock is one grant of the lock on a resource. It is safe for concurrent use.
type Lock struct {
	client redis.UniversalClient
	key    string
	owner  string
	millis int64 // the TTL
	token  uint64
}

// A new token is the greater of the server's time in microseconds and the last token plus one. So it
// rises if the counter has been lost or has gone back, and it rises if the clock has.
//
// The counter moves only when the key is created, so while the key exists the counter is its token.
// A second copy of the command, retried or late, that finds its own value thus changes nothing and
// gets the same answer; one that finds no key is a new grant with a new token.
//
// The key is set last because a script that fails is not rolled back. The token is read back as
// a string because Lua's numbers are exact only up to 2^53.
var acquireScript = redis.NewScript(`-- acquire
local holder = redis.call('GET', KEYS[1])
if not holder then
	local time = redis.call('TIME')
	local now = time[1] .. string.format('%06d', tonumber(time[2]))
	if redis.call('INCR', KEYS[2]) < tonumber(now) then
		redis.call('SET', KEYS[2], now)
	end
	redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
elseif holder ~= ARGV[1] then
	return false
end
return redis.call('GET', KEYS[2]) or '0'`)

// Acquire makes one attempt to lock resource for ttl, and returns [ErrHeld] if it is taken. A ttl
// under a millisecond is refused, and a fraction of one is rounded up.
//
// Count the lease from the call, not from the return: the reply may have been slow, or the answer
// to a retry. After any other error the key may have been taken all the same, and a delayed copy of
// the command can take it even after Release. Nobody holds the lock then, and it is free after ttl.
func Acquire(ctx context.Context, client redis.UniversalClient, resource string, ttl time.Duration) (*Lock, error) {
	// (A) The value is this call's alone.
	l := &Lock{client: client, key: keyPrefix + resource, owner: rand.Text(), millis: ttl.Milliseconds()}
	if ttl < time.Millisecond {
		return nil, fmt.Errorf("acquire %s: TTL %v is under the minimum of 1ms", l.key, ttl)
	}
	if ttl%time.Millisecond != 0 {
		l.millis++ // the key must not expire before the lease does
	}

	// (B) One script takes the key, sets its TTL and draws the token.
	token, err := acquireScript.Run(ctx, client, l.keys(), l.owner, l.millis).Uint64()
	switch {
	case errors.Is(err, redis.Nil):
		return nil, ErrHeld
	case err != nil:
		return nil, fmt.Errorf("acquire %s: %w", l.key, err)
	case token == 0:
		return nil, fmt.Errorf("acquire %s: counter %s was deleted or overwritten", l.key, counterPrefix+l.key)
	}
	l.token = token
	return l, nil
}

// Token returns the fencing token, which is above 0 and above that of every earlier grant on the
// resource. It has 16 digits, so keep it in a 64-bit column. The package's doc says what the store must do with it.
func (l *Lock) Token() uint64 {
	// (E) With a token, the store can refuse a holder once it has heard from a later one.
	return l.token
}

// The value alone does not show that the lease is unbroken: a late copy of the acquiring command
// can bring it back after another holder has come and gone. The counter has then moved.
var extendScript = redis.NewScript(`-- extend
if redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('GET', KEYS[2]) == ARGV[2] then
	return redis.call('PEXPIRE', KEYS[1], ARGV[3])
end
return 0`)

// Extend restarts the lease: on success it runs for the TTL given to Acquire, counted from this
// call. After [ErrLost] the holder must stop. After any other error the old deadline stands.
func (l *Lock) Extend(ctx context.Context) error {
	// (D) Long work can keep its lease, and is told when it has not.
	return l.whileHeld(ctx, "extend", extendScript, l.millis)
}

// A key that a late copy of the acquiring command brought back has no holder, so it is deleted
// too, but the lease is reported lost.
var releaseScript = redis.NewScript(`-- release
if redis.call('GET', KEYS[1]) ~= ARGV[1] then
	return 0
end
redis.call('DEL', KEYS[1])
return redis.call('GET', KEYS[2]) == ARGV[2] and 1 or 0`)

// Release gives the lock up. A nil error means that the lease was unbroken until now. [ErrLost]
// means that it had already ended: it expired, or was released before, perhaps by this very call
// if go-redis retried it after a lost reply. Whether the work counted is for the store to say.
func (l *Lock) Release(ctx context.Context) error {
	// (C) The script deletes this holder's key and no other.
	return l.whileHeld(ctx, "release", releaseScript)
}

// whileHeld runs a script that takes the owner, the token and args, and answers 0 for a lost lease.
func (l *Lock) whileHeld(ctx context.Context, verb string, script *redis.Script, args ...any) error {
	held, err := script.Run(ctx, l.client, l.keys(), append([]any{l.owner, l.token}, args...)...).Bool()
	if err != nil {
		return fmt.Errorf("%s %s: %w", verb, l.key, err)
	}
	if !held {
		return ErrLost
	}
	return nil
}

func (l *Lock) keys() []string {
	return []string{l.key, counterPrefix + l.key}
}
