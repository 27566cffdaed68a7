// Package testmain_test has a TestMain, which a check must never run a second time.
package testmain_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

func TestMain(m *testing.M) { os.Exit(m.Run()) }

func TestAValueThatOnlyAFreshRunCouldJudge(t *testing.T) {
	owners := 0
	for want, owner := range map[model.Verdict]func() string{
		model.Proved:   rand.Text,
		model.NotFound: func() string { owners++; return fmt.Sprint("lockowner", owners) },
	} {
		r := locksim.Explore(t, locksim.Lock{Processes: 2, Faults: &sim.Faults{},
			Acquire: func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
				if taken, err := p.Redis().SetNX(ctx, key, owner(), ttl).Result(); !taken {
					return nil, err
				}
				return &model.Lease{Release: func(ctx context.Context) error { return p.Redis().Del(ctx, key).Err() }}, nil
			}})
		if r.Verdict(model.LeaseExclusion) != want || strings.Contains(r.String(), "TestMain") != (want == model.NotFound) {
			t.Errorf("want lease-exclusion %s, and the cure if there is no proof:\n%s", want, r)
		}
	}
}
