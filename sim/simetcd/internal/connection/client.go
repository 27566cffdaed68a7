package connection

import (
	"context"
	"strconv"
	"sync/atomic"

	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc/metadata"

	"github.com/locksim/locksim/internal/engine/process"
)

// Client returns the process's client of one of its servers. It is made of clientv3's own parts, but
// shares fewer of them between calls.
func Client(p *process.Process, server int) *clientv3.Client {
	return process.Client(p, server, func() (*clientv3.Client, func()) {
		client, err := clientv3.New(Config(p, server))
		if err != nil {
			p.Fail(err)
			panic(err)
		}
		open, closing := context.WithCancel(context.Background())
		client.Lease = &separateLoops{client.Lease, client, open, closing}
		client.Watcher = &separateStreams{Watcher: client.Watcher}
		return client, func() { _ = client.Close() } // the code under test may have closed it already
	})
}

// separateLoops gives each KeepAlive loops of its own, which end with its context. Shared ones would wake
// three times a second for ever, which is most of the cost of a search, and their beat would pass from
// one round of a process to the next. In production the beat is down to chance.
type separateLoops struct {
	clientv3.Lease
	client  *clientv3.Client
	open    context.Context
	closing context.CancelFunc
}

func (s *separateLoops) KeepAlive(ctx context.Context, id clientv3.LeaseID) (<-chan *clientv3.LeaseKeepAliveResponse, error) {
	if s.open.Err() != nil {
		return s.Lease.KeepAlive(ctx, id) // for its error
	}
	loops := clientv3.NewLease(s.client)
	responses, err := loops.KeepAlive(ctx, id)
	go func() {
		select {
		case <-ctx.Done():
		case <-s.open.Done():
		}
		_ = loops.Close() // it never fails
	}()
	return responses, err
}

func (s *separateLoops) Close() error {
	s.closing()
	return s.Lease.Close()
}

const streamNumber = "locksim-stream"

// separateStreams gives each watch a stream of its own. On a shared one the client sends one watch and
// holds back the next, and which of two goroutines comes first is down to chance.
type separateStreams struct {
	clientv3.Watcher
	count atomic.Int64
}

func (s *separateStreams) Watch(ctx context.Context, key string, opts ...clientv3.OpOption) clientv3.WatchChan {
	if ctx.Err() != nil { // the client would decide at random whether to send it
		ended := make(chan clientv3.WatchResponse)
		close(ended)
		return ended
	}
	return s.Watcher.Watch(metadata.AppendToOutgoingContext(ctx, streamNumber, strconv.FormatInt(s.count.Add(1), 10)), key, opts...)
}
