package redisd

import (
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/engine/wire"
)

// sortArguments sorts the arguments of a command whose effect does not depend on their order. Code often takes them
// from a map, as go-redis does for HSet(ctx, key, map), and would otherwise send another command in each run.
// Of two values for one field or key, the later one stays later, and so still wins.
func sortArguments(cmd wire.Command) {
	var first int
	size, sortBy := 1, 0
	switch cmd[0] {
	case "DEL", "UNLINK", "EXISTS", "TOUCH", "WATCH", "SINTER", "SUNION":
		first = 1
	case "SADD", "SREM", "HDEL", "ZREM":
		first = 2
	case "MSET", "MSETNX":
		first, size = 1, 2
	case "HSET", "HMSET":
		first, size = 2, 2
	case "ZADD":
		first, size, sortBy = 2, 2, 1
		for first < len(cmd) && slices.Contains(optionWords, strings.ToUpper(cmd[first])) {
			first++
		}
	default:
		return
	}
	if count := len(cmd) - first; count <= size || count%size != 0 {
		return
	}
	groups := slices.SortedStableFunc(slices.Chunk(cmd[first:], size), func(a, b wire.Command) int {
		return strings.Compare(a[sortBy], b[sortBy])
	})
	copy(cmd[first:], slices.Concat(groups...))
}
