package redisd

import (
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/locksim/locksim/internal/engine/wire"
)

// A Sentinel or Cluster client first asks which servers there are. The connection answers that itself, with no step:
// the primary is always the one simulated server, which after a failover has its replica's data.

const (
	sentinelPort = "26379"
	// nodePort is the port that a Cluster client is told to use, by which its connections are known from others.
	nodePort = "16379"
	slots    = 16384
)

// answerTopology is answerLocally for those questions. Word is the command's first argument, in capitals.
func (c *connection) answerTopology(cmd wire.Command, word string) (wire.Value, bool) {
	switch question := cmd[0] + " " + word; {
	case question == "SENTINEL GET-MASTER-ADDR-BY-NAME":
		return bulksReply([]string{hostOf(c.server), "0"}), true
	case question == "SENTINEL SENTINELS", question == "SENTINEL REPLICAS", question == "SENTINEL SLAVES":
		return arrayReply(), true
	case cmd[0] == "CLUSTER" && c.detectsCluster:
		return errorReply("ERR This instance has cluster support disabled"), true
	case question == "CLUSTER SHARDS": // as Redis 6 answers, so that the client asks for the slots
		return errorReply("ERR Unknown subcommand or wrong number of arguments for 'SHARDS'. Try CLUSTER HELP."), true
	case question == "CLUSTER SLOTS":
		node := arrayReply(bulkReply(hostOf(c.server)), wire.Value{Kind: wire.Integer, Text: nodePort}, bulkReply(strings.Repeat("0", 40)))
		return arrayReply(arrayReply(intReply(0), intReply(slots-1), node)), true
	case question == "COMMAND ":
		return commandInfo(c.host.commands), true
	case question == "READONLY ", question == "READWRITE ":
		return okReply, true
	}
	return wire.Value{}, false
}

// sentinelChannel is the one on which a Sentinel announces a new primary. Nothing is ever sent on it,
// since a failover drops every connection and keeps the address.
const sentinelChannel = "+switch-master"

// subscribeToSentinel confirms each channel, as a Sentinel would.
func (c *connection) subscribeToSentinel(cmd wire.Command) (b []byte) {
	c.subscribed, c.toSentinel = true, true
	for i, channel := range cmd[1:] {
		b = AppendRESP(b, arrayReply(bulkReply("subscribe"), bulkReply(channel), intReply(int64(i+1))))
	}
	return b
}

// endHealthCheck ends the goroutine with which go-redis pings its Sentinel every 3 s, if that is the caller. The
// Sentinel always answers, so the pings can change nothing, but days of them would take most of a check's time.
// go-redis defers the unlocking of the mutex that this goroutine holds.
func endHealthCheck() {
	var callers [32]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers[:])])
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); strings.Contains(frame.Function, "redis") && strings.Contains(frame.Function, ".(*channel).initHealthCheck") {
			runtime.Goexit()
		}
	}
}

// commandInfo is the answer to COMMAND, with what a client needs to choose a node: whether a command only reads.
func commandInfo(table map[string]*command) wire.Value {
	all := arrayReply()
	for _, name := range slices.Sorted(maps.Keys(table)) {
		cmd, flags := table[name], arrayReply()
		firstKey := int64(min(1, len(keysOf(wire.Command{name, "key", "0"}))))
		if cmd.flags&writes != 0 {
			flags.Items = append(flags.Items, statusReply("write"))
		} else if cmd.isRead() && firstKey > 0 {
			flags.Items = append(flags.Items, statusReply("readonly"))
		}
		all.Items = append(all.Items, arrayReply(bulkReply(strings.ToLower(name)), intReply(int64(cmd.arity)), flags, intReply(firstKey), intReply(firstKey), intReply(firstKey)))
	}
	return all
}

var errCrossSlot = errorReply("CROSSSLOT Keys in request don't hash to the same slot")

// crossesSlots reports whether a node of a cluster would refuse the command. EXEC stands for all that are queued.
func crossesSlots(c session, args wire.Command) bool {
	keys := keysOf(args)
	if args[0] == "EXEC" {
		for _, q := range c.queue {
			keys = slices.Concat(keys, keysOf(q.args))
		}
	}
	return slices.ContainsFunc(keys, func(key string) bool { return slotOf(key) != slotOf(keys[0]) })
}

// slotOf is the CRC-16/XMODEM of the key, or of the part of it in braces.
func slotOf(key string) uint16 {
	if _, rest, ok := strings.Cut(key, "{"); ok {
		if tag, _, ok := strings.Cut(rest, "}"); ok && tag != "" {
			key = tag
		}
	}
	var sum uint16
	for _, c := range []byte(key) {
		sum ^= uint16(c) << 8
		for range 8 {
			sum = sum<<1 ^ sum>>15*0x1021
		}
	}
	return sum % slots
}

// keysOf lists the keys that a command names. It must have the right number of arguments.
func keysOf(args wire.Command) []string {
	counted := func() []string {
		n, err := strconv.Atoi(args[2])
		if err != nil || n < 0 || n > len(args)-3 {
			return nil
		}
		return args[3 : 3+n]
	}
	switch args[0] {
	case "PING", "ECHO", "TIME", "WAIT", "MULTI", "EXEC", "DISCARD", "UNWATCH", "SCRIPT", "KEYS", "DBSIZE", "FLUSHALL", "FLUSHDB",
		"PUBLISH", "SUBSCRIBE", "PSUBSCRIBE", "UNSUBSCRIBE", "PUNSUBSCRIBE":
		return nil
	case "DEL", "UNLINK", "EXISTS", "TOUCH", "WATCH", "MGET", "SDIFF", "SINTER", "SUNION":
		return allKeys(args)
	case "MSET", "MSETNX":
		return pairedKeys(args)
	case "RENAME", "RENAMENX", "RPOPLPUSH", "LMOVE", "BRPOPLPUSH", "BLMOVE", "SMOVE":
		return twoKeys(args)
	case "BLPOP", "BRPOP", "BZPOPMIN", "BZPOPMAX":
		return args[1 : len(args)-1]
	case "EVAL", "EVAL_RO", "EVALSHA", "EVALSHA_RO":
		return counted()
	case "ZINTERSTORE", "ZUNIONSTORE":
		return append([]string{args[1]}, counted()...)
	}
	return args[1:2]
}
