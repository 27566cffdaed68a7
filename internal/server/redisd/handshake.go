package redisd

import (
	"errors"
	"strconv"
	"strings"

	"github.com/locksim/locksim/internal/engine/wire"
)

// answerLocally replies to the commands that set a connection up. They touch no data, so making steps of them would
// only multiply the schedules. It may rewrite a command in place. Pipelined says that more commands were sent with it.
func (c *connection) answerLocally(cmd wire.Command, pipelined bool) (reply wire.Value, local bool, err error) {
	word := ""
	if len(cmd) > 1 {
		word = cmd[1]
	}
	if c.preloaded != nil && len(cmd) > 1 {
		if reply, ok := c.preloaded.answer(cmd); ok && !c.multi {
			return reply, true, nil
		}
	}
	if c.multi {
		return wire.Value{}, false, nil
	}
	switch cmd[0] {
	case "HELLO":
		return c.hello(word, pipelined), true, nil
	case "AUTH", "QUIT":
		return okReply, true, nil
	case "CLIENT":
		local, err = c.configure(strings.ToUpper(word), cmd[min(2, len(cmd)):])
		return okReply, local, err
	case "SELECT":
		return c.selectDB(word), true, nil
	case "PING": // a subscriber's health check
		if c.toSentinel {
			endHealthCheck()
		}
		return bulksReply([]string{"pong", word}), c.subscribed && c.resp3 == nil, nil
	case "SENTINEL", "CLUSTER", "COMMAND", "READONLY", "READWRITE":
		reply, local = c.answerTopology(cmd, strings.ToUpper(word))
	}
	return reply, local, nil
}

// hello tells two kinds of client apart. One that waits for the answer, as go-redis does, can do without RESP3, and is
// answered as by an old server. One that sends further commands with it, as rueidis and valkey-go do, counts on RESP3.
func (c *connection) hello(version string, pipelined bool) wire.Value {
	c.detectsCluster = pipelined
	switch {
	case version == "2":
		return arrayReply()
	case version == "3" && pipelined && c.waiting == 0:
		c.resp3 = new(resp3)
		return greeting
	}
	return errorReply("ERR unknown command 'HELLO'")
}

// configure is CLIENT, and reports whether it knows the subcommand.
func (c *connection) configure(subcommand string, args []string) (bool, error) {
	switch subcommand {
	case "SETINFO", "SETNAME", "NO-TOUCH", "NO-EVICT":
	case "TRACKING":
		if c.resp3 == nil {
			return false, errors.New("the Redis command CLIENT TRACKING is simulated only for rueidis and valkey-go, in RESP3")
		}
		return true, c.tracking.set(args)
	case "CACHING":
		c.tracking.excepted = c.tracking.optIn || c.tracking.optOut
	default:
		return false, nil
	}
	return true, nil
}

func (c *connection) selectDB(word string) wire.Value {
	db, err := strconv.Atoi(word)
	switch {
	case c.inCluster && db != 0:
		return errorReply("ERR SELECT is not allowed in cluster mode")
	case err != nil || db < 0 || db > 15:
		return errorReply("ERR DB index is out of range")
	}
	c.db = db
	return okReply
}
