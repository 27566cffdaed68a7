package scenario

import "time"

// Bounds is what "every schedule" ranges over. Fields that do not apply are zero. The JSON keys are
// public: they may be added to, but not changed.
type Bounds struct {
	Processes int          `json:"processes"`
	Workers   int          `json:"workers,omitempty"` // if more than one
	Rounds    int          `json:"rounds,omitempty"`
	Servers   int          `json:"servers,omitempty"`
	Key       string       `json:"key,omitempty"`
	TTL       Duration     `json:"ttl,omitempty"`
	Work      Duration     `json:"work,omitempty"`
	Deadline  Duration     `json:"deadline,omitempty"`
	Period    Duration     `json:"period,omitempty"`
	Ticks     int          `json:"ticks,omitempty"`
	Takeover  int          `json:"takeover,omitempty"`
	Grace     Duration     `json:"grace,omitempty"`
	Window    Duration     `json:"window,omitempty"`
	Settle    Duration     `json:"settle,omitempty"` // for which a leader's run goes on after the window and the last fault
	Faults    []FaultBound `json:"faults"`
	Total     int          `json:"total_faults"`
	// FewerProcesses, if not 0, is the number of processes in the schedules that have more than one fault.
	FewerProcesses int `json:"processes_with_several_faults,omitempty"`
	// FreeCancel says that a cancel may come on top of Total.
	FreeCancel bool       `json:"cancel_is_free,omitempty"`
	Lengths    []Duration `json:"lengths"`
	TooLong    []Duration `json:"lengths_not_tried,omitempty"` // learned from the code, but longer than the run
	Seed       uint64     `json:"seed"`
	Variants   []string   `json:"variants,omitempty"` // each searched with at most one fault
	Polls      string     `json:"polls,omitempty"`    // the bound on them, if it left anything out
}

// FaultBound is the most faults of one kind in a schedule.
type FaultBound struct {
	Kind string `json:"kind"`
	Most int    `json:"most"`
	Text string `json:"-"` // "2 pauses"
}

// Duration is written as in "1m30s".
type Duration time.Duration

func (d Duration) String() string { return time.Duration(d).String() }

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }
