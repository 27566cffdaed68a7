package libraries_test

import (
	"cmp"
	"os/exec"
	"testing"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/examples/postgres/internal/verdicts"
	"github.com/locksim/locksim/examples/postgres/libraries"
	"github.com/locksim/locksim/internal/testkit/doctest"
	"github.com/locksim/locksim/sim/simpg"
)

const page = "docs/findings.md"

func TestVerdicts(t *testing.T) {
	const broken, orphan = "lease-exclusion, ledger, *no-overlap*", "*no-orphan*"
	var rows []verdicts.Row
	add := func(name string, l locksim.Lock, violated map[string]string) {
		l.Database, l.Processes = simpg.Postgres(""), 2
		for _, faults := range []string{"none", "crash", "pause", "lost reply", "late request", "failed call", "cancel", "refusal", "disconnect", "default"} {
			if faults == "default" && violated[faults] == "" { // a lock that renews takes minutes, and single faults break it already
				continue
			}
			rows = append(rows, verdicts.Row{Subject: name, Faults: faults, Scenario: verdicts.Lock(l), Violated: cmp.Or(violated[faults], "nothing")})
		}
	}
	add("goose session", locksim.Lock{Acquire: libraries.GooseSession}, map[string]string{"disconnect": broken, "default": broken})
	add("goose table", locksim.Lock{Acquire: libraries.GooseTable}, map[string]string{
		"pause": "ledger, *no-overlap*", "cancel": broken + ", " + orphan,
		"lost reply": orphan, "late request": orphan, "failed call": orphan, "refusal": orphan, "disconnect": orphan,
	})
	add("migrate", locksim.Lock{Acquire: libraries.Migrate}, map[string]string{"disconnect": broken, "default": broken})
	verdicts.Check(t, rows)
}

func TestPageHasVersions(t *testing.T) {
	versions, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "- `{{.Path}}` {{.Version}}",
		"github.com/pressly/goose/v3", "github.com/golang-migrate/migrate/v4", "github.com/jackc/pgx/v5", "github.com/lib/pq").Output()
	if err != nil {
		t.Fatal(err)
	}
	doctest.Block(t, page, "postgres-versions", string(versions))
}
