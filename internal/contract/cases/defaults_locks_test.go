package cases

import (
	"context"
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"errors"
	mathrand "math/rand"
	"os"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simsql"
)

func TestDefaultsOnLocksThatAcquireWrongly(t *testing.T) {
	checkDefaults(t, []pair{
		defaultLock("outage: the retries run out, and the error is dropped", model.LeaseExclusion, locksim.Lock{}, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			for range 3 {
				if won, err := a.take(ctx); err == nil || ctx.Err() != nil {
					return a.leaseIf(won, err)
				}
				time.Sleep(100 * time.Millisecond)
			}
			return a.leaseIf(a.bug, nil)
		}),
		defaultLock("partition: a timeout on a client of its own counts as a win", model.LeaseExclusion, locksim.Lock{}, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			own := redis.NewClient(&redis.Options{Dialer: a.p.Dial})
			defer own.Close()
			won, err := own.SetNX(ctx, a.key, a.me, a.ttl).Result()
			if a.bug && os.IsTimeout(err) {
				return a.leaseIf(true, nil)
			}
			return a.leaseIf(won, err)
		}),
		defaultLock("cancel: a cancelled wait returns no error", model.LeaseExclusion, locksim.Lock{}, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			for range 3 {
				if won, err := a.take(ctx); won || err != nil {
					return a.leaseIf(won, err)
				} else if !nap(ctx, time.Second) {
					return a.leaseIf(a.bug, nil)
				}
			}
			return nil, nil
		}),
		defaultLock("workers: the owner is the instance", model.LeaseExclusion, locksim.Lock{}, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			a.me = sim.Local(a.p, rand.Text) + either(a.bug, "", a.me)
			n, err := a.script(ctx, `if (redis.call('GET',KEYS[1]) or ARGV[1])~=ARGV[1] then return 0 end redis.call('SET',KEYS[1],ARGV[1],'PX',ARGV[2]) return 1`)
			return a.leaseIf(n == 1, err)
		}),
		defaultLock("chance: one call in a hundred sweeps live keys away", model.LeaseExclusion, locksim.Lock{}, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			if mathrand.Intn(100) == 0 {
				_, _ = a.script(ctx, `if redis.call('PTTL',KEYS[1])`+either(a.bug, "~=-2", "==-1")+` then redis.call('DEL',KEYS[1]) end return 0`)
			}
			return a.leaseIf(a.take(ctx))
		}),
		defaultLock("slow: the job's timeout starts after the reply", model.LeaseExclusion, locksim.Lock{Work: 28 * time.Second}, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			sent := time.Now()
			if won, err := a.take(ctx); !won || time.Since(sent) > a.ttl/3 {
				return nil, err
			}
			held, stop := context.WithDeadline(context.WithoutCancel(ctx), either(a.bug, time.Now(), sent).Add(a.ttl-time.Second))
			return &model.Lease{Lost: held.Done(), Release: a.releaseAfter(stop)}, nil
		}),
		defaultLock("faults: a pipeline cannot fall back from EVALSHA", model.Handover, locksim.Lock{}, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			unlock := redis.NewScript(ownersDel)
			if won, err := a.take(ctx); !won {
				unlock.Run(ctx, a.Client, []string{a.key}, a.me) // only a loser ever sends the script's text
				return nil, err
			}
			return &model.Lease{Release: func(ctx context.Context) error {
				pipe := a.Pipeline()
				either(a.bug, unlock.Run, unlock.Eval)(ctx, pipe, []string{a.key}, a.me)
				pipe.Publish(ctx, "freed", a.key)
				_, err := pipe.Exec(ctx)
				return err
			}}, nil
		}),
	})
}

// renewing takes the lock, and renews it for as long as the context from alive lasts. When that ends, Lost stays open.
func renewing(ctx context.Context, a *attempt, alive func(held context.Context) context.Context) (*model.Lease, error) {
	sent := time.Now()
	if won, err := a.take(ctx); !won || time.Since(sent) > a.ttl/3 {
		return nil, err
	}
	held, lose := context.WithCancel(context.WithoutCancel(ctx))
	expiry, running := time.AfterFunc(a.ttl*9/10-time.Since(sent), lose), alive(held)
	go func() {
		defer expiry.Stop()
		for nap(running, a.ttl/3) {
			sent = time.Now()
			if n, _ := a.script(held, ownersTTL); n == 0 {
				lose()
				return
			}
			expiry.Reset(a.ttl*9/10 - time.Since(sent))
		}
		if !a.bug {
			lose()
		}
	}()
	return &model.Lease{Lost: held.Done(), Renews: true, Release: a.releaseAfter(lose)}, nil
}

func TestDefaultsOnWatchdogs(t *testing.T) {
	checkDefaults(t, []pair{
		defaultLock("faults: every renewal is refused", model.KeepsLease, locksim.Lock{},
			watchdog{script: `if redis.call('GET',KEYS[1])~=ARGV[2] then return 0 end return redis.call('PEXPIRE',KEYS[1],ARGV[1])`}.acquire),
		defaultLock("partition: it gives up only after three failures", model.LeaseExclusion, locksim.Lock{}, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			if !a.bug {
				return watchdog{}.acquire(ctx, a)
			}
			sent := time.Now()
			if won, err := a.take(ctx); !won || time.Since(sent) > a.ttl/3 {
				return nil, err
			}
			held, lose := context.WithCancel(context.WithoutCancel(ctx))
			go func() {
				defer lose()
				for failures := 0; failures < 3 && nap(held, a.ttl/3); {
					n, err := a.script(held, ownersTTL)
					if failures = either(err != nil, failures+1, 0); err == nil && n == 0 {
						return
					}
				}
			}()
			return &model.Lease{Lost: held.Done(), Release: a.releaseAfter(lose)}, nil
		}),
		defaultLock("long: it stops silently after ten minutes", model.LeaseExclusion, locksim.Lock{}, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			return renewing(ctx, a, func(held context.Context) context.Context {
				limited, cancel := context.WithTimeout(held, 10*time.Minute+time.Second)
				context.AfterFunc(held, cancel)
				return limited
			})
		}),
		defaultLock("rounds: its stop signal is made once", model.LeaseExclusion, locksim.Lock{}, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			type mutex struct{ firstHeld context.Context }
			m := sim.Local(a.p, func() *mutex { return new(mutex) })
			return renewing(ctx, a, func(held context.Context) context.Context {
				m.firstHeld = either(m.firstHeld == nil, held, m.firstHeld)
				return either(a.bug, m.firstHeld, held)
			})
		}),
	})
}

func endSession(conn *sql.Conn) { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }

func TestDefaultsOnLocksInMySQL(t *testing.T) {
	onMySQL := locksim.Lock{Database: simsql.MySQL(`CREATE TABLE locks (name VARCHAR(64) PRIMARY KEY, owner VARCHAR(64) NOT NULL, until DATETIME(6) NOT NULL)`)}
	// takeRow makes sure that the lock has a row, and then runs the UPDATE that takes it.
	takeRow := func(ctx context.Context, a *attempt, update string, args ...any) (*model.Lease, error) {
		db := a.p.SQL()
		if _, err := db.ExecContext(ctx, `INSERT IGNORE INTO locks VALUES (?, '', '1990-01-01')`, a.key); err != nil {
			return nil, err
		}
		result, err := db.ExecContext(ctx, update, args...)
		if err != nil {
			return nil, err
		} else if n, err := result.RowsAffected(); n == 0 {
			return nil, err
		}
		return &model.Lease{Release: func(ctx context.Context) error {
			_, err := db.ExecContext(ctx, `UPDATE locks SET owner = '', until = '1990-01-01' WHERE name = ? AND owner = ?`, a.key, a.me)
			return err
		}}, nil
	}
	const byServer = `UPDATE locks SET owner = ?, until = NOW(6) + INTERVAL ? SECOND WHERE name = ? AND `
	sessionLock := onMySQL
	sessionLock.Search.Skip = []string{"disconnect", "outage"} // it never notices that its session has ended
	checkDefaults(t, []pair{
		defaultLock("skew: the row expires by the client's clock", model.LeaseExclusion, onMySQL, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			if a.bug {
				return takeRow(ctx, a, `UPDATE locks SET owner = ?, until = ? WHERE name = ? AND until < ?`, a.me, time.Now().Add(a.ttl), a.key, time.Now())
			}
			return takeRow(ctx, a, byServer+`until < NOW(6)`, a.me, int(a.ttl.Seconds()), a.key)
		}),
		defaultLock("neighbour: without brackets, another name's row matches", model.LeaseExclusion, onMySQL, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			const free = `owner = '' OR until < NOW(6)`
			return takeRow(ctx, a, byServer+either(a.bug, free, "("+free+")"), a.me, int(a.ttl.Seconds()), a.key)
		}),
		defaultLock("faults: an error sends the session back to the pool with its lock", model.NoDeadlock, sessionLock, func(ctx context.Context, a *attempt) (*model.Lease, error) {
			conn, err := a.p.SQL().Conn(ctx)
			if err != nil {
				return nil, err
			}
			var won bool
			if err = conn.QueryRowContext(ctx, `SELECT GET_LOCK(?, 0)`, a.key).Scan(&won); won {
				if _, err = a.p.SQL().ExecContext(ctx, `REPLACE INTO locks VALUES (?, 'billing', '1990-01-01')`, a.key); err == nil {
					return &model.Lease{Renews: true, Release: func(context.Context) error { endSession(conn); return nil }}, nil
				} else if a.bug {
					return nil, errors.Join(err, conn.Close())
				}
			}
			endSession(conn)
			return nil, err
		}),
	})
}
