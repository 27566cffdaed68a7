package redisd

import (
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/engine/wire"
)

// The commands in this file act on keys whatever they hold, so they need no help from miniredis.

// del is DEL or UNLINK.
func (x *step) del(args wire.Command) wire.Value {
	before := len(x.data)
	for _, key := range args[1:] {
		x.remove(name{x.db, key})
	}
	return intReply(int64(before - len(x.data)))
}

// exists is EXISTS or TOUCH.
func (x *step) exists(args wire.Command) wire.Value {
	var n int64
	for _, key := range args[1:] {
		if x.get(key).value != nil {
			n++
		}
	}
	return intReply(n)
}

func (x *step) typeOf(args wire.Command) wire.Value {
	if v := x.get(args[1]).value; v != nil {
		return statusReply(string(v.kind))
	}
	return statusReply("none")
}

// rename is RENAME or RENAMENX.
func (x *step) rename(args wire.Command) wire.Value {
	from, to := x.get(args[1]), x.get(args[2])
	nx := args[0] == "RENAMENX"
	switch {
	case from.value == nil:
		return errorReply("ERR no such key")
	case nx && to.value != nil:
		return intReply(0)
	case from.name != to.name:
		x.remove(from.name)
		x.put(record{to.name, from.value, from.life})
	}
	if nx {
		return intReply(1)
	}
	return okReply
}

func (x *step) matchingKeys(pattern string) (keys []string) {
	for _, r := range x.data {
		if r.db == x.db && x.matches(pattern, r.key) {
			keys = append(keys, r.key)
		}
	}
	return keys
}

func (x *step) keys(args wire.Command) wire.Value { return bulksReply(x.matchingKeys(args[1])) }

func (x *step) dbsize(wire.Command) wire.Value { return intReply(int64(len(x.matchingKeys("*")))) }

// flush is FLUSHALL or FLUSHDB.
func (x *step) flush(args wire.Command) wire.Value {
	if len(args) > 2 || len(args) == 2 && !strings.EqualFold(args[1], "SYNC") && !strings.EqualFold(args[1], "ASYNC") {
		return errSyntax
	}
	x.invalidateAll()
	for _, r := range slices.Clone(x.data) {
		if r.db == x.db || args[0] == "FLUSHALL" {
			x.remove(r.name)
		}
	}
	return okReply
}
