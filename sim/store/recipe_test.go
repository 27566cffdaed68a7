package store_test

import (
	"context"
	"crypto/rand"
	"errors"
	"testing"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/testkit/doctest"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/store"
)

// The declarations in this file are the recipe in docs/servers.md.

type Row struct {
	Owner   string
	Expires time.Time
}

type Table struct{ Rows map[string]Row }

var ErrHeld = errors.New("held by another")

var table = store.New(store.Model[Table]{
	Name: "table",
	Init: func() Table { return Table{Rows: map[string]Row{}} },
	Handle: func(ctx context.Context, t *Table, args []string) ([]string, error) {
		verb, key, owner := args[0], args[1], args[2]
		switch row := t.Rows[key]; {
		case verb == "insert" && store.Now(ctx).After(row.Expires):
			ttl, err := time.ParseDuration(args[3])
			t.Rows[key] = Row{Owner: owner, Expires: store.Now(ctx).Add(ttl)}
			return nil, err
		case verb == "delete", verb == "delete-own" && row.Owner == owner:
			delete(t.Rows, key)
			return nil, nil
		}
		return nil, ErrHeld
	},
})

func tableLock(release string) locksim.Lock {
	return locksim.Lock{
		Services: []sim.Service{table},
		Require:  model.Unfenced(),
		Acquire: func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
			owner := rand.Text()
			if _, err := table.Call(ctx, p, "insert", key, owner, ttl.String()); err != nil {
				return nil, err
			}
			return &model.Lease{Release: func(ctx context.Context) error {
				_, err := table.Call(ctx, p, release, key, owner)
				return err
			}}, nil
		},
	}
}

func TestRecipe(t *testing.T) {
	locksim.Check(t, tableLock("delete-own"))

	blind := tableLock("delete")
	blind.Processes, blind.Faults = 2, &sim.Faults{Pauses: 1}
	r := locksim.Explore(t, blind)
	if r.Verdict(model.OwnerRelease) != model.Violated {
		t.Errorf("a release that ignores the owner is not caught:\n%s", r)
	}
	const page, file = "docs/servers.md", "sim/store/recipe_test.go"
	doctest.Block(t, page, "model", doctest.Source(t, file, "table"))
	doctest.Block(t, page, "scenario", doctest.Source(t, file, "tableLock"))
}
