package wire

import "time"

// Service is a kind of simulated server. A scenario lists those that it has.
type Service interface {
	// Name is what stories and schedules call the server: lower-case letters. The SQL database is "db".
	Name() string
	// Start returns its first state.
	Start(now time.Time) (Server, error)
}

// Server is one immutable state of a simulated server. The search keeps many of them, and
// remembers what Apply returned, so Apply must be a function of the state and the input alone.
// Servers that descend from one start are used by one goroutine at a time.
type Server interface {
	// Key is equal for two states exactly when they behave alike from here on. Deadlines count
	// from the present, so that states that differ only in when they arose share a key.
	Key() string
	// Apply returns what the input does. An error means that it cannot be simulated faithfully,
	// and ends the check whatever the client would have made of it.
	Apply(Input) (Outcome, error)
	// Timer is how long until something happens unprompted (a key expires, a wait times out),
	// or 0 for never. A server with no timer and no Recover action is not told that time passes.
	Timer() time.Duration
	// Sessions lists, in a fixed order, the sessions for which the server keeps something.
	Sessions() []SessionState
	// Actions lists, in a fixed order, what the server may do of its own accord.
	Actions() []Action
	// ActionsFor lists, in a fixed order, what the server may do with a request other than run it.
	ActionsFor(Request) []Action
	// Entries lists the committed records, and the locks that sessions hold, in a fixed order.
	Entries() []Entry
	// Describe and DescribeReply give the one-line text for a story.
	Describe(Request) string
	DescribeReply(Reply) string
	// Verb is the one word by which a saved schedule names the request. It must stay the same when
	// the code under test changes its values, and in every release.
	Verb(Request) string
}

// Aging is a Server that may hold past times, which it counts from the present.
type Aging interface {
	// Ages reports whether it must be given Elapse even with no Timer.
	Ages() bool
}

// Op is a kind of Input.
type Op uint8

// The four inputs.
const (
	Run    Op = iota // run Request, whose session is not waiting
	Close            // the client closed Request.Session, which the server may notice only later
	Kill             // the connection was dropped: the server ends Request.Session at once, and sends it nothing more
	Elapse           // Duration passes: no more than Timer, unless that is 0
)

// Input is one thing that happens to a server.
type Input struct {
	Op       Op
	Request  Request
	Duration time.Duration
	// Now is the server's clock; for Elapse, at its end. Within one instant it moves on by a microsecond
	// after each outcome that depends on it.
	Now time.Time
}

// Outcome is the result of an Input or an Action.
type Outcome struct {
	Next      Server
	Replies   []Reply // to any session, in the order in which they are sent
	ReadClock bool    // the outcome depends on the time; if not, it is reused at other times
	// Relative says that the outcome was seen to depend only on how much time has passed, and on how far the
	// clock has moved within the instant. The search may then take schedules that differ only in their clocks for one.
	Relative bool
	Wrote    bool // data changed
	Rollback Rollback
}

// Rollback tells a scenario that a server may lose the writes that come after some moment.
type Rollback uint8

// The steps of a rollback.
const (
	NoRollback    Rollback = iota
	RollbackPoint          // the server may later go back to the data that it has now
	RolledBack             // it has done so
	RollbackOff            // it no longer may
)

// SessionState is a session that a server knows.
type SessionState struct {
	Session Session
	Waiting bool // its last request has no reply yet
	Brief   bool // something is kept for it only until time passes, so the server gets Elapse even with no Timer
}

// Entry is a record, such as a key or a row.
type Entry struct {
	ID    string        // the same for as long as the record exists, and no other's; "" if Name will do
	Name  string        // the key, or the table
	Value string        // readable, and different for different contents
	TTL   time.Duration // until it is gone; 0 for never
}
