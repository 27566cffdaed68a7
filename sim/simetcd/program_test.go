package simetcd_test

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"
	"google.golang.org/grpc"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/internal/testkit/child"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simetcd"
)

const paidOnce model.Property = "paid-once"

var paysOnce = []locksim.Invariant{{Name: paidOnce, Holds: atMostOnce}}

// anyOne is every fault that etcd is open to, one at a time.
var anyOne = &sim.Faults{Crashes: 1, Pauses: 1, LostReplies: 1, LateRequests: 1, Partitions: 1, FailedCalls: 1, Cancels: 1, Disconnects: 1, Total: 1}

func claim(ctx context.Context, client *clientv3.Client) (bool, error) {
	response, err := client.Txn(ctx).If(clientv3.Compare(clientv3.CreateRevision("paid"), "=", 0)).Then(clientv3.OpPut("paid", "yes")).Commit()
	return err == nil && response.Succeeded, err
}

func ownClient(p *sim.Process) (*clientv3.Client, error) {
	config := simetcd.Config(p)
	config.DialTimeout = 2 * time.Second
	client, err := clientv3.New(config)
	if err == nil {
		p.Cleanup(func() { _ = client.Close() })
	}
	return client, err
}

func TestAProductionConfigReachesTheServer(t *testing.T) {
	locksim.Check(t, locksim.Program{Services: etcd, Invariants: paysOnce, Faults: anyOne, Run: func(ctx context.Context, p *sim.Process) error {
		config := simetcd.Config(p)
		config.Username, config.Password = "payer", "secret"
		config.DialTimeout = time.Second
		config.DialOptions = append(config.DialOptions, grpc.WithBlock()) // deprecated, but much production code still has it
		client, err := clientv3.New(config)
		if err != nil {
			t.Error(err)
			return err
		}
		defer client.Close()
		won, err := claim(ctx, client)
		if won {
			p.Effect("pay")
		}
		return err
	}})
}

func TestAnErrorTakenForSuccessIsFoundUnderEachFault(t *testing.T) {
	for want, faults := range map[string]sim.Faults{
		"etcdserver: too many requests": {FailedCalls: 1},
		"etcdserver: request timed out": {LostReplies: 1},
		"error reading from server":     {Disconnects: 1},
		"context canceled":              {Cancels: 1},
	} {
		t.Run(want, func(t *testing.T) {
			r := locksim.Explore(t, locksim.Program{Services: etcd, Invariants: paysOnce, Faults: &faults, Run: func(ctx context.Context, p *sim.Process) error {
				if won, err := claim(ctx, simetcd.Client(p)); won || err != nil && strings.Contains(err.Error(), want) {
					p.Effect("pay")
				}
				return nil
			}})
			if r.Verdict(paidOnce) != model.Violated {
				t.Errorf("the code never met the error:\n%s", r)
			}
		})
	}
}

// Real ids rise on one member, but a later lease from another member may have the lower one.
func TestALockThatGoesByTheOrderOfLeaseIDsIsFound(t *testing.T) {
	r := locksim.Explore(t, locksim.Program{Services: etcd, Invariants: paysOnce, Faults: &sim.Faults{}, Run: func(ctx context.Context, p *sim.Process) error {
		client := simetcd.Client(p)
		lease, err := client.Grant(ctx, 3600)
		if err != nil {
			return err
		}
		key := fmt.Sprintf("queue/%x", lease.ID)
		response, err := client.Txn(ctx).Then(clientv3.OpPut(key, ""), clientv3.OpGet("queue/", clientv3.WithFirstKey()...)).Commit()
		if err == nil && string(response.Responses[1].GetResponseRange().Kvs[0].Key) == key {
			p.Effect("pay")
		}
		return err
	}})
	if r.Verdict(paidOnce) != model.Violated {
		t.Errorf("a process with the lower id never came second:\n%s", r)
	}
}

func TestSoftwareTransactionsLoseNoIncrement(t *testing.T) {
	counted := locksim.Invariant{Name: "counted", Holds: func(ctx context.Context, p *sim.Process, effects []string) error {
		response, err := simetcd.Client(p).Get(ctx, "count")
		if err != nil {
			return err
		}
		if count, _ := strconv.Atoi(string(response.Kvs[0].Value)); count < len(effects) {
			return fmt.Errorf("%d increments left %d", len(effects), count)
		}
		return nil
	}}
	locksim.Check(t, locksim.Program{
		Services: etcd, Invariants: []locksim.Invariant{counted}, Faults: anyOne,
		Setup: func(ctx context.Context, p *sim.Process) error {
			_, err := simetcd.Client(p).Put(ctx, "count", "0")
			return err
		},
		Run: func(ctx context.Context, p *sim.Process) error {
			_, err := concurrency.NewSTM(simetcd.Client(p), func(stm concurrency.STM) error {
				count, err := strconv.Atoi(stm.Get("count"))
				stm.Put("count", strconv.Itoa(count+1))
				return err
			}, concurrency.WithAbortContext(ctx))
			if err == nil {
				p.Effect("increment")
			}
			return err
		},
	})
}

// Several sessions and watches on one client are where its maps and goroutines could make runs differ.
func TestSeveralLeasesAndWatchesOnOneClient(t *testing.T) {
	sawBoth := locksim.Invariant{Name: "saw-both", AtEnd: true, Holds: func(_ context.Context, _ *sim.Process, effects []string) error {
		if len(effects) != 0 && len(effects) != 3 {
			return fmt.Errorf("the write and the two watches came to %v", effects)
		}
		return nil
	}}
	for _, name := range []string{"Client", "Config"} {
		t.Run(name, func(t *testing.T) {
			locksim.Check(t, locksim.Program{Services: etcd, Invariants: []locksim.Invariant{sawBoth}, Processes: 1,
				Faults: &sim.Faults{Disconnects: 1, FailedCalls: 1, Total: 1},
				Run: func(ctx context.Context, p *sim.Process) error {
					if name == "Client" {
						return watchOwnKeys(ctx, p, simetcd.Client(p))
					}
					client, err := ownClient(p)
					if err != nil {
						return err
					}
					return watchOwnKeys(ctx, p, client)
				}})
		})
	}
}

func watchOwnKeys(ctx context.Context, p *sim.Process, client *clientv3.Client) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var puts []clientv3.Op
	var watches []clientv3.WatchChan
	for _, key := range []string{"a", "b"} {
		session, err := concurrency.NewSession(client, concurrency.WithContext(ctx))
		if err != nil {
			return err
		}
		puts, watches = append(puts, clientv3.OpPut(key, "", clientv3.WithLease(session.Lease()))), append(watches, client.Watch(ctx, key))
	}
	time.Sleep(2 * time.Second)
	if _, err := client.Txn(ctx).Then(puts...).Commit(); err != nil {
		return err
	}
	p.Effect("written")
	var seen sync.WaitGroup
	for _, w := range watches {
		seen.Go(func() {
			for _, event := range (<-w).Events {
				p.Effect(string(event.Kv.Key))
			}
		})
	}
	seen.Wait()
	return nil
}

func TestWhatCannotBeSimulatedIsNamed(t *testing.T) {
	for name, row := range map[string]struct {
		services []sim.Service
		call     func(context.Context, *clientv3.Client) error
		want     string
	}{
		"no server": {nil, nil, "simetcd.Client was called, but the scenario has no etcd: add simetcd.Server() to its Services at program_test.go:"},
		"members": {etcd, func(ctx context.Context, c *clientv3.Client) error { return c.Sync(ctx) },
			"but not the call MemberList at program_test.go:"},
		"stale read": {etcd, func(ctx context.Context, c *clientv3.Client) error {
			_, err := c.Get(ctx, "k", clientv3.WithSerializable())
			return err
		}, "Leave the option out, or add WithRev (sent at program_test.go:"},
	} {
		t.Run(name, func(t *testing.T) {
			if child.Inside() {
				locksim.Check(t, locksim.Program{Services: row.services, Invariants: paysOnce, Run: func(ctx context.Context, p *sim.Process) error {
					return row.call(ctx, simetcd.Client(p))
				}})
			} else if output, passed := (child.Test{}).Run(t); passed || !strings.Contains(output, row.want) {
				t.Errorf("want a failure with %q, got:\n%s", row.want, output)
			}
		})
	}
}
