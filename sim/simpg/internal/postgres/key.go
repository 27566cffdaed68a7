package postgres

import (
	"github.com/locksim/locksim/internal/engine/key"
	"github.com/locksim/locksim/sim/simpg/internal/datum"
)

func (s *server) Key() string {
	var b key.Builder
	addList(&b, s.relations, addRelation)
	addList(&b, s.sessions, addSession)
	addList(&b, s.committed, addSerial)
	addPids(&b, s.queue)
	b.Int64(s.uuids)
	return string(b)
}

func addList[T any](b *key.Builder, list []T, add func(*key.Builder, T)) {
	b.Int(len(list))
	for _, item := range list {
		add(b, item)
	}
}

func addPids(b *key.Builder, list []pid) {
	b.Int(len(list))
	key.Ints(b, list...)
}

func addValue(b *key.Builder, v datum.Value) {
	b.Bools(v.Valid)
	key.Ints(b, int64(v.Months), int64(v.Days), v.N)
	b.String(v.S)
}

func addValues(b *key.Builder, values []datum.Value) { addList(b, values, addValue) }

func addRelation(b *key.Builder, r relation) {
	b.String(r.name)
	b.String(r.history)
	b.Int64(r.last)
	b.Bools(r.called, r.shared != nil)
	if r.shared != nil {
		b.String(r.shared.digest)
		b.Int(len(r.touched))
		key.Ints(b, r.touched...)
	}
	addList(b, r.versions, func(b *key.Builder, v version) {
		key.Ints(b, v.row, v.unindexed, int(v.created.by), v.created.level, int(v.deleted.by), v.deleted.level)
		b.Bools(v.original, v.dead, v.created.fresh, v.deleted.fresh)
		addValues(b, v.values)
		addPids(b, v.hiddenFrom)
		addPids(b, v.keptFor)
	})
}

func addSettings(b *key.Builder, lists ...settings) {
	for _, list := range lists {
		addList(b, list, func(b *key.Builder, s setting) { b.Strings([]string{s.name, s.value}) })
	}
}

func addLock(b *key.Builder, target lockTarget, mode lockMode, level int) {
	b.String(target.table)
	b.Bools(target.pair)
	key.Ints(b, target.key, int64(mode), int64(level))
}

func addSession(b *key.Builder, s *session) {
	key.Ints(b, int64(s.pid), int64(s.idleLeft))
	b.Bools(s.known, s.orphan, s.tx != nil, s.request != nil)
	addLock(b, s.justMissed.target, s.justMissed.mode, 0)
	addSettings(b, s.startup, s.settings)
	addList(b, s.holds, func(b *key.Builder, h hold) {
		addLock(b, h.target, h.mode, h.level)
		b.Int(h.count)
	})
	if s.tx != nil {
		addTransaction(b, s.tx)
	}
	if s.request != nil {
		addRequest(b, s.request)
	}
}

func addTransaction(b *key.Builder, tx *transaction) {
	addSerial(b, tx.serial)
	key.Ints(b, int(tx.danger), int(tx.isolation))
	b.Bools(tx.explicit, tx.failed, tx.readOnly, tx.queried, tx.snapshot)
	addValue(b, tx.began)
	addSettings(b, tx.restore, tx.local)
	addList(b, tx.savepoints, func(b *key.Builder, s savepoint) {
		b.String(s.name)
		addSettings(b, s.restore, s.local)
	})
	addList(b, tx.rowLocks, func(b *key.Builder, l rowLock) {
		b.String(l.table)
		key.Ints(b, l.row, int(l.strength), l.level)
	})
	addList(b, tx.drawn, func(b *key.Builder, d drawn) {
		b.String(d.sequence)
		b.Int64(d.value)
	})
	addList(b, tx.private, addRelation)
}

func addSerial(b *key.Builder, s serial) {
	b.Int(s.missed)
	addList(b, s.reads, func(b *key.Builder, r read) {
		b.String(r.table)
		addList(b, r.filter, func(b *key.Builder, e equality) {
			b.Int(e.column)
			addValue(b, e.value)
		})
	})
	addList(b, s.writes, func(b *key.Builder, w written) {
		b.String(w.table)
		addValues(b, w.values)
	})
}

func addRequest(b *key.Builder, r *request) {
	key.Ints(b, len(r.commands), len(r.results))
	for _, cmd := range r.commands {
		b.Strings(cmd)
	}
	for _, result := range r.results {
		result.AddTo(b)
	}
	addValue(b, r.arrived)
	addList(b, r.journal, addValues)
	addLock(b, r.wait.target, r.wait.mode, r.wait.level)
	key.Ints(b, int(r.pace), int(r.wait.kind), int(r.wait.holder))
	b.Strings([]string{r.wait.question.usual, r.wait.question.other})
	b.Bools(r.wait.question.planner)
	key.Ints(b, r.timeLeft, r.wait.timeLeft, r.wait.checkIn)
}
