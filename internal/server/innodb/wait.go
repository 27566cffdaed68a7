package innodb

import (
	"cmp"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
)

// waiting is the part of a statement's progress that concerns its waits.
type waiting struct {
	request  request
	wants    namedWait // in place of a request
	answers  []answer
	existed  bool          // the record was in its index when the wait began
	patience time.Duration // until the wait times out; 0 if it never does
	resumed  bool          // the statement began in an earlier step, or has waited in this one
}

func (w *step) enqueue(s *session) {
	if s.progress.wants.name == "" {
		s.progress.patience = cmp.Or(s.lockTimeout, s.progress.client.lockTimeout, defaultLockTimeout)
	}
	w.queue = plus(w.queue, s.id)
}

func (w *step) dequeue(s *session) {
	w.queue = slices.DeleteFunc(slices.Clone(w.queue), func(id wire.Session) bool { return id == s.id })
}

// settle lets waiting statements go on, and breaks deadlocks, until nothing more can happen.
func (w *step) settle() error {
	var ready []*session
	for {
		for _, id := range w.queue {
			if s := w.find(id); w.wake(s) {
				w.dequeue(s)
				ready = append(ready, s)
			}
		}
		if cycle := w.cycle(); cycle != nil {
			victim := cycle[w.chooseSession(cycle, "deadlock: rolls back ", " transaction")]
			w.dequeue(victim)
			w.fail(victim, errDeadlock)
			continue
		}
		if len(ready) == 0 {
			return nil
		}
		i := w.chooseSession(ready, "resumes ", " statement first")
		s := ready[i]
		ready = slices.Delete(ready, i, i+1)
		if err := w.proceed(s); err != nil {
			return err
		}
	}
}

// wake grants a waiting session its lock if it can, and reports whether the wait is over.
func (w *step) wake(s *session) bool {
	if name := s.progress.wants.name; name != "" {
		free := w.holder(name) == nil
		if free {
			w.endNamedWait(s, true)
		}
		return free
	}
	r := s.progress.request
	if r.held != never && !r.insert && s.progress.existed && !w.hasRecord(r.record) {
		w.inherit(s, r)
	} else if len(w.blockers(s)) == 0 {
		s.tx.grant(r)
		s.tx.waitedToInsert = s.tx.waitedToInsert || r.insert && s.tx.level < repeatableRead
	} else {
		return false
	}
	s.progress.request = request{}
	return true
}

// inherit ends a wait for a record that has gone: the lock passes to the gap that it leaves.
func (w *step) inherit(s *session, r request) {
	gap := w.gapAround(r.record, r.mode)
	if r.held == possibly || s.tx.level < repeatableRead && (w.hasUnpurged(r.index) || s.progress.verb != inserting) {
		gap = gap.doubtful()
	}
	if s.tx.level >= repeatableRead || r.mode == shared || s.progress.verb == inserting {
		s.tx.addGap(gap)
	}
	if r.held = never; w.hasUnpurged(r.index) {
		r.held = possibly
	}
	s.tx.grant(r)
}

func (w *step) blockers(s *session) []*session {
	if !slices.Contains(w.queue, s.id) || s.progress.wants.name != "" {
		return nil
	}
	var blockers []*session
	for _, other := range w.sessions {
		if r := s.progress.request; w.obstructs(other, s, r) >= r.heeds {
			blockers = append(blockers, other)
		}
	}
	return blockers
}

// cycle finds sessions that wait for each other, starting from the last to begin waiting.
func (w *step) cycle() []*session {
	var follow func(path []*session) []*session
	follow = func(path []*session) []*session {
		for _, next := range w.blockers(path[len(path)-1]) {
			if i := slices.Index(path, next); i >= 0 {
				return path[i:]
			}
			if cycle := follow(plus(path, next)); cycle != nil {
				return cycle
			}
		}
		return nil
	}
	for _, id := range slices.Backward(w.queue) {
		if cycle := follow([]*session{w.find(id)}); cycle != nil {
			return cycle
		}
	}
	return nil
}

// elapse times waits out. One that ends may free another that was due at the same instant.
func (w *step) elapse(d time.Duration) error {
	for _, id := range w.queue {
		if p := w.find(id).progress; !p.wants.endless {
			p.patience -= d
		}
	}
	for {
		var due []*session
		for _, id := range w.queue {
			if s := w.find(id); s.progress.patience <= 0 && !s.progress.wants.endless {
				due = append(due, s)
			}
		}
		if len(due) == 0 {
			return nil
		}
		s := due[w.chooseSession(due, "times out ", " wait first")]
		if err := w.timeOut(s); err != nil {
			return err
		}
		if len(due) > 1 && w.choose("ends the waits one by one", "ends the waits together") == 1 {
			continue
		}
		if err := w.settle(); err != nil {
			return err
		}
	}
}

func (w *step) timeOut(s *session) error {
	w.dequeue(s)
	if s.progress.wants.name == "" || s.hungUp {
		w.fail(s, errLockTimeout)
		return nil
	}
	w.endNamedWait(s, false)
	return w.proceed(s)
}
