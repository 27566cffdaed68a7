package explain

import (
	"fmt"
	"slices"

	"github.com/locksim/locksim/internal/output/report"
)

// neverHeld is for a story in which nobody loses the lock: the second holder has never had it for itself.
func (s story) neverHeld() cause {
	end := s.latest(s.last(), func(step report.Step) bool { return step.Who != "" })
	if shared := s.sharedByWorkers(); len(shared.sentences) > 0 || end < 0 {
		return shared
	}
	for _, name := range slices.Concat([]string{s.Steps[end].Who}, s.Processes) {
		began := s.first(0, func(step report.Step) bool { return processIn(step.After, name).Believes })
		if _, held := s.latestHolding(func(h holding) bool { return h.process == name }); held || began < 0 {
			continue
		}
		try, goesOn := s.latest(began, commandOf(name)), s.goesOn(name)+"."
		if try < 0 {
			return because("", "No command of "+name+" reaches the server.", goesOn)
		}
		if h, ok := s.latestHolding(func(h holding) bool { return h.taken < try && h.lost < 0 }); ok && s.changes(try) && !failed(s.Steps[try]) {
			h.lost = try
			return s.overwritten(h)
		}
		c := because("", fmt.Sprintf("%s %s, which does not give %s the %s.", s.command(try), s.outcome(try), name, s.lock()), goesOn)
		if failed(s.Steps[try]) {
			c.advice = errorIsNoWin
		}
		return c
	}
	return s.separateRecords()
}

func (s story) goesOn(process string) string {
	return process + s.either(" goes on as the holder", " leads") + " all the same"
}

// separateRecords is for two holders that have each written a record of their own, as in a queue or on several servers.
func (s story) separateRecords() cause {
	var both []holding
	for _, p := range s.Steps[s.last()].After.Processes {
		if h, ok := s.latestHolding(func(h holding) bool { return h.process == p.Name }); ok && p.Believes {
			both = append(both, h)
		}
	}
	if len(both) != 2 {
		return cause{}
	}
	for i, h := range both {
		if h.lost >= 0 {
			return because("", fmt.Sprintf("What %s has written is gone at %v.", s.command(h.taken), s.Steps[h.lost].At),
				s.goesOn(h.process)+", and so does "+both[1-i].process+".")
		}
	}
	a, b := both[0], both[1]
	return because("", fmt.Sprintf("%s writes to %s, and %s to %s.", s.command(a.taken), a.server, s.command(b.taken), b.server),
		"Both records are still there, so neither keeps the other process out.")
}

// sharedByWorkers is for two workers of one process that the server cannot tell apart.
func (s story) sharedByWorkers() cause {
	h, ok := s.latestHolding(func(h holding) bool { return s.Steps[h.taken].Worker != 0 })
	if !ok {
		return cause{}
	}
	first := s.Steps[h.taken]
	at := s.first(h.taken, func(step report.Step) bool {
		return step.Who == first.Who && step.Worker != first.Worker && step.Text == first.Text && step.Exchange != nil
	})
	switch {
	case at < 0:
		return cause{}
	case keepsSession(first) && s.Steps[at].Exchange.Request.Session == first.Exchange.Request.Session:
		return because(keepTheConnection, s.command(h.taken)+" takes a lock that belongs to its connection, and that connection goes back to the pool.",
			s.command(at)+" runs on the same connection, so the server grants the lock again.")
	}
	return because("Make a new owner value for each acquisition, not one for the whole process.",
		s.command(h.taken)+" takes the lock.", s.command(at)+" sends the very same values, so the server cannot tell the two workers apart.")
}
