package postgres

import (
	"slices"

	"github.com/locksim/locksim/sim/simpg/internal/datum"
)

// Parsing a query in a transaction locks its tables, and at REPEATABLE READ and SERIALIZABLE takes the
// transaction's snapshot. That can be noticed only if something else happens before the query runs.

// parsesBatch stands for the client's cache: pgx prepares all of a batch first, unless the connection has run
// it before. Which connection a job gets is down to chance, so the search takes both ways on any.
var parsesBatch = question{
	usual: "has the statements of {P}'s batch prepared already, from an earlier use of the connection",
	other: "prepares all of {P}'s batch before it runs any, which takes the snapshot and locks the tables. To rule that out, send LOCK by itself first",
}

// parseFirst does what parsing those statements does that came before a job.
func (r *run) parseFirst(j job) {
	parsed := j.parsed
	if j.cached != nil && r.onceValue(func() datum.Value {
		if r.me.tx.explicit && (r.me.awaitsSnapshot() && !isQuery(j.Statement) || MayLockTable(r.me.request.commands)) {
			return r.ask(parsesBatch)
		}
		return datum.Truth(false)
	}).True() {
		parsed = slices.Concat(parsed, j.cached)
	}
	for _, s := range parsed {
		r.parse(r.planOf(s))
	}
	if parsed != nil {
		r.pauseOnce()
	}
}

func (r *run) parse(p *plan) {
	if p.utility != nil {
		return
	}
	r.me.tx.queried, r.me.tx.snapshot = true, r.me.tx.snapshot || r.me.tx.isolation >= repeatableRead
	for _, table := range p.tables {
		r.lockTable(table.name, table.mode, true)
	}
}

func (s *session) awaitsSnapshot() bool {
	return s.tx != nil && !s.tx.failed && s.tx.isolation >= repeatableRead && !s.tx.snapshot
}
