// Package kubernetes is a service that elects its leader with client-go. Its tests are the recipe in
// docs/servers.md, and the verdicts in docs/findings.md. It is a module of its own, because client-go
// takes minutes to compile.
package kubernetes

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// Settings are those of leaderelection.LeaderElectionConfig.
type Settings struct {
	LeaseDuration, RenewDeadline, RetryPeriod time.Duration
	ReleaseOnCancel                           bool
}

// Defaults are what Kubernetes' own components and controller-runtime use.
var Defaults = Settings{LeaseDuration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 2 * time.Second}

// NewLock returns the service's lock. A request may take half the renew deadline, as with client-go's
// NewFromKubeconfig and in controller-runtime.
func NewLock(config *rest.Config, identity string, renewDeadline time.Duration) (resourcelock.Interface, error) {
	config = rest.CopyConfig(config)
	config.Timeout = max(renewDeadline/2, time.Second)
	client, err := coordinationv1.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: "default", Name: "billing"},
		Client:     client,
		LockConfig: resourcelock.ResourceLockConfig{Identity: identity},
	}, nil
}

// Elect campaigns, and calls work if it wins. It returns when ctx or the term ends.
func Elect(ctx context.Context, config *rest.Config, identity string, s Settings, work func(term context.Context)) error {
	lock, err := NewLock(config, identity, s.RenewDeadline)
	if err != nil {
		return err
	}
	leaderelection.RunOrDie(ctx, leaderelection.LeaderElectionConfig{
		Lock:            lock,
		LeaseDuration:   s.LeaseDuration,
		RenewDeadline:   s.RenewDeadline,
		RetryPeriod:     s.RetryPeriod,
		ReleaseOnCancel: s.ReleaseOnCancel,
		Callbacks:       leaderelection.LeaderCallbacks{OnStartedLeading: work, OnStoppedLeading: func() {}},
	})
	return nil
}
