package lock

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/engine/world"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/model"
)

// recorder turns the events of one schedule into a history for porcupine and lines for a story.
// It works from absolute times and real values, where the monitor has countdowns and bits.
type recorder struct {
	rules
	key       string
	free      func(world.Moment, time.Duration) bool // whether a rival would get the lock after so long
	owners    []string                               // by server
	values    []string                               // of the key, by server
	rewritten []int8                                 // the servers whose key has got a new value since the last event
	jobs      []recorded
	history   model.History
	stamp     int64
	ledger    int64
}

type recorded struct {
	name           string
	call, acquired int64 // stamps: of the last call of Acquire or Extend, and of Acquire's return
	callAt, until  time.Duration
	read           int64 // from the ledger

	acquiring bool
	believes  bool // it works on as the holder
	holds     bool // its lease runs
	renews    bool

	disturbed, excused, sessionEnded, countsAgain bool          // as in a lease
	excusedUntil                                  time.Duration // 0 for good
}

func newRecorder(r rules, key string, free func(world.Moment, time.Duration) bool) *recorder {
	return &recorder{rules: r, key: key, free: free, jobs: make([]recorded, r.processes*r.workers)}
}

func (r *recorder) History() model.History { return r.history }

func (r *recorder) tick() int64 {
	r.stamp++
	return r.stamp
}

func (r *recorder) add(slot int, kind model.LeaseOpKind, call, ret int64) {
	j := &r.jobs[slot]
	r.history.Lease = append(r.history.Lease,
		model.LeaseOp{Kind: kind, Process: slot, Job: j.name, Call: call, Return: ret, Since: j.acquired})
}

func (r *recorder) end(slot int) {
	if j := &r.jobs[slot]; j.holds {
		j.holds = false
		at := r.tick()
		r.add(slot, model.Ended, at, at)
	}
}

// The calls of a job clutter a story about the ledger or the key, where its commands say enough.
var aboutCalls = []model.Property{model.LeaseExclusion, model.NoDeadlock, model.Handover, model.NoOrphan, model.RisingTokens,
	model.KeepsLease, model.NoLostWakeup}

func (r *recorder) Record(o world.Observed) scenario.Line {
	event := decode(o.Event)
	// A command's line is annotated before its event says whose it was.
	if e, ok := event.(commandRan); ok && slices.Contains(r.rewritten, e.server) {
		r.owners[e.server] = process.Name(int(o.Process))
	}
	r.rewritten = nil
	if int(o.Process) == r.processes {
		return newcomerLine(event, o)
	}
	if r.isNeighbour(o.Job) && event == (acquireCalled{}) {
		event = neighbourBegan{}
	}
	line := lineOf(event, o.Text)
	switch e := event.(type) {
	case timePassed:
		line = r.endExcuses(o.At)
	case serverChanged:
		for worker := range r.workers {
			if e.endsLease {
				r.excuse(r.slot(o.Job)+worker, o.At)
			}
		}
	case ledgerUsed:
		line = r.useLedger(e, r.slot(o.Job), o.Refused)
	}
	for _, job := range r.jobsOf(event, o.Job) {
		r.followLease(event, job, o.At)
	}
	r.endLeases(o.At)
	return line
}

func (r *recorder) endLeases(now time.Duration) {
	for i, j := range r.jobs {
		if j.over(now) {
			r.end(i)
		}
	}
}

// excuse is for a job whose lease has ended with its session.
func (r *recorder) excuse(slot int, now time.Duration) {
	j := &r.jobs[slot]
	j.excused, j.sessionEnded, j.until, j.countsAgain = true, j.acquiring, now, (j.holds && j.renews || j.countsAgain) && !r.hasToken
	if !j.acquiring {
		j.callAt = now - r.ttl // an Extend that is under way gives it no more time
	}
	if !r.hasToken {
		j.excusedUntil = now + r.ttl
	}
}

// endExcuses starts the leases again whose time to notice has passed.
func (r *recorder) endExcuses(now time.Duration) (line scenario.Line) {
	for i := range r.jobs {
		j := &r.jobs[i]
		if j.excusedUntil == 0 || j.excusedUntil >= now {
			continue
		}
		r.endLeases(j.excusedUntil)
		j.excused, j.excusedUntil = j.excused && !j.countsAgain && !j.acquiring, 0
		if j.countsAgain && !j.holds {
			j.holds = true
			at := r.tick()
			r.add(i, model.Extended, at, at)
			line = scenario.Line{Text: r.name(i) + " works on with Lost open, a TTL after its pause", Nobody: true}
			if r.timeToNotice {
				line.Text = r.name(i) + " still works as the holder, a TTL after its session ended"
			}
		}
	}
	return line
}

func (j *recorded) over(now time.Duration) bool { return now >= j.until && (!j.renews || j.excused) }

func (r *recorder) followLease(event event, job world.Job, now time.Duration) {
	i := r.slot(job)
	switch j := &r.jobs[i]; e := event.(type) {
	case acquireCalled:
		*j = recorded{name: r.name(i), acquiring: true, call: r.tick(), callAt: now}
		if job.Round > 0 {
			j.name += fmt.Sprintf(" (round %d)", job.Round+1)
		}
	case acquireReturned:
		j.acquiring, j.acquired, j.until, j.believes = false, r.tick(), now+r.ttl, !e.lostClosed
		j.countsAgain = e.hasLost && !e.lostClosed
		if j.disturbed {
			j.until = j.callAt + r.ttl
		}
		if j.sessionEnded {
			j.until, j.countsAgain = now, e.renews && e.token == 0 && !e.lostClosed
		}
		j.renews = e.renews && (j.countsAgain || !j.excused)
		if !j.over(now) && !e.lostClosed {
			j.holds = true
			r.add(i, model.Acquired, j.call, j.acquired)
		}
	case extendCalled:
		j.call, j.callAt = r.tick(), now
	case extendSucceeded:
		r.add(i, model.Uninterrupted, j.call, j.call)
		j.until = j.callAt + r.ttl
		if now < j.until {
			// A lease that is over starts again only now. From the call, it could be ordered before its own end.
			if !j.holds {
				j.call, j.holds = r.tick(), true
			}
			r.add(i, model.Extended, j.call, r.tick())
		}
	case extendFailed:
		j.believes = false
	case acquireFailed, lostClosed, releaseCalled, crashed:
		j.acquiring, j.believes, j.countsAgain = false, false, false
		r.end(i)
	case commandRan:
		if j.acquiring && j.sessionEnded && e.took {
			j.excused, j.sessionEnded, j.excusedUntil = false, false, 0
		}
	case callDisturbed:
		j.disturbed = true
	case paused:
		j.disturbed, j.excused = true, true
		if j.countsAgain || j.acquiring && r.hasLost {
			j.excusedUntil = now + e.length + r.ttl
		}
	}
}

func (r *recorder) useLedger(e ledgerUsed, i int, refused bool) scenario.Line {
	j := &r.jobs[i]
	op := model.LedgerOp{Process: i, Job: j.name, Write: e.write, Value: r.ledger, At: r.tick()}
	line := scenario.Line{Text: "read ledger", Result: strconv.FormatInt(r.ledger, 10)}
	if op.Write {
		op.Value = j.read + 1
		line = scenario.Line{Text: fmt.Sprint("write ledger ", op.Value), Result: "accepted"}
	}
	if e.token != 0 {
		line.Text += fmt.Sprintf(" (token %d)", e.token)
	}
	if refused {
		line.Result = "refused"
		return line
	}
	r.history.Ledger = append(r.history.Ledger, op)
	r.ledger, j.read = op.Value, op.Value
	return line
}

// lineOf is for the events that need no more than their text.
func lineOf(event event, text string) scenario.Line {
	switch event.(type) {
	case acquireReturned:
		return scenario.Line{Text: "Acquire returns a lease", Result: text, Only: aboutCalls}
	case acquireFailed:
		return scenario.Line{Text: "Acquire fails", Result: text, Only: aboutCalls}
	case neighbourBegan:
		return scenario.Line{Text: fmt.Sprintf("wants the lock on another resource, %q", otherResource)}
	case extendSucceeded:
		return scenario.Line{Text: "Extend succeeds"}
	case extendFailed:
		return scenario.Line{Text: "Extend fails", Result: text}
	case lostClosed:
		return scenario.Line{Text: "Lost closes"}
	case releaseCalled:
		return scenario.Line{Text: "calls Release", Only: aboutCalls}
	}
	if _, left := event.(keyLeftBehind); left || event == (jobDrained{lockFree: false}) {
		return scenario.Line{Text: "has nothing more to send", Only: []model.Property{model.NoOrphan}}
	}
	return scenario.Line{}
}

func newcomerLine(event event, o world.Observed) scenario.Line {
	switch event.(type) {
	case acquireCalled:
		return scenario.Line{Text: "starts, as a new process"}
	case newcomerLockedOut, newcomerRefused:
		return scenario.Line{Text: o.Text}
	}
	return lineOf(event, o.Text)
}

func (r *recorder) Annotate(at world.Moment) (a scenario.Annotation) {
	m := at.Monitor().(*monitor)
	a.Store = fmt.Sprint("ledger ", r.ledger)
	if m.highestAccepted != 0 {
		a.Store += fmt.Sprint(", highest token ", m.highestAccepted)
	}
	for i, j := range r.jobs {
		if j.holds {
			a.Holds |= 1 << (i / r.workers)
		}
		if j.believes {
			a.Believes |= 1 << (i / r.workers)
		}
	}
	a.Owners = r.keyOwners(at, m.owner)
	// A key goes when it expires, but a row stays. Only a rival can tell that the row's time is up.
	a.Expired = r.key == "" && m.owner.exists && r.free(at, 0)
	return a
}

// keyOwners says whose the lock is on each server, for the picture alone. If its key is known, that is
// whoever last changed the key's value.
func (r *recorder) keyOwners(at world.Moment, o owner) []string {
	if r.owners == nil {
		r.owners, r.values = make([]string, at.Servers()), make([]string, at.Servers())
	}
	for server := range at.Servers() {
		entries := at.Entries(server)
		switch i := slices.IndexFunc(entries, func(e wire.Entry) bool { return e.Name == r.key }); {
		case r.key == "" && len(entries) > 0 && o.exists:
			r.owners[server] = process.Name(int(o.job.Process))
		case i < 0:
			r.owners[server], r.values[server] = "", ""
		case entries[i].Value != r.values[server]:
			r.owners[server], r.values[server], r.rewritten = "", entries[i].Value, append(r.rewritten, server)
		}
	}
	return slices.Clone(r.owners)
}
