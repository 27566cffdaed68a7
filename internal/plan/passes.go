package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/sim"
)

// pass is a row of the table. A pass that is searched in several stages has a row for each.
type pass struct {
	name    string
	what    string // happens in it, for the report
	assumes string // what code that fails only here takes for granted
	field   string // of the scenario, which sets the number that the pass raises

	// vary changes the scenario's settings. A row without it searches the scenario as it was written, and
	// is run also for a Faults that is written as a literal.
	vary func(*Session, *scenario.Settings)
	// needless, if not nil, returns the reason why the pass cannot matter to this code, or "".
	needless func(*run) string
	// always, if not nil, reports whether a row that varies the scenario is run for a literal Faults too.
	always func(*run) bool
	// search makes the row's searches. The default is one of all that the varied settings allow.
	search func(*run) error
}

// The passes that search the scenario as it was written, and the one that belongs to the servers.
const (
	Faults  = "faults"
	Chance  = "chance"
	Planner = "planner"
)

// passes are run in this order: breadth comes before depth, and the cheapest come first.
var passes []pass

func init() {
	passes = slices.Concat([]pass{
		{name: Faults, search: (*run).singleFaults},

		{name: "workers", field: "Workers", what: "two jobs at once in one process", assumes: "a process runs one job at a time",
			vary: func(session *Session, s *scenario.Settings) {
				workers := 2
				if session.Scenario.Shape == scenario.Program && s.Processes <= 4 { // its rules may count on so many jobs
					workers = max(workers, s.Processes)
				}
				s.Processes, s.Workers, s.Faults = 1, cmp.Or(s.Workers, workers), new(sim.Faults)
			},
			needless: func(r *run) string {
				switch program := r.Scenario.Shape == scenario.Program; {
				case r.Scenario.Workers != 0:
					return "Workers is set"
				case program && r.Main.World.Processes == 1:
					return "the rules of a lone process may count its jobs"
				case program && r.Session.Runtime.Named():
					return "processes that ask for their names may have roles"
				}
				return ""
			}},

		{name: "crowd", field: "Processes", what: "a third process", assumes: "there are only two processes",
			vary: func(_ *Session, s *scenario.Settings) {
				s.Processes, s.Faults = cmp.Or(s.Processes, 3), new(sim.Faults)
			},
			needless: func(r *run) string {
				switch {
				case r.Scenario.Processes != 0:
					return "Processes is set"
				case r.Main.World.Processes > 2:
					return "there are three processes already"
				}
				return ""
			}},

		{name: "neighbour", what: "another resource is locked meanwhile", assumes: "no other resource is ever locked",
			vary: func(_ *Session, s *scenario.Settings) { s.Neighbour, s.Faults = true, new(sim.Faults) }},

		{name: "last-moment", what: "the lock is freed just as a waiter gives up", assumes: "a wait that has timed out did not get the lock",
			vary: func(_ *Session, s *scenario.Settings) { s.LastMoment, s.Faults = true, new(sim.Faults) }},

		{name: "cancel", what: "a context is cancelled", assumes: "its context is never cancelled",
			vary: allow(sim.Faults{Cancels: 1}), needless: inMain(fault.Cancel)},

		{name: "refusal", what: "a server answers with an error", assumes: "a server never answers with an error such as read-only or out of memory",
			vary: allow(sim.Faults{Refusals: 1}), needless: inMain(fault.Refusal)},

		{name: "partition", what: "a process is cut off for a while", assumes: "it is never cut off from a server",
			vary: allow(sim.Faults{Partitions: 1}), needless: inMain(fault.Partition)},

		{name: "slow", what: "a call almost times out", assumes: "a call that succeeds does so at once",
			vary: func(session *Session, s *scenario.Settings) {
				s.Faults = &sim.Faults{Slows: 1}
				// A slow renewal does harm only if the next one fails.
				switch bounds, shape := session.Main.Bounds, session.Scenario.Shape; {
				case slices.Contains(session.Scenario.Skip, "partition"):
				case shape == scenario.Leader:
					s.Faults.Partitions = 1
				case shape == scenario.Lock && bounds.Work > bounds.TTL:
					s.Processes, s.Faults.Partitions = min(2, session.Main.World.Processes), 1
				}
			}},

		{name: "disconnect", what: "a server ends a process's sessions", assumes: "a server never closes its connections",
			vary: endSessions(sim.Faults{Disconnects: 1}), needless: inMain(fault.Disconnect)},

		{name: "outage", what: "a server refuses a process for a while", assumes: "a server is never down for more than one call",
			vary: endSessions(sim.Faults{Outages: 1}), needless: inMain(fault.Outage)},

		{name: "drift", what: "a sleep ends a little early", assumes: "the wall clock has reached the time that a sleep was for",
			vary: allow(sim.Faults{Drifts: 1}), needless: unlessClockIsRead(fault.Drift)},

		{name: "skew", what: "a clock is ahead or behind", assumes: "all clocks agree",
			vary: allow(sim.Faults{Skews: 1}), needless: unlessClockIsRead(fault.Skew)},

		{name: "rounds", field: "Rounds", what: "a second job or term in the same process", assumes: "a process runs only one job, or serves only one term",
			vary: func(session *Session, s *scenario.Settings) {
				s.Faults = scenario.FaultsOf(session.Main.World.Budget.Most, 1)
				switch session.Scenario.Shape {
				case scenario.Leader: // with no rival, it has to win again
					s.Processes = 1
				case scenario.Program: // each of its processes may have a role
					s.Rounds = cmp.Or(s.Rounds, 2)
				default:
					s.Processes, s.Rounds = min(2, session.Main.World.Processes), cmp.Or(s.Rounds, 2)
				}
			},
			needless: func(r *run) string {
				// A second job in a process that keeps nothing, not even its name, is just like a job of another process or worker.
				switch tree := r.World(&r.Main.Target).Tree; {
				case r.Scenario.Shape == scenario.Leader:
					return ""
				case r.Scenario.Rounds != 0:
					return "Rounds is set"
				case tree.KeepsValues():
					return ""
				case r.Scenario.Shape == scenario.Program:
					return "the program uses neither Local nor Bind, and its rules may count its jobs"
				case r.Session.Runtime.Named() || tree.OutlivesJobs() || r.Main.World.Processes*r.Main.World.Workers == 1:
					return ""
				}
				return "the code keeps nothing from one job to the next"
			}},

		{name: "long", what: "much time passes", assumes: "nothing lasts long",
			vary: func(_ *Session, s *scenario.Settings) { s.Long, s.Faults = true, new(sim.Faults) },
			// No other schedule of a leader lasts for more than a few TTLs, and this is only one schedule.
			always: func(r *run) bool { return r.Scenario.Shape == scenario.Leader }},

		{name: Faults, search: (*run).severalFaults},
		{name: Faults, search: (*run).verify},
	}, chance, []pass{
		// The servers offer its choices in every other pass, so it has no search of its own.
		{name: Planner, assumes: "the database always picks the same plan for a query", search: func(*run) error { return nil }},
	})
}

func allow(faults sim.Faults) func(*Session, *scenario.Settings) {
	return func(_ *Session, s *scenario.Settings) { s.Faults = &faults }
}

func endSessions(faults sim.Faults) func(*Session, *scenario.Settings) {
	return func(_ *Session, s *scenario.Settings) { s.Faults, s.TimeToNotice = &faults, true }
}

// inMain is for a fault that the scenario may allow already.
func inMain(kind fault.Kind) func(*run) string {
	return func(r *run) string {
		if r.Main.World.Budget.Most[kind] > 0 && !r.skips(Faults) {
			return "it is among the scenario's own faults"
		}
		return ""
	}
}

// unlessClockIsRead is for a fault that changes only what a clock reads. While world.Reductions.Shift holds, every
// replay has had another clock and done just the same, so the code cannot tell.
func unlessClockIsRead(kind fault.Kind) func(*run) string {
	return func(r *run) string {
		if r.Outcome.Reductions.Shift {
			return "the code does not go by what its clock reads"
		}
		return inMain(kind)(r)
	}
}

// Names lists the passes.
func Names() (names []string) {
	for _, p := range passes {
		if !slices.Contains(names, p.name) {
			names = append(names, p.name)
		}
	}
	return names
}

// Assumption says what code that fails in a pass takes for granted, and how to accept that. It is "" for Faults.
func Assumption(name string, shape scenario.Shape) string {
	at := slices.IndexFunc(passes, func(p pass) bool { return p.name == name && p.assumes != "" })
	if at < 0 {
		return ""
	}
	p := passes[at]
	text := fmt.Sprintf("The code assumes that %s. If that is so where it runs, accept it with Search: locksim.Search{Skip: []string{%q}}.", p.assumes, name)
	if p.field == "Processes" || p.field != "" && (shape == scenario.Lock || shape == scenario.Program) {
		text += fmt.Sprintf(" Or set %s to the number that you mean, and no pass will raise it.", p.field)
	}
	return text
}
