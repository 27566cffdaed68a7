// Package fault lists the kinds of fault. Flags, help, the fields of sim.Faults and the words of saved
// schedules all follow from its one table.
package fault

import (
	"fmt"
	"strings"
)

// Kind is a kind of fault.
type Kind uint8

// The kinds of fault.
const (
	Crash Kind = iota
	Pause
	LostReply
	LateRequest
	Partition
	Skew
	Restart
	Failover
	ClockJump
	FailedCall
	Cancel
	Disconnect
	Outage
	Refusal
	Slow
	Drift

	Kinds // how many there are
)

// Row describes a kind of fault.
type Row struct {
	Name, Plural string
	Field        string // of sim.Faults
	Help         string
	Timed        bool // it is tried at each of the scenario's lengths

	// A fault that servers offer as a wire.Action needs no code in the engine, only its lines for a saved schedule.
	// In them {S} is the server, {P} a process, {R} its request and {L} a length.
	ByServer   string // when the server does it of its own accord
	ForRequest string // when the server answers a request with it
	Aftermath  string // for a later step that the fault makes possible
}

var rows = [Kinds]Row{
	Crash:       {Name: "crash", Plural: "crashes", Field: "Crashes", Help: "a process stops for good"},
	Pause:       {Name: "pause", Plural: "pauses", Field: "Pauses", Timed: true, Help: "a process stalls for a while"},
	LostReply:   {Name: "lost reply", Plural: "lost replies", Field: "LostReplies", Help: "a command runs, and its caller times out"},
	LateRequest: {Name: "late request", Plural: "late requests", Field: "LateRequests", Help: "the caller times out, and the command runs later, or never"},
	Partition:   {Name: "partition", Plural: "partitions", Field: "Partitions", Timed: true, Help: "a process cannot reach a server for a while"},
	Skew:        {Name: "skew", Plural: "skews", Field: "Skews", Timed: true, Help: "one process's clock is ahead or behind"},
	Restart: {Name: "restart", Plural: "restarts", Field: "Restarts", Help: "a server comes back empty",
		ByServer: "{S} restarts"},
	Failover: {Name: "failover", Plural: "failovers", Field: "Failovers", Help: "a replica that lacks the last writes takes over",
		ByServer: "{S} stalls its replica", Aftermath: "{S} fails over"},
	ClockJump: {Name: "clock jump", Plural: "clock jumps", Field: "ClockJumps", Timed: true, Help: "a server's clock leaps ahead",
		ByServer: "{S} jumps {L}"},
	FailedCall: {Name: "failed call", Plural: "failed calls", Field: "FailedCalls", Help: "a call returns an error at once, whether or not its command ran",
		ForRequest: "{P} gets an error for {R}"},
	Cancel:     {Name: "cancel", Plural: "cancels", Field: "Cancels", Help: "the caller's context ends"},
	Disconnect: {Name: "disconnect", Plural: "disconnects", Field: "Disconnects", Help: "a server drops a process's connections, with their transactions and locks"},
	Outage:     {Name: "outage", Plural: "outages", Field: "Outages", Timed: true, Help: "a server drops a process's connections, and refuses its calls for a while"},
	Refusal: {Name: "refusal", Plural: "refusals", Field: "Refusals", Help: "a server answers a command with an error, such as read-only or out of memory",
		ForRequest: "{P} is refused {R}"},
	Slow:  {Name: "slow", Plural: "slow calls", Field: "Slows", Help: "a request or its reply takes almost as long as the caller will wait"},
	Drift: {Name: "drift", Plural: "drifts", Field: "Drifts", Help: "a sleep ends a little before the wall clock has reached its time"},
}

// Row returns the kind's row of the table.
func (k Kind) Row() Row { return rows[k] }

func (k Kind) String() string { return rows[k].Name }

// Word is the kind's name in flags and in the header of a schedule, as in "lost-reply".
func (k Kind) Word() string { return strings.ReplaceAll(rows[k].Name, " ", "-") }

// Count writes a number of faults, as in "1 pause" and "2 crashes".
func (k Kind) Count(n int) string {
	if n == 1 {
		return "1 " + rows[k].Name
	}
	return fmt.Sprint(n, " ", rows[k].Plural)
}

// Tally counts faults by kind.
type Tally [Kinds]uint8

// Sum counts them all.
func (t Tally) Sum() int {
	sum := 0
	for _, n := range t {
		sum += int(n)
	}
	return sum
}
