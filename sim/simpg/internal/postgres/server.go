// Package postgres simulates a PostgreSQL server, as a series of immutable states.
//
// A statement is compiled to closures (plan.go, expr.go, select.go, modify.go), which read row
// versions through a snapshot (heap.go) and take locks (lock.go, row.go). One that must wait is
// abandoned, and later run again from its start. Its snapshot shows it the same rows, and its journal
// tells it what came of everything that it has already done, so it arrives where it left off (run.go).
// In the same way a request stops wherever another session could come in the middle of it (part.go).
//
// What a real server is free to do either way becomes a choice of the search (choice.go). That includes
// what its planner may do (where.go, subquery.go, join.go, pushdown.go, order.go). What is not simulated
// is an error. Neither is ever guessed.
package postgres

import (
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/fault"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
	"github.com/locksim/locksim/sim/simpg/internal/syntax"
)

type server struct {
	shared    *Catalogs
	day       string     // on which the search begins
	relations []relation // as committed, by name
	sessions  []*session // by pid
	queue     []pid      // those that wait, the earliest first
	committed []serial   // serializable transactions that an open one may conflict with, the earliest first
	uuids     int64      // how many have been made
}

// pid names a session in a state, and to SQL. It is never 0.
type pid int32

// A pid has 5 bits for the process, 16 for the round, which may be a little below 0, and 10 for the number.
const (
	roundShift, processShift = 10, 26
	firstRound               = -64
)

func pidOf(s wire.Session) pid {
	p := pid((s.Process+1)<<processShift | (s.Round-firstRound)<<roundShift | s.Number)
	if p.session() != s {
		panic(pgerr.Refusal("so many processes, rounds or connections"))
	}
	return p
}

func (p pid) session() wire.Session {
	return wire.Session{Process: int(p>>processShift) - 1, Round: int(uint16(p>>roundShift)) + firstRound, Number: int(p) % (1 << roundShift)}
}

type session struct {
	pid        pid
	startup    settings // from the connection string. They come with every request
	settings   settings
	known      bool // the client has asked for the pid, so it must not change
	orphan     bool // the client has hung up, which the server notices when it next replies
	holds      []hold
	tx         *transaction
	request    *request
	idleLeft   time.Duration // until the server ends it for being idle; 0 for never
	justMissed missed        // the lock whose wait a timeout or a cancel has ended in this instant
}

// work is a state in the making.
type work struct {
	server
	outcome  wire.Outcome
	now      time.Time
	loading  bool // the schema is being loaded
	trials   int  // how many choices before this one are only being tried, by endAlike
	refusing pid  // the session that is to have a statement refused
}

func (s *server) Apply(in wire.Input) (wire.Outcome, error) {
	return s.change(in.Now, func(w *work) bool {
		w.apply(in)
		return true
	})
}

func (s *server) Actions() (actions []wire.Action) {
	for _, way := range s.ways() {
		actions = append(actions, wire.Action{Kind: wire.Choice, Text: way.text, Pass: way.pass, Do: s.doing(func(w *work) bool {
			way.take(w)
			return true
		})})
	}
	return actions
}

func (s *server) ActionsFor(r wire.Request) []wire.Action {
	return []wire.Action{
		{Kind: wire.Part, Do: s.doing(func(w *work) bool { return w.part(r) })},
		{Kind: wire.AsFault, Fault: fault.Refusal, Do: s.doing(func(w *work) bool { return w.refuse(r) })},
	}
}

func (s *server) doing(do func(*work) bool) func(time.Time, time.Duration) (wire.Outcome, error) {
	return func(now time.Time, _ time.Duration) (wire.Outcome, error) { return s.change(now, do) }
}

// change returns the outcome of some work on a copy of the state. The copy is thrown away if do reports false.
func (s *server) change(now time.Time, do func(*work) bool) (wire.Outcome, error) {
	defer syntax.Save()
	w := &work{server: s.clone(), now: now}
	changed := false
	if err := pgerr.Catch(func() {
		if changed = do(w); changed {
			w.settle()
		}
	}); err != nil {
		return wire.Outcome{}, err
	}
	if !changed {
		return wire.Outcome{Next: s, ReadClock: w.outcome.ReadClock}, nil
	}
	w.tidy()
	next := w.server
	w.outcome.Next = &next
	return w.outcome, nil
}

func (w *work) apply(in wire.Input) {
	me := w.find(pidOf(in.Request.Session))
	switch {
	case in.Op == wire.Run:
		w.receive(in.Request, whole)
	case in.Op == wire.Elapse:
		w.overtake(in.Duration)
		w.elapse(in.Duration)
	case me == nil:
	case in.Op == wire.Close && me.request != nil:
		me.orphan = true
		w.goOn(me, whole)
	default:
		w.terminate(me)
	}
}

func (w *work) terminate(me *session) {
	w.stopWaiting(me)
	if me.tx != nil {
		w.end(me, false)
	}
	w.sessions = slices.DeleteFunc(w.sessions, func(s *session) bool { return s == me })
	w.grant()
}

func (s *server) find(p pid) *session {
	if i := slices.IndexFunc(s.sessions, func(s *session) bool { return s.pid == p }); i >= 0 {
		return s.sessions[i]
	}
	return nil
}

// open reports whether the session differs from a new one.
func (s *session) open() bool {
	return s.tx != nil || s.request != nil || s.known || len(s.holds) > 0 || len(s.settings) > 0 || s.justMissed != missed{}
}

// clone copies whatever is changed in place. Definitions, settings, values and lists of pids never are.
func (s *server) clone() server {
	c := *s
	c.relations, c.queue, c.committed = cloneRelations(s.relations), slices.Clone(s.queue), slices.Clone(s.committed)
	c.sessions = make([]*session, len(s.sessions))
	for i, original := range s.sessions {
		me := *original
		me.holds = slices.Clone(me.holds)
		if me.tx != nil {
			tx := *me.tx
			tx.private, tx.rowLocks, tx.savepoints = cloneRelations(tx.private), slices.Clone(tx.rowLocks), slices.Clone(tx.savepoints)
			tx.reads, tx.writes = slices.Clone(tx.reads), slices.Clone(tx.writes)
			tx.drawn = slices.Clone(tx.drawn)
			me.tx = &tx
		}
		if me.request != nil {
			r := *me.request
			r.results, r.journal = slices.Clone(r.results), slices.Clone(r.journal)
			me.request = &r
		}
		c.sessions[i] = &me
	}
	return c
}

func cloneRelations(list []relation) []relation {
	list = slices.Clone(list)
	for i := range list {
		list[i].versions = slices.Clone(list[i].versions)
	}
	return list
}

// tidy removes what tells states apart that behave alike.
func (w *work) tidy() {
	w.sessions = slices.DeleteFunc(w.sessions, func(s *session) bool { return !s.open() })
	w.forgetSerial()
	for i := range w.relations {
		w.relations[i].untouch()
	}
	if slices.ContainsFunc(w.sessions, func(s *session) bool { return s.tx != nil }) {
		return
	}
	for _, r := range w.relations {
		for i := range r.versions {
			r.versions[i].row = i
		}
	}
}

func (s *server) Sessions() (states []wire.SessionState) {
	for _, me := range s.sessions {
		states = append(states, wire.SessionState{
			Session: me.pid.session(), Waiting: me.request != nil && me.request.pace == whole, Brief: me.justMissed != missed{},
		})
	}
	return states
}
