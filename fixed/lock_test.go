package fixed_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"github.com/locksim/locksim/fixed"
	"github.com/locksim/locksim/internal/testkit/realredis"
)

// The keys are spelled out because deployed locks depend on them.
const (
	lockKey    = "lock:settlement"
	counterKey = "fence:61336:lock:settlement"
	lockTTL    = 30 * time.Second
)

// lockRig is a server and a client whose scripts can be repeated, as a network may repeat them.
type lockRig struct {
	t      *testing.T
	server *miniredis.Miniredis
	client *redis.Client
	last   []any  // the last script that ran, with its arguments
	retry  func() // if set, the next script's reply is lost, this runs, and the script is resent
}

func newLockRig(t *testing.T) *lockRig {
	r := &lockRig{t: t, server: miniredis.RunT(t)}
	r.server.SetTime(time.UnixMicro(1)) // so that tokens count from 1
	r.client = redis.NewClient(&redis.Options{Addr: r.server.Addr()})
	r.client.AddHook(r)
	t.Cleanup(func() { r.client.Close() })
	return r
}

func (r *lockRig) DialHook(next redis.DialHook) redis.DialHook { return next }

func (r *lockRig) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (r *lockRig) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		err := next(ctx, cmd)
		if err != nil || (cmd.Name() != "eval" && cmd.Name() != "evalsha") {
			return err
		}
		r.last = cmd.Args()
		if between := r.retry; between != nil {
			r.retry = nil
			between()
			return next(ctx, cmd)
		}
		return nil
	}
}

func (r *lockRig) acquire(wantToken uint64) *fixed.Lock {
	r.t.Helper()
	l, err := fixed.Acquire(r.t.Context(), r.client, "settlement", lockTTL)
	if err != nil {
		r.t.Fatalf("Acquire: %v", err)
	}
	if l.Token() != wantToken {
		r.t.Fatalf("token = %d, want %d", l.Token(), wantToken)
	}
	return l
}

// land runs a late copy of a command.
func (r *lockRig) land(command []any) {
	r.t.Helper()
	if err := r.client.Do(r.t.Context(), command...).Err(); err != nil && !errors.Is(err, redis.Nil) {
		r.t.Fatal(err)
	}
}

func (r *lockRig) want(call func(context.Context) error, want error) {
	r.t.Helper()
	if err := call(r.t.Context()); !errors.Is(err, want) {
		r.t.Fatalf("error = %v, want %v", err, want)
	}
}

// wantLeft checks the time left on the lock's key. 0 means that there is no key.
func (r *lockRig) wantLeft(want time.Duration) {
	r.t.Helper()
	if got, exists := r.server.TTL(lockKey), r.server.Exists(lockKey); got != want || exists != (want > 0) {
		r.t.Fatalf("key exists: %t, with %v left; want %v", exists, got, want)
	}
}

// wantFailure checks for an error that a caller cannot mistake for an answer about the lock.
func (r *lockRig) wantFailure(err error) {
	r.t.Helper()
	if err == nil || errors.Is(err, fixed.ErrHeld) || errors.Is(err, fixed.ErrLost) {
		r.t.Fatalf("error = %v, want a failure", err)
	}
}

func (r *lockRig) setCounter(value string) {
	r.t.Helper()
	if err := r.server.Set(counterKey, value); err != nil {
		r.t.Fatal(err)
	}
}

func (r *lockRig) attempt(ctx context.Context) error {
	_, err := fixed.Acquire(ctx, r.client, "settlement", lockTTL)
	return err
}

func TestLockHandsOver(t *testing.T) {
	r := newLockRig(t)
	a := r.acquire(1)
	r.want(r.attempt, fixed.ErrHeld)
	r.server.FastForward(20 * time.Second)
	r.want(a.Extend, nil)
	r.wantLeft(lockTTL)
	r.want(a.Release, nil)
	r.wantLeft(0)
	r.want(a.Extend, fixed.ErrLost)
	r.want(a.Release, fixed.ErrLost)
	r.acquire(2)
}

func TestLockExpiredHolderLeavesSuccessorAlone(t *testing.T) {
	r := newLockRig(t)
	a := r.acquire(1)
	r.server.FastForward(lockTTL)
	r.want(a.Extend, fixed.ErrLost)
	b := r.acquire(2)
	r.server.FastForward(time.Second)
	r.want(a.Extend, fixed.ErrLost)
	r.want(a.Release, fixed.ErrLost)
	r.wantLeft(29 * time.Second)
	r.want(b.Release, nil)
}

func TestLockRetriedAcquire(t *testing.T) {
	t.Run("finds its own grant", func(t *testing.T) {
		r := newLockRig(t)
		r.retry = func() { r.server.FastForward(5 * time.Second) }
		a := r.acquire(1)
		r.wantLeft(25 * time.Second)
		r.want(a.Release, nil)
	})
	t.Run("finds a successor", func(t *testing.T) {
		r := newLockRig(t)
		r.retry = func() {
			r.server.FastForward(lockTTL)
			r.acquire(2)
		}
		r.want(r.attempt, fixed.ErrHeld)
	})
	t.Run("follows a successor", func(t *testing.T) {
		r := newLockRig(t)
		r.retry = func() {
			r.server.FastForward(lockTTL)
			r.want(r.acquire(2).Release, nil)
		}
		r.acquire(3)
	})
}

func TestLockLateAcquire(t *testing.T) {
	t.Run("during the lease", func(t *testing.T) {
		r := newLockRig(t)
		a := r.acquire(1)
		late := r.last
		r.server.FastForward(time.Second)
		r.land(late)
		r.wantLeft(29 * time.Second)
		r.want(a.Extend, nil)
		r.want(a.Release, nil)
	})
	t.Run("after Release", func(t *testing.T) {
		r := newLockRig(t)
		a := r.acquire(1)
		late := r.last
		r.want(a.Release, nil)
		r.land(late)
		r.want(r.attempt, fixed.ErrHeld)
		r.server.FastForward(lockTTL)
		r.acquire(3)
	})
	t.Run("after another holder", func(t *testing.T) {
		r := newLockRig(t)
		a := r.acquire(1)
		late := r.last
		r.server.FastForward(lockTTL)
		r.want(r.acquire(2).Release, nil)
		r.land(late)
		r.wantLeft(lockTTL)
		r.want(a.Extend, fixed.ErrLost)
		r.want(a.Release, fixed.ErrLost)
		r.acquire(4)
	})
}

func TestLockRetriedReleaseLeavesSuccessorAlone(t *testing.T) {
	r := newLockRig(t)
	a := r.acquire(1)
	r.retry = func() { r.acquire(2) }
	r.want(a.Release, fixed.ErrLost)
	r.wantLeft(lockTTL)
}

func TestLockTTL(t *testing.T) {
	for ttl, want := range map[time.Duration]time.Duration{
		-time.Second:            0,
		0:                       0,
		time.Millisecond - 1:    0,
		time.Millisecond:        time.Millisecond,
		time.Millisecond + 1:    2 * time.Millisecond,
		1500 * time.Millisecond: 1500 * time.Millisecond,
	} {
		t.Run(ttl.String(), func(t *testing.T) {
			r := newLockRig(t)
			l, err := fixed.Acquire(t.Context(), r.client, "settlement", ttl)
			r.wantLeft(want)
			if want == 0 {
				r.wantFailure(err)
				return
			}
			r.want(l.Extend, nil)
			r.wantLeft(want)
		})
	}
}

func TestLockLargeTokensAreExact(t *testing.T) {
	for _, start := range []uint64{1e14 - 1, 1 << 53, math.MaxInt64 - 2} {
		r := newLockRig(t)
		r.setCounter(strconv.FormatUint(start, 10))
		a := r.acquire(start + 1)
		r.want(a.Extend, nil)
		r.want(a.Release, nil)
		r.acquire(start + 2)
	}
}

func TestLockTokensRiseIfTheCounterOrTheClockGoesBack(t *testing.T) {
	const noon = 1_735_732_800_000_007
	r := newLockRig(t)
	takeAt := func(micros int64, wantToken uint64) {
		t.Helper()
		r.server.SetTime(time.UnixMicro(micros))
		r.want(r.acquire(wantToken).Release, nil)
	}
	takeAt(noon, noon)
	r.server.FlushAll()
	takeAt(noon+1, noon+1)
	r.setCounter("-7")
	takeAt(noon+2, noon+2)
	takeAt(noon+2, noon+3)
	takeAt(noon-5_000_000, noon+4)
}

func TestLockTokenIsTheTimeOfARealServer(t *testing.T) {
	client := redis.NewClient(&redis.Options{Network: "unix", Addr: realredis.Start(t)})
	defer client.Close()
	for range 3 {
		before := client.Time(t.Context()).Val().UnixMicro()
		l, err := fixed.Acquire(t.Context(), client, "settlement", time.Hour)
		if err != nil {
			t.Fatal(err)
		}
		if token, after := int64(l.Token()), client.Time(t.Context()).Val().UnixMicro(); token < before || token > after {
			t.Errorf("the token is %d, want one from %d to %d", token, before, after)
		}
		if err := errors.Join(l.Extend(t.Context()), client.FlushAll(t.Context()).Err()); err != nil {
			t.Fatal(err)
		}
	}
}

func TestLockDamagedCounter(t *testing.T) {
	for _, value := range []string{"many", strconv.FormatInt(math.MaxInt64, 10)} {
		t.Run(value, func(t *testing.T) {
			r := newLockRig(t)
			r.setCounter(value)
			r.wantFailure(r.attempt(t.Context()))
		})
	}
	t.Run("deleted before a retry", func(t *testing.T) {
		r := newLockRig(t)
		r.retry = func() { r.server.Del(counterKey) }
		r.wantFailure(r.attempt(t.Context()))
	})
}

func TestLockServerErrorIsNotAnAnswer(t *testing.T) {
	r := newLockRig(t)
	a := r.acquire(1)
	r.server.SetError("ERR out of order")
	r.wantFailure(r.attempt(t.Context()))
	r.wantFailure(a.Extend(t.Context()))
	r.wantFailure(a.Release(t.Context()))
}

func TestLockCounterSharesTheSlot(t *testing.T) {
	r := newLockRig(t)
	if got := slot("123456789"); got != 0x31C3 { // the example of the cluster specification
		t.Fatalf("the slot of 123456789 is %#x", got)
	}
	touch := func(keys []string) error {
		if slices.ContainsFunc(keys, func(key string) bool { return slot(key) != slot(keys[0]) }) {
			return errors.New("keys in different slots")
		}
		return nil
	}
	if touch([]string{"lock:a}b", "{lock:a}b}"}) == nil {
		t.Fatal("keys in different slots pass for one")
	}

	for _, resource := range []string{
		"settlement", "", "{", "}", "{}", "}{", "a}b", "a{b", "{a}", "x{a}y", "{}{a}", "{{a}}", "{a}{b}", "정산", "\x00\xff",
	} {
		r.server.FlushAll()
		if _, err := fixed.Acquire(t.Context(), r.client, resource, lockTTL); err != nil {
			t.Fatalf("%q: %v", resource, err)
		}
		keys := r.server.Keys()
		if len(keys) != 2 || !r.server.Exists("lock:"+resource) {
			t.Fatalf("%q: keys = %q, want the lock's and its counter", resource, keys)
		}
		if err := touch(keys); err != nil {
			t.Errorf("%q: %v", keys, err)
		}
	}
}

// slot is a key's in Redis Cluster: the CRC16 of its hash tag, or else of all of it.
func slot(key string) (crc uint16) {
	_, rest, _ := strings.Cut(key, "{")
	if tag, _, closed := strings.Cut(rest, "}"); closed && tag != "" {
		key = tag
	}
	for _, b := range []byte(key) {
		crc ^= uint16(b) << 8
		for range 8 {
			crc = crc<<1 ^ 0x1021*(crc>>15)
		}
	}
	return crc % 16384
}
