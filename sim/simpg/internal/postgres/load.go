package postgres

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/server/sqlscript"
	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
	"github.com/locksim/locksim/sim/simpg/internal/syntax"
)

// Start returns a server that has run the script. Catalogs learns of its tables, and must not be used with another script.
func Start(script string, now time.Time, shared *Catalogs) (wire.Server, error) {
	syntax.Start()
	shared.loadMu.Lock()
	defer shared.loadMu.Unlock()
	i := slices.IndexFunc(shared.loaded, func(w *work) bool { return !w.outcome.ReadClock || w.now.Equal(now) })
	if i < 0 {
		w, err := load(script, now, shared)
		if err != nil {
			return nil, fmt.Errorf("schema: %w", err)
		}
		const kept = 4
		i, shared.loaded = 0, append([]*work{w}, shared.loaded[:min(len(shared.loaded), kept-1)]...)
	}
	s := shared.loaded[i].server
	s.day = now.UTC().Format(time.DateOnly)
	return &s, nil
}

// loader runs a schema script in a session of its own.
type loader struct {
	*work
	me       *session
	routines map[string]string // by name, the text of each function, and of the triggers and rules of each table
	skipped  map[string]bool   // the words of the statements that were skipped
	settings []storedSetting
}

func load(script string, now time.Time, shared *Catalogs) (*work, error) {
	statements, err := sqlscript.Split(script, sqlscript.PostgreSQL)
	if err != nil {
		return nil, err
	}
	defer syntax.Save()
	me := &session{pid: pidOf(wire.Session{})}
	l := &loader{me: me, routines: map[string]string{}, skipped: map[string]bool{}, work: &work{now: now, loading: true, server: server{
		shared: shared, sessions: []*session{me}, relations: []relation{{definition: &definition{kind: aSchema, name: "public"}}},
	}}}
	for len(statements) > 0 {
		rows, count := rowsAt(statements)
		if err := l.step(statements[0], rows); err != nil {
			return nil, fmt.Errorf("%w: %s (line %d)", err, abridged(statements[0].SQL), statements[0].Line)
		}
		statements = statements[count:]
	}
	if me.tx != nil {
		return nil, errors.New("it leaves a transaction open")
	}
	shared.learn(l.catalog(me))
	shared.store(l.settings)
	l.sessions = nil
	l.tidy()
	return l.work, nil
}

func abridged(sql string) string {
	const longest = 1000
	return fmt.Sprintf("%.*s", longest, strings.Join(strings.Fields(sql[:min(len(sql), 10*longest)]), " "))
}

// rowsAt returns the rows of the first statement, or nil if it is not a plain COPY or INSERT. A long run of INSERTs
// that differ only in their values is taken as one statement. Count is how many were used.
func rowsAt(statements []sqlscript.Statement) (rows []syntax.Row, count int) {
	if rows, ok := syntax.CopiedRows(statements[0].SQL, statements[0].Data); ok {
		return append([]syntax.Row{}, rows...), 1
	}
	first, ok := syntax.InsertedRows(statements[0].SQL)
	if !ok {
		return nil, 1
	}
	head, _, _ := strings.Cut(first[0].SQL, "(")
	alike := func(i int) bool { return i < len(statements) && strings.HasPrefix(statements[i].SQL, head) }
	for rows, count = first, 1; alike(smallTable) && alike(count); count++ {
		more, ok := syntax.InsertedRows(statements[count].SQL)
		if !ok {
			break
		}
		rows = append(rows, more...)
	}
	return rows, count
}

// step runs one statement, or skips it if it is not simulated.
func (l *loader) step(s sqlscript.Statement, rows []syntax.Row) error {
	l.me.request = &request{}
	if l.me.tx == nil {
		l.begin(l.me)
	}
	private := l.me.tx.private
	var parsed syntax.Statement
	err := pgerr.Catch(func() {
		switch {
		case rows == nil:
			parsed = syntax.Parse(s.SQL)[0]
			l.statement(parsed)
		case len(rows) > 0:
			parsed = syntax.Parse(rows[0].SQL)[0]
			l.insert(rows)
		}
		l.shareRows()
	})
	if err != nil && parsed.Node != nil && l.me.tx != nil && l.excuses(err, parsed) {
		if definers[parsed.Kind()] != nil {
			l.me.tx.private = private
		}
		l.endStatement(l.me)
		err = pgerr.Catch(func() { l.skip(parsed.Node, s, err) })
	}
	if err == nil && l.me.tx != nil && !l.me.tx.explicit {
		l.end(l.me, true)
	}
	return err
}

func (l *loader) statement(s syntax.Statement) {
	l.noteRoutine(s)
	switch kind := s.Text("kind"); {
	case s.Kind() == "AlterDatabaseSetStmt" || s.Kind() == "AlterRoleSetStmt":
		l.settings = append(l.settings, storedSettingOf(s.Node))
	case strings.HasPrefix(kind, "TRANS_STMT_ROLLBACK") && slices.ContainsFunc(slices.Concat(l.relations, l.me.tx.private),
		func(r relation) bool { return r.shared != nil }):
		panic(pgerr.Refusal(fmt.Sprintf("ROLLBACK in a schema that gives a table more than %d rows", smallTable)))
	default:
		l.execute(l.me, job{Statement: s})
	}
}

func (l *loader) insert(rows []syntax.Row) {
	if len(rows) > maxRows {
		panic(tooMany("rows in a table", maxRows))
	}
	r, in, plans := l.newRun(l.me), l.catalog(l.me), map[string]*plan{}
	defer r.stopQueries()
	var args []datum.Value
	for _, row := range rows {
		p := plans[row.SQL]
		if p == nil {
			p = compile(names{in, l.me.setting("search_path")}, syntax.Parse(row.SQL)[0])
			remember(&plans, row.SQL, p)
			r.admitPlan(p)
		}
		args = args[:0]
		for _, arg := range row.Args {
			if args = append(args, datum.Value{}); arg != nil {
				args[len(args)-1] = datum.String(*arg)
			}
		}
		r.bind(p, args)
		p.root.all(&env{run: r})
		l.me.request.journal, r.replayed = nil, 0
	}
	r.finish()
}

// shareRows is called between statements.
func (l *loader) shareRows() {
	lists := [][]relation{l.relations, nil}
	if l.me.tx != nil {
		lists[1] = l.me.tx.private
	}
	for _, list := range lists {
		for i := range list {
			// A table that the transaction has altered is stored twice, and only the new copy may add to the shared rows.
			if r := &list[i]; (r.shared != nil || len(r.versions) > smallTable) && r == l.relation(l.me, r.name) {
				r.share()
				r.shared.fresh = 0
			}
		}
	}
}
