package explain

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/internal/output/report"
	"github.com/locksim/locksim/model"
)

const errorIsNoWin = "An error says nothing about who has won. Go on only if the server has answered yes."

// twoHolders explains why two jobs work at once. If unavoidable, no lock can prevent that, and only the store can limit the harm.
func (s story) twoHolders() (c cause, unavoidable bool) {
	h, ok := s.unnoticed()
	if !ok {
		return s.neverHeld(), false
	}
	switch end := s.Steps[h.lost]; {
	case isCommand(end) && end.Who == h.process:
		return s.freedByItself(h), false
	case isCommand(end) && h.successor == "":
		return s.freedByAnother(h), false
	case isCommand(end) && !serverIn(s.before(h.lost), h.server).Expired:
		return s.overwritten(h), false
	case s.latest(h.lost, faultOf(fault.Restart, fault.Failover, fault.ClockJump, fault.Disconnect, fault.Outage)) >= 0 && !s.ranOut(h):
		return s.lostByServer(h)
	}
	return s.expired(h)
}

// ranOut reports whether time alone ended the holding.
func (s story) ranOut(h holding) bool {
	before := serverIn(s.before(h.lost), h.server)
	passed := s.Steps[h.lost].At - s.before(h.lost).At
	for _, e := range before.Entries {
		if e.TTL > 0 && report.Duration(e.TTL) <= passed {
			return true
		}
	}
	return before.Expired
}

// rivalTakes says who has the lock next, and what its last holder believes.
func (s story) rivalTakes(h holding) string {
	next, ok := s.nextRival(h)
	if !ok {
		return ""
	}
	return fmt.Sprintf("%s then takes it, while %s.", s.command(next.taken), s.stillHolds(h))
}

func (s story) stillHolds(h holding) string {
	return h.process + s.either(" still believes that it is the holder", " still leads")
}

// fence is the advice for what no lock can prevent.
func (s story) fence() string {
	if s.showsToken() {
		return cmp.Or(s.repeatedToken(), "The lock's token makes that harmless to a store that checks it.")
	}
	return "Have the store check a fencing token."
}

func tokenOf(step report.Step) string {
	if isCommand(step) {
		return ""
	}
	return tokenShown.FindString(step.Text + " " + step.Result)
}

func (s story) showsToken() bool {
	return s.first(0, func(step report.Step) bool { return tokenOf(step) != "" }) >= 0
}

// repeatedToken is the advice for two jobs that have the same token, or "" if none do.
func (s story) repeatedToken() string {
	holders := map[string]string{}
	for i, step := range s.Steps {
		if shown := tokenOf(step); shown != "" {
			if other := holders[shown]; other != "" && other != s.who(i) {
				return fmt.Sprintf("%s and %s both have %s, so the store cannot tell them apart. Tokens must keep rising, even if the server loses its data.", other, s.who(i), shown)
			}
			holders[shown] = s.who(i)
		}
	}
	return ""
}

func (s story) lock() string { return s.either("lock", "lease") }

func (s story) freedByAnother(h holding) cause {
	freer := s.Steps[h.lost].Who
	c := because("", fmt.Sprintf("%s frees the %s, which by then is %s's.", s.command(h.lost), s.lock(), h.process), s.rivalTakes(h))
	const compare = "compare the owner in the very command that frees the lock."
	own := s.latestChange(h.lost-1, freer)
	if earlier, ok := s.latestHolding(func(e holding) bool { return e.process == freer && e.taken < h.lost }); ok {
		own = earlier.taken
	}
	unnamed := fmt.Sprintf("Nothing in that %s tells one owner from another. ", s.Steps[h.lost].Verb)
	switch {
	case own >= 0 && len(s.onlyIn(own, h.taken)) == 0:
		c.advice = unnamed + "Store a value that is unique to each acquisition, and " + compare
	case s.Steps[h.lost].Verb == "DEL" || own >= 0 && !s.repeatsAny(h.lost, s.onlyIn(own, h.taken)):
		c.advice = unnamed + "The lock can change hands at any moment, so " + compare
	}
	return c
}

func (s story) repeatsAny(i int, words []string) bool {
	return slices.ContainsFunc(s.words(i), func(word string) bool { return slices.Contains(words, word) })
}

func (s story) freedByItself(h holding) cause {
	frees := "its own " + s.verb(h.lost)
	if s.who(h.lost) != s.who(h.taken) { // another worker of the process
		frees = s.command(h.lost)
	}
	c := because("", fmt.Sprintf("%s takes the %s, and %s frees it.", s.command(h.taken), s.lock(), frees), s.rivalTakes(h))
	delayed := s.latest(h.taken, faultOf(fault.LateRequest))
	switch {
	case delayed >= 0 && s.Steps[delayed].Text == s.Steps[h.lost].Text:
		c.advice = "That command was sent for an earlier try, and arrives late. Give each try an owner value of its own."
	case s.Property == model.OneLeader && processIn(s.before(h.lost), h.process).Believes:
		c.advice = "End the term, and wait for its work to stop, before you give up the lease."
	}
	return c
}

func (s story) overwritten(h holding) cause {
	c := because("", fmt.Sprintf("%s takes the %s, and %s takes it over at %v.", s.command(h.taken), s.lock(), s.command(h.lost), s.Steps[h.lost].At),
		s.stillHolds(h)+".")
	taker := s.Steps[h.lost].Who
	switch {
	case processIn(s.before(h.lost), taker).Believes:
		c.advice = taker + " renews without a check. Compare the owner in the very command that renews, and stop if it is another's."
	case s.has(fault.Skew):
		c.advice = "Let the server's clock decide when a lease has run out. Use a process's own clock only to measure lengths of time."
	case s.renewalFails(h) >= 0:
		c.advice = s.stopByTimer()
	}
	return c
}

func (s story) lostByServer(h holding) (c cause, unavoidable bool) {
	took := fmt.Sprintf("%s takes the %s", s.command(h.taken), s.lock())
	switch s.Steps[s.latest(h.lost, faultOf(fault.Restart, fault.Failover, fault.ClockJump, fault.Disconnect, fault.Outage))].Cause {
	case fault.Disconnect, fault.Outage:
		c = because("No holder can know at once that its session has ended. "+s.fence(), took+", which ends with its session.", s.rivalTakes(h))
		if s.Steps[s.last()].At > s.Steps[h.lost].At {
			c.advice = "Keep checking on the lock's own connection, and stop on any error. A check through the pool gets a new connection."
		}
		return c, true
	case fault.Failover:
		c = because("Count the lock as taken only once WAIT has confirmed that a replica has it. Until then a failover can lose it.",
			took+", but the replica that takes over never got it.", s.rivalTakes(h))
		if wait := s.first(h.taken, func(step report.Step) bool { return step.Who == h.process && step.Verb == "WAIT" }); wait >= 0 {
			c.advice = s.command(wait) + " has not confirmed that write, and the code goes on. Treat too few replicas as a failure."
			return c, false
		}
		return c, true
	}
	return because("No client can keep a server from losing a lock. "+s.fence(), took+", which "+h.server+" then loses before its time.", s.rivalTakes(h)), true
}

// renewalFails finds a call that the holder made in vain while it had the lock.
func (s story) renewalFails(h holding) int {
	if at := s.latest(h.lost, commandOf(h.process)); at > h.taken && failed(s.Steps[at]) {
		return at
	}
	return -1
}

func (s story) stopByTimer() string {
	return s.either("Close Lost", "End the term") + " from a timer that runs out before the lease can, even while a call hangs. " +
		"Start that timer from when the last successful renewal was sent."
}

func (s story) expired(h holding) (c cause, unavoidable bool) {
	end := s.Steps[h.lost]
	ends := fmt.Sprintf("%s takes the %s, which expires at %v", s.command(h.taken), s.lock(), end.At)
	if isCommand(end) {
		ends = fmt.Sprintf("%s takes the %s, which has run out by %v", s.command(h.taken), s.lock(), end.At)
	}
	pause := s.latest(h.lost, func(step report.Step) bool { return faultOf(fault.Pause)(step) && step.Who == h.process })
	required := s.Property != model.NoOverlap
	switch failure, latest := s.renewalFails(h), s.latest(h.lost, commandOf(h.process)); {
	case pause >= 0:
		if ends, unavoidable = ends+" because of the pause", true; !required {
			c.advice = "No lease can stop a paused process from working on. " + s.fence()
		}
	case failure >= 0:
		ends, c.advice = ends+", after its "+s.verb(failure)+" has failed", s.stopByTimer()
	case s.has(fault.Cancel):
		c.advice = "Nothing renews the lock after the cancel. Give the renewals a context of their own, or tell the holder when they stop."
	case s.has(fault.Slow):
		c.advice = "Count the lease from before the command is sent. The server's expiry is already running while the reply is on its way."
	case s.Steps[latest].At > s.Steps[h.taken].At:
		ends += fmt.Sprintf(": nothing renews it after its %s at %v", s.verb(latest), s.Steps[latest].At)
	default:
		ends, unavoidable = ends+": the work takes longer, and nothing renews it", true
	}
	return because(c.advice, ends+".", s.rivalTakes(h)), unavoidable
}

// tokenShown has no number if the token is a time, as in "token T+31s".
var tokenShown = regexp.MustCompile(`\btoken (?:(\d+)|T[^\s)]*)`)

// ledgerCorrupted adds to twoHolders what the store could have done.
func (s story) ledgerCorrupted() cause {
	c, unavoidable := s.twoHolders()
	if !unavoidable {
		return c
	}
	var accepted []uint64
	for _, step := range s.Steps {
		if shown := tokenShown.FindStringSubmatch(step.Text); shown != nil && step.Kind == report.Question && step.Result != "refused" {
			token, _ := strconv.ParseUint(shown[1], 10, 64)
			accepted = append(accepted, token)
		}
	}
	switch repeated := s.repeatedToken(); {
	case repeated != "":
		c.advice = repeated
	case !s.showsToken():
		c.advice = "The store gets no fencing token, and without one no lock can stop a late write. Return one in Lease.Token and have " +
			"your store check it, or set Require: model.Unfenced() to check only what a lock without a token can promise."
	case !slices.IsSorted(accepted):
		c.advice = "The store checks the token only on writes, so two holders can read the same value. Check it on reads too."
	default:
		c.advice = ""
	}
	return c
}

// leaseCutShort is for a holder that has met no fault, and still cannot keep its lease.
func (s story) leaseCutShort() cause {
	if h, ok := s.unnoticed(); ok && isCommand(s.Steps[h.lost]) && s.Steps[h.lost].Who != h.process {
		c, _ := s.twoHolders()
		return c
	}
	h, ok := s.latestHolding(func(holding) bool { return true })
	if !ok {
		return cause{}
	}
	took := fmt.Sprintf("%s takes the %s at %v.", s.command(h.taken), s.lock(), s.Steps[h.taken].At)
	if at := s.latest(s.last(), commandOf(h.process)); at > h.taken {
		return because("", took, fmt.Sprintf("Its %s %s, and it gives up at %v.", s.verb(at), s.outcome(at), s.Steps[s.last()].At))
	}
	return because("", took, fmt.Sprintf("It gives up at %v, with no further command.", s.Steps[s.last()].At))
}

func (s story) tokenFalls() cause {
	second, _ := s.latestHolding(func(holding) bool { return true })
	first, ok := s.latestHolding(func(h holding) bool { return h.taken < second.taken })
	if !ok {
		return cause{}
	}
	c := because("", fmt.Sprintf("%s takes the lock and %s.", s.command(first.taken), s.outcome(first.taken)),
		fmt.Sprintf("%s takes it later and %s, and its token is no higher.", s.command(second.taken), s.outcome(second.taken)))
	if s.has(fault.Restart, fault.Failover) {
		c.advice = "The server has lost what the first token was drawn from. Draw tokens from something that cannot go back, as fixed.Acquire does."
	}
	return c
}
