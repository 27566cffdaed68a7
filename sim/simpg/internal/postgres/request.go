package postgres

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
	"github.com/locksim/locksim/sim/simpg/internal/syntax"
)

// request is one that has no reply yet. Outside a transaction block, its statements are one transaction.
type request struct {
	commands []wire.Command
	results  []wire.Value // one for each statement that is done
	arrived  datum.Value  // noted only if it can matter, since it tells states apart
	pace     pace

	// The rest is about the statement that is running.
	journal  [][]datum.Value
	timeLeft time.Duration // until statement_timeout; 0 for never
	wait     wait
}

// job is a statement of a request.
type job struct {
	syntax.Statement
	args        []datum.Value // as text
	prepareOnly bool
	// The client has had these parsed since its last request, or would have if they were not in its cache.
	parsed, cached []syntax.Statement
}

func (r *request) jobs() (jobs []job) {
	var next job
	for _, cmd := range r.commands {
		statements := syntax.Parse(cmd[1])
		switch {
		case cmd[0] != queryWord && len(statements) > 1:
			panic(severalStatements())
		case cmd[0] == parsedWord:
			next.parsed = append(next.parsed, statements...)
			continue
		case cmd[0] == cachedWord:
			next.cached = append(next.cached, statements...)
			continue
		case len(statements) == 0:
			statements = []syntax.Statement{{}}
		}
		for _, next.Statement = range statements {
			next.args, next.prepareOnly = arguments(cmd), cmd[0] == prepareWord
			jobs, next = append(jobs, next), job{}
		}
	}
	return jobs
}

// isImplicitBlock reports whether the request is one text of several statements, which counts as a transaction block. A batch does not.
func (r *request) isImplicitBlock() bool {
	return r.commands[len(r.commands)-1][0] == queryWord && len(r.jobs()) > 1
}

func severalStatements() *pgerr.Error {
	return pgerr.New("42601", "cannot insert multiple commands into a prepared statement")
}

func (w *work) receive(r wire.Request, p pace) *session {
	me := w.find(pidOf(r.Session))
	if me == nil {
		me = &session{pid: pidOf(r.Session)}
		w.sessions = append(w.sessions, me)
		slices.SortFunc(w.sessions, func(a, b *session) int { return cmp.Compare(a.pid, b.pid) })
	}
	if me.request != nil { // a Part has begun it
		w.goOn(me, p)
		return me
	}
	commands := r.Commands
	if first := commands[0]; first[0] == startupWord {
		me.startup, commands = startupSettings(first[1:]), commands[1:]
	}
	me.request, me.idleLeft, me.justMissed = &request{commands: commands, pace: p}, 0, missed{}
	if commands[0][0] != cancelWord {
		w.proceed(me)
		return me
	}
	round, _ := strconv.Atoi(commands[0][2]) // Cancel wrote both
	number, _ := strconv.Atoi(commands[0][3])
	w.reply(me)
	target := w.find(pidOf(wire.Session{Process: r.Session.Process, Round: round, Number: number}))
	if target != nil && target.request != nil && target.request.wait.kind != answered && lastText(target.request.commands) == commands[0][1] {
		w.interrupt(target, Cancelled())
	}
	return me
}

// Cancelled is the error of a statement that its client has cancelled.
func Cancelled() *pgerr.Error { return pgerr.New("57014", "canceling statement due to user request") }

// proceed runs a request until it is answered or must wait.
func (w *work) proceed(me *session) {
	r, sql := me.request, ""
	waits := false
	err := pgerr.Catch(func() {
		waits = suspends(func() {
			sql = lastText(r.commands)
			jobs := r.jobs()
			if len(jobs) > 1 {
				w.stamp(me)
			}
			for _, j := range jobs[len(r.results):] {
				sql = j.SQL
				r.results = append(r.results, w.execute(me, j))
				r.journal, r.timeLeft = nil, 0
				if r.pace == inParts && !j.unnoticed() && (len(r.results) < len(jobs) || w.unlocksEarly(me, j.Statement)) {
					me.pause()
				}
			}
			if me.tx != nil && !me.tx.explicit {
				(&run{work: w, me: me}).commit()
			}
		})
	})
	switch failure, failed := errors.AsType[*pgerr.Error](err); {
	case failed:
		w.fail(me, failure)
	case err != nil:
		panic(pgerr.Refusal(fmt.Sprintf("%s, in %q", string(refusalOf(err)), abridged(syntax.OneLine(sql)))))
	case !waits:
		w.reply(me)
	}
}

func refusalOf(err error) pgerr.Refusal {
	refusal, _ := errors.AsType[pgerr.Refusal](err)
	return refusal
}

// stamp notes the time of the request, which is also that of a transaction that it begins.
func (w *work) stamp(me *session) {
	if !me.request.arrived.Valid {
		me.request.arrived = w.clock()
	}
	if me.tx != nil && !me.tx.began.Valid {
		me.tx.began = me.request.arrived
	}
}

func (w *work) clock() datum.Value {
	w.outcome.ReadClock = true
	return datum.Int(w.now.UnixMicro())
}

// fail ends a request with an error. The transaction gives up its locks at once, though a block
// lasts until the client ends it.
func (w *work) fail(me *session, err *pgerr.Error) {
	w.stopWaiting(me)
	switch tx := me.tx; {
	case tx == nil || tx.failed:
	case len(tx.savepoints) > 0:
		w.endStatement(me)
		w.rollBackTo(me, len(tx.savepoints))
		tx.failed = true
	default:
		if w.end(me, false); tx.explicit {
			me.tx = &transaction{explicit: true, failed: true, restore: me.settings}
		}
	}
	w.grant()
	me.request.results = append(me.request.results, encodeError(err))
	w.reply(me)
}

func (w *work) reply(me *session) {
	if r := me.request; r.pace != whole {
		r.wait, r.timeLeft = wait{kind: answered}, 0
		return
	}
	if me.orphan {
		w.terminate(me)
		return
	}
	status, limit := "I", "idle_session_timeout"
	if me.tx != nil {
		if status, limit = "T", "idle_in_transaction_session_timeout"; me.tx.failed {
			status = "E"
		} else if me.awaitsSnapshot() {
			status = string(beforeSnapshot)
		}
	}
	values := append([]wire.Value{{Kind: wire.Status, Text: status + me.setting("search_path")}}, me.request.results...)
	me.request, me.idleLeft = nil, me.duration(limit)
	w.outcome.Replies = append(w.outcome.Replies, wire.Reply{Session: me.pid.session(), Values: values, Open: me.open()})
}
