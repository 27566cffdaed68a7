package redisd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/engine/wire"
)

// With CLIENT TRACKING, the server tells a client once when a key that it has read changes. The connection keeps the
// settings, and marks each request whose reads count. So the server keeps only the keys.

// tracking is a connection's part.
type tracking struct {
	on, optIn, optOut, noLoop bool
	excepted                  bool // CLIENT CACHING has made an exception of the next command or transaction
}

// set is CLIENT TRACKING.
func (t *tracking) set(args []string) error {
	*t = tracking{}
	for _, arg := range args {
		flag := map[string]*bool{"ON": &t.on, "OPTIN": &t.optIn, "OPTOUT": &t.optOut, "NOLOOP": &t.noLoop}[strings.ToUpper(arg)]
		if flag == nil {
			return fmt.Errorf("the Redis command CLIENT TRACKING %s is not simulated", quote(arg))
		}
		*flag = true
	}
	return nil
}

func (t *tracking) options() (o options) {
	if t.on && t.optIn == t.excepted {
		o |= tracksReads
	}
	if t.noLoop {
		o |= ignoresOwnWrites
	}
	return o
}

// track notes the keys that a command reads for the caller.
func (x *step) track(cmd *command, args wire.Command) {
	if x.options&tracksReads == 0 || !cmd.isRead() {
		return
	}
	c := x.session(x.caller)
	for _, key := range keysOf(args) {
		c.tracked = with(c.tracked, key, strings.Compare)
	}
	x.keep(c)
}

// invalidate tells those who have read the key, in whichever database.
func (x *step) invalidate(key string) {
	for _, c := range x.sessions {
		if !slices.Contains(c.tracked, key) {
			continue
		}
		c.tracked = without(c.tracked, key)
		if x.keep(c); c.id != x.caller || x.options&ignoresOwnWrites == 0 {
			x.sendInvalidation(c.id, bulksReply([]string{key}))
		}
	}
}

// invalidateAll is for a flush.
func (x *step) invalidateAll() {
	for _, c := range x.sessions {
		if len(c.tracked) > 0 {
			c.tracked = nil
			x.keep(c)
			x.sendInvalidation(c.id, nilReply)
		}
	}
}

func (x *step) sendInvalidation(to wire.Session, keys wire.Value) {
	x.invalidations = append(x.invalidations, wire.Reply{Session: to, Values: []wire.Value{arrayReply(bulkReply("invalidate"), keys)}, Push: true, Open: true})
}
