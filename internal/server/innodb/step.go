package innodb

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/engine/wire"
)

// step works out one way in which an input can go, on its own copy of the state.
type step struct {
	*server
	chooser
	replies  []wire.Reply
	sawClock bool
	wrote    bool
}

func (s *server) newStep(script []int) *step {
	next := &server{schema: s.schema, tables: s.tables, queue: s.queue, dialect: s.dialect}
	for _, session := range s.sessions {
		next.sessions = append(next.sessions, session.clone())
	}
	return &step{server: next, chooser: chooser{script: script}}
}

func (w *step) apply(in input) (wire.Outcome, error) {
	var err error
	switch in.Op {
	case wire.Run:
		err = w.receive(in)
	case wire.Close:
		if s := w.find(in.Request.Session); s != nil {
			w.hangUp(s)
		}
	case wire.Kill:
		if s := w.find(in.Request.Session); s != nil {
			w.end(s)
		}
	case wire.Elapse:
		err = w.elapse(in.Duration)
	}
	if err == nil {
		err = w.settle()
	}
	if err == nil {
		err = w.tidy()
	}
	return wire.Outcome{Next: w.server, Replies: w.replies, ReadClock: w.sawClock, Wrote: w.wrote}, err
}

func (w *step) receive(in input) error {
	s := w.find(in.Request.Session)
	if s == nil {
		s = &session{id: in.Request.Session}
		w.sessions = append(w.sessions, s)
		w.sortSessions()
	}
	if len(in.Request.Commands) != 1 || len(in.Request.Commands[0]) == 0 || s.progress != nil {
		return errors.New("an SQL session takes one statement at a time")
	}
	command := in.Request.Commands[0]
	if err := w.accept(s, command); err != nil {
		return w.unsimulated(command, err)
	}
	p := s.progress
	if in.refuse != nil {
		in.refuse(w, s, p.statement)
		s.progress = nil
		return nil
	}
	p.now = in.Now.UnixMicro()
	if p.verb == controlling {
		return w.conclude(s, Result{}, p.control(w, s))
	}
	if s.tx == nil {
		w.begin(s, false)
	}
	if err := w.execution(s).start(); err != nil {
		return w.conclude(s, Result{}, err)
	}
	return w.proceed(s)
}

// accept makes a command the session's statement, and begins the transaction that it carries.
func (w *step) accept(s *session, command wire.Command) error {
	c, err := decode(command)
	if err != nil {
		return err
	}
	if c.ping {
		s.progress = &progress{statement: ping, command: command}
		return nil
	}
	if c.either {
		w.becomeEither()
	}
	sql := command[0]
	// MariaDB gives a placeholder the type of its argument, as if that were written in its place.
	if w.schema.product == MariaDB && len(c.args) > 0 {
		if text, ok := interpolate(sql, c.args); ok {
			sql, c.args = text, nil
		}
	}
	st, err := w.schema.prepare(sql)
	if err != nil {
		return err
	}
	if len(c.args) != st.placeholders {
		return fmt.Errorf("%d arguments were given for %d placeholders", len(c.args), st.placeholders)
	}
	settings, err := w.clientSettings(c.settings)
	if err != nil {
		return err
	}
	s.progress = &progress{statement: st, command: command, client: client{settings, c.foundRows}, scope: scope{args: c.args, lastID: c.lastID}}
	if c.begin == "" {
		return nil
	}
	if s.tx != nil {
		return unsupported("BeginTx on a connection that is already in a transaction")
	}
	options, isReadOnly := strings.CutSuffix(strings.ToLower(c.begin), " read only")
	if s.next.level = cmp.Or(levels[strings.TrimPrefix(options, "begin ")], s.next.level); isReadOnly {
		s.next.access = readOnly
	}
	w.begin(s, true)
	return nil
}

func (w *step) unsimulated(command wire.Command, err error) error {
	return fmt.Errorf("%w: %s", err, excerpt(w.schema.describe(command)))
}

func (w *step) execution(s *session) *execution {
	busy := slices.ContainsFunc(w.sessions, func(other *session) bool { return other != s && other.tx != nil })
	x := &execution{step: w, progress: s.progress, session: s, tx: s.tx, alone: !s.tx.explicit && !busy}
	x.host = x
	return x
}

func (w *step) proceed(s *session) error {
	result, err := w.execution(s).run()
	return w.conclude(s, result, err)
}

// conclude deals with a statement that has ended or must wait.
func (w *step) conclude(s *session, result Result, err error) error {
	p := s.progress
	waits := errors.Is(err, errWaiting)
	// NOW() is the time at which a statement began, so one that waits takes that time with it.
	w.sawClock = w.sawClock || !p.resumed && (p.readClock || waits && p.usesClock)
	if waits {
		p.resumed, p.host, p.err = true, nil, nil
		p.existed = p.request.held != never && w.hasRecord(p.request.record)
		w.enqueue(s)
		return nil
	}
	if failure, ok := errors.AsType[*Error](err); ok {
		w.fail(s, failure)
		return nil
	}
	if err != nil {
		return w.unsimulated(p.command, err)
	}
	if s.tx != nil && !s.tx.explicit {
		w.commit(s)
	}
	result.counts, result.matched = p.verb != controlling && p.verb != selecting, p.client.foundRows
	w.reply(s, result.encode())
	return nil
}

// fail undoes the statement but keeps its locks. A deadlock undoes the whole transaction.
func (w *step) fail(s *session, failure *Error) {
	p := s.progress
	// A SELECT sends the names of its columns before it reads a row, except for what it looks up while it
	// plans. After that a driver's Query has succeeded, and only Rows.Err tells of the failure.
	var columns []string
	if p.returnsRows() && failure != errReadOnly && failure != errTableChanged && !w.failsWhilePlanning(p) {
		columns = p.names
	}
	switch {
	case p.verb == controlling:
	case failure == errDeadlock || !s.tx.explicit:
		s.tx = nil
	default:
		s.tx.changes = p.priorChanges
		w.unplace(s.tx, p.priorPlaced)
	}
	w.reply(s, failure.encode(columns))
}

func (w *step) reply(s *session, v wire.Value) {
	if s.hungUp {
		w.end(s)
		return
	}
	s.progress = nil
	w.replies = append(w.replies, wire.Reply{Session: s.id, Values: []wire.Value{v}, Open: !s.holdsNothing()})
}

// tidy drops what can no longer make a difference, so that equal states have equal keys.
func (w *step) tidy() error {
	w.sessions = slices.DeleteFunc(w.sessions, (*session).holdsNothing)
	if slices.ContainsFunc(w.sessions, func(s *session) bool { return s.tx != nil }) {
		return nil
	}
	for n, t := range w.schema.tables {
		if !t.keyless || len(w.tables[n].rows.changed) == 0 {
			continue
		}
		renumbered, err := w.tables[n].rows.renumbered(t)
		if err != nil {
			return err
		}
		w.tables = slices.Clone(w.tables)
		w.tables[n].rows = renumbered
	}
	return nil
}
