package connection

import (
	"context"
	"errors"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

const (
	keepAliveMethod = "/etcdserverpb.Lease/LeaseKeepAlive"
	watchMethod     = "/etcdserverpb.Watch/Watch"
)

// open is a grpc.StreamClientInterceptor.
func (c *connection) open(ctx context.Context, _ *grpc.StreamDesc, cc *grpc.ClientConn, name string, _ grpc.Streamer, _ ...grpc.CallOption) (grpc.ClientStream, error) {
	if err := c.admit(ctx, cc); err != nil {
		return nil, err
	}
	switch name {
	case keepAliveMethod:
		return c.openKeepAlives(ctx, caller() == keepAliveLoop), nil
	case watchMethod:
		return c.openWatches(ctx), nil
	}
	return nil, c.refuse(name)
}

// stream is the receiving half of a grpc.ClientStream, which any number of links feed. The first of
// them to fail ends it, and so the others.
type stream struct {
	ctx     context.Context
	end     context.CancelCauseFunc
	arrived chan func(response any) error // fills in the next response
}

func newStream(ctx context.Context) stream {
	ctx, end := context.WithCancelCause(ctx)
	return stream{ctx, end, make(chan func(any) error)}
}

// ending sets a stream's own error apart from a cause that its caller gave to the context.
type ending struct{ error }

func (s stream) fail(err error) { s.end(ending{err}) }

func (s stream) deliver(fill func(response any) error) {
	select {
	case s.arrived <- fill:
	case <-s.ctx.Done():
	}
}

func (s stream) RecvMsg(response any) error {
	select {
	case fill := <-s.arrived:
		return fill(response)
	case <-s.ctx.Done():
	}
	if own, ok := errors.AsType[ending](context.Cause(s.ctx)); ok {
		return own.error
	}
	return status.FromContextError(s.ctx.Err()).Err()
}

func (s stream) Context() context.Context   { return s.ctx }
func (stream) Header() (metadata.MD, error) { return nil, nil }
func (stream) Trailer() metadata.MD         { return nil }
func (stream) CloseSend() error             { return nil }
