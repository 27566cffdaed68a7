// Package lock is the lock scenario: the job that each process runs under the lock, the ledger that
// it works on, and the monitor that judges them.
package lock

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
)

// Resource is what every job locks.
const Resource = "settlement"

// persistent is the Argument of a visitor that calls Acquire again and again.
const persistent = 1

// job is one round of one worker.
type job struct {
	*Lock
	p        *process.Process
	resource string
	lease    *model.Lease
	lost     chan struct{} // closed once the monitor has been told that Lease.Lost closed
	over     atomic.Bool
}

func (l *Lock) run(ctx context.Context, p *process.Process, turn process.Job) {
	j := &job{Lock: l, p: p, resource: Resource}
	if l.neighbour && p.Identity() == 0 {
		j.resource = otherResource
	}
	end := time.Now().Add(2 * l.TTL)
	lease, stop, err := j.acquire(ctx)
	// The newcomer's last call begins when two TTLs have passed, or as soon after that as it can.
	for last := false; turn.Argument == persistent && (err != nil || lease == nil) && !last; {
		stop()
		j.note(noteTryFailed, err)
		if !j.sleep(ctx, min(l.retry, time.Until(end))) {
			return
		}
		last = !time.Now().Before(end)
		lease, stop, err = j.acquire(ctx)
	}
	defer stop()
	if err != nil || lease == nil {
		j.note(noteRefused, err)
		return
	}
	if lease.Release == nil {
		p.Fail(errors.New("the lease that Acquire returned has a nil Release"))
		return
	}
	j.lease = lease
	j.announce()
	if turn.Visitor {
		<-ctx.Done()
	} else {
		j.work(ctx)
	}
	j.over.Store(true)
	j.note(noteReleasing, nil)
	// A process that is being taken down releases too, unheard, so that the lock's goroutines end.
	_ = lease.Release(context.WithoutCancel(ctx))
}

// acquire also returns the function that ends the context which Acquire was given, if that has a deadline.
func (j *job) acquire(ctx context.Context) (*model.Lease, context.CancelFunc, error) {
	ctx, stop := j.p.Cancellable(ctx), context.CancelFunc(func() {})
	if j.Deadline > 0 {
		// The extra nanosecond keeps it from tying with a ticker that started at the same time.
		ctx, stop = context.WithTimeout(ctx, j.Deadline+1)
	}
	lease, err := j.Acquire(ctx, process.Public[sim.Process](j.p), j.resource, j.TTL)
	return lease, stop, err
}

func (j *job) note(kind uint8, err error) {
	if j.resource != Resource {
		return
	}
	n := process.Note{Kind: kind}
	if err != nil && j.p.Narrating() {
		n.Text = fmt.Sprint(err) // which allows for a nil pointer in an error
	}
	j.p.Note(n)
}

func (j *job) announce() {
	if j.resource != Resource {
		j.p.Note(process.Note{Kind: noteNeighbourHolds})
		return
	}
	l := j.lease
	if l.Lost != nil {
		j.p.Settle()
	}
	n := acquireReturned{token: l.Token, renews: l.Lost != nil || l.Renews, hasRenews: l.Renews, hasLost: l.Lost != nil,
		lostClosed: isClosed(l.Lost), hasExtend: l.Extend != nil}.note()
	if l.Token != 0 && j.p.Narrating() {
		n.Text = fmt.Sprint("token ", l.Token)
	}
	j.p.Note(n)
}

func (j *job) work(ctx context.Context) {
	if j.lease.Lost != nil {
		watching, stop := context.WithCancel(ctx)
		defer stop()
		j.lost = make(chan struct{})
		go j.watch(watching)
	}
	if j.hasLost() || !j.ask(askRead, "read ledger") {
		return
	}
	rest := j.Work
	if j.lease.Extend != nil {
		rest -= j.Work / 2
		if !j.sleep(ctx, j.Work/2) || !j.extend(ctx) {
			return
		}
	}
	if j.sleep(ctx, rest) {
		j.ask(askWrite, "write ledger")
	}
}

func (j *job) watch(ctx context.Context) {
	select {
	case <-j.lease.Lost:
		if !j.over.Load() {
			j.note(noteLost, nil)
		}
		close(j.lost)
	case <-ctx.Done():
	}
}

func (j *job) hasLost() bool {
	if j.lost == nil {
		return false
	}
	j.p.Settle()
	return isClosed(j.lost)
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// sleep reports whether the job may go on.
func (j *job) sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-j.lost:
	case <-ctx.Done():
		return false
	}
	return !j.hasLost()
}

func (j *job) extend(ctx context.Context) bool {
	j.note(noteExtending, nil)
	err := j.lease.Extend(ctx)
	if j.hasLost() {
		return false
	}
	if err != nil {
		j.note(noteNotExtended, err)
		return false
	}
	j.note(noteExtended, nil)
	return true
}

// ask does not learn the value that was read. The ledger remembers it, so that it does not split
// the histories of the process. A neighbour has no ledger.
func (j *job) ask(kind uint8, text string) bool {
	return j.resource != Resource || j.p.Ask(process.Note{Kind: kind, Value: int64(j.lease.Token), Text: text})
}
