package model

import (
	"errors"
	"fmt"
	"html"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/anishathalye/porcupine"
)

// History is what the jobs of one schedule did, as returned by locksim's Report.History. Its timestamps count events
// and not time. Many things happen at one instant, and porcupine, the linearizability checker, would treat equal
// timestamps as concurrent.
type History struct {
	Lease  []LeaseOp
	Ledger []LedgerOp

	_ struct{} // so that fields can be added
}

// LeaseOp is an operation that constrains who holds the lease. A refused Acquire is not one.
type LeaseOp struct {
	Kind         LeaseOpKind
	Process      int    // from 0
	Job          string // unique in the history
	Call, Return int64
	Since        int64 // for Uninterrupted: the Return of the job's Acquire

	_ struct{} // so that fields can be added
}

// LeaseOpKind says what a LeaseOp does.
type LeaseOpKind string

// A successful Extend is an Uninterrupted at its call, and an Extended unless its TTL has passed by
// the time that it returns.
const (
	Acquired      LeaseOpKind = "acquires"
	Extended      LeaseOpKind = "extends"
	Uninterrupted LeaseOpKind = "has had no successor" // no Acquire lay wholly after Since
	Ended         LeaseOpKind = "stops holding"        // by Release, a crash, the TTL or Lost
)

// LedgerOp is an accepted read or write.
type LedgerOp struct {
	Process int
	Job     string
	Write   bool
	Value   int64
	At      int64

	_ struct{} // so that fields can be added
}

// ErrOutOfTime means that porcupine reached no answer.
var ErrOutOfTime = errors.New("porcupine out of time")

// maxOperationsTried bounds porcupine's search by a count, which is the same on every machine.
const maxOperationsTried = 10_000_000

// Holds reports whether the history keeps p, which must be LeaseExclusion or NoLostUpdate. It has porcupine look for an
// order of the operations that a lease or a counter would allow. It returns ErrOutOfTime after ten million tries, or
// after the timeout unless that is 0.
func (h History) Holds(p Property, timeout time.Duration) (bool, error) {
	model, operations, err := h.linearization(p)
	if err != nil {
		return false, err
	}
	var tried atomic.Int64
	step := model.Step
	model.Step = func(state, input, output any) (bool, any) {
		if tried.Add(1) > maxOperationsTried {
			return false, state // so that the search runs out of orders to try
		}
		return step(state, input, output)
	}
	result := porcupine.CheckOperationsTimeout(model, operations, timeout)
	if result == porcupine.Unknown || tried.Load() > maxOperationsTried {
		return false, ErrOutOfTime
	}
	return result == porcupine.Ok, nil
}

// Visualize writes porcupine's picture of the check that Holds makes, as an HTML page.
func (h History) Visualize(p Property, timeout time.Duration, w io.Writer) error {
	model, operations, err := h.linearization(p)
	if err != nil {
		return err
	}
	_, info := porcupine.CheckOperationsVerbose(model, operations, timeout)
	for _, partials := range info.PartialLinearizations() {
		slices.SortFunc(partials, slices.Compare) // they come out of a map
	}
	return porcupine.Visualize(model, info, w)
}

func (h History) linearization(p Property) (porcupine.Model, []porcupine.Operation, error) {
	var operations []porcupine.Operation
	switch p {
	case LeaseExclusion:
		for _, op := range h.Lease {
			operations = append(operations, porcupine.Operation{ClientId: op.Process, Input: op, Call: op.Call, Return: op.Return})
		}
		return sequential(stepLease), operations, nil
	case NoLostUpdate:
		for _, op := range h.Ledger {
			operations = append(operations, porcupine.Operation{ClientId: op.Process, Input: op, Call: op.At, Return: op.At})
		}
		return sequential(stepCounter), operations, nil
	}
	return porcupine.Model{}, nil, fmt.Errorf("%s is not defined by linearizability", p)
}

// sequential makes a model that starts in the zero State. Porcupine's page puts descriptions into
// innerHTML, so they are escaped.
func sequential[State, Op fmt.Stringer](step func(State, Op) (State, bool)) porcupine.Model {
	return porcupine.Model{
		Init: func() any { return *new(State) },
		Step: func(state, op, _ any) (bool, any) {
			next, legal := step(state.(State), op.(Op))
			return legal, next
		},
		DescribeOperation: func(op, _ any) string { return html.EscapeString(op.(Op).String()) },
		DescribeState:     func(state any) string { return html.EscapeString(state.(State).String()) },
	}
}

type lease struct {
	holder     string
	latestCall int64 // of any Acquire so far
}

func stepLease(l lease, op LeaseOp) (lease, bool) {
	switch op.Kind {
	case Acquired:
		return lease{op.Job, max(l.latestCall, op.Call)}, l.holder == ""
	case Extended:
		return lease{op.Job, l.latestCall}, l.holder == "" || l.holder == op.Job
	case Uninterrupted:
		return l, l.latestCall < op.Since
	default:
		return lease{"", l.latestCall}, l.holder == op.Job
	}
}

func (l lease) String() string {
	if l.holder == "" {
		return "free"
	}
	return "held by " + l.holder
}

func (op LeaseOp) String() string { return op.Job + " " + string(op.Kind) }

type counter int64

func stepCounter(c counter, op LedgerOp) (counter, bool) {
	if op.Write {
		c++
	}
	return c, op.Value == int64(c)
}

func (c counter) String() string { return fmt.Sprint(int64(c)) }

func (op LedgerOp) String() string {
	if op.Write {
		return fmt.Sprintf("%s writes %d", op.Job, op.Value)
	}
	return fmt.Sprintf("%s reads %d", op.Job, op.Value)
}
