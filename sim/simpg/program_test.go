package simpg_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simpg"
)

// A driver that sent the statement again after a failure would count it twice. lib/pq does so when
// the connection closes without a word, as it would in production. So do some releases of pgx, for
// a simple query.
func TestProgram(t *testing.T) {
	eachDriverAndTrouble(t, func(t *testing.T, open opener, faults *sim.Faults) {
		want := verdicts{"at-most-twice": model.Proved, "reported": model.Violated}
		if faults.Disconnects > 0 && strings.Contains(t.Name(), "/pq/") {
			want = verdicts{"at-most-twice": model.Violated}
		} else if faults.Disconnects > 0 && strings.Contains(t.Name(), "simple") {
			want = nil
		} else if faults.Refusals > 0 { // a statement that is refused has not run
			want["reported"] = model.Proved
		}
		count := func(judge func(n int, effects []string) bool) func(context.Context, *sim.Process, []string) error {
			return func(ctx context.Context, p *sim.Process, effects []string) error {
				var n int
				if err := open(p).row(ctx, "SELECT n FROM account").Scan(&n); err != nil || judge(n, effects) {
					return err
				}
				return fmt.Errorf("n is %d", n)
			}
		}
		expect(t, locksim.Program{
			Database: simpg.Postgres(schema), Faults: faults,
			Run: func(ctx context.Context, p *sim.Process) error {
				err := open(p).exec(ctx, "UPDATE account SET n = n + $1", 1)
				if err == nil {
					p.Effect("counted")
				}
				return err
			},
			Invariants: []locksim.Invariant{
				{Name: "at-most-twice", Holds: count(func(n int, _ []string) bool { return n <= 2 })},
				{Name: "reported", AtEnd: true, Holds: count(func(n int, effects []string) bool { return n == len(effects) })},
			},
		}, want)
	})
}

func TestAFailedCallReachesTheCode(t *testing.T) {
	for _, d := range drivers {
		t.Run(d.name, func(t *testing.T) {
			expect(t, locksim.Program{
				Database: simpg.Postgres(schema), Faults: &sim.Faults{FailedCalls: 1}, Processes: 1,
				Run: func(ctx context.Context, p *sim.Process) error {
					if d.open(p).exec(ctx, "DELETE FROM account") != nil {
						p.Effect("failed")
					}
					return nil
				},
				Invariants: []locksim.Invariant{{Name: "never-refused", AtEnd: true, Holds: func(ctx context.Context, p *sim.Process, effects []string) error {
					if len(effects) > 0 && d.open(p).row(ctx, "SELECT n FROM account").Scan(new(int)) == nil {
						return errors.New("the code got an error, and the statement did not run")
					}
					return nil
				}}},
			}, verdicts{"never-refused": model.Violated})
		})
	}
}

// The leader checks its session every two seconds, so after a disconnect two lead for that long.
func TestLeader(t *testing.T) {
	const interval = 2 * time.Second
	eachDriverAndTrouble(t, func(t *testing.T, open opener, faults *sim.Faults) {
		locksim.Check(t, locksim.Leader{
			Database: simpg.Postgres(schema), Faults: faults, TTL: 2 * interval, Grace: 2 * interval,
			Run: func(ctx context.Context, p *sim.Process, lead func(context.Context)) error {
				conn, end, err := open(p).session(ctx)
				if err != nil {
					return err
				}
				var got bool
				if err := conn.row(ctx, try, "leader").Scan(&got); !got {
					return errors.Join(err, end(ctx))
				}
				term, stop := context.WithCancel(ctx)
				go lead(term)
				for err == nil {
					time.Sleep(interval)
					limited, cancel := context.WithTimeout(ctx, interval/2)
					err = conn.row(limited, "SELECT true").Scan(&got)
					cancel()
				}
				stop()
				return errors.Join(err, end(ctx))
			},
		})
	})
}
