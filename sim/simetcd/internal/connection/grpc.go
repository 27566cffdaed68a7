package connection

import (
	"context"
	"net"
	"os"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/test/bufconn"

	"github.com/locksim/locksim/internal/engine/host"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/sim/simetcd/internal/message"
)

// A client with the default logger writes a line for every failed call, of which a check has thousands. Only
// locksim test lets such a client into a check.
func init() {
	const level = "ETCD_CLIENT_DEBUG"
	if host.Patched() && os.Getenv(level) == "" {
		_ = os.Setenv(level, "error") // it fails only for a malformed name
	}
}

// Dial is for a client that was not made from Config, and so speaks gRPC. At the other end is a gRPC server inside
// the process, which takes no steps itself, and hands each call to the code that the interceptors use.
func Dial(p *process.Process, server int) net.Conn {
	listener := process.Client(p, server, func() (*bufconn.Listener, func()) {
		const bufferBytes = 4096
		c, listener := &connection{p: p, server: server}, bufconn.Listen(bufferBytes)
		receiver := grpc.NewServer(grpc.UnknownServiceHandler(c.receive), grpc.ReadBufferSize(0), grpc.WriteBufferSize(bufferBytes),
			grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second})) // as etcd's
		go func() { _ = receiver.Serve(listener) }() // until Stop
		return listener, receiver.Stop
	})
	conn, err := listener.Dial()
	if err != nil { // the process has stopped
		conn, _ = net.Pipe()
		_ = conn.Close()
	}
	return conn
}

// receive is a grpc.StreamHandler.
func (c *connection) receive(_ any, client grpc.ServerStream) error {
	if err := c.p.Admit(); err != nil {
		return err
	}
	md, _ := metadata.FromIncomingContext(client.Context())
	ctx, cancel := context.WithCancel(metadata.NewOutgoingContext(client.Context(), md))
	defer cancel()
	name, _ := grpc.MethodFromServerStream(client)
	switch name {
	case keepAliveMethod:
		return relay[pb.LeaseKeepAliveRequest, pb.LeaseKeepAliveResponse](client, c.openKeepAlives(ctx, false))
	case watchMethod:
		return relay[pb.WatchRequest, pb.WatchResponse](client, c.openWatches(ctx))
	}
	method, supported := methods[name]
	if !supported {
		return c.refuse(name)
	}
	request, response := method.messages()
	if err := client.RecvMsg(request); err != nil {
		return err
	}
	if err := c.exchange(ctx, method.Method, "", request, response); err != nil {
		return err
	}
	return client.SendMsg(response)
}

// relay passes the messages of a stream both ways, until it fails or the client leaves.
func relay[Request, Response any](client grpc.ServerStream, server grpc.ClientStream) error {
	go func() {
		for {
			if request := new(Request); client.RecvMsg(request) != nil || server.SendMsg(request) != nil {
				return
			}
		}
	}()
	for {
		response := new(Response)
		if err := server.RecvMsg(response); err != nil {
			return err
		}
		if err := client.SendMsg(response); err != nil {
			return err
		}
	}
}

// pointer is to one of the structs of etcdserverpb.
type pointer[T any] interface {
	*T
	message.Proto
}

// messagesOf makes an empty request and an empty response.
func messagesOf[Request, Response any, P pointer[Request], Q pointer[Response]]() (request, response message.Proto) {
	return P(new(Request)), Q(new(Response))
}
