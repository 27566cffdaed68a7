package explain

import (
	"cmp"
	"maps"
	"slices"

	"github.com/locksim/locksim/internal/output/report"
)

// holding is a stretch of a story in which a server keeps the lock for one process.
type holding struct {
	process, server string
	began, lost     int    // lost is -1 if it lasts to the end
	taken           int    // the command that asked for it
	successor       string // who has it after that step, or ""
}

// place is where a lock is kept: on a server, or in one of its records.
type place struct{ server, record string }

// holdings lists them in the order in which they begin.
func (s story) holdings() (list []holding) {
	known := slices.ContainsFunc(s.Steps, func(step report.Step) bool {
		return slices.ContainsFunc(step.After.Servers, func(server report.ServerState) bool { return server.Owner != "" })
	})
	open, owners := map[place]int{}, map[place]string{}
	for i := range s.Steps {
		if known {
			owners = statedOwners(s.Steps[i].After)
		} else {
			owners = s.lastWriters(i, owners)
		}
		for where, at := range open {
			if owners[where] != list[at].process {
				list[at].lost, list[at].successor = i, owners[where]
				delete(open, where)
			}
		}
		for _, where := range slices.SortedFunc(maps.Keys(owners), comparePlaces) {
			if _, held := open[where]; !held && owners[where] != "" {
				open[where] = len(list)
				list = append(list, holding{process: owners[where], server: where.server, began: i, lost: -1})
			}
		}
	}
	// The command may have had to wait, so it is not always the step at which the holding begins.
	for i, h := range list {
		list[i].taken = s.latest(h.began, commandOf(h.process))
	}
	return slices.DeleteFunc(list, func(h holding) bool { return h.taken < 0 })
}

func comparePlaces(a, b place) int {
	return cmp.Or(cmp.Compare(a.server, b.server), cmp.Compare(a.record, b.record))
}

func statedOwners(world report.Snapshot) map[place]string {
	owners := map[place]string{}
	for _, server := range world.Servers {
		if server.Owner != "" {
			owners[place{server: server.Name}] = server.Owner
		}
	}
	return owners
}

// lastWriters is for a scenario that does not say whose the lock is. A record then belongs to whoever wrote it last.
func (s story) lastWriters(i int, before map[place]string) map[place]string {
	owners, step := map[place]string{}, s.Steps[i]
	for _, server := range step.After.Servers {
		unchanged := s.unchangedBy(i, server.Name)
		for _, e := range server.Entries {
			where, acts := place{server.Name, e.ID + e.Name}, step.Exchange != nil && step.Target == server.Name
			owner, known := before[where]
			switch changed := !unchanged(e); {
			case changed && acts, known && owner == "" && acts && step.Kind == report.Reply:
				owners[where] = step.Who
			case changed && i > 0: // the server has passed it on, as to a waiter that has yet to hear of it
				owners[where] = ""
			case known:
				owners[where] = owner
			}
		}
	}
	return owners
}

// unnoticed finds the last holding that ends while its process goes on as the holder, or that ends with the last step.
func (s story) unnoticed() (found holding, ok bool) {
	all := s.holdings()
	all = slices.DeleteFunc(slices.Clone(all), func(h holding) bool {
		if h.lost < 0 || h.lost == s.last() {
			return h.lost < 0
		}
		believes := s.first(h.lost, func(step report.Step) bool { return processIn(step.After, h.process).Believes })
		return believes < 0 || slices.ContainsFunc(all, func(again holding) bool {
			return again.process == h.process && again.server == h.server && again.began > h.lost && again.began <= believes
		})
	})
	// One that nobody else makes use of does no harm, unless the loss is itself the violation.
	all = slices.DeleteFunc(all, func(h holding) bool {
		_, taken := s.nextRival(h)
		return !taken && (h.lost < s.last() || !isCommand(s.Steps[h.lost]))
	})
	for _, h := range all {
		// Of several records that one command wrote, the first to go is the lock. Others, such as a counter, follow later.
		follows := slices.ContainsFunc(all, func(other holding) bool { return other.taken == h.taken && other.lost < h.lost })
		if !follows && (!ok || h.lost > found.lost) {
			found, ok = h, true
		}
	}
	return found, ok
}

// nextRival finds another process's holding that begins when this one ends, or later.
func (s story) nextRival(h holding) (holding, bool) {
	for _, next := range s.holdings() {
		if next.process != h.process && next.began >= h.lost {
			return next, true
		}
	}
	return holding{}, false
}

// beforeRefusedAttempts goes back past processes that met no fault and did not get the lock. Such a process has only
// changed the holder's record, as when the lock counts attempts.
func (s story) beforeRefusedAttempts(h holding) holding {
	struck := s.first(0, func(step report.Step) bool { return step.Fault && step.Who == h.process }) >= 0
	earlier, ok := s.latestHolding(func(e holding) bool { return e.server == h.server && e.lost == h.began && e.successor == h.process })
	if struck || !ok || s.everBelieves(h.process) {
		return h
	}
	return s.beforeRefusedAttempts(earlier)
}

// latestHolding finds the last one that matches.
func (s story) latestHolding(m func(holding) bool) (holding, bool) {
	for _, h := range slices.Backward(s.holdings()) {
		if m(h) {
			return h, true
		}
	}
	return holding{}, false
}
