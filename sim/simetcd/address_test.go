package simetcd_test

import (
	"context"
	"errors"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/internal/testkit/textcheck"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

func clientByAddress() (*clientv3.Client, error) {
	return clientv3.New(clientv3.Config{Endpoints: []string{"etcd-0:2379", "etcd-1:2379", "etcd-2:2379"}, DialTimeout: 5 * time.Second})
}

func TestPatchedClaimByAddress(t *testing.T) {
	effort.Patched(t)
	for want, paysAfterError := range map[model.Verdict]bool{model.Proved: false, model.Violated: true} {
		r := locksim.Explore(t, locksim.Program{Services: etcd, Invariants: paysOnce, Run: func(ctx context.Context, p *sim.Process) error {
			client, err := clientByAddress()
			if err != nil {
				return err
			}
			defer client.Close()
			won, err := claim(ctx, client)
			if won || err != nil && paysAfterError {
				p.Effect("pay")
			}
			return err
		}})
		if r.Verdict(paidOnce) != want {
			t.Errorf("want %s:\n%s", want, r)
		} else if paysAfterError {
			textcheck.Has(t, r.Story(paidOnce), `TXN if no paid .* program_test\.go:\d+`, `etcdserver: too many requests`)
		}
	}
}

// The mutex needs a lease, its keep-alives and a watch.
func TestPatchedMutexByAddress(t *testing.T) {
	effort.Patched(t)
	locksim.Check(t, locksim.Lock{Services: etcd, TTL: ttl, Processes: 2, Faults: &sim.Faults{Crashes: 1}, Require: model.Unfenced(),
		Acquire: func(ctx context.Context, _ *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
			client, err := clientByAddress()
			if err != nil {
				return nil, err
			}
			session, err := concurrency.NewSession(client, concurrency.WithTTL(int(ttl.Seconds())))
			if err != nil {
				return nil, errors.Join(err, client.Close())
			}
			release := func(context.Context) error { return errors.Join(session.Close(), client.Close()) }
			if err := concurrency.NewMutex(session, resource).Lock(ctx); err != nil {
				return nil, errors.Join(err, release(ctx))
			}
			return &model.Lease{Lost: session.Done(), Release: release}, nil
		}})
}

// This is TestDoneClosesUpToASecondLate. It shows only if the first keep-alive is sent as soon as a real one is.
func TestPatchedDoneClosesLateByAddress(t *testing.T) {
	effort.Patched(t)
	for grace, want := range map[time.Duration]model.Verdict{900 * time.Millisecond: model.Violated, time.Second: model.Proved} {
		r := locksim.Explore(t, locksim.Leader{Services: etcd, Grace: grace, Faults: &sim.Faults{Partitions: 1},
			Run: func(ctx context.Context, _ *sim.Process, lead func(context.Context)) error {
				client, err := clientByAddress()
				if err != nil {
					return err
				}
				defer client.Close()
				session, err := concurrency.NewSession(client, concurrency.WithTTL(10))
				if err != nil {
					return err
				}
				defer session.Close()
				if err := concurrency.NewElection(session, "leader").Campaign(ctx, "me"); err != nil {
					return err
				}
				soon, cancel := context.WithTimeout(ctx, 2*time.Second)
				defer cancel()
				if _, err := client.KeepAliveOnce(soon, session.Lease()); err != nil {
					return err
				}
				serve(ctx, session, lead)
				return nil
			}})
		if t.Log(r.Story(model.OneLeader)); r.Verdict(model.OneLeader) != want {
			t.Errorf("with a grace of %v, want one-leader %s:\n%s", grace, want, r)
		}
	}
}
