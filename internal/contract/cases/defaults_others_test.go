package cases

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/cli/catalog"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simsql"
)

// serveTerms campaigns until ctx ends. During a term it calls renew, and after each it calls over.
func serveTerms(ctx context.Context, p *sim.Process, lead func(context.Context), renew func(context.Context, *attempt) bool, over func(*attempt)) error {
	const ttl = 30 * time.Second
	for live := true; live; live = nap(ctx, ttl/6) {
		a, sent := &attempt{Client: p.Redis(), key: "leader", me: rand.Text(), ttl: ttl}, time.Now()
		if won, _ := a.take(ctx); !won || time.Since(sent) > ttl/3 {
			continue
		}
		term, end := context.WithCancel(ctx)
		expiry := time.AfterFunc(ttl*9/10-time.Since(sent), end)
		go lead(term)
		for ours := true; ours && nap(term, ttl/3); {
			sent = time.Now()
			ours = renew(term, a)
			expiry.Reset(ttl*9/10 - time.Since(sent))
		}
		end()
		expiry.Stop()
		over(a)
	}
	return ctx.Err()
}

func renewInOneScript(ctx context.Context, a *attempt) bool {
	n, _ := a.script(ctx, ownersTTL)
	return n == 1
}

func TestDefaultsOnLeaders(t *testing.T) {
	onMySQL := locksim.Leader{Database: simsql.MySQL(""), Grace: 10 * time.Second}
	checkDefaults(t, []pair{
		defaultLeader("faults: it deletes the key blindly on shutdown", model.OneLeader, locksim.Leader{}, func(ctx context.Context, p *sim.Process, lead func(context.Context), bug bool) error {
			return serveTerms(ctx, p, lead, renewInOneScript, func(a *attempt) {
				if ctx.Err() != nil {
					_, _ = a.script(context.WithoutCancel(ctx), either(bug, `return redis.call('DEL',KEYS[1])`, ownersDel))
				}
			})
		}),
		defaultLeader("faults: it renews by GET and then SET", model.KeepsLease, locksim.Leader{}, func(ctx context.Context, p *sim.Process, lead func(context.Context), bug bool) error {
			return serveTerms(ctx, p, lead, either(!bug, renewInOneScript, func(_ context.Context, a *attempt) bool {
				return a.Get(ctx, a.key).Val() == a.me && a.Set(ctx, a.key, a.me, a.ttl).Err() == nil
			}), func(*attempt) {})
		}),
		defaultLeader("rounds: it never campaigns again", model.HasLeader, locksim.Leader{}, func(ctx context.Context, p *sim.Process, lead func(context.Context), bug bool) error {
			return serveTerms(ctx, p, lead, renewInOneScript, func(*attempt) {
				if bug {
					<-ctx.Done()
				}
			})
		}),
		defaultLeader("disconnect: it pings the pool, not the lock's session", model.OneLeader, onMySQL, func(ctx context.Context, p *sim.Process, lead func(context.Context), bug bool) error {
			conn, err := p.SQL().Conn(ctx)
			if err != nil {
				return err
			}
			defer endSession(conn)
			for won := false; !won; {
				if err := conn.QueryRowContext(ctx, `SELECT GET_LOCK('leader', 0)`).Scan(&won); err != nil || !won && !nap(ctx, 3*time.Second) {
					return err
				}
			}
			term, end := context.WithCancel(ctx)
			defer end()
			go lead(term)
			for err == nil && nap(ctx, 3*time.Second) {
				call, cancel := context.WithTimeout(ctx, 2*time.Second)
				err = either(bug, p.SQL().PingContext, conn.PingContext)(call)
				cancel()
			}
			return err
		}),
	})
}

func TestDefaultsOnPrograms(t *testing.T) {
	twoSeats := locksim.Invariant{Name: "two-seats", Holds: func(_ context.Context, _ *sim.Process, effects []string) error {
		return either(len(effects) > 2, fmt.Errorf("%d seats are booked", len(effects)), nil)
	}}
	stored := locksim.Invariant{Name: "stored", Holds: func(ctx context.Context, p *sim.Process, effects []string) error {
		var n int
		err := p.SQL().QueryRowContext(ctx, `SELECT COUNT(*) FROM orders`).Scan(&n)
		return either(n == 0 && len(effects) > 0, errors.New("the order is acknowledged, but not stored"), err)
	}}
	orders := locksim.Program{Database: simsql.MySQL(`CREATE TABLE orders (id INT PRIMARY KEY)`)}
	checkDefaults(t, []pair{
		// go-redis sends a map's fields in the map's order, which must not keep the repair from its proof.
		defaultProgram("faults: a job that writes a map ignores its claim", locksim.Program{}, paidOnce, func(ctx context.Context, p *sim.Process, bug bool) error {
			if first, err := p.Redis().SetNX(ctx, "claim", 1, 0).Result(); err != nil || !first && !bug {
				return err
			}
			p.Effect("pay")
			return p.Redis().HSet(ctx, "order", map[string]string{"status": "paid", "amount": "12", "currency": "EUR"}).Err()
		}),
		defaultProgram("crowd: a semaphore of two counts and then adds", locksim.Program{}, twoSeats, func(ctx context.Context, p *sim.Process, bug bool) error {
			const full, book = `redis.call('SCARD',KEYS[1])>=2`, `return redis.call('SADD',KEYS[1],ARGV[1])`
			a := &attempt{Client: p.Redis(), key: "seats", me: rand.Text()}
			if taken, err := a.SCard(ctx, a.key).Result(); err != nil || taken >= 2 {
				return err
			}
			n, err := a.script(ctx, either(bug, "", `if `+full+` then return 0 end `)+book)
			if n == 1 {
				p.Effect("seat")
			}
			return err
		}),
		defaultProgram("refusal: any error of the server is taken for a duplicate", orders, stored, func(ctx context.Context, p *sim.Process, bug bool) error {
			const duplicate = 1062
			_, err := p.SQL().ExecContext(ctx, `INSERT INTO orders VALUES (7)`)
			if answer, ok := errors.AsType[*mysql.MySQLError](err); err != nil && (!ok || !bug && answer.Number != duplicate) {
				return err
			}
			p.Effect("acknowledge")
			return nil
		}),
	})
}

func TestDefaultsOnShippedBugs(t *testing.T) {
	fromCatalog := func(name string, violates model.Property) pair {
		return pair{name, violates, func(bug bool) locksim.Scenario {
			subject, err := catalog.Find("shipped/" + name + either(bug, "", "-repair"))
			if err != nil {
				t.Fatal(err)
			}
			if subject.Lock != nil {
				subject.Lock.Require = model.Unfenced()
			}
			return subject.Public(catalog.Row{})
		}}
	}
	checkDefaults(t, []pair{
		fromCatalog("robfig-cron-94", "once-a-slot"), fromCatalog("node-redlock-296", model.KeepsLease), fromCatalog("vault-11319", model.OneLeader),
	})
}
