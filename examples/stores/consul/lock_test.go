package consul_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/consul/api"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/examples/stores/consul"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// scenario checks api.Lock. A dead holder keeps others out for 45 s: twice its session's TTL of 15 s, and then the lock delay.
func scenario(options api.LockOptions) locksim.Lock {
	server := consul.NewServer()
	return locksim.Lock{
		Services: []sim.Service{server}, Processes: 2, Require: model.Unfenced(),
		TTL: 45 * time.Second, Work: 10 * time.Second, Lengths: []time.Duration{46 * time.Second},
		Acquire: func(ctx context.Context, p *sim.Process, resource string, _ time.Duration) (*model.Lease, error) {
			client, err := api.NewClient(&api.Config{HttpClient: server.Client(p)})
			if err != nil {
				return nil, err
			}
			options := options
			options.Key = resource
			lock, err := client.LockOpts(&options)
			if err != nil {
				return nil, err
			}
			lost, err := lock.Lock(ctx.Done())
			if lost == nil {
				return nil, err
			}
			return &model.Lease{Lost: lost, Release: func(context.Context) error { return lock.Unlock() }}, nil
		},
	}
}

// As it comes, Lock blocks until it has the key.
var waiting, tryingOnce = api.LockOptions{}, api.LockOptions{LockTryOnce: true, LockWaitTime: time.Second}

// A waiter gets the lock through a blocking query: when its holder releases it, or once a dead holder's session has
// expired and the lock delay has passed.
func TestAWaiterGetsTheLock(t *testing.T) {
	s := scenario(waiting)
	s.Faults = &sim.Faults{Crashes: 1}
	s.Require = append(s.Require, model.NoLostWakeup, model.ExclusiveAccess)
	locksim.Check(t, s)
}

// The client's requests have no timeout, and a renewal that fails does not close the channel. So a process that is
// cut off from Consul believes for as long that it holds the lock.
func TestAProcessThatIsCutOffIsNotTold(t *testing.T) {
	s := scenario(tryingOnce)
	s.Faults = &sim.Faults{Partitions: 1}
	r := locksim.Explore(t, s)
	story := r.Story(model.LeaseExclusion)
	if t.Log(story); r.Verdict(model.LeaseExclusion) != model.Violated || !strings.Contains(story, "Sessions[session-1] expires") {
		t.Errorf("want lease-exclusion violated after a session has expired:\n%s", r)
	}
}

func TestEveryOtherPass(t *testing.T) {
	effort.Long(t)
	s := scenario(tryingOnce)
	s.Faults = sim.DefaultFaults()
	s.Faults.Total, s.Rounds = 1, 1 // a second round would take many minutes
	s.Search.Skip = []string{"partition"}
	locksim.Check(t, s)
}
