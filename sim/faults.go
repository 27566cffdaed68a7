package sim

// Faults says how many faults of each kind may strike in one schedule. The zero value allows none.
//
// If you write Faults as a literal, a check tries those faults and no others. To add a fault to the default check,
// change the value that [DefaultFaults] returns.
type Faults struct {
	Crashes      int // a process stops for good, at any command boundary or while working
	Pauses       int // a process stalls before a command or ledger operation is sent, after it has run, in a sleep, or just before a round
	LostReplies  int // a command runs, and its caller times out
	LateRequests int // the caller times out, and the command runs later, or never
	Partitions   int // a process cannot reach one server, or any, for a while
	Skews        int // one process's wall clock is ahead or behind, throughout
	Restarts     int // a Redis server comes back empty
	Failovers    int // a replica that lacks at least the last write takes over
	ClockJumps   int // a server's clock leaps ahead
	FailedCalls  int // a call returns an error at once, whether or not its command ran, and the client's retries fail too
	Cancels      int // the context given to Acquire, Tick or Run is cancelled, at any step, also after Acquire has returned
	Disconnects  int // a server drops a process's connections, with their transactions and session locks. The process lives on
	Outages      int // a server drops a process's connections and refuses its calls for a while. It keeps its data, and serves the others
	Refusals     int // a server answers a command with an error of its own, such as read-only or out of memory, and does not run it
	Slows        int // a request, or its reply, takes almost as long as its caller will wait, or 5 s if the caller has no timeout
	Drifts       int // a sleep ends a little before the wall clock has reached its time
	Total        int // of all kinds together; 0 means no further limit

	planned bool // it comes from DefaultFaults
}

// DefaultFaults allows any two of a crash, a pause, a lost reply, a late request and a failed call. A check with these
// faults also runs its other passes, which try a partition, a cancel, a slow call and so on, one at a time. It does so
// even if you copy or change the value.
func DefaultFaults() *Faults {
	return &Faults{Crashes: 1, Pauses: 1, LostReplies: 1, LateRequests: 1, FailedCalls: 1, Total: 2, planned: true}
}
