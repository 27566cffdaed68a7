// Package process runs one simulated process: real goroutines in a synctest bubble of their own, on
// in-memory connections. From outside, a process is a function from Inputs to Outputs.
package process

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/host"
	"github.com/locksim/locksim/internal/engine/wire"
)

// Resolution is the grain of the world's clock. A process's own clock is exact, and a few
// nanoseconds off; rounding makes events that differ by only that much simultaneous, so that both
// of their orders are tried.
const Resolution = 100 * time.Microsecond

// Outside stands in for a server's index when a process asks the scenario itself for something.
const Outside = -1

// MaxWorkers is the most jobs that one process can run at a time.
const MaxWorkers = host.Labels

// DriftLength is how much too soon a Drift makes a sleep end.
const DriftLength = time.Millisecond

// Setup is what all the processes of a world have in common.
type Setup struct {
	Run       func(ctx context.Context, p *Process, job Job) // the body of one job
	Processes int
	Workers   int
	Services  []wire.Service // one for each server; servers of one kind repeat theirs
	Epoch     time.Time
	Patience  time.Duration // how long a silent process is watched for a sign of life
	Seed      uint64
	Variant   Variant
	Salt      uint64 // a further seed for crypto/rand alone
	Narrate   bool   // fill in the texts that are only for stories
	// UsersLines, with Narrate, traces even what a library's own goroutine sends to a line of the user's code. It is slow.
	UsersLines bool

	// ExactDeadlines lets a timeout beat a reply of the same instant, as schedules of format 1 expect.
	ExactDeadlines bool
}

// Variant is one way of settling what is down to chance in production. The zero value is the first.
type Variant struct {
	Draw        int           // if not 0, other random values; the first from math/rand is low, high or between by Draw%4, or see Extreme
	Clock       time.Duration // added to the epoch
	Reverse     bool          // timers of one process that fall due together fire in the opposite order
	Mirror      bool          // the first two processes, and the first two workers, trade their random values and their nanoseconds
	Frozen      bool          // timers that fall due in a pause fire only at its end, and a pause may strike in a sleep
	SelectRaces bool          // where a select may take either of two cases, the world picks one
	BusyCases   uint8         // a bit for each such select of a history, first to last: set for the case that sends more
	Order       int           // under locksim test: another order of maps, and of goroutines that wake together
	Alike       bool          // all jobs, but for a visitor's, draw the same random values
}

// Job is one call of Setup.Run.
type Job struct {
	Round, Worker int
	Visitor       bool  // the process is an extra one, which the scenario sends in to have a look
	Argument      int64 // what the scenario wants of a visitor
}

// CancelledAlready is the Argument of a job whose context from Cancellable has ended before its first line.
const CancelledAlready = math.MinInt64

// InputKind says what an Input tells the process.
type InputKind uint8

// The kinds of Input.
const (
	Begin         InputKind = iota // start Job
	BeginLate                      // start Job, but hold it up until Until
	Cancel                         // end the context that Job got from Cancellable
	Deliver                        // Reply arrives from Server
	Silence                        // nothing more will arrive on Reply.Session from Server
	Refuse                         // the call on that session fails for good, with wire.ErrRefused
	Unanswered                     // the same with wire.ErrUnanswered
	Stall                          // run on until Until, with sockets that do not time out
	Wake                           // run on until Until, or only until there is some output
	Drift                          // the next sleep until a time on the wall clock ends DriftLength before that time
	FailLocalCall                  // if the next input leads to a LocalCall of Verb, with Server, that call fails
)

// Input is one thing that a process is told, at time At after the epoch on its own clock.
type Input struct {
	Kind      InputKind
	At, Until time.Duration
	Job       int // numbered round*Workers + worker
	Argument  int64
	Server    int
	Verb      string
	Reply     *wire.Reply
	Cases     []uint8 // if not nil, the case that each select in Output.ReadyCases takes; the first, where the list has ended
	Undrawn   bool    // as in the Output that it gave before, which saves seeding math/rand
}

// Output is all that can be seen of what a process did with an Input.
type Output struct {
	At            time.Duration
	Sends         []Send
	Notes         []Note
	Listening     []Address   // the sessions on which a reply would still be heard
	Ended         uint8       // a bit for each worker whose job returned
	Panic         string      // the code panicked, with this message
	Remembers     bool        // the process keeps values from one round to the next
	Dormant       bool        // it has no timer, so a Wake would be silent however long; false if that is not known
	ReadyCases    []uint8     // under locksim test: for each select of the code under test that had several ready cases, how many
	CanDrift      bool        // it sleeps until a time on the wall clock, so a Drift would change something
	Undrawn       bool        // it took nothing from math/rand; false if that is not known
	FailedAt      []string    // the lines at which a call failed; known as Send.Source is
	LocalCalls    []LocalCall // known as Send.Source is
	FailedLocally bool        // one of those failed
	Failure       string      // for stories: the error that a call which failed for good returned
}

// Address is a session at a server.
type Address struct {
	Server  int
	Session wire.Session
}

// Send is a request, or the closing of a session.
type Send struct {
	Server   int
	Request  wire.Request
	Close    bool
	Question Note   // for Outside
	Job      int    // the last that the sending goroutine's worker began
	Source   string // the line of the code under test; known only for the last input of a call of Do

	worker  int
	callers host.Stack
}

// Note is something that a job says to the scenario, which alone knows what it means.
type Note struct {
	Kind  uint8
	Value int64
	Job   int    // filled in by Process.Note
	Text  string // for stories only
}

// Effect is the Kind of the question that Process.Effect asks. Its text is the request's one word.
const Effect = 255

// Silent reports whether nothing can be seen to have happened.
func (o *Output) Silent() bool {
	return len(o.Sends) == 0 && len(o.Notes) == 0 && o.Ended == 0 && o.Panic == "" && !o.FailedLocally
}

// Equal compares all but the text that is there for stories.
func (o *Output) Equal(other *Output) bool {
	return o.SameShape(other) && slices.EqualFunc(o.Sends, other.Sends, func(a, b Send) bool {
		return slices.EqualFunc(a.Request.Commands, b.Request.Commands, slices.Equal)
	})
}

// SameShape compares all but the words of the commands.
func (o *Output) SameShape(other *Output) bool {
	return o.At == other.At && o.Ended == other.Ended && (o.Panic == "") == (other.Panic == "") &&
		o.Remembers == other.Remembers && slices.Equal(o.Listening, other.Listening) &&
		slices.EqualFunc(o.Notes, other.Notes, sameNote) &&
		slices.EqualFunc(o.Sends, other.Sends, func(a, b Send) bool {
			return a.Server == b.Server && a.Close == b.Close && a.Job == b.Job &&
				a.Request.Session == b.Request.Session && a.Request.DB == b.Request.DB && a.Request.Options == b.Request.Options &&
				len(a.Request.Commands) == len(b.Request.Commands) && sameNote(a.Question, b.Question)
		})
}

func sameNote(a, b Note) bool { return a.Kind == b.Kind && a.Value == b.Value && a.Job == b.Job }

// Name is what the process with this index is called.
func Name(index int) string { return "ABCDEFGHIJKLMNOPQRSTUVWXYZ"[index : index+1] }
