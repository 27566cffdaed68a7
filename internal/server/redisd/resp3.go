package redisd

import (
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/engine/wire"
)

// The server's values are those of RESP2. RESP3 has more types, and which one a reply has follows from its command.
const (
	mapKind    wire.Kind = '%'
	setKind    wire.Kind = '~'
	pushKind   wire.Kind = '>'
	doubleKind wire.Kind = ','
)

// resp3 is a connection's memory of the commands whose replies it has yet to encode.
type resp3 struct {
	requests [][]wire.Command
	queued   []wire.Command // since MULTI
}

// greeting is the answer to HELLO 3.
var greeting = wire.Value{Kind: mapKind, Items: []wire.Value{
	bulkReply("server"), bulkReply("redis"), bulkReply("version"), bulkReply("8.0.0"), bulkReply("proto"), intReply(3),
	bulkReply("id"), intReply(1), bulkReply("mode"), bulkReply("standalone"), bulkReply("role"), bulkReply("master"),
}}

// expect notes a command, which may have joined the last request.
func (r *resp3) expect(cmd wire.Command, joined bool) {
	if !joined {
		r.requests = append(r.requests, nil)
	}
	last := &r.requests[len(r.requests)-1]
	*last = append(*last, cmd)
}

func (r *resp3) encode(b []byte, reply *wire.Reply) []byte {
	var commands []wire.Command
	if !reply.Push {
		commands, r.requests = r.requests[0], r.requests[1:]
	}
	for i, v := range reply.Values {
		if reply.Push {
			v.Kind = pushKind
		} else {
			v = r.answer(commands[min(i, len(commands)-1)], v) // a subscription has a value for each channel
		}
		b = appendRESP3(b, v)
	}
	return b
}

// answer is retype for a command that may be part of a transaction.
func (r *resp3) answer(cmd wire.Command, v wire.Value) wire.Value {
	switch {
	case cmd[0] == "MULTI" && !failed(v):
		r.queued = nil
	case v.Kind == wire.Status && v.Text == "QUEUED":
		r.queued = append(r.queued, cmd)
	case cmd[0] == "EXEC" && len(v.Items) == len(r.queued):
		v.Items = slices.Clone(v.Items)
		for i, queued := range r.queued {
			v.Items[i] = retype(queued, v.Items[i])
		}
	}
	return retype(cmd, v)
}

// retype gives the reply to a command its types in RESP3.
func retype(cmd wire.Command, v wire.Value) wire.Value {
	switch cmd[0] {
	case "ZSCORE", "ZINCRBY", "ZADD":
		return double(v)
	}
	if v.Kind != wire.Array {
		return v
	}
	switch cmd[0] {
	case "HGETALL":
		v.Kind = mapKind
	case "SMEMBERS", "SDIFF", "SINTER", "SUNION":
		v.Kind = setKind
	case "SUBSCRIBE", "PSUBSCRIBE", "UNSUBSCRIBE", "PUNSUBSCRIBE":
		v.Kind = pushKind
	case "ZMSCORE":
		v.Items = slices.Clone(v.Items)
		for i, score := range v.Items {
			v.Items[i] = double(score)
		}
	case "BZPOPMIN", "BZPOPMAX":
		return arrayReply(v.Items[0], v.Items[1], double(v.Items[2]))
	case "ZPOPMIN", "ZPOPMAX":
		if v = scoredPairs(v); len(cmd) == 2 && len(v.Items) == 1 {
			return v.Items[0]
		}
	case "ZRANGE", "ZREVRANGE", "ZRANGEBYSCORE", "ZREVRANGEBYSCORE":
		if slices.ContainsFunc(cmd[4:], func(option string) bool { return strings.EqualFold(option, "WITHSCORES") }) {
			return scoredPairs(v)
		}
	}
	return v
}

func double(v wire.Value) wire.Value {
	if v.Kind == wire.Bulk {
		v.Kind = doubleKind
	}
	return v
}

func scoredPairs(flat wire.Value) wire.Value {
	pairs := arrayReply()
	for pair := range slices.Chunk(flat.Items, 2) {
		pairs.Items = append(pairs.Items, arrayReply(pair[0], double(pair[1])))
	}
	return pairs
}

func appendRESP3(b []byte, v wire.Value) []byte {
	switch v.Kind {
	case wire.Nil, wire.NilArray:
		return append(b, "_\r\n"...)
	case mapKind:
		b = appendLength(b, v.Kind, len(v.Items)/2)
	case wire.Array, setKind, pushKind:
		b = appendLength(b, v.Kind, len(v.Items))
	default:
		return AppendRESP(b, v)
	}
	for _, item := range v.Items {
		b = appendRESP3(b, item)
	}
	return b
}
