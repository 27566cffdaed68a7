package migratemysql_test

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim"
	migratemysql "github.com/locksim/locksim/examples/migrate-mysql"
	"github.com/locksim/locksim/internal/testkit/doctest"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simsql"
)

const page = "docs/findings.md"

var appliedOnce = locksim.Invariant{Name: "applied-once", Holds: func(ctx context.Context, p *sim.Process, _ []string) error {
	var times int
	if err := p.SQL().QueryRowContext(ctx, "SELECT COUNT(*) FROM applied").Scan(&times); err != nil || times <= 1 {
		return err
	}
	return fmt.Errorf("the migration ran %d times", times)
}}

func TestVerdicts(t *testing.T) {
	database := simsql.MySQLWith("CREATE TABLE applied (version INT)", "multiStatements=true")
	table := "| fault | `Lock` and `Unlock` | `Up`: a migration runs at most once |\n| --- | --- | --- |"
	for _, c := range []struct {
		name     string
		faults   sim.Faults
		violated []model.Property
	}{
		{name: "none"},
		{name: "crash", faults: sim.Faults{Crashes: 1}},
		{name: "pause", faults: sim.Faults{Pauses: 1}},
		{name: "lost reply", faults: sim.Faults{LostReplies: 1}},
		{name: "late request", faults: sim.Faults{LateRequests: 1}},
		{name: "failed call", faults: sim.Faults{FailedCalls: 1}},
		{name: "refusal", faults: sim.Faults{Refusals: 1}, violated: []model.Property{model.NoDeadlock, model.NoOrphan}},
		{name: "disconnect", faults: sim.Faults{Disconnects: 1},
			violated: []model.Property{model.LeaseExclusion, model.ExclusiveAccess, model.NoStaleWrite, model.NoLostUpdate, model.NoOverlap}},
	} {
		lock := locksim.Explore(t, locksim.Lock{Acquire: migratemysql.Acquire, Database: database, Processes: 2, Work: 3 * time.Second, Faults: &c.faults})
		var required []string
		for _, p := range model.LockProperties() {
			want := model.Proved
			if slices.Contains(c.violated, p) {
				want = model.Violated
			}
			expect(t, c.name, lock, p, want)
			if want == model.Violated && !p.Advisory() {
				required = append(required, "**"+string(p)+"**")
			}
		}
		up := locksim.Explore(t, locksim.Program{Run: migratemysql.Up, Invariants: []locksim.Invariant{appliedOnce}, Database: database, Faults: &c.faults})
		expect(t, c.name, up, appliedOnce.Name, model.Proved)
		table += fmt.Sprintf("\n| %s | %s | %s |", c.name, cmp.Or(strings.Join(required, ", "), string(model.Proved)), up.Verdict(appliedOnce.Name))
	}
	doctest.Block(t, page, "migrate-mysql verdicts", table)
}

// The lock has no token and never looks at its session, so a holder works on after a disconnect or an outage.
// If the server refuses its release, it keeps the session, and with that the lock.
func TestDefaultCheck(t *testing.T) {
	effort.Long(t)
	database := simsql.MySQLWith("CREATE TABLE applied (version INT)", "multiStatements=true")
	locksim.Check(t, locksim.Lock{Acquire: migratemysql.Acquire, Database: database, Processes: 2, Work: 3 * time.Second,
		Search: locksim.Search{Skip: []string{"disconnect", "outage", "refusal"}}})
	locksim.Check(t, locksim.Program{Run: migratemysql.Up, Invariants: []locksim.Invariant{appliedOnce}, Database: database})
}

func expect(t *testing.T, fault string, r *locksim.Report, p model.Property, want model.Verdict) {
	t.Helper()
	if got := r.Verdict(p); got != want {
		t.Errorf("%s: %s is %s, want %s\n%s", fault, p, got, want, cmp.Or(r.Story(p), r.String()))
	}
}

func TestPageHasTheVersion(t *testing.T) {
	version, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "- `{{.Path}}` {{.Version}}", "github.com/golang-migrate/migrate/v4").Output()
	if err != nil {
		t.Fatal(err)
	}
	doctest.Block(t, page, "migrate-mysql version", string(version))
}
