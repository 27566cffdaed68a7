package recipes_test

import (
	"database/sql"
	"strings"
	"testing"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/examples/postgres/internal/verdicts"
	"github.com/locksim/locksim/examples/postgres/recipes"
	"github.com/locksim/locksim/internal/testkit/doctest"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simpg"
)

var database = simpg.Postgres(recipes.Schema)

func TestLocks(t *testing.T) {
	const broken = "lease-exclusion, ledger, *no-overlap*"
	sessionLasts := locksim.Search{Skip: []string{"disconnect", "outage"}} // for a holder that never asks whether it has ended
	var rows []verdicts.Row
	add := func(name string, l locksim.Lock, faults, violated string) {
		if l.Database, l.Processes = database, max(l.Processes, 2); l.Search.Skip != nil {
			faults += ", skipping " + strings.Join(l.Search.Skip, " and ")
		}
		rows = append(rows, verdicts.Row{Subject: name, Faults: faults, Scenario: verdicts.Lock(l), Violated: violated})
	}
	add("NoTransaction", locksim.Lock{Acquire: recipes.NoTransaction}, "none", broken)
	add("InTransaction", locksim.Lock{Acquire: recipes.InTransaction, Search: sessionLasts}, "default", "nothing")
	add("ThroughPool, 2 workers", locksim.Lock{Acquire: recipes.ThroughPool, Workers: 2}, "none", "lease-exclusion, ledger, no-deadlock, handover, *no-overlap*, *no-orphan*")
	add("OwnConnection, 2 workers", locksim.Lock{Acquire: recipes.OwnConnection, Workers: 2}, "none", "nothing")
	add("OwnConnection", locksim.Lock{Acquire: recipes.OwnConnection, Search: sessionLasts}, "default", "nothing")
	add("OwnConnection", locksim.Lock{Acquire: recipes.OwnConnection}, "disconnect", broken)
	add("Watched", locksim.Lock{Acquire: recipes.Watched}, "default", "nothing")
	add("Watched", locksim.Lock{Acquire: recipes.Watched}, "disconnect", "nothing")
	add("Watched", locksim.Lock{Acquire: recipes.Watched}, "disconnect+pause", "*no-overlap*")
	add("LeaseFromBegin, 3 processes", locksim.Lock{Acquire: recipes.LeaseFromBegin, Processes: 3}, "none", "lease-exclusion, *no-overlap*")
	add("LeaseFromWrite, 3 processes", locksim.Lock{Acquire: recipes.LeaseFromWrite, Processes: 3}, "none", "nothing")
	add("RowLease", locksim.Lock{Acquire: recipes.RowLease}, "default", "*no-overlap*, *no-orphan*")
	add("RowLease", locksim.Lock{Acquire: recipes.RowLease}, "disconnect", "*no-orphan*")
	verdicts.Check(t, rows)
}

func TestPageShowsTheLease(t *testing.T) {
	doctest.Block(t, "docs/servers.md", "lease", doctest.Source(t, "examples/postgres/recipes/lease.go", "RowLease"))
}

func TestElections(t *testing.T) {
	var rows []verdicts.Row
	add := func(name string, e locksim.Election, faults, violated string) {
		rows = append(rows, verdicts.Row{Subject: name, Faults: faults, Violated: violated, Scenario: func(f *sim.Faults) locksim.Scenario {
			e.Database, e.Faults = database, f
			return e
		}})
	}
	at := func(level sql.IsolationLevel) locksim.Election {
		return locksim.Election{Tick: recipes.FirstTry(level).Tick}
	}
	add("first try, no transaction", at(sql.LevelDefault), "none", "at-most-once, takeover")
	add("first try, READ COMMITTED", at(sql.LevelReadCommitted), "none", "at-most-once, takeover")
	add("first try, REPEATABLE READ", at(sql.LevelRepeatableRead), "none", "nothing")
	add("first try, REPEATABLE READ", at(sql.LevelRepeatableRead), "crash+pause", "at-most-once, *at-least-once*")
	add("first try, SERIALIZABLE", at(sql.LevelSerializable), "none", "nothing")
	add("first try, SERIALIZABLE", at(sql.LevelSerializable), "crash", "*at-least-once*")
	add("first try, SERIALIZABLE", at(sql.LevelSerializable), "pause", "*at-least-once*")
	add("first try, SERIALIZABLE", at(sql.LevelSerializable), "crash+pause", "at-most-once, *at-least-once*")
	add("tick row", locksim.Election{Tick: recipes.TickRow}, "default", "*at-least-once*")
	add("tick row", locksim.Election{Tick: recipes.TickRow}, "skew", "nothing")
	add("tick row", locksim.Election{Tick: recipes.TickRow}, "disconnect", "*at-least-once*")
	verdicts.Check(t, rows)
}
