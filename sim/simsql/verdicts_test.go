package simsql_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/internal/testkit/realmysql"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simsql"
)

// atMostOneEffect is the invariant "once".
var atMostOneEffect = []locksim.Invariant{{Name: "once", Holds: func(_ context.Context, _ *sim.Process, effects []string) error {
	if len(effects) > 1 {
		return fmt.Errorf("%q", effects)
	}
	return nil
}}}

func TestALeaseThatIsReleasedWithNowIsProved(t *testing.T) {
	for product, database := range simulated {
		for _, take := range []string{"until < NOW(6)", "until <= NOW(6)"} {
			lock := rowLease{take: take, release: "UPDATE lease SET until = NOW(6) WHERE owner = ?"}.lock()
			lock.Database, lock.Faults = database(rowLeaseSchema, ""), &sim.Faults{Crashes: 1}
			t.Run(string(product)+"/"+take, func(t *testing.T) {
				locksim.Check(t, lock)
			})
		}
	}
}

// MySQL rounds a time that is finer than its column, and MariaDB cuts it. Each is accused only of its own way.
func TestEachProductTakesOnlyItsOwnWay(t *testing.T) {
	for product, stored := range map[realmysql.Product]string{realmysql.MySQL: "(12:00:01)", realmysql.MariaDB: "(12:00:00)"} {
		locksim.Check(t, locksim.Program{Database: simulated[product](twoRows, ""), Processes: 1, Faults: &sim.Faults{}, Invariants: only(stored),
			Run: func(ctx context.Context, p *sim.Process) error {
				_, err := p.SQL().ExecContext(ctx, "UPDATE t SET at = ?", noon.Add(700*time.Millisecond))
				p.Effect(observe(ctx, p.SQL(), "SELECT at FROM t WHERE id = 1"))
				return err
			}})
	}
	for _, query := range []string{"SELECT * FROM t FOR SHARE", "INSERT INTO t (id) VALUES (1) AS new ON DUPLICATE KEY UPDATE v = new.id"} {
		_, err := startAs(t, realmysql.MariaDB, twoRows, "").Apply(run(0, noon, query))
		wantError(t, query, err, "syntax error on MariaDB")
	}
}

func TestWhatAServerRefuses(t *testing.T) {
	const readOnly, interrupted, late = "error 1290", "error 1317", "error 1317 in rows"
	const writing = "A: BEGIN\nA: DELETE FROM t WHERE id = 1"
	for _, c := range []struct {
		product       realmysql.Product
		before, query string
		refusals      []string
	}{
		{realmysql.MySQL, "", "INSERT INTO t (id) VALUES (2)", []string{readOnly, interrupted}},
		{realmysql.MySQL, "", "SELECT * FROM t FOR UPDATE", []string{readOnly, interrupted, late}},
		{realmysql.MySQL, "", "SELECT * FROM t LOCK IN SHARE MODE", []string{interrupted, late}},
		{realmysql.MySQL, "", "SELECT GET_LOCK('a', 0)", []string{late}},
		{realmysql.MariaDB, "", "SELECT GET_LOCK('a', 0)", []string{interrupted}},
		{realmysql.MySQL, "", "CREATE TABLE IF NOT EXISTS t (id INT)", []string{readOnly}},
		{realmysql.MySQL, "", "BEGIN", nil},
		{realmysql.MySQL, "A: BEGIN\nA: SELECT * FROM t FOR UPDATE", "COMMIT", nil},
		{realmysql.MySQL, writing, "COMMIT", []string{readOnly}},
		{realmysql.MySQL, writing, "ROLLBACK", nil},
	} {
		server := playOn(t, startAs(t, c.product, twoRows, ""), c.before)
		var got []string
		for _, a := range server.ActionsFor(run(0, noon, c.query).Request) {
			outcome, err := a.Do(noon, 0)
			if want(t, "error", err, nil); a.Fault == fault.Refusal && len(outcome.Replies) > 0 {
				got = append(got, observeReply(c.query, outcome.Replies[0]))
				playOn(t, outcome.Next, "A: COMMIT\nB: SELECT COUNT(*), IS_FREE_LOCK('a') FROM t => B (2, 1)")
			}
		}
		want(t, fmt.Sprint(c.product, " ", c.query), fmt.Sprint(got), fmt.Sprint(c.refusals))
	}
}

// testReadOnly shows on a real server where TestWhatAServerRefuses expects error 1290.
func testReadOnly(t *testing.T, server *realmysql.Server) {
	db := server.Unprivileged(t, twoRows)
	writer, _ := connect(t, db)
	defer writer.Close()
	locker, _ := connect(t, db)
	defer locker.Close()
	want(t, "beginning", observe(background, writer, "BEGIN")+observe(background, writer, "DELETE FROM t WHERE id = 1")+
		observe(background, locker, "BEGIN")+observe(background, locker, "SELECT id FROM t WHERE id = 5 FOR UPDATE"), "010(5)")
	server.MakeReadOnly(t)
	want(t, "the writer's COMMIT", observe(background, writer, "COMMIT"), "error 1290")
	want(t, "the locker's COMMIT", observe(background, locker, "COMMIT"), "0")
	for query, result := range map[string]string{
		"INSERT INTO t (id) VALUES (2)": "error 1290", "SELECT * FROM t FOR UPDATE": "error 1290", "CREATE TABLE IF NOT EXISTS t (id INT)": "error 1290",
		"SELECT id FROM t LOCK IN SHARE MODE": "(1) (5)", "SELECT GET_LOCK('a', 0), RELEASE_LOCK('a')": "(1 1)", "ROLLBACK": "0",
	} {
		want(t, query, observe(background, writer, query), result)
	}
}

func TestAnyServerErrorIsNotADuplicate(t *testing.T) {
	for checksNumber, verdict := range map[bool]model.Verdict{false: model.Violated, true: model.Proved} {
		r := locksim.Explore(t, locksim.Program{Database: simsql.MySQL(twoRows), Processes: 1, Faults: &sim.Faults{Refusals: 1}, Invariants: never("duplicate"),
			Run: func(ctx context.Context, p *sim.Process) error {
				_, err := p.SQL().ExecContext(ctx, "INSERT INTO t (id) VALUES (2)")
				if e, ok := errors.AsType[*mysql.MySQLError](err); ok && (!checksNumber || e.Number == 1062) {
					p.Effect("duplicate")
				}
				return err
			}})
		want(t, "verdict", r.Verdict("never"), verdict)
	}
}

// A locking SELECT that fails while it scans has already sent the names of its columns.
func TestAFailedScanLooksEmptyWithoutRowsErr(t *testing.T) {
	for checksErr, verdict := range map[bool]model.Verdict{false: model.Violated, true: model.Proved} {
		r := locksim.Explore(t, locksim.Program{Database: simsql.MySQL(twoRows), Faults: &sim.Faults{}, Invariants: never("the table is empty"),
			Run: func(ctx context.Context, p *sim.Process) error {
				tx, err := p.SQL().BeginTx(ctx, nil)
				if err != nil {
					return err
				}
				rows, err := tx.QueryContext(ctx, "SELECT * FROM t FOR UPDATE NOWAIT")
				if err != nil {
					return errors.Join(err, tx.Rollback())
				}
				if !rows.Next() && (!checksErr || rows.Err() == nil) {
					p.Effect("the table is empty")
				}
				return errors.Join(rows.Close(), tx.Commit())
			}})
		want(t, "verdict", r.Verdict("never"), verdict)
	}
}

// When a transaction's context ends, database/sql rolls it back and keeps the connection, with its named locks.
func TestAnAbandonedTransactionKeepsItsSession(t *testing.T) {
	locksim.Check(t, locksim.Program{Database: simsql.MySQL(twoRows), Processes: 1, Faults: &sim.Faults{}, Invariants: only("(1) 2 (2 0)"),
		Run: func(ctx context.Context, p *sim.Process) error {
			seen, err := abandonTransaction(ctx, p.SQL())
			p.Effect(seen)
			return err
		}})
}

func testAbandonedTransaction(t *testing.T, server *realmysql.Server) {
	seen, err := abandonTransaction(background, server.Database(t, twoRows, ""))
	want(t, "seen", fmt.Sprint(seen, " ", err), "(1) 2 (2 0) <nil>")
}

func abandonTransaction(ctx context.Context, db *sql.DB) (seen string, err error) {
	db.SetMaxOpenConns(1)
	brief, cancel := context.WithCancel(ctx)
	defer cancel()
	tx, err := db.BeginTx(brief, nil)
	if err != nil {
		return "", err
	}
	seen = observe(ctx, tx, "SELECT GET_LOCK('kept', 0)") + " " + observe(ctx, tx, "DELETE FROM t")
	cancel()
	return seen + " " + observe(ctx, db, "SELECT COUNT(*), IS_FREE_LOCK('kept') FROM t"), nil
}

// Schedules of formats 1 and 2 number the options of a MySQL that also offered MariaDB's ways.
func TestAnOlderScheduleMayTakeMariaDBsWay(t *testing.T) {
	file := filepath.Join(t.TempDir(), "saved.txt")
	const saved = "locksim schedule 2\nproperty: never\n\nA begins\nA runs UPDATE\ndb takes option 2\nA runs SELECT\nA runs effect\n"
	want(t, "saving", os.WriteFile(file, []byte(saved), 0o600), nil)
	if os.Getenv("LOCKSIM_REPLAY") == "" {
		replay := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		replay.Env = append(os.Environ(), "LOCKSIM_REPLAY="+file)
		output, _ := replay.CombinedOutput() // it is meant to fail
		wantError(t, "the replay", errors.New(string(output)), "never is violated", "as in MariaDB")
	}
	locksim.Check(t, locksim.Program{Database: simsql.MySQL(twoRows), Processes: 1, Faults: &sim.Faults{}, Invariants: never("(12:00:00)"),
		Run: func(ctx context.Context, p *sim.Process) error {
			_, err := p.SQL().ExecContext(ctx, "UPDATE t SET at = ?", noon.Add(700*time.Millisecond))
			p.Effect(observe(ctx, p.SQL(), "SELECT at FROM t WHERE id = 1"))
			return err
		}})
}

func TestSkippingThePlannerLeavesTheLikeliestPlan(t *testing.T) {
	const schema = "CREATE TABLE t (id INT PRIMARY KEY, k INT UNIQUE, v INT); INSERT INTO t VALUES (1, 1, 0), (2, 2, 0)"
	program := locksim.Program{Database: simsql.MySQL(schema), Processes: 1, Faults: &sim.Faults{}, Invariants: only("(1)"),
		Run: func(ctx context.Context, p *sim.Process) error {
			tx, err := p.SQL().BeginTx(ctx, nil)
			if err != nil {
				return err
			}
			observe(ctx, tx, "UPDATE t SET v = 1 WHERE k = 2")
			p.Effect(observe(ctx, p.SQL(), "SELECT id FROM t WHERE id = 1 FOR UPDATE NOWAIT"))
			return tx.Commit()
		}}
	wantError(t, "the story", errors.New(locksim.Explore(t, program).Story("only")), "scans the whole table", "whole primary key", `"planner"`)
	program.Search.Skip = []string{"planner"}
	locksim.Check(t, program)
}
