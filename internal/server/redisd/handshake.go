package redisd

import (
	"strconv"
	"strings"

	"github.com/locksim/locksim/internal/engine/wire"
)

// answerLocally replies to the commands that set a connection up. They touch no
// data, so making steps of them would only multiply the schedules. It may rewrite a command in place.
func (c *connection) answerLocally(cmd wire.Command) (wire.Value, bool) {
	word := ""
	if len(cmd) > 1 {
		word = cmd[1]
	}
	if c.preloaded != nil && len(cmd) > 1 {
		if reply, ok := c.preloaded.answer(cmd); ok && !c.multi {
			return reply, true
		}
	}
	if c.multi {
		return wire.Value{}, false
	}
	switch cmd[0] {
	case "HELLO":
		if word == "2" {
			return arrayReply(), true
		}
		// As an old server would, so that the client falls back to RESP2.
		return errorReply("ERR unknown command 'HELLO'"), true
	case "AUTH", "QUIT":
		return okReply, true
	case "CLIENT":
		return okReply, strings.EqualFold(word, "SETINFO") || strings.EqualFold(word, "SETNAME")
	case "SELECT":
		db, err := strconv.Atoi(word)
		if err != nil || db < 0 || db > 15 {
			return errorReply("ERR DB index is out of range"), true
		}
		c.db = db
		return okReply, true
	case "PING": // a subscriber's health check
		return bulksReply([]string{"pong", word}), c.subscribed
	}
	return wire.Value{}, false
}
