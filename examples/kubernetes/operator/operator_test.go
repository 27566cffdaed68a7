package operator_test

import (
	"context"
	"crypto/rand"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/examples/kubernetes"
	"github.com/locksim/locksim/examples/kubernetes/operator"
	"github.com/locksim/locksim/internal/testkit/child"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/internal/testkit/textcheck"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simkube"
)

func election(options manager.Options) locksim.Leader {
	log.SetLogger(logr.Discard())
	return locksim.Leader{
		Services: []sim.Service{simkube.Leases()},
		Search:   locksim.Search{Skip: []string{"slow"}}, // as for client-go, on which the manager is built
		Run: func(ctx context.Context, p *sim.Process, lead func(term context.Context)) error {
			config := &rest.Config{Host: simkube.Host, Transport: simkube.Transport(p)}
			config.ContentType = "application/json"
			lock, err := kubernetes.NewLock(config, rand.Text(), *options.RenewDeadline)
			if err != nil {
				return err
			}
			options := options
			options.LeaderElectionResourceLockInterface = lock // the manager's own would record Events
			options.Metrics.BindAddress, options.HealthProbeBindAddress = "0", "0"
			mgr, err := manager.New(config, options)
			if err != nil {
				return err
			}
			// Like a controller, this runs only on the leader, until the manager stops it.
			if err := mgr.Add(manager.RunnableFunc(func(term context.Context) error { lead(term); return nil })); err != nil {
				return err
			}
			return mgr.Start(ctx)
		},
	}
}

func TestManager(t *testing.T) {
	leader := election(operator.Options())
	leader.Window = *operator.Options().RetryPeriod
	if !effort.Release() { // every kind of fault takes much longer
		leader.Faults = &sim.Faults{Crashes: 1}
	}
	locksim.Check(t, leader)
}

func TestManagerThatReleasesOnCancel(t *testing.T) {
	if child.Inside() {
		options := operator.Options()
		options.LeaderElectionReleaseOnCancel = true
		leader := election(options)
		leader.Faults = &sim.Faults{Partitions: 1}
		locksim.Check(t, leader)
		return
	}
	output, _ := child.Test{}.Run(t)
	textcheck.Shows(t, output, "one-leader is violated", "2s A cannot reach kube", `12s A get lease billing times out operator_test.go:\d+`, "B leads", "17s time passes")
}
