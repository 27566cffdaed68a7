package cases

import (
	"context"
	"crypto/rand"
	"fmt"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simsql"
)

// electionPair fires whenever wins says so.
func electionPair(name string, violates model.Property, faults sim.Faults, database sim.Database, wins func(ctx context.Context, p *sim.Process, tick time.Time, bug bool) bool) pair {
	return pair{name, violates, func(bug bool) locksim.Scenario {
		return locksim.Election{Faults: &faults, Database: database, Tick: func(ctx context.Context, p *sim.Process, tick time.Time, fire func(time.Time)) error {
			if wins(ctx, p, tick, bug) {
				fire(tick)
			}
			return nil
		}}
	}}
}

func TestElectionsOnRedis(t *testing.T) {
	claim := func(ctx context.Context, p *sim.Process, name string, keep time.Duration) bool {
		return p.Redis().SetNX(ctx, name, 1, keep).Val()
	}
	const day = 24 * time.Hour
	pause := sim.Faults{Pauses: 1}
	checkPairs(t, []pair{
		electionPair("the claim is kept for five minutes", model.AtMostOnce, pause, nil, func(ctx context.Context, p *sim.Process, tick time.Time, bug bool) bool {
			return claim(ctx, p, tick.String(), either(bug, 5*time.Minute, 0))
		}),
		electionPair("the claim is named by the hour", model.Takeover, sim.Faults{}, nil, func(ctx context.Context, p *sim.Process, tick time.Time, bug bool) bool {
			return claim(ctx, p, tick.Format(either(bug, "2006-01-02 15:01", "2006-01-02 15:04")), day)
		}),
		electionPair("the last tick is compared for inequality", model.AtMostOnce, pause, nil, func(ctx context.Context, p *sim.Process, tick time.Time, bug bool) bool {
			script := `if tonumber(redis.call('GET',KEYS[1]) or 0)` + either(bug, "==", ">=") + `tonumber(ARGV[1]) then return 0 end redis.call('SET',KEYS[1],ARGV[1]) return 1`
			won, _ := p.Redis().Eval(ctx, script, []string{"last"}, tick.Unix()).Bool()
			return won
		}),
		electionPair("the last tick has no year", model.Takeover, sim.Faults{}, nil, func(ctx context.Context, p *sim.Process, tick time.Time, bug bool) bool {
			const script = `if (redis.call('GET',KEYS[1]) or '')>=ARGV[1] then return 0 end redis.call('SET',KEYS[1],ARGV[1]) return 1`
			won, _ := p.Redis().Eval(ctx, script, []string{"last"}, tick.Format(either(bug, "01-02 15:04", time.DateTime))).Bool()
			return won
		}),
		electionPair("a failed count reads as zero", model.AtMostOnce, sim.Faults{FailedCalls: 1}, nil, func(ctx context.Context, p *sim.Process, tick time.Time, bug bool) bool {
			n := p.Redis().Incr(ctx, tick.String()).Val()
			return either(bug, n <= 1, n == 1)
		}),
		electionPair("the winner deletes the claim before", model.AtMostOnce, sim.Faults{Skews: 1}, nil, func(ctx context.Context, p *sim.Process, tick time.Time, bug bool) bool {
			won := claim(ctx, p, fmt.Sprint(tick.Unix()), day)
			if won && bug {
				p.Redis().Del(ctx, fmt.Sprint(tick.Add(-2*time.Minute).Unix()))
			}
			return won
		}),
		electionPair("a busy flag has no expiry", model.Takeover, sim.Faults{FailedCalls: 1}, nil, func(ctx context.Context, p *sim.Process, tick time.Time, bug bool) bool {
			if !claim(ctx, p, "busy", either(bug, 0, 50*time.Second)) {
				return false
			}
			defer p.Redis().Del(ctx, "busy")
			return claim(ctx, p, tick.String(), day)
		}),
	})
}

func TestElectionsOnMySQL(t *testing.T) {
	const schema = `CREATE TABLE last_run (id INT PRIMARY KEY, tick BIGINT NOT NULL); INSERT INTO last_run VALUES (1, 0)`
	advance := func(ctx context.Context, p *sim.Process, query string, args ...any) bool {
		result, err := p.SQL().ExecContext(ctx, query, args...)
		if err != nil {
			return false
		}
		n, err := result.RowsAffected()
		return err == nil && n == 1
	}
	checkPairs(t, []pair{
		electionPair("found rows are taken for changed rows", model.AtMostOnce, sim.Faults{}, simsql.MySQLWith(schema, "clientFoundRows=true"), func(ctx context.Context, p *sim.Process, tick time.Time, bug bool) bool {
			return advance(ctx, p, `UPDATE last_run SET tick = ? WHERE id = 1 AND tick `+either(bug, "<=", "<")+` ?`, tick.Unix(), tick.Unix())
		}),
		electionPair("claims are purged after four minutes", model.AtMostOnce, sim.Faults{Pauses: 1}, simsql.MySQL(`CREATE TABLE claim (tick BIGINT PRIMARY KEY)`), func(ctx context.Context, p *sim.Process, tick time.Time, bug bool) bool {
			if bug {
				advance(ctx, p, `DELETE FROM claim WHERE tick < ?`, tick.Unix()-240)
			}
			return advance(ctx, p, `INSERT INTO claim VALUES (?)`, tick.Unix())
		}),
		electionPair("the commit's error is dropped", model.AtMostOnce, sim.Faults{FailedCalls: 1}, simsql.MySQL(schema), func(ctx context.Context, p *sim.Process, tick time.Time, bug bool) bool {
			tx, err := p.SQL().BeginTx(ctx, nil)
			if err != nil {
				return false
			}
			defer func() { _ = tx.Rollback() }()
			result, err := tx.ExecContext(ctx, `UPDATE last_run SET tick = ? WHERE id = 1 AND tick < ?`, tick.Unix(), tick.Unix())
			if err != nil {
				return false
			}
			n, _ := result.RowsAffected()
			return n == 1 && (tx.Commit() == nil || bug)
		}),
		electionPair("only the commit's error is checked", model.AtMostOnce, sim.Faults{FailedCalls: 1}, simsql.MySQL(schema), func(ctx context.Context, p *sim.Process, tick time.Time, bug bool) bool {
			tx, err := p.SQL().BeginTx(ctx, nil)
			if err != nil {
				return false
			}
			defer func() { _ = tx.Rollback() }()
			var last int64
			if tx.QueryRowContext(ctx, `SELECT tick FROM last_run WHERE id = 1 FOR UPDATE`).Scan(&last) != nil || last >= tick.Unix() {
				return false
			}
			_, err = tx.ExecContext(ctx, `UPDATE last_run SET tick = ? WHERE id = 1`, tick.Unix())
			return (err == nil || bug) && tx.Commit() == nil
		}),
	})
}

func TestElectionsThatNameTheTickByTheClock(t *testing.T) {
	var pairs []pair
	for _, grain := range []time.Duration{time.Minute, time.Second, time.Millisecond} {
		pairs = append(pairs, electionPair(fmt.Sprint("the claim is named by time.Now, cut to ", grain), model.AtMostOnce, sim.Faults{Pauses: 1, Crashes: 1}, nil,
			func(ctx context.Context, p *sim.Process, tick time.Time, bug bool) bool {
				return p.Redis().SetNX(ctx, fmt.Sprint(either(bug, time.Now(), tick).Truncate(grain).UnixMilli()), 1, 24*time.Hour).Val()
			}))
	}
	checkPairs(t, pairs)
}

// This is the bug of resque-scheduler 298: a server that has lost its scripts answers NOSCRIPT for ever.
func TestElectionsThatLoadTheirScriptOnce(t *testing.T) {
	const lead = `if (redis.call('GET',KEYS[1]) or ARGV[1])~=ARGV[1] then return 0 end redis.call('SET',KEYS[1],ARGV[1],'EX',90) return 1`
	type node struct{ id, hash string }
	loadsOnce := func(name string, faults sim.Faults) pair {
		return pair{name, model.Takeover, func(bug bool) locksim.Scenario {
			// No lease keeps at-most-once on a server that forgets it.
			return locksim.Election{Faults: &faults, Require: []model.Property{model.Takeover},
				Tick: func(ctx context.Context, p *sim.Process, tick time.Time, fire func(time.Time)) (err error) {
					n := sim.Local(p, func() *node { return &node{id: rand.Text()} })
					for range 2 {
						if n.hash == "" {
							n.hash = p.Redis().ScriptLoad(ctx, lead).Val()
						}
						var leads bool
						if leads, err = p.Redis().EvalSha(ctx, n.hash, []string{"master"}, n.id).Bool(); leads {
							fire(tick)
						}
						if bug || !redis.HasErrorPrefix(err, "NOSCRIPT") {
							break
						}
						n.hash = ""
					}
					return err
				}}
		}}
	}
	checkPairs(t, []pair{loadsOnce("after a restart", sim.Faults{Restarts: 1}), loadsOnce("after a failover", sim.Faults{Failovers: 1})})
}
