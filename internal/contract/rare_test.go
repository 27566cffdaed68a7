package contract_test

import (
	"context"
	"math/rand"
	"strconv"
	"testing"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// One Acquire in many clears a key that it takes for a leftover. The owner comes from math/rand too,
// so the processes must not all be given the same draws.
func TestARareDrawIsTried(t *testing.T) {
	for name, rarely := range map[string]func() bool{
		"lowest":  func() bool { return rand.Intn(997) == 0 },
		"highest": func() bool { return rand.Float64() > 0.995 },
		"Int63n":  func() bool { return rand.Int63n(1000) == 0 },
	} {
		for want, leftover := range map[model.Verdict]string{model.Violated: "settlement", model.Proved: "another"} {
			r := locksim.Explore(t, locksim.Lock{Processes: 2, Faults: onePause,
				Acquire: func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
					owner := strconv.FormatInt(rand.Int63(), 36)
					if rarely() {
						p.Redis().Del(ctx, leftover)
					}
					return takeAs(ctx, p.Redis(), key, owner, ttl)
				}})
			if r.Verdict(model.OwnerRelease) != want {
				t.Errorf("%s: want owner-release %s\n%s", name, want, r)
			}
		}
	}
}

func TestADelayOfZeroDoesNotMakeARetryLoopEndless(t *testing.T) {
	locksim.Check(t, locksim.Lock{Processes: 2, Faults: noFaults, Require: model.Unfenced(), Deadline: 5 * time.Second,
		Acquire: func(ctx context.Context, p *sim.Process, key string, ttl time.Duration) (*model.Lease, error) {
			for ctx.Err() == nil {
				if lease, _ := plainLock(ctx, p, key, ttl); lease != nil {
					return lease, nil
				}
				time.Sleep(time.Duration(rand.Intn(1000)) * time.Millisecond)
			}
			return nil, ctx.Err()
		}})
}
