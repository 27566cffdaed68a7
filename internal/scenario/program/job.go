package program

import (
	"context"
	"fmt"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/sim"
)

// question asks a visitor whether an invariant holds. It travels as the visitor's argument.
type question struct {
	rule   int
	events listID
}

// runsAJob is the argument of a visitor that runs a job like any other process.
const runsAJob = -1

func (q question) encode() int64 { return int64(q.events)*scenario.MaxProperties + int64(q.rule) }

func decodeQuestion(argument int64) question {
	return question{rule: int(argument % scenario.MaxProperties), events: listID(argument / scenario.MaxProperties)}
}

// run is the body of a job, or of a visitor.
func (w workload) run(ctx context.Context, p *process.Process, job process.Job) {
	if !job.Visitor || job.Argument == runsAJob {
		p.Note(outcome(p, w.Run(p.Cancellable(ctx), process.Public[sim.Process](p)), noteSucceeded, noteFailed))
		return
	}
	q := decodeQuestion(job.Argument)
	p.ShowEvents(w.lists.events(q.events))
	p.Note(outcome(p, w.Invariants[q.rule].Holds(ctx, process.Public[sim.Process](p), w.lists.effects(q.events)), answerHolds, answerBroken))
}

func outcome(p *process.Process, err error, good, bad uint8) process.Note {
	switch {
	case err == nil:
		return process.Note{Kind: good}
	case p.Narrating():
		return process.Note{Kind: bad, Text: fmt.Sprint(err)}
	}
	return process.Note{Kind: bad}
}
