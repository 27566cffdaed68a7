// Package etcdd is a simulated etcd cluster, as its clients see it: one store of keys with their
// revisions, leases and watches.
package etcdd

import (
	"errors"
	"fmt"
	"slices"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"

	"github.com/locksim/locksim/internal/engine/key"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/sim/simetcd/internal/message"
)

// Service is the kind of server.
type Service struct{}

// Name implements wire.Service.
func (Service) Name() string { return "etcd" }

// Start implements wire.Service.
func (Service) Start(time.Time) (wire.Server, error) { return &server{}, nil }

// server is never changed once Apply has returned it.
type server struct {
	log       []record // every change, in order: a read or a watch may go back to any revision
	compacted int64
	leases    []lease // by process and id
	granted   []int64 // by series: how many lease ids have been given out
	watches   []watch // by session
}

func (s *server) clone() *server {
	return &server{slices.Clip(s.log), s.compacted, slices.Clone(s.leases), slices.Clone(s.granted), slices.Clone(s.watches)}
}

func (s *server) Key() string {
	var b key.Builder
	key.Ints(&b, len(s.log), len(s.leases), len(s.granted), len(s.watches))
	b.Int64(s.compacted)
	for _, r := range s.log {
		b.String(r.key)
		b.String(r.value)
		key.Ints(&b, r.created, r.modified, r.version, r.lease)
	}
	for _, l := range s.leases {
		key.Ints(&b, int64(l.process), l.id, l.seconds, int64(l.left))
	}
	key.Ints(&b, s.granted...)
	for _, w := range s.watches {
		w.session.AddTo(&b)
		b.String(w.keys.from)
		b.String(w.keys.to)
		b.Int64(w.start)
		b.Bools(w.noPuts, w.noDeletes, w.previous, w.ended)
	}
	return string(b)
}

func (s *server) Apply(in wire.Input) (wire.Outcome, error) {
	next := s.clone()
	var replies []wire.Reply
	switch in.Op {
	case wire.Run:
		var err error
		if replies, err = next.run(in.Request); err != nil {
			return wire.Outcome{}, err
		}
	case wire.Close, wire.Kill:
		next.watches = slices.DeleteFunc(next.watches, func(w watch) bool { return w.session == in.Request.Session })
	case wire.Elapse:
		next.elapse(in.Duration)
	default:
		return wire.Outcome{}, fmt.Errorf("the simulated etcd does not take input %d", in.Op)
	}
	replies = append(replies, next.notify(s.revision())...)
	return wire.Outcome{Next: next, Replies: replies, Wrote: len(next.log) > len(s.log)}, nil
}

// unsupported is an error of the simulation. Any other error of a request is etcd's answer to it.
type unsupported string

func (u unsupported) Error() string { return string(u) }

// maxRequestBytes is the default of etcd's --max-request-bytes.
const maxRequestBytes = 3 << 19

func (s *server) run(r wire.Request) ([]wire.Reply, error) {
	cmd := r.Commands[0]
	call := message.CallOf(cmd)
	switch call.Method {
	case message.Watch:
		return s.watch(r.Session, message.Request[pb.WatchCreateRequest](cmd)), nil
	case message.Progress:
		return []wire.Reply{s.progress(r.Session)}, nil
	}
	header := &pb.ResponseHeader{}
	response, err := s.answer(call.Method, r, header)
	if _, ok := errors.AsType[unsupported](err); ok {
		return nil, err
	} else if err != nil {
		return []wire.Reply{{Session: r.Session, Values: []wire.Value{message.Failure(err)}}}, nil
	}
	if header.Revision = s.revision(); call.Unread {
		header.Revision = 0
	}
	return []wire.Reply{{Session: r.Session, Values: []wire.Value{message.Value(call.Method, response)}}}, nil
}

// answer changes nothing if it fails. The response holds header, for the caller to fill in.
func (s *server) answer(method message.Method, r wire.Request, header *pb.ResponseHeader) (message.Proto, error) {
	cmd := r.Commands[0]
	if size(cmd) > maxRequestBytes && method != message.Get {
		return nil, rpctypes.ErrGRPCRequestTooLarge
	}
	switch method {
	case message.Get:
		return alone(s, header, message.Request[pb.RangeRequest](cmd), validateGet, s.checkGet, change.get)
	case message.Put:
		return alone(s, header, message.Request[pb.PutRequest](cmd), validatePut, s.checkPut, change.put)
	case message.Delete:
		return alone(s, header, message.Request[pb.DeleteRangeRequest](cmd), validateDelete, nil, change.delete)
	case message.Txn:
		return alone(s, header, message.Request[pb.TxnRequest](cmd), validateTxn, s.checkTxn, change.txn)
	case message.Compact:
		return &pb.CompactionResponse{Header: header}, s.compact(message.Request[pb.CompactionRequest](cmd).Revision)
	case message.Grant:
		return s.grant(r.Session.Process, message.CallOf(cmd).Series, message.Request[pb.LeaseGrantRequest](cmd), header)
	case message.Revoke:
		return &pb.LeaseRevokeResponse{Header: header}, s.revoke(message.Request[pb.LeaseRevokeRequest](cmd).ID)
	case message.KeepAlive:
		return s.keepAlive(message.Request[pb.LeaseKeepAliveRequest](cmd).ID, header), nil
	case message.TimeToLive:
		return s.timeToLive(message.Request[pb.LeaseTimeToLiveRequest](cmd), header), nil
	case message.Leases:
		return s.listLeases(header), nil
	}
	return nil, unsupported("the simulated etcd does not know the request " + method)
}

// alone runs a request on keys as a change of its own. Validate judges the request by itself, and check,
// if there is one, against the store.
func alone[Q, R message.Proto](s *server, header *pb.ResponseHeader, request Q, validate, check func(Q) error,
	run func(change, Q, *pb.ResponseHeader) R) (message.Proto, error) {
	if err := validate(request); err != nil {
		return nil, err
	}
	if check != nil {
		if err := check(request); err != nil {
			return nil, err
		}
	}
	return run(s.begin(), request, header), nil
}

func size(cmd wire.Command) (bytes int) {
	for _, word := range cmd {
		bytes += len(word)
	}
	return bytes
}

func (s *server) Sessions() []wire.SessionState {
	sessions := make([]wire.SessionState, len(s.watches))
	for i, w := range s.watches {
		sessions[i].Session = w.session
	}
	return sessions
}

// Actions has none. A cluster loses no write that it has acknowledged, and its leases run on a clock that does not jump.
func (*server) Actions() []wire.Action { return nil }

// ActionsFor offers to refuse a request that takes space, as a cluster does whose database has outgrown its quota.
func (s *server) ActionsFor(r wire.Request) []wire.Action {
	if !takesSpace(r.Commands[0]) {
		return nil
	}
	return []wire.Action{wire.Refusal(s, r, message.Failure(rpctypes.ErrGRPCNoSpace))}
}

// takesSpace is true of a transaction with a put in either branch, whichever it would take.
func takesSpace(cmd wire.Command) bool {
	method := message.CallOf(cmd).Method
	if method != message.Txn {
		return method == message.Put || method == message.Grant
	}
	txn := message.Request[pb.TxnRequest](cmd)
	return slices.ContainsFunc(slices.Concat(txn.Success, txn.Failure), func(op *pb.RequestOp) bool { return op.GetRequestPut() != nil })
}

func (*server) Verb(r wire.Request) string { return r.Commands[0][0] }
