package contract_test

import (
	"context"
	"database/sql/driver"
	"slices"
	"testing"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/buggy"
	"github.com/locksim/locksim/internal/plan"
	"github.com/locksim/locksim/internal/testkit/textcheck"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simsql"
)

// onlyPass skips every other pass, which leaves the search with no fault.
func onlyPass(name string) locksim.Search {
	return locksim.Search{Skip: slices.DeleteFunc(plan.Names(), func(other string) bool { return other == name })}
}

// sessionLeader holds a named lock, and looks at its session this often.
func sessionLeader(every time.Duration) func(context.Context, *sim.Process, func(context.Context)) error {
	return func(ctx context.Context, p *sim.Process, lead func(context.Context)) error {
		conn, err := p.SQL().Conn(ctx)
		if err != nil {
			return err
		}
		defer conn.Raw(func(any) error { return driver.ErrBadConn }) //nolint:errcheck // this ends the session
		var won bool
		if err := conn.QueryRowContext(ctx, `SELECT GET_LOCK('leader', 100000)`).Scan(&won); !won {
			return err
		}
		term, end := context.WithCancel(ctx)
		defer end()
		go lead(term)
		for err == nil {
			time.Sleep(every)
			err = conn.PingContext(ctx)
		}
		return err
	}
}

func TestALeaderHasTimeToNoticeThatItsSessionEnded(t *testing.T) {
	for _, c := range []struct {
		name         string
		every, grace time.Duration
		faults       *sim.Faults
		want         model.Verdict
	}{
		{"30 s if it has no Grace", 29 * time.Second, 0, nil, model.Proved},
		{"and no more", 31 * time.Second, 0, nil, model.Violated},
		{"else its Grace", 9 * time.Second, 10 * time.Second, nil, model.Proved},
		{"and not twice that", 11 * time.Second, 10 * time.Second, nil, model.Violated},
		{"none if Disconnects is written out", 9 * time.Second, 0, &sim.Faults{Disconnects: 1}, model.Violated},
	} {
		t.Run(c.name, func(t *testing.T) {
			leader := locksim.Leader{Run: sessionLeader(c.every), Grace: c.grace, Faults: c.faults, Database: simsql.MySQL(`CREATE TABLE unused (id INT PRIMARY KEY)`)}
			if c.faults == nil {
				leader.Search = onlyPass("disconnect")
			}
			expectVerdict(t, leader, model.OneLeader, c.want)
		})
	}
}

// Its key does not end with its session, so nothing excuses it for leading on while it is refused.
func TestAnOutageDoesNotExcuseALeaseThatExpires(t *testing.T) {
	expectVerdict(t, locksim.Leader{Search: onlyPass("outage"), Run: func(ctx context.Context, p *sim.Process, lead func(context.Context)) error {
		return buggy.Leader{Client: p.Redis(), Key: "leader", TTL: 9 * time.Second}.Run(ctx, lead)
	}}, model.OneLeader, model.Violated)
}

func TestAFirstJobBeginsLongAfterSetup(t *testing.T) {
	// The limit is kept in a key that Setup makes, and the job takes a missing key for "no limit".
	limited := func(expiry time.Duration) locksim.Program {
		return locksim.Program{Processes: 1, Search: onlyPass("long"),
			Setup: func(ctx context.Context, p *sim.Process) error { return p.Redis().Set(ctx, "limit", 1, expiry).Err() },
			Run: func(ctx context.Context, p *sim.Process) error {
				if p.Effect("pay"); p.Redis().Exists(ctx, "limit").Val() == 0 {
					p.Effect("pay")
				}
				return nil
			},
			Invariants: []locksim.Invariant{{Name: rule, Holds: atMostOneEffect}}}
	}
	textcheck.Shows(t, locksim.Explore(t, limited(7*24*time.Hour)).Story(rule), `long`, `limit expires`, `2 payments`)
	expectVerdict(t, limited(0), rule, model.Proved)
}

// The job takes almost all the patience of the scenario as it is written.
func TestAPassIsAsPatientAsTheScenario(t *testing.T) {
	slow := program(nil, func(ctx context.Context, p *sim.Process) error {
		time.Sleep(290 * time.Second)
		return claimThenPay(0)(ctx, p)
	}, atMostOneEffect)
	slow.Search = onlyPass("workers")
	expectVerdict(t, slow, rule, model.Proved)
}
