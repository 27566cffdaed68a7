package redisd

import (
	"fmt"
	"slices"

	"github.com/locksim/locksim/internal/engine/wire"
)

// Every state holds its own copy of a value that changed, so values have to stay small.
const (
	maxItems = 2000
	maxBytes = 1 << 20
)

// delegate has miniredis run a command on the values of its keys, and stores what it made of them.
func (x *step) delegate(cmd *command, args wire.Command) wire.Value {
	for _, i := range cmd.ints {
		if _, ok := parseInt(args[i]); !ok {
			return errNotInteger
		}
	}
	if cmd.check != nil {
		if answer := cmd.check(x, args); answer.Kind != 0 {
			return answer
		}
	}
	var keys []string
	if cmd.keys != nil {
		keys = cmd.keys(args)
	} else {
		keys = args[1:2]
	}
	backend := x.host.backend()
	backend.trim()
	for _, key := range keys {
		v := x.get(key).value
		if cmd.kind != "" && v.isNot(cmd.kind) {
			return errWrongType
		}
		backend.load(key, v)
	}
	reply, err := backend.run(args)
	if err != nil {
		return x.fail(err)
	}
	if cmd.flags&writes == 0 {
		return reply
	}
	if failed(reply) {
		backend.clear() // it may have stopped halfway, where Redis changes nothing
		return reply
	}
	if cmd.flags&stores != 0 {
		keys = keys[:1]
	}
	for _, key := range keys {
		x.collect(cmd, args, key)
	}
	return reply
}

// collect takes over what a successful command left in a key.
func (x *step) collect(cmd *command, args wire.Command, key string) {
	r := x.get(key)
	v, err := x.host.backend().read(key, r.value, args)
	switch {
	case err != nil:
		x.fail(err)
	case v != nil && (len(v.items) > maxItems || len(v.text) > maxBytes):
		x.fail(fmt.Errorf("%s makes the Redis key %s too large to simulate", args[0], quote(key)))
	case v != r.value || cmd.flags&rewrites != 0:
		if cmd.flags&replaces != 0 {
			r.life = lifetime{}
		}
		r.value = v
		x.put(r)
	}
}

// listHash is HGETALL, HKEYS or HVALS. Redis lists a small hash oldest field first, which code can
// come to rely on; miniredis sorts it.
func (x *step) listHash(args wire.Command) wire.Value {
	v := x.get(args[1]).value
	if v.isNot(kindHash) {
		return errWrongType
	}
	var words []string
	if v != nil {
		for pair := range slices.Chunk(v.items, 2) {
			if args[0] != "HVALS" {
				words = append(words, pair[0])
			}
			if args[0] != "HKEYS" {
				words = append(words, pair[1])
			}
		}
	}
	return bulksReply(words)
}
