package connection

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/status"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/sim/simetcd/internal/message"
)

// requestTimeout is how long a member of a cluster with the default settings waits for the others
// before it answers that the request timed out. The request may have run, or may yet.
const requestTimeout = 7 * time.Second

var methods = map[string]struct {
	message.Method
	messages func() (request, response message.Proto)
}{
	"/etcdserverpb.KV/Range":              {message.Get, messagesOf[pb.RangeRequest, pb.RangeResponse]},
	"/etcdserverpb.KV/Put":                {message.Put, messagesOf[pb.PutRequest, pb.PutResponse]},
	"/etcdserverpb.KV/DeleteRange":        {message.Delete, messagesOf[pb.DeleteRangeRequest, pb.DeleteRangeResponse]},
	"/etcdserverpb.KV/Txn":                {message.Txn, messagesOf[pb.TxnRequest, pb.TxnResponse]},
	"/etcdserverpb.KV/Compact":            {message.Compact, messagesOf[pb.CompactionRequest, pb.CompactionResponse]},
	"/etcdserverpb.Lease/LeaseGrant":      {message.Grant, messagesOf[pb.LeaseGrantRequest, pb.LeaseGrantResponse]},
	"/etcdserverpb.Lease/LeaseRevoke":     {message.Revoke, messagesOf[pb.LeaseRevokeRequest, pb.LeaseRevokeResponse]},
	"/etcdserverpb.Lease/LeaseTimeToLive": {message.TimeToLive, messagesOf[pb.LeaseTimeToLiveRequest, pb.LeaseTimeToLiveResponse]},
	"/etcdserverpb.Lease/LeaseLeases":     {message.Leases, messagesOf[pb.LeaseLeasesRequest, pb.LeaseLeasesResponse]},
}

// call is a grpc.UnaryClientInterceptor.
func (c *connection) call(ctx context.Context, name string, request, response any, cc *grpc.ClientConn, _ grpc.UnaryInvoker, _ ...grpc.CallOption) error {
	if err := c.admit(ctx, cc); err != nil {
		return err
	}
	method, supported := methods[name]
	if !supported {
		return c.refuse(name)
	}
	var from string
	if method.Method == message.Grant || method.Method == message.Revoke || method.Method == message.Delete {
		from = caller()
	}
	return c.exchange(ctx, method.Method, from, request.(message.Proto), response.(message.Proto))
}

// exchange sends a request and fills in its response. From is the function that has made the call, if that is known.
func (c *connection) exchange(ctx context.Context, method message.Method, from string, request, response message.Proto) error {
	call := message.Call{Method: method, Unread: slices.Contains(discarders, from)}
	if method == message.Grant {
		call.Series = c.p.Identity()
	}
	link, err := c.send(call, request)
	if err != nil {
		return err
	}
	defer link.Close()
	value, err := link.Receive(ctx)
	if err != nil {
		return failure(link, err)
	}
	if err = message.Response(value, response); err == nil && from == newSession {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.sessionLeases = append(c.sessionLeases, response.(*pb.LeaseGrantResponse).ID)
	}
	return err
}

// admit turns a call away if gRPC would.
func (c *connection) admit(ctx context.Context, cc *grpc.ClientConn) error {
	if err := c.p.Admit(); err != nil {
		return err
	}
	if cc.GetState() == connectivity.Shutdown {
		return errClosed
	}
	return status.FromContextError(ctx.Err()).Err()
}

// refuse is for a method that is not simulated.
func (c *connection) refuse(name string) error {
	if name == "/etcdserverpb.Auth/Authenticate" {
		return rpctypes.ErrGRPCAuthNotEnabled // upon which the client goes on without
	}
	err := fmt.Errorf("the simulated etcd has keys, transactions, leases and watches, but not the call %s%s", path.Base(name), process.CalledAt())
	c.p.Fail(err)
	return err
}

var (
	// errStopped has no gRPC status, so that the client does not try again.
	errStopped = errors.New("the simulated process has stopped")
	errClosed  = status.Error(codes.Canceled, "grpc: the client connection is closing")
	errDropped = status.Error(codes.Unavailable, "error reading from server: EOF")
)

// send gives each request a link of its own, since gRPC lets one overtake another.
func (c *connection) send(call message.Call, request message.Proto) (wire.Stream, error) {
	link := c.p.Link(c.server, requestTimeout)
	if link.Send(message.Command(call, request)) != nil {
		link.Close()
		return nil, errStopped
	}
	return link, nil
}

// failure words a link's error as gRPC or etcd would. A call that fails for good gets the error in the
// form in which the client hands it to its caller after the last try, and in which it does not retry.
func failure(link wire.Link, err error) error {
	switch {
	case errors.Is(err, wire.ErrRefused):
		return link.Explain(rpctypes.ErrTooManyRequests)
	case errors.Is(err, wire.ErrUnanswered):
		return link.Explain(rpctypes.ErrTimeout)
	case errors.Is(err, wire.ErrTimeout):
		return rpctypes.ErrGRPCTimeout
	case errors.Is(err, wire.ErrBroken):
		return errDropped
	}
	return status.FromContextError(err).Err()
}
