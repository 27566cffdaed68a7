package postgres

import (
	"testing"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/testkit/keytest"
	"github.com/locksim/locksim/sim/simpg/internal/datum"
)

func TestKeyCoversTheState(t *testing.T) {
	values := func() []datum.Value { return make([]datum.Value, 1) }
	some := func() settings { return make(settings, 1) }
	relations := func() []relation {
		return []relation{{definition: &definition{}, shared: &sharedRows{}, touched: []int{-2}, versions: []version{{values: values(), hiddenFrom: []pid{1}, keptFor: []pid{1}}}}}
	}
	footprint := func() serial {
		return serial{reads: []read{{filter: make([]equality, 1)}}, writes: []written{{values: values()}}}
	}
	s := &server{relations: relations(), queue: []pid{1}, committed: []serial{footprint()}, sessions: []*session{{
		startup: some(), settings: some(), holds: make([]hold, 1),
		tx: &transaction{
			serial: footprint(), restore: some(), local: some(), savepoints: []savepoint{{restore: some(), local: some()}},
			rowLocks: make([]rowLock, 1), drawn: make([]drawn, 1), private: relations(),
		},
		request: &request{commands: []wire.Command{{""}}, results: make([]wire.Value, 1), journal: [][]datum.Value{values()}},
	}}}
	exempt := []string{"shared", "day", "sessions.request.results.Items"} // the last is Value.AddTo's business
	for _, field := range []string{"kind", "refused", "columns", "indexes", "checks", "foreign", "step", "least", "most", "cycles", "owner", "labels", "obstacles"} {
		exempt = append(exempt, "relations.definition."+field, "sessions.tx.private.definition."+field) // they follow from the history
	}
	for _, field := range []string{"rows", "fresh", "mu", "indexes"} {
		exempt = append(exempt, "relations.shared."+field, "sessions.tx.private.shared."+field) // they follow from the schema and the digest
	}
	keytest.Covers(t, s, s.Key, exempt...)
}
