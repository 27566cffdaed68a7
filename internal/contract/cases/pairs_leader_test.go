package cases

import (
	"context"
	"crypto/rand"
	"testing"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/internal/testkit/textcheck"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simsql"
)

// campaign is a Leader's Run. Its zero value is sound, and each field is a bug.
type campaign struct {
	watchdog
	once         bool          // a loser never tries again
	winsOnError  bool          // an error counts as a win
	windsDown    time.Duration // the term outlasts the resignation by this
	stuckOnLoss  bool          // after a term it waits for its context to end
	stealsAfter  int           // polls, when it takes the leader for dead
	resignsBlind bool          // it deletes the key, whoever has it
}

func (c campaign) run(ctx context.Context, p *sim.Process, lead func(context.Context)) error {
	a := &attempt{Client: p.Redis(), p: p, key: "leader", me: rand.Text(), ttl: 30 * time.Second}
	for polls := 1; ; polls++ {
		taken := time.Now()
		won, err := a.take(ctx)
		if polls == c.stealsAfter {
			won = a.Set(ctx, a.key, a.me, a.ttl).Err() == nil
		}
		if won || err != nil && c.winsOnError {
			c.serve(ctx, a, taken, lead)
			if c.stuckOnLoss {
				<-ctx.Done()
			}
			return nil
		}
		if !nap(ctx, either(c.once, 24*time.Hour, 10*time.Second)) {
			return ctx.Err()
		}
	}
}

func (c campaign) serve(ctx context.Context, a *attempt, taken time.Time, lead func(context.Context)) {
	held, lose := c.hold(ctx, a, taken)
	defer lose()
	if c.windsDown > 0 {
		term, end := context.WithCancel(context.WithoutCancel(ctx))
		context.AfterFunc(held, func() { time.AfterFunc(c.windsDown, end) })
		go lead(term)
		<-held.Done()
	} else {
		lead(held)
	}
	_, _ = a.script(context.WithoutCancel(ctx), either(c.resignsBlind, `return redis.call('DEL',KEYS[1])`, ownersDel))
}

func TestLeaders(t *testing.T) {
	leader := func(name string, violates model.Property, faults sim.Faults, c campaign) pair {
		return pair{name, violates, func(bug bool) locksim.Scenario {
			return locksim.Leader{Run: either(bug, c, campaign{}).run, Faults: &faults}
		}}
	}
	crash, pause := sim.Faults{Crashes: 1}, sim.Faults{Pauses: 1}
	checkPairs(t, []pair{
		leader("a loser never tries again", model.HasLeader, crash, campaign{once: true}),
		leader("an error counts as a win", model.OneLeader, sim.Faults{FailedCalls: 1}, campaign{winsOnError: true}),
		leader("it resigns before it has stopped", model.OneLeader, sim.Faults{Cancels: 1}, campaign{windsDown: 2 * time.Second}),
		leader("it resigns for its successor", model.OneLeader, sim.Faults{Partitions: 1}, campaign{resignsBlind: true}),
		leader("a follower loses patience", model.OneLeader, sim.Faults{}, campaign{stealsAfter: 7}),
		leader("a renewal drops the expiry", model.HasLeader, crash, campaign{watchdog: dropsExpiry}),
		leader("jitter beyond the margin", model.OneLeader, sim.Faults{}, campaign{watchdog: lateByJitter}),
		leader("seconds given to PEXPIRE", model.OneLeader, sim.Faults{}, campaign{watchdog: inSeconds}),
		leader("the script always answers 1", model.OneLeader, pause, campaign{watchdog: ignoresResult}),
		leader("an error counts as a renewal", model.OneLeader, sim.Faults{Partitions: 1}, campaign{watchdog: ignoresErrors}),
		leader("no timer while a call hangs", model.OneLeader, sim.Faults{Partitions: 1}, campaign{watchdog: waitsForCall}),
		leader("a deposed leader never stands again", model.HasLeader, sim.Faults{FailedCalls: 1, Crashes: 1}, campaign{stuckOnLoss: true}),
	})
}

// Only a pause that strikes in the sleep comes between the look at the clock and the next reading of it.
func TestLeaderThatOversleeps(t *testing.T) {
	checkPairs(t, []pair{{"the deadline is checked before the sleep", model.OneLeader, func(bug bool) locksim.Scenario {
		return locksim.Leader{Faults: &sim.Faults{Pauses: 1}, Run: func(ctx context.Context, p *sim.Process, lead func(context.Context)) error {
			const ttl, trusted = 30 * time.Second, 25 * time.Second
			sent := time.Now()
			if won, err := p.Redis().SetNX(ctx, "leader", 1, ttl).Result(); !won {
				return err
			}
			term, end := context.WithCancel(ctx)
			defer end()
			go lead(term)
			for time.Since(sent) < trusted && nap(ctx, ttl/3) && (bug || time.Since(sent) < trusted) {
				if sent = time.Now(); !p.Redis().Expire(ctx, "leader", ttl).Val() {
					break
				}
			}
			return nil
		}}
	}}})
}

func TestLeadersWithNoFault(t *testing.T) {
	effort.Long(t)
	// The follower reads a count of the leader's renewals, in step with them.
	run := func(renewFor time.Duration) locksim.Leader {
		return locksim.Leader{Faults: &sim.Faults{}, Run: func(ctx context.Context, p *sim.Process, lead func(context.Context)) error {
			for ; !p.Redis().SetNX(ctx, "leader", 1, 15*time.Second).Val(); p.Redis().Get(ctx, "beats") {
				if !nap(ctx, 3*time.Second) {
					return nil
				}
			}
			go lead(ctx)
			renewing, stop := context.WithTimeout(ctx, renewFor)
			defer stop()
			for nap(renewing, 3*time.Second) {
				p.Redis().Expire(ctx, "leader", 15*time.Second)
				p.Redis().Incr(ctx, "beats")
			}
			<-ctx.Done()
			return nil
		}}
	}
	checkPairs(t, []pair{{"renewals stop after half an hour", model.OneLeader, func(bug bool) locksim.Scenario {
		return run(either(bug, 30*time.Minute, 1000*time.Hour))
	}}})
	textcheck.Has(t, locksim.Explore(t, run(1000*time.Hour)).String(), "polls that keep falling at one instant keep their order")
}

// termsEndByDesign is what a leader can promise that gives up its term of its own accord.
var termsEndByDesign = []model.Property{model.OneLeader, model.HasLeader}

// termOf leads for a time from before each request that wins or renews, until one fails or the last is made.
func termOf(trusted time.Duration, renewals int, hold func(ctx context.Context, a *attempt) bool) func(context.Context, *sim.Process, func(context.Context)) error {
	return func(ctx context.Context, p *sim.Process, lead func(context.Context)) error {
		a := &attempt{Client: p.Redis(), key: "leader", me: rand.Text(), ttl: 30 * time.Second}
		term, end := context.WithCancel(ctx)
		defer end()
		timer := time.AfterFunc(time.Hour, end)
		defer timer.Stop()
		for n, sent := 0, time.Now(); hold(term, a) && time.Since(sent) < trusted; n, sent = n+1, time.Now() {
			if timer.Reset(trusted - time.Since(sent)); n == 0 {
				go lead(term)
			}
			if !nap(term, 10*time.Second) {
				return nil
			} else if n == renewals {
				end()
				return a.releaseBy(ownersDel)(ctx)
			}
		}
		nap(ctx, 9*time.Second)
		return nil
	}
}

func TestLeadersWhoseLeaseEndsSooner(t *testing.T) {
	effort.Long(t)
	const takeOrRenew = `if redis.call('SET',KEYS[1],ARGV[1],'NX','PX',ARGV[2]) then return 1 end ` + ownersTTL
	checkPairs(t, []pair{
		{"a deadline in whole seconds", model.OneLeader, func(bug bool) locksim.Scenario {
			const script = `local now=tonumber(redis.call('TIME')[1]) local h=redis.call('HMGET',KEYS[1],'owner','ends')
				if h[1] and h[1]~=ARGV[1] and tonumber(h[2])>now then return 0 end redis.call('HSET',KEYS[1],'owner',ARGV[1],'ends',now+30) return 1`
			return locksim.Leader{Faults: &sim.Faults{Crashes: 1, Partitions: 1, Total: 1},
				Run: termOf(either(bug, 29500*time.Millisecond, 28*time.Second), -1, func(ctx context.Context, a *attempt) bool {
					n, _ := a.script(ctx, script)
					return n == 1
				})}
		}},
		{"only the first write is confirmed", model.OneLeader, func(bug bool) locksim.Scenario {
			return locksim.Leader{Faults: &sim.Faults{Failovers: 1}, Run: termOf(27*time.Second, -1, func(ctx context.Context, a *attempt) bool {
				conn := a.Conn() // WAIT speaks for one connection
				defer conn.Close()
				renews := conn.Get(ctx, a.key).Val() == a.me
				n, _ := conn.Eval(ctx, takeOrRenew, []string{a.key}, a.me, a.ttl.Milliseconds()).Int()
				return n == 1 && (bug && renews || conn.Wait(ctx, 1, time.Second).Val() == 1)
			})}
		}},
	})
	t.Run("the second before Run starts afresh is no violation", func(t *testing.T) {
		locksim.Check(t, locksim.Leader{Require: termsEndByDesign, Run: termOf(27*time.Second, 1, func(ctx context.Context, a *attempt) bool {
			n, _ := a.script(ctx, takeOrRenew)
			return n == 1
		})})
	})
}

// A row runs out with no event at its server, and the followers poll in step with the leader.
func TestLeaderOnMySQL(t *testing.T) {
	const (
		schema = `CREATE TABLE seat (id INT PRIMARY KEY, owner VARCHAR(64) NOT NULL, ends DATETIME(6) NOT NULL); INSERT INTO seat VALUES (1, '', '2000-01-01')`
		take   = `UPDATE seat SET owner = ?, ends = NOW(6) + INTERVAL 25 SECOND WHERE ends <= NOW(6)`
	)
	checkPairs(t, []pair{{"the term outlasts the row", model.OneLeader, func(bug bool) locksim.Scenario {
		return locksim.Leader{Database: simsql.MySQL(schema), Faults: &sim.Faults{}, Window: 10 * time.Second, Require: termsEndByDesign,
			Run: func(ctx context.Context, p *sim.Process, lead func(context.Context)) error {
				for start, ok := time.Now(), true; ok; ok = nap(ctx, 10*time.Second-time.Since(start).Round(time.Second)%(10*time.Second)) {
					term, end := context.WithTimeout(ctx, either(bug, 26*time.Second, 24*time.Second))
					if result, err := p.SQL().ExecContext(ctx, take, rand.Text()); err == nil {
						if n, _ := result.RowsAffected(); n == 1 {
							lead(term)
						}
					}
					end()
				}
				return nil
			}}
	}}})
}
