package connection

import (
	"context"
	"io"
	"slices"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/sim/simetcd/internal/message"
)

// keepAlives is a stream of keep-alives. Each goes on a link of its own, since the client sends those of
// one instant in the order of a map, and the process puts links in a fixed order.
type keepAlives struct {
	stream
	c      *connection
	looped bool // the stream is known to be that of the client's loop, not of one KeepAliveOnce

	// repeated has an entry for each lease whose keep-alive awaits its answer, which is true if the client
	// has sent it again since, as it does twice a second. The repeats would queue behind the first and
	// arrive together, so one that is sent when the answer comes stands in for all. c.mu guards it.
	repeated map[int64]bool
}

// openingTime is how long the client's loop takes to open its stream. With none, the first keep-alive
// would be tried in every order with the requests that follow a Grant, though it renews nothing. And
// it is then answered just after the client has begun to count seconds, so that the client gives the
// lease up as late as it ever can.
const openingTime = time.Millisecond

func (c *connection) openKeepAlives(ctx context.Context, looped bool) *keepAlives {
	if looped {
		time.Sleep(openingTime)
	}
	return &keepAlives{newStream(ctx), c, looped, map[int64]bool{}}
}

func (k *keepAlives) SendMsg(request any) error {
	if k.ctx.Err() != nil {
		return io.EOF // gRPC leaves it to RecvMsg to say why
	}
	k.send(request.(*pb.LeaseKeepAliveRequest).ID)
	return nil
}

func (k *keepAlives) send(id int64) {
	k.c.mu.Lock()
	_, waiting := k.repeated[id]
	k.repeated[id] = waiting
	unread := k.looped && slices.Contains(k.c.sessionLeases, id)
	k.c.mu.Unlock()
	if waiting {
		return
	}
	link, err := k.c.send(message.Call{Method: message.KeepAlive, Unread: unread}, &pb.LeaseKeepAliveRequest{ID: id})
	if err != nil {
		k.fail(err)
		return
	}
	go k.await(id, link)
}

func (k *keepAlives) await(id int64, link wire.Stream) {
	value, err := link.Receive(k.ctx)
	link.Close()
	if err != nil {
		k.fail(failure(link, err))
		return
	}
	k.c.mu.Lock()
	repeated := k.repeated[id]
	delete(k.repeated, id)
	k.c.mu.Unlock()
	if repeated {
		k.send(id)
	}
	k.deliver(func(response any) error { return message.Response(value, response.(message.Proto)) })
}
