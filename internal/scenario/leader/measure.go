package leader

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/check"
	"github.com/locksim/locksim/internal/engine/probe"
	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/scenario"
)

// trialLength is the longest that a trial lasts.
const trialLength = 2 * time.Hour

// timing is what a few plain runs show of an election.
type timing struct {
	elected time.Duration // when the first process leads
	renewed time.Duration // when it sends its first request after a wait; 0 if never

	ttl        time.Duration // for how long nobody leads after it crashes, unless the user has said
	ttlGuessed bool          // nobody ever leads again, so the TTL is unknownTTL
	winsAlone  bool          // a process needs no rival in order to win
	// rowLives has the rowLife for each Variant.Clock, since a deadline may be cut to whole seconds.
	rowLives map[time.Duration]time.Duration
}

func trialWorld(cfg world.Config, processes int) world.Config {
	cfg.Processes, cfg.Monitor, cfg.Patience = processes, newMonitor(rules{}, processes, trialLength, 0), 2*trialLength
	return cfg
}

func leads(o world.Observed) bool { return decode(o.Event) == termBegan{o.Process} }

// firstTerm begins every process at once, and follows them until the winner has renewed.
func firstTerm(b scenario.Bench, cfg world.Config) (t timing, err error) {
	const nobody = -1
	leader, steps, failure := int8(nobody), 0, "Run must call lead when it has won"
	err = b.Run(probe.Trial{
		World: cfg,
		Observe: func(o world.Observed, _ world.Moment) {
			switch {
			case leads(o) && leader == nobody:
				leader, t.elected = o.Process, o.At
			case o.Kind == world.Ran && o.Process == leader && o.At > t.elected && t.renewed == 0:
				t.renewed = o.At
			case o.Kind == world.Noted && o.Text != "":
				failure = "Run returns the error " + o.Text
			}
		},
		Until: func(_ world.Moment, next world.Choice) bool {
			steps++
			return steps > probe.MaxSteps || t.renewed != 0 && next.Move == world.Wait
		},
	})
	if err == nil && leader == nobody {
		err = fmt.Errorf("no process ever leads, with no fault: %s", failure)
	}
	return t, err
}

// measure is given Leader.TTL, which may be 0.
func measure(b scenario.Bench, cfg world.Config, ttl time.Duration) (timing, error) {
	cfg = trialWorld(cfg, max(2, cfg.Processes))
	t, err := firstTerm(b, cfg)
	if err == nil && ttl == 0 {
		ttl, err = timeToReplace(b, cfg, t.renewed)
	}
	if err != nil {
		return t, err
	}
	t.ttl, t.ttlGuessed = cmp.Or(ttl, unknownTTL).Round(process.Resolution), ttl == 0
	t.rowLives = map[time.Duration]time.Duration{}
	for _, clock := range slices.Concat([]time.Duration{0}, check.OtherClocks[:]) {
		cfg.Variant.Clock = clock
		err = afterLoneWin(b, cfg, func(m world.Moment) { t.winsAlone, t.rowLives[clock] = true, t.rowLife(m) })
		if err != nil || t.rowLives[0] == 0 {
			break
		}
	}
	return t, err
}

// timeToReplace crashes the leader once when it has just won and once when it has just renewed, and returns the
// longer time until another leads. It is 0 if none does.
func timeToReplace(b scenario.Bench, cfg world.Config, renewed time.Duration) (longest time.Duration, err error) {
	for _, at := range slices.Compact([]time.Duration{0, renewed}) {
		r, err := b.TimeToReplace(cfg, at, leads)
		switch {
		case err != nil:
			return 0, err
		case r.TooSlow:
			return 0, fmt.Errorf("the TTL cannot be measured, because a dead leader was not replaced within %d steps: "+
				"set Leader.TTL to the time for which a dead leader keeps the others out", probe.MaxSteps)
		case r.Replaced:
			longest = max(longest, r.After, restartDelay)
		}
	}
	return longest, nil
}

// afterLoneWin runs one process until it leads, and then calls look. It does not call it if the process needs a rival to win.
func afterLoneWin(b scenario.Bench, cfg world.Config, look func(world.Moment)) error {
	steps := 0
	return b.Measure(probe.Trial{World: trialWorld(cfg, 1), Until: func(m world.Moment, _ world.Choice) bool {
		steps++
		won := m.Monitor().(*monitor).candidates.hasLeader()
		if won {
			look(m)
		}
		return won || steps > probe.MaxSteps
	}})
}

// rowLife measures for how long a process that has just won, and then stands still, keeps a newcomer from
// winning in the time that it took itself. It is 0 if that is longer than twice the TTL, as with a session lock,
// or if a server has a timer for it, and so shows the moment itself.
func (t timing) rowLife(m world.Moment) time.Duration {
	for server := range m.Servers() {
		if timer := m.Server(server).Timer(); timer > t.ttl/2 && timer <= scenario.JustPast(t.ttl) {
			return 0
		}
	}
	return probe.KeptOut(m, probe.Newcomer{Visit: world.Visit{Limit: t.elected}, GetsIn: wins}, t.ttl, 2*t.ttl)
}

// endsWithSession reports whether a leader's lease ends when its sessions do. That is so if a newcomer wins at once when they
// are closed, or if, while they stay open, it does not win even after much longer than it takes to replace a leader that has crashed.
func (t timing) endsWithSession(b scenario.Bench, cfg world.Config) (ends bool, err error) {
	err = afterLoneWin(b, cfg, func(m world.Moment) {
		outlivesTTL := !wins(m.Ask(world.Visit{After: 2 * t.ttl, Limit: 2*t.ttl + t.elected}))
		m.HangUp()
		ends = outlivesTTL || wins(m.Ask(world.Visit{Limit: t.elected}))
	})
	return ends, err
}
