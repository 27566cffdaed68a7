package etcdd

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/sim/simetcd/internal/message"
)

func TestRandomRequestsAgreeWithRealEtcd(t *testing.T) {
	seeds, requests := effort.Size[uint64](1, 5), effort.Size(2000, 4000)
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			tw := newTwins(t)
			g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
			for range requests {
				g.revision = tw.server.revision()
				method, request := g.request()
				// Whether a deletion at the very revision of a compaction is still reported depends on the release.
				if w, ok := request.(*pb.WatchCreateRequest); !ok || w.StartRevision == 0 || w.StartRevision != tw.server.compacted {
					tw.do(method, request)
				}
			}
			tw.endWatches()
			t.Log(tw.seen)
			outcomes := []string{"events", "watch compacted", "mvcc: watcher range is empty"}
			for _, err := range []error{
				rpctypes.ErrEmptyKey, rpctypes.ErrKeyNotFound, rpctypes.ErrValueProvided, rpctypes.ErrLeaseProvided, rpctypes.ErrDuplicateKey,
				rpctypes.ErrCompacted, rpctypes.ErrFutureRev, rpctypes.ErrLeaseNotFound, rpctypes.ErrLeaseExist, rpctypes.ErrLeaseTTLTooLarge,
			} {
				outcomes = append(outcomes, err.Error())
			}
			for _, outcome := range outcomes {
				if tw.seen[outcome] == 0 {
					t.Errorf("no request led to %q", outcome)
				}
			}
		})
	}
}

func TestLimitsAgreeWithRealEtcd(t *testing.T) {
	tw := newTwins(t)
	get := &pb.RequestOp{Request: &pb.RequestOp_RequestRange{RequestRange: &pb.RangeRequest{Key: []byte("k")}}}
	for _, n := range []int{maxOps - 1, maxOps, maxOps + 1} {
		many := &pb.TxnRequest{Success: slices.Repeat([]*pb.RequestOp{get}, n)}
		tw.do(message.Txn, many)
		tw.do(message.Txn, &pb.TxnRequest{Failure: []*pb.RequestOp{{Request: &pb.RequestOp_RequestTxn{RequestTxn: many}}}})
	}
	tw.do(message.Txn, &pb.TxnRequest{Success: []*pb.RequestOp{{}}})
	for _, bytes := range []int{maxRequestBytes - 100, maxRequestBytes + 100} {
		tw.do(message.Put, &pb.PutRequest{Key: []byte("k"), Value: make([]byte, bytes)})
	}
	for i, ttl := range []int64{-1, 0, 1, minTTL, 3, maxTTL} {
		tw.do(message.Grant, &pb.LeaseGrantRequest{ID: int64(i + 1), TTL: ttl})
	}
	if tw.seen[rpctypes.ErrTooManyOps.Error()] != 3 || tw.seen[rpctypes.ErrRequestTooLarge.Error()] != 1 {
		t.Errorf("the limits were not met as often as intended: %v", tw.seen)
	}
}

func TestExpiryAgreesWithRealEtcd(t *testing.T) {
	tw := newTwins(t)
	const ttl = 4 * time.Second
	start := time.Now()
	tw.do(message.Grant, &pb.LeaseGrantRequest{ID: 1, TTL: int64(ttl.Seconds())})
	tw.do(message.Put, &pb.PutRequest{Key: []byte("b"), Lease: 1})
	tw.do(message.Put, &pb.PutRequest{Key: []byte("a"), Lease: 1})
	tw.do(message.Watch, &pb.WatchCreateRequest{Key: []byte("a"), RangeEnd: []byte(noEnd), PrevKv: true})
	pushes := tw.apply(wire.Input{Op: wire.Elapse, Duration: ttl})
	tw.expectPushes(pushes)
	if len(pushes) != 1 || time.Since(start) < ttl {
		t.Errorf("%d pushes after %v; want one, and no sooner than after %v", len(pushes), time.Since(start), ttl)
	}
	tw.do(message.KeepAlive, &pb.LeaseKeepAliveRequest{ID: 1})
	tw.do(message.TimeToLive, &pb.LeaseTimeToLiveRequest{ID: 1})
	tw.do(message.Put, &pb.PutRequest{Key: []byte("a"), Lease: 1})
	tw.endWatches()
}

func TestRefusalsAgreeWithRealEtcd(t *testing.T) {
	tw := newTwins(t)
	tw.do(message.Grant, &pb.LeaseGrantRequest{ID: 1, TTL: 600})
	_, err := pb.NewMaintenanceClient(tw.conn).Alarm(tw.ctx, &pb.AlarmRequest{Action: pb.AlarmRequest_ACTIVATE, Alarm: pb.AlarmType_NOSPACE})
	tw.must(err)
	put, remove := &pb.PutRequest{Key: []byte("k")}, &pb.DeleteRangeRequest{Key: []byte("k")}
	for _, c := range []struct {
		method  message.Method
		request message.Proto
	}{
		{message.Get, &pb.RangeRequest{Key: []byte("k")}},
		{message.Put, put},
		{message.Delete, remove},
		{message.Txn, &pb.TxnRequest{Failure: []*pb.RequestOp{{Request: &pb.RequestOp_RequestPut{RequestPut: put}}}}},
		{message.Txn, &pb.TxnRequest{Success: []*pb.RequestOp{{Request: &pb.RequestOp_RequestDeleteRange{RequestDeleteRange: remove}}}}},
		{message.Grant, &pb.LeaseGrantRequest{TTL: 600}},
		{message.KeepAlive, &pb.LeaseKeepAliveRequest{ID: 1}},
		{message.Revoke, &pb.LeaseRevokeRequest{ID: 1}},
	} {
		var got error
		for _, refusal := range tw.server.ActionsFor(wire.Request{Commands: []wire.Command{message.Command(message.Call{Method: c.method}, c.request)}}) {
			out, err := refusal.Do(time.Time{}, 0)
			tw.must(err)
			got = message.Response(out.Replies[0].Values[0], nil)
		}
		if _, want := tw.ask(c.request); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s %v\nsimulated: %v\nreal:      %v", c.method, c.request, got, want)
		}
	}
}
