package locksim_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/buggy"
	"github.com/locksim/locksim/internal/testkit/doctest"
	"github.com/locksim/locksim/internal/testkit/textcheck"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simsql"
)

// A verdict can be right for the wrong reason. These tests check the mechanism.

func TestStoriesShowTheMechanism(t *testing.T) {
	for _, c := range []struct {
		subject, row string
		property     model.Property
		shows        []string // patterns, in order
	}{
		{"buggy/lock", "crash", model.NoDeadlock,
			[]string{`A SETNX lock:settlement 1 1`, `A crashes`, `SETNX lock:settlement 1 0`}},
		{"buggy/lock", "pause", model.OwnerRelease,
			[]string{`A pauses`, `lock:settlement expires`, `B SETNX lock:settlement 1 1`, `A DEL lock:settlement 1 .*buggy/lock\.go:\d+`}},
		{"buggy/lock-unique", "pause", model.OwnerRelease,
			[]string{`A GET lock:settlement "?A1`, `lock:settlement expires`, `B SET lock:settlement B1`, `A DEL lock:settlement 1`}},
		{"buggy/lock-fenced", "pause", model.NoLostUpdate,
			[]string{`read ledger`, `read ledger`, `write ledger 1 \(token 1\) accepted`, `write ledger 1 \(token 2\) accepted`}},
		{"fixed/lock", "restart", model.NoOverlap,
			[]string{`A read ledger \(token T\+0s\)`, `restarts empty`, `B read ledger \(token T\+1µs\)`}},
		{"buggy/lock-counter", "restart", model.NoLostUpdate,
			[]string{`restarts empty`, `write ledger 1 \(token 1\) accepted`, `write ledger 1 \(token 1\) accepted`}},

		// The checks straddle the expiry: the second finds the first's term over, and takes the seat.
		{"buggy/election-first-serializable", "pause", model.AtMostOnce,
			[]string{`pauses`, `resumes`, `UPDATE master_server`, `raised twice`}},
		// A cold start: both find the tables empty, and each names itself.
		{"buggy/election-second", "none", model.AtMostOnce,
			[]string{`WHERE ip = '10.0.0.\d' no rows`, `WHERE ip = '10.0.0.\d' no rows`, `INSERT INTO master_server \(`, `12:00 is raised twice`}},
		{"buggy/election-second", "crash", model.AtLeastOnce, []string{`A crashes`, `2 alarms are missed: 12:01, 12:02`}},
		{"buggy/election-second-check-first", "none", model.AtLeastOnce, []string{`no fault`, `1 alarm is missed: 12:00`}},
		// A stalled process wins the lease late, and raises an old tick.
		{"fixed/election-lease", "crash+pause", model.AtMostOnce,
			[]string{`pauses for 2m1s`, `resumes`, `UPDATE leader_lease`, `fire 12:00 .*raised twice`}},
		{"fixed/election-tick-retry", "crash", model.AtMostOnce, []string{`A fire 12:00`, `A crashes`, `B tick 12:01`, `B fire 12:00`}},

		{"shipped/shedlock-74", "slow-work", model.LeaseExclusion, []string{`A DEL lock:settlement 1`, `C SET lock:settlement C1`}},
		{"shipped/go-redis-2985", "lost-reply", model.NoOrphan, []string{`A SET .* OK \(reply lost\)`, `A SET .* nil`}},
		{"shipped/redisson-3994", "failover", model.LeaseExclusion, []string{`A stops waiting 0`, `fails over`, `B SET .* OK`}},
		{"shipped/shedlock-231-db-clock", "skew", model.AtMostOnce, []string{`clock is 30s`, `raised twice`}},
	} {
		t.Run(c.subject+"/"+c.row+"/"+string(c.property), func(t *testing.T) {
			textcheck.Shows(t, reportOn(t, c.subject, c.row).story(c.property), c.shows...)
		})
	}
}

// The shortest story is the cold start. A database in which one server is master already rules it out.
func TestSecondTryHasTwoMastersWhenTheLowerAddressJoins(t *testing.T) {
	withMaster := func(ip string) *locksim.Report {
		subject, row := expectation{subject: "buggy/election-second", row: "none"}.find(t)
		subject.Election.Database = simsql.MySQL(buggy.SecondTrySchema + fmt.Sprintf(`
			INSERT INTO master_server (id, ip) VALUES (1, '%[1]s');
			INSERT INTO master_server_health VALUES ('%[1]s', NOW(6));`, ip))
		return locksim.Explore(t, subject.Public(row))
	}
	textcheck.Shows(t, withMaster("10.0.0.2").Story(model.AtMostOnce),
		`A INSERT INTO master_server_health`, `A UPDATE master_server SET ip = '10.0.0.1'`, `raised twice`)
	if r := withMaster("10.0.0.1"); r.Verdict(model.AtMostOnce) != model.Proved {
		t.Errorf("the higher address joining should do no harm:\n%s\n%s", r, r.Story(model.AtMostOnce))
	}
}

// A proof has no story, so this listens to the errors of every schedule instead.
func TestSerializableStopsTheRaceWithADeadlock(t *testing.T) {
	subject, row := expectation{subject: "buggy/election-first-serializable", row: "none"}.find(t)
	var mu sync.Mutex
	numbers := map[uint16]bool{}
	inner := subject.Election.Tick
	subject.Election.Tick = func(ctx context.Context, p *sim.Process, tick time.Time, fire func(time.Time)) error {
		err := inner(ctx, p, tick, fire)
		if refusal := new(mysql.MySQLError); errors.As(err, &refusal) {
			mu.Lock()
			defer mu.Unlock()
			numbers[refusal.Number] = true
		}
		return err
	}
	locksim.Check(t, subject.Public(row))
	if got := slices.Sorted(maps.Keys(numbers)); !slices.Equal(got, []uint16{1213}) {
		t.Errorf("the losers got errors %v, want 1213 alone", got)
	}
}

func TestVerdictPages(t *testing.T) {
	const page = "docs/lessons.md"
	t.Run("election", func(t *testing.T) {
		doctest.Block(t, page, "elections", verdictTable(t, electionExpectations, ""))
	})
	t.Run("fixed", func(t *testing.T) {
		doctest.Block(t, page, "verdicts", verdictTable(t, lockExpectations, "fixed/"))
	})
}

// verdictTable shows what the search says, and takes only the choice of rows from the expectations.
func verdictTable(t *testing.T, rows []expectation, prefix string) string {
	table := "| subject | faults | violated |\n| --- | --- | --- |\n"
	for _, e := range rows {
		if strings.HasPrefix(e.subject, prefix) {
			table += fmt.Sprintf("| `%s` | %s | %s |\n", e.subject, e.row, e.violatedCell(t))
		}
	}
	return table
}

// violatedCell lists the violated properties, with the advisory ones in italics. The page says that
// all others are proved.
func (e expectation) violatedCell(t *testing.T) string {
	subject, row := e.find(t)
	r := exploreOnce(t, subject, row)
	var names []string
	for _, p := range subject.Properties() {
		switch verdict := r.Verdict(p); {
		case verdict == model.Proved:
		case verdict != model.Violated:
			t.Errorf("%s of %s is %s", p, e.name(), verdict)
		case p.Advisory():
			names = append(names, "*"+string(p)+"*")
		default:
			names = append(names, string(p))
		}
	}
	return cmp.Or(strings.Join(names, ", "), "nothing")
}
