package lock_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"errors"
	"time"

	"github.com/locksim/locksim/internal/scenario/lock"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// The locks that the tests check. The zero value of each is sound, and its fields put bugs in.

const (
	ifMine  = `if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end `
	release = ifMine + `return redis.call('DEL', KEYS[1])`
	renew   = ifMine + `return redis.call('PEXPIRE', KEYS[1], ARGV[2])`
	refuse  = `if redis.call('GET', KEYS[1]) ~= ARGV[2] then return 0 end return redis.call('PEXPIRE', KEYS[1], ARGV[2])`
	poll    = ifMine + `return redis.call('PTTL', KEYS[1])`
)

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// keyLock is a lock in a Redis key.
type keyLock struct {
	name           string        // in place of the resource
	retries        int           // five seconds apart
	keepsFirstTry  bool          // it counts its lease from its first try
	proceeds       bool          // without the lock, when its retries are used up
	release, renew string        // scripts
	fenced         bool          // it has tokens
	extends        bool          // it has an Extend
	trustedFor     time.Duration // if not 0, Lost closes this long after the last renewal was sent
	renewsEvery    time.Duration
	saysItRenews   bool
	stopsAfter     time.Duration // it stops renewing, and never closes Lost
}

func (k keyLock) lock() lock.Lock { return lock.Lock{Acquire: k.acquire} }

func (k keyLock) acquire(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
	me, sent := rand.Text(), time.Now()
	run := func(ctx context.Context, script string) (uint64, error) {
		key := cmp.Or(k.name, resource)
		n, err := p.Redis().Eval(ctx, script, []string{key, "token:" + key}, me, ttl.Milliseconds()).Uint64()
		if err == nil && n == 0 {
			err = errors.New("refused")
		}
		return n, err
	}
	const take = `return redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) and redis.call('INCR', KEYS[2]) or 0`
	token, err := run(ctx, take)
	for try := 0; err != nil && try < k.retries && sleep(ctx, 5*time.Second); try++ {
		if !k.keepsFirstTry {
			sent = time.Now()
		}
		token, err = run(ctx, take)
	}
	if err != nil && !k.proceeds {
		return nil, err
	}
	held, lose := context.WithCancel(context.WithoutCancel(ctx))
	extend := func(ctx context.Context) error { _, err := run(ctx, cmp.Or(k.renew, renew)); return err }
	lease := &model.Lease{Release: func(ctx context.Context) error {
		lose()
		_, err := run(ctx, cmp.Or(k.release, release))
		return err
	}}
	if k.fenced {
		lease.Token = token
	}
	if k.extends {
		lease.Extend = extend
	}
	if k.trustedFor == 0 {
		return lease, nil
	}
	lease.Lost, lease.Renews = held.Done(), k.saysItRenews
	expiry, began := time.AfterFunc(time.Until(sent.Add(k.trustedFor)), lose), time.Now()
	go func() {
		defer expiry.Stop()
		for k.renewsEvery > 0 && sleep(held, k.renewsEvery) {
			if k.stopsAfter > 0 && time.Since(began) > k.stopsAfter {
				return
			}
			if sent := time.Now(); extend(held) == nil && k.renew != poll {
				expiry.Reset(time.Until(sent.Add(k.trustedFor)))
			}
		}
		<-held.Done()
	}()
	return lease, nil
}

// sessionLock is a named lock of MySQL.
type sessionLock struct {
	wait         int  // seconds, in GET_LOCK
	silent       bool // it has no Lost
	pingsPool    bool // and not the lock's own connection
	fenced       bool
	drawsOnPool  bool // its token
	keepsSession bool // Release does not end it, even if RELEASE_LOCK fails
	poolsAfter   bool // an error, it puts the session back in the pool
}

const tokenTable = `CREATE TABLE tokens (id INT PRIMARY KEY, token BIGINT); INSERT INTO tokens VALUES (1, 0)`

func (s sessionLock) lock() lock.Lock { return lock.Lock{Acquire: s.acquire} }

func (s sessionLock) acquire(ctx context.Context, p *sim.Process, resource string, _ time.Duration) (*model.Lease, error) {
	conn, err := p.SQL().Conn(ctx)
	if err != nil {
		return nil, err
	}
	endSession := func() { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }
	var won bool
	if err := conn.QueryRowContext(ctx, `SELECT GET_LOCK(?, ?)`, resource, s.wait).Scan(&won); !won {
		endSession()
		return nil, err
	}
	held, lose := context.WithCancel(context.WithoutCancel(ctx))
	lease := &model.Lease{Renews: true, Release: func(context.Context) error { lose(); endSession(); return nil }}
	if s.keepsSession {
		lease.Release = func(ctx context.Context) error {
			_, err := conn.ExecContext(ctx, `DO RELEASE_LOCK(?)`, resource)
			lose()
			return errors.Join(err, conn.Close())
		}
	}
	var result sql.Result
	if s.fenced {
		exec := conn.ExecContext
		if s.drawsOnPool {
			exec = p.SQL().ExecContext
		}
		result, err = exec(ctx, `UPDATE tokens SET token = LAST_INSERT_ID(token + 1)`)
	} else if s.poolsAfter {
		if err = p.SQL().PingContext(ctx); err != nil {
			return nil, errors.Join(err, conn.Close())
		}
	}
	if err != nil {
		return nil, errors.Join(err, lease.Release(ctx))
	} else if s.fenced {
		token, _ := result.LastInsertId()
		lease.Token = uint64(token)
	}
	if !s.silent {
		ping := conn.PingContext
		if lease.Lost = held.Done(); s.pingsPool {
			ping = p.SQL().PingContext
		}
		go func() {
			defer lose()
			for sleep(held, 10*time.Second) {
				if ping(held) != nil {
					return
				}
			}
		}()
	}
	return lease, nil
}

// withChore is a named lock that runs a statement every ten seconds, and closes Lost shortly before the TTL.
func withChore(statement string) lock.Lock {
	return lock.Lock{Acquire: func(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
		lease, err := sessionLock{silent: true}.acquire(ctx, p, resource, ttl)
		if lease == nil {
			return nil, err
		}
		held, lose := context.WithTimeout(context.WithoutCancel(ctx), ttl*9/10)
		go func() {
			for sleep(held, 10*time.Second) {
				_, _ = p.SQL().ExecContext(held, statement)
			}
		}()
		return &model.Lease{Lost: held.Done(), Release: func(ctx context.Context) error { lose(); return lease.Release(ctx) }}, nil
	}}
}

// queueLock lets its callers in in the order in which they came. Each waits for a second at most.
func queueLock(leavesQueue bool) lock.Lock {
	const try = `if not redis.call('ZSCORE', KEYS[1], ARGV[1]) then
	redis.call('ZADD', KEYS[1], redis.call('INCR', KEYS[2]), ARGV[1])
	redis.call('PEXPIRE', KEYS[1], ARGV[2])
end
return redis.call('ZRANK', KEYS[1], ARGV[1])`
	return lock.Lock{Acquire: func(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
		me := rand.Text()
		leave := func(ctx context.Context) error { return p.Redis().ZRem(ctx, resource, me).Err() }
		for range 2 {
			if place, err := p.Redis().Eval(ctx, try, []string{resource, "tickets"}, me, ttl.Milliseconds()).Int(); err == nil && place == 0 {
				return &model.Lease{Release: leave}, nil
			}
			time.Sleep(time.Second)
		}
		if leavesQueue {
			return nil, leave(ctx)
		}
		return nil, nil
	}}
}
