package kubernetes_test

import (
	"context"
	"crypto/rand"

	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/examples/kubernetes"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simkube"
)

func simulated(p *sim.Process) *rest.Config {
	config := &rest.Config{Host: simkube.Host, Transport: simkube.Transport(p)}
	config.ContentType = "application/json"
	return config
}

func billing() locksim.Leader {
	return locksim.Leader{
		Services: []sim.Service{simkube.Leases()},
		// At its defaults, client-go lets two lead if a renewal almost times out and the next ones fail.
		Search: locksim.Search{Skip: []string{"slow"}},
		Run: func(ctx context.Context, p *sim.Process, lead func(term context.Context)) error {
			ctx = klog.NewContext(ctx, klog.Logger{}) // or every one of many runs would log
			return kubernetes.Elect(ctx, simulated(p), rand.Text(), kubernetes.Defaults, lead)
		},
	}
}

// leadDuring returns an OnStartedLeading under which the process leads until work has returned.
func leadDuring(lead, work func(term context.Context)) func(term context.Context) {
	return func(term context.Context) {
		working, done := context.WithCancel(context.Background())
		defer done()
		go lead(working)
		work(term)
	}
}
