package redisd

import (
	"errors"
	"strings"

	"github.com/locksim/locksim/internal/engine/wire"
)

// command is a row of the table of what is simulated.
type command struct {
	arity int // the number of words, with the name; -n means at least n
	flags flags

	// At most one of these is set. A command that has neither is run by miniredis.
	own          func(*step, wire.Command) wire.Value
	subscription func(*step, wire.Command) []wire.Value

	// The rest is for commands that miniredis runs.
	keys  func(wire.Command) []string          // nil: the first argument
	kind  kind                                 // the type that its keys must have, if any
	ints  []int                                // the positions of integer arguments
	check func(*step, wire.Command) wire.Value // answers in miniredis's place where that would be wrong
}

type flags uint16

const (
	writes    flags = 1 << iota // a replica refuses it, and a read-only script may not call it
	grows                       // a server that is out of memory refuses it
	publishes                   // a read-only script may not call it either
	rewrites                    // success is a write to its keys, even if they stay as they were
	replaces                    // it writes new values, which have no expiry
	stores                      // it writes its first key only
	noScript
	unqueued // it runs at once inside MULTI
)

func commandTable() map[string]*command {
	const (
		adds    = writes | grows
		always  = adds | rewrites
		replace = always | replaces
	)
	rows := map[string]command{
		"PING": {arity: -1, keys: noKeys, check: checkPing},
		"ECHO": {arity: 2, keys: noKeys},
		"TIME": {arity: 1, own: (*step).time},
		"WAIT": {arity: 3, own: (*step).wait},

		"MULTI":   {arity: 1, flags: noScript | unqueued, own: (*step).multi},
		"EXEC":    {arity: 1, flags: noScript | unqueued, own: (*step).exec},
		"DISCARD": {arity: 1, flags: noScript | unqueued, own: (*step).discard},
		"WATCH":   {arity: -2, flags: noScript | unqueued, own: (*step).watch},
		"UNWATCH": {arity: 1, flags: noScript, own: (*step).unwatch},

		"EVAL EVAL_RO EVALSHA EVALSHA_RO": {arity: -3, flags: noScript, own: (*step).eval},
		"SCRIPT":                          {arity: -2, flags: noScript, own: (*step).script},

		"SUBSCRIBE PSUBSCRIBE":     {arity: -2, flags: noScript, subscription: (*step).subscribe},
		"UNSUBSCRIBE PUNSUBSCRIBE": {arity: -1, flags: noScript, subscription: (*step).unsubscribe},
		"PUBLISH":                  {arity: 3, flags: publishes, own: (*step).publish},

		"DEL UNLINK":       {arity: -2, flags: writes, own: (*step).del},
		"EXISTS TOUCH":     {arity: -2, own: (*step).exists},
		"TYPE":             {arity: 2, own: (*step).typeOf},
		"RENAME RENAMENX":  {arity: 3, flags: writes, own: (*step).rename},
		"KEYS":             {arity: 2, own: (*step).keys},
		"DBSIZE":           {arity: 1, own: (*step).dbsize},
		"FLUSHALL FLUSHDB": {arity: -1, flags: writes, own: (*step).flush},

		"EXPIRE PEXPIRE EXPIREAT PEXPIREAT": {arity: -3, flags: writes, own: (*step).expire},
		"TTL PTTL EXPIRETIME PEXPIRETIME":   {arity: 2, own: (*step).ttl},
		"PERSIST":                           {arity: 2, flags: writes, own: (*step).persist},

		"SET":           {arity: -3, flags: adds, own: (*step).set},
		"SETEX PSETEX":  {arity: 4, flags: adds, own: (*step).setex},
		"GETEX":         {arity: -2, flags: writes, own: (*step).getex},
		"DELEX":         {arity: -2, flags: writes, own: (*step).delex},
		"GETRANGE":      {arity: 4, own: (*step).getrange},
		"GET STRLEN":    {arity: 2, kind: kindString},
		"MGET":          {arity: -2, keys: allKeys},
		"SETNX":         {arity: 3, flags: adds},
		"GETSET":        {arity: 3, flags: replace, kind: kindString},
		"GETDEL":        {arity: 2, flags: writes, kind: kindString},
		"MSET":          {arity: -3, flags: replace, keys: pairedKeys, check: checkPairs(1)},
		"MSETNX":        {arity: -3, flags: adds, keys: pairedKeys, check: checkPairs(1)},
		"APPEND":        {arity: 3, flags: always, kind: kindString},
		"INCR DECR":     {arity: 2, flags: always, kind: kindString, check: checkCounter},
		"INCRBY DECRBY": {arity: 3, flags: always, kind: kindString, ints: []int{2}, check: checkCounter},

		"HGETALL HKEYS HVALS":  {arity: 2, own: (*step).listHash},
		"HSET HMSET":           {arity: -4, flags: always, kind: kindHash, check: checkPairs(2)},
		"HSETNX":               {arity: 4, flags: adds, kind: kindHash},
		"HINCRBY":              {arity: 4, flags: always, kind: kindHash, ints: []int{3}, check: checkHashCounter},
		"HDEL":                 {arity: -3, flags: writes, kind: kindHash},
		"HGET HEXISTS HSTRLEN": {arity: 3, kind: kindHash},
		"HMGET":                {arity: -3, kind: kindHash},
		"HLEN":                 {arity: 2, kind: kindHash},

		"LPUSH RPUSH LPUSHX RPUSHX": {arity: -3, flags: adds, kind: kindList},

		"LPOP RPOP":   {arity: -2, flags: writes, kind: kindList, check: checkListPop},
		"LLEN":        {arity: 2, kind: kindList},
		"LINDEX":      {arity: 3, kind: kindList, check: checkIndex},
		"LSET":        {arity: 4, flags: always, kind: kindList, check: checkIndex},
		"LRANGE":      {arity: 4, kind: kindList, ints: []int{2, 3}},
		"LTRIM":       {arity: 4, flags: writes | rewrites, kind: kindList, ints: []int{2, 3}},
		"LREM":        {arity: 4, flags: writes, kind: kindList, ints: []int{2}, check: checkRemove},
		"LINSERT":     {arity: 5, flags: adds, kind: kindList, check: checkInsert},
		"LPOS":        {arity: -3, kind: kindList, check: checkPosition},
		"RPOPLPUSH":   {arity: 3, flags: always, kind: kindList, keys: twoKeys, check: checkMove},
		"LMOVE":       {arity: 5, flags: always, kind: kindList, keys: twoKeys, check: checkMove},
		"BLPOP BRPOP": {arity: -3, flags: writes, own: (*step).blockingPop},
		"BRPOPLPUSH":  {arity: 4, flags: adds, own: (*step).blockingMove},
		"BLMOVE":      {arity: 6, flags: adds, own: (*step).blockingMove},

		"SADD":                {arity: -3, flags: adds, kind: kindSet},
		"SREM":                {arity: -3, flags: writes, kind: kindSet},
		"SCARD SMEMBERS":      {arity: 2, kind: kindSet},
		"SISMEMBER":           {arity: 3, kind: kindSet},
		"SMISMEMBER":          {arity: -3, kind: kindSet},
		"SMOVE":               {arity: 4, flags: writes, kind: kindSet, keys: twoKeys, check: checkSetMove},
		"SDIFF SINTER SUNION": {arity: -2, kind: kindSet, keys: allKeys},

		"ZADD":              {arity: -4, flags: adds, kind: kindZSet, check: checkAdd},
		"ZINCRBY":           {arity: 4, flags: adds, kind: kindZSet, check: checkAdd},
		"ZREM":              {arity: -3, flags: writes, kind: kindZSet},
		"ZCARD":             {arity: 2, kind: kindZSet},
		"ZSCORE":            {arity: 3, kind: kindZSet},
		"ZMSCORE":           {arity: -3, kind: kindZSet},
		"ZRANK ZREVRANK":    {arity: -3, kind: kindZSet, check: checkRank},
		"ZCOUNT":            {arity: 4, kind: kindZSet, check: checkRange},
		"ZREMRANGEBYSCORE":  {arity: 4, flags: writes, kind: kindZSet, check: checkRange},
		"ZREMRANGEBYRANK":   {arity: 4, flags: writes, kind: kindZSet, ints: []int{2, 3}},
		"ZPOPMIN ZPOPMAX":   {arity: -2, flags: writes, kind: kindZSet, check: checkSortedPop},
		"BZPOPMIN BZPOPMAX": {arity: -3, flags: writes, own: (*step).blockingPop},

		"ZRANGE ZREVRANGE ZRANGEBYSCORE ZREVRANGEBYSCORE": {arity: -4, kind: kindZSet, check: checkRange},

		"ZINTERSTORE ZUNIONSTORE": {arity: -4, flags: replace | stores, keys: countedKeys, check: checkStore},
	}
	table := map[string]*command{}
	for names, row := range rows {
		for name := range strings.FieldsSeq(names) {
			table[name] = &row
		}
	}
	return table
}

func noKeys(wire.Command) []string { return nil }

func twoKeys(args wire.Command) []string { return args[1:3] }

func allKeys(args wire.Command) []string { return args[1:] }

func pairedKeys(args wire.Command) (keys []string) {
	for i := 1; i < len(args); i += 2 {
		keys = append(keys, args[i])
	}
	return keys
}

// countedKeys returns a destination and its sources, whose count has passed checkStore.
func countedKeys(args wire.Command) []string {
	n, _ := parseInt(args[2])
	return append([]string{args[1]}, args[3:3+n]...)
}

func (c *command) accepts(args wire.Command) bool {
	return len(args) == c.arity || c.arity < 0 && len(args) >= -c.arity
}

func (c *command) isRead() bool { return c.flags&(writes|noScript) == 0 }

// lookup returns nil, and fails the step, for a command that is not simulated.
func (x *step) lookup(args wire.Command) *command {
	if len(args) == 0 {
		x.fail(errors.New("an empty Redis command is not simulated"))
		return nil
	}
	cmd := x.host.commands[args[0]]
	if cmd == nil {
		x.refuse(quote(args[0]))
	}
	return cmd
}

// run runs a command that has the right number of arguments.
func (x *step) run(cmd *command, args wire.Command) wire.Value {
	x.track(cmd, args)
	if cmd.own != nil {
		return cmd.own(x, args)
	}
	return x.delegate(cmd, args)
}
