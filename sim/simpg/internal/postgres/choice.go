package postgres

import (
	"reflect"
	"strings"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
)

// question is something that the real server may do in either of two ways. Each is what a story says
// that the server does, with {P} for the name of the process.
type question struct {
	usual, other string
	planner      bool // the plan decides it, so Search.Skip can leave the other way out
}

// plannerPass is the name by which it does.
const plannerPass = "planner"

// planned makes the question for one place in one statement. Safe tells the reader how to write a query that has only one way.
func planned(usual, other, safe string) *question {
	return &question{usual: usual, other: other + ". Its planner is free to. To rule that out, " + safe, planner: true}
}

// way is one of those in which the server may go on.
type way struct {
	text, pass string
	take       func(*work)
}

// ways lists the answers to a session's question, which give takes on a copy of the state.
func (q question) ways(who pid, give func(w *work, me *session, other bool)) (list []way) {
	for i, text := range []string{q.usual, q.other} {
		list = append(list, way{
			text: strings.ReplaceAll(text, "{P}", process.Name(who.session().Process)),
			take: func(w *work) { give(w, w.find(who), i == 1) },
		})
	}
	if q.planner {
		list[1].pass = plannerPass
	}
	return list
}

// ways lists what the server may do next: nothing, the one thing that it must, or what the search chooses from.
func (s *server) ways() (list []way) {
	if choosing := s.waiting(forChoice); len(choosing) > 0 {
		return choosing[0].request.wait.question.ways(choosing[0].pid, (*work).answer)
	} else if me := s.inTime(); me != nil {
		return grantedLate.ways(me.pid, (*work).grantLate)
	}
	for _, me := range s.waiting(woken) {
		list = append(list, way{text: "wakes " + process.Name(me.pid.session().Process) + " first", take: func(w *work) { w.resume(w.find(me.pid)) }})
	}
	return list
}

// settle lets the sessions go on, for as long as there is no choice that makes a difference.
func (w *work) settle() {
	for ways := w.ways(); len(ways) == 1 || len(ways) == 2 && ways[1].pass == plannerPass && w.endAlike(ways); ways = w.ways() {
		ways[0].take(w)
	}
}

// ask is for the function that is given to once. It stops the statement until the search has answered,
// and the answer is then in the journal: true for the other way.
func (r *run) ask(q question) datum.Value {
	if !r.loading {
		r.suspend(wait{kind: forChoice, question: q}, len(r.queue))
	}
	return datum.Truth(false)
}

// goesOtherWay asks when the answer is first needed. It then holds for the rest of the statement, as a plan does.
func (r *run) goesOtherWay(q *question) bool {
	other, known := r.answers[q]
	if !known {
		other = r.onceValue(func() datum.Value { return r.ask(*q) }).True()
		r.answers[q] = other
	}
	return other
}

func (w *work) answer(me *session, other bool) {
	me.request.journal = append(me.request.journal, []datum.Value{datum.Truth(other)})
	w.resume(me)
}

// endAlike reports whether two ways lead to the same state and
// the same replies. The search then need not be asked, and a story does not mention it.
func (w *work) endAlike(ways []way) bool {
	const mostTrials = 4 // each one triples the work
	if w.trials == mostTrials {
		return false
	}
	var ends [2]*work
	for i := range ends {
		end := &work{server: w.clone(), now: w.now, trials: w.trials + 1}
		if pgerr.Catch(func() {
			ways[i].take(end)
			end.settle()
		}) != nil {
			return false // it is reported if the search goes that way
		}
		end.tidy()
		ends[i], w.outcome.ReadClock = end, w.outcome.ReadClock || end.outcome.ReadClock
	}
	return ends[0].Key() == ends[1].Key() && reflect.DeepEqual(ends[0].outcome.Replies, ends[1].outcome.Replies)
}
