// Package wire is what simulated processes and simulated servers say to each other.
package wire

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/locksim/locksim/internal/engine/key"
)

// Session names one connection for as long as it has a request in flight or the server keeps
// something for it. After that the number is free for another connection.
type Session struct {
	Process, Round, Number int
}

// AddTo adds the session to a key.
func (s Session) AddTo(b *key.Builder) { key.Ints(b, s.Process, s.Round, s.Number) }

// Compare orders sessions.
func (s Session) Compare(other Session) int {
	return cmp.Or(cmp.Compare(s.Process, other.Process), cmp.Compare(s.Round, other.Round), cmp.Compare(s.Number, other.Number))
}

// Command is an operation and its arguments, which only the server and its client understand. Text
// from the code under test must stay plain text in it, so that random values can be recognised.
type Command []string

// Request is what a server runs in one step: one command, or several that nothing can come between.
type Request struct {
	Session  Session
	DB       int   // the part of the server that the connection has selected, if it has several
	Options  uint8 // further settings of the connection, which only the server and its client understand
	Commands []Command
}

// Reply is what a server sends to one session. Every request gets exactly one Reply that is not a
// Push, at once or when it stops waiting, unless its session is closed or reset first.
type Reply struct {
	Session Session
	Values  []Value
	Push    bool // a message of a stream, which answers no request
	Open    bool // the server still keeps something for the session: a WATCH, a transaction
	Reset   bool // the server dropped the connection, after the Values if there are any
}

var word = regexp.MustCompile(`[A-Za-z_]+`)

// FirstWord is that of the request's last command, in capitals. It suits most servers as their Verb.
func FirstWord(r Request) string {
	return strings.ToUpper(word.FindString(r.Commands[len(r.Commands)-1][0]))
}
