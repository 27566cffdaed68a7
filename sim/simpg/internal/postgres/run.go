package postgres

import (
	"strconv"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
	"github.com/locksim/locksim/sim/simpg/internal/syntax"
)

// run is one attempt at a statement.
type run struct {
	*work
	me         *session
	args       []datum.Value
	replayed   int                  // entries of the journal
	started    map[*query]*progress // the queries that run only once
	answers    map[*question]bool
	firstLock  *lockTarget
	tookSecond bool
	atEnd      []func()
}

func (w *work) newRun(me *session) *run {
	return &run{work: w, me: me, started: map[*query]*progress{}, answers: map[*question]bool{}}
}

func (r *run) planOf(s syntax.Statement) *plan {
	return r.shared.plan(r.catalog(r.me), r.me.setting("search_path"), s)
}

// once does something that has an effect or may come out differently later, unless an earlier attempt
// has done it. It may suspend the statement before it has any effect, and must not call once itself.
func (r *run) once(do func() []datum.Value) []datum.Value {
	request := r.me.request
	if r.replayed == len(request.journal) {
		request.journal = append(request.journal, do())
	}
	r.replayed++
	return request.journal[r.replayed-1]
}

func (r *run) onceValue(do func() datum.Value) datum.Value {
	return r.once(func() []datum.Value { return []datum.Value{do()} })[0]
}

func (w *work) execute(me *session, j job) wire.Value {
	if j.Node == nil {
		return encodeResult("", nil, nil)
	}
	if me.tx == nil {
		w.begin(me)
	}
	if me.tx.failed && !endsFailure(j.Node) {
		panic(pgerr.New("25P02", "current transaction is aborted, commands ignored until end of transaction block"))
	}
	if me.request.timeLeft == 0 {
		me.request.timeLeft = me.duration("statement_timeout")
	}
	r := w.newRun(me)
	defer r.stopQueries()
	r.parseFirst(j)
	p := r.planOf(j.Statement)
	if j.prepareOnly {
		w.shared.learn(w.catalog(me)) // it may be the work of two transactions, which neither saw
		r.parse(p)
		return encodeResult("", nil, nil)
	}
	if r.mayRefuse(p, j); p.utility != nil {
		return p.utility(r)
	}
	r.admitPlan(p)
	r.bind(p, j.args)
	return r.query(p)
}

// admitPlan gets ready what a query needs of the session.
func (r *run) admitPlan(p *plan) {
	if zone := r.me.setting("timezone"); p.usesTimes && zone != defaults["timezone"] {
		panic(pgerr.Refusal("dates and times in the time zone " + zone))
	} else if p.usesClock {
		r.stamp(r.me)
	}
}

// bind is given the arguments as texts.
func (r *run) bind(p *plan, args []datum.Value) {
	if len(args) < len(p.Parameters) {
		panic(pgerr.New("42P02", "there is no parameter $%d", len(args)+1))
	}
	r.args = make([]datum.Value, len(p.Parameters))
	for i, t := range p.Parameters {
		if args[i].Valid {
			r.args[i] = datum.Parse(t, args[i].S)
		}
	}
}

func (r *run) finish() {
	for _, check := range r.atEnd {
		check()
	}
	r.endStatement(r.me)
}

func (r *run) query(p *plan) wire.Value {
	tx := r.me.tx
	// A transaction's snapshot is older than any wait for a table, and a statement's is not.
	tx.queried = true
	newSnapshot := !tx.snapshot
	tx.snapshot = tx.snapshot || tx.isolation >= repeatableRead
	for _, table := range p.tables {
		if table.mode > accessShare {
			r.mustBeWritable(p.root.verb)
		}
		r.lockTable(table.name, table.mode, true)
	}
	if tx.snapshot = true; newSnapshot && p.races() {
		r.me.pause()
	}
	root := &env{run: r}
	rows := p.root.all(root)
	for _, change := range p.changes { // they run whether or not anything reads them
		change.cached(root)
	}
	r.finish()
	tag := p.root.verb + " " + strconv.Itoa(len(rows))
	if p.root.verb == "INSERT" {
		tag = "INSERT 0 " + strconv.Itoa(len(rows))
	}
	if len(p.Columns) == 0 {
		rows = nil
	}
	return encodeResult(tag, p.Columns, rows)
}

func (r *run) mustBeWritable(what string) {
	if r.me.tx.readOnly {
		panic(readOnly(what))
	}
}
