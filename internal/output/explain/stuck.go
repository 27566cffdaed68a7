package explain

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/internal/output/report"
	"github.com/locksim/locksim/model"
)

const keepTheConnection = "Take one connection out of the pool, as with db.Conn, and keep it from the lock to the unlock. " +
	"If the unlock does not succeed, close that connection for good."

// keepsSession reports whether the server keeps something, such as a lock, for the connection of this command.
func keepsSession(step report.Step) bool {
	return step.Exchange != nil && step.Exchange.Request != nil && step.Exchange.Reply != nil && step.Exchange.Reply.Open
}

// lockStays explains why nobody else can have the lock.
func (s story) lockStays() cause {
	h, ok := s.latestHolding(func(h holding) bool { return h.lost < 0 })
	if !ok {
		return s.nobodyHasIt()
	}
	h = s.beforeRefusedAttempts(h)
	took, taken := fmt.Sprintf("%s takes the %s", s.command(h.taken), s.lock()), s.Steps[h.taken]
	latest := s.latest(s.last(), commandOf(h.process))
	if keepsSession(taken) {
		c := because("", took+", which belongs to its connection.", "That connection stays open, and keeps the lock.")
		if later := s.Steps[latest].Exchange; later != nil && later.Request != nil && later.Request.Session != taken.Exchange.Request.Session {
			c.sentences[1], c.advice = s.command(latest)+" runs on another connection of the pool, so the first one keeps the lock.", keepTheConnection
		} else if s.Property != model.HasLeader && !processIn(s.Steps[s.last()].After, h.process).Crashed {
			c.advice = "End the session on every path that gives up. Closing a pooled connection only puts it back in the pool, lock and all."
		}
		return c
	}
	if c := s.neverExpires(h); len(c.sentences) > 0 && (s.Property == model.NoDeadlock || s.Property == model.HasLeader) {
		return c
	}
	again := s.first(h.taken+1, func(step report.Step) bool { return step.Who == h.process && step.Text == taken.Text && !failed(step) })
	delayed := s.latest(h.taken, faultOf(fault.LateRequest))
	refused := s.latest(s.last(), func(step report.Step) bool {
		return step.Who == h.process && step.At == s.Steps[latest].At && isCommand(step) && !failed(step) && answersError(step)
	})
	switch {
	case delayed >= 0 && s.Steps[delayed].Text == taken.Text && latest == h.taken:
		return because("", took+" when it arrives at last.", h.process+" no longer waits for it, so the lock stays until it expires.")
	case again >= 0 && !s.everBelieves(h.process):
		return because("A command that is sent again finds the value that its first copy wrote. Count finding your own value as success.",
			took+", but "+h.process+" never gets that answer.", fmt.Sprintf("The command is sent again and %s, so %s mistakes its own lock for another's.", s.outcome(again), h.process))
	case refused > h.taken:
		return because("", took+".", fmt.Sprintf("Its %s %s, so the %s stays in place.", s.verb(refused), s.outcome(refused), s.lock()))
	case latest > h.taken:
		return because("", took+".", fmt.Sprintf("Its last command, %s, %s and leaves the %s in place.", s.verb(latest), s.outcome(latest), s.lock()))
	}
	return because("", took+", and "+h.process+" sends nothing after that to free it.")
}

func (s story) everBelieves(process string) bool {
	return s.first(0, func(step report.Step) bool { return processIn(step.After, process).Believes }) >= 0
}

// neverExpires follows the expiry of the key that the holding's first command wrote. Only Redis has one for every record.
func (s story) neverExpires(h holding) cause {
	keys := s.written(h.taken)
	if len(keys) != 1 || !strings.HasPrefix(h.server, "redis") {
		return cause{}
	}
	ttl := func(world report.Snapshot) time.Duration {
		entries := serverIn(world, h.server).Entries
		if at := slices.IndexFunc(entries, func(e wire.Entry) bool { return sameRecord(e, keys[0]) }); at >= 0 {
			return entries[at].TTL
		}
		return 0
	}
	took := fmt.Sprintf("%s takes the %s", s.command(h.taken), s.lock())
	for i := s.last(); i > h.taken; i-- {
		was, is := ttl(s.before(i)), ttl(s.Steps[i].After)
		switch passed := time.Duration(s.Steps[i].At - s.before(i).At); {
		case !isCommand(s.Steps[i]):
		case was > 0 && is == 0:
			return because("Let no command write the key without an expiry.", took+".", s.command(i)+" removes its expiry.")
		case was > 0 && is > was-passed && s.Steps[i].Who != h.process:
			return because("An attempt that is refused must leave the expiry alone.", took+".", s.command(i)+" does not get it, but puts off its expiry.")
		case was > 0 && is > was-passed && is > 2*ttl(s.Steps[h.taken].After):
			return because("Check the unit of that expiry.", took+".", fmt.Sprintf("%s sets its expiry to %v.", s.command(i), is.Round(time.Second)))
		}
	}
	if left := ttl(s.Steps[s.last()].After); left > 0 {
		return because("", fmt.Sprintf("%s, which at the end still has %v left.", took, left.Round(time.Second)))
	}
	return because("Set the expiry in the same command that takes the lock, as SET NX PX does.", took+" with no expiry.", "No later command gives it one, so it stays for ever.")
}

// nobodyHasIt is for a story at whose end no server shows the lock.
func (s story) nobodyHasIt() cause {
	h, ok := s.latestHolding(func(holding) bool { return true })
	if !ok {
		return cause{}
	}
	if stall := s.latest(h.lost, faultOf(fault.Failover)); stall > h.taken && isCommand(s.Steps[h.lost]) {
		return because("", s.command(h.lost)+" frees the lock on "+h.server+", but that never reaches the replica.",
			"After a failover the lock is "+h.process+"'s again, until it expires.")
	}
	free := fmt.Sprintf("The %s that %s took is gone at %v.", s.lock(), s.command(h.taken), s.Steps[h.lost].At)
	if s.first(min(h.lost+1, s.last()), isCommand) <= h.lost {
		return because("", free, "Nobody sends a command after that.")
	}
	return because("", free, s.lastCommand())
}

func (s story) waiterSleeps() cause {
	waiter := s.Steps[s.last()].Who
	h, ok := s.latestHolding(func(h holding) bool { return h.lost >= 0 && h.process != waiter })
	try := s.latest(s.last(), commandOf(waiter))
	if !ok || try < 0 || try > h.lost {
		return cause{}
	}
	return because("Have a waiter look again now and then, and once more before it gives up.",
		fmt.Sprintf("The lock is free from %v on.", s.Steps[h.lost].At),
		fmt.Sprintf("%s sends nothing after its %s at %v, and gives up at %v.", waiter, s.verb(try), s.Steps[try].At, s.Steps[s.last()].At))
}
