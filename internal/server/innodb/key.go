package innodb

import (
	"slices"

	"github.com/locksim/locksim/internal/engine/key"
)

// Key writes out the whole state. Anything added to a session, a transaction or a statement's
// progress must be added here, or the search will merge states that differ.
func (s *server) Key() string {
	if s.key != "" {
		return s.key
	}
	b := make(key.Builder, 0, 512)
	key.Ints(&b, s.dialect, s.schema.product)
	b.Strings(s.schema.created)
	for _, c := range s.tables {
		key.Ints(&b, c.nextID, int64(c.unpurged))
		c.rows.addTo(&b)
	}
	b.Int(len(s.queue))
	for _, id := range s.queue {
		id.AddTo(&b)
	}
	for _, session := range s.sessions {
		session.addTo(&b, s.tables)
	}
	s.key = string(b)
	return s.key
}

func (s *session) addTo(b *key.Builder, committed []contents) {
	s.id.AddTo(b)
	s.defaults.addTo(b)
	s.next.addTo(b)
	key.Ints(b, int64(s.lockTimeout), s.connectionID)
	addSet(b, s.named, namedLock.addTo)
	b.Bools(s.hungUp, s.tx != nil, s.progress != nil)
	if s.tx != nil {
		s.tx.addTo(b, committed, s.progress)
	}
	if s.progress != nil {
		s.progress.addTo(b)
	}
}

func (c characteristics) addTo(b *key.Builder) { key.Ints(b, int(c.level), int(c.access)) }

func (tx *transaction) addTo(b *key.Builder, committed []contents, p *progress) {
	tx.characteristics.addTo(b)
	b.Bools(tx.explicit, tx.waitedToInsert, tx.snapshot != nil)
	b.Int(len(tx.snapshot))
	for i, c := range tx.snapshot {
		current := slices.EqualFunc(c.rows.changed, committed[i].rows.changed, func(x, y rowVersion) bool { return x.key == y.key && x.row.sameAs(y.row) })
		b.Bools(current)
		if !current {
			c.rows.addTo(b)
		}
	}
	addSet(b, tx.changes, change.addTo)
	addSet(b, tx.placed, record.addTo)
	if p != nil {
		// A failure takes back the newest records, so it matters which those are.
		addSet(b, tx.placed[p.priorPlaced:], record.addTo)
		addSet(b, tx.placed[min(p.write.placed, len(tx.placed)):], record.addTo)
	}
	addSet(b, tx.locks, recordLock.addTo)
	addSet(b, tx.gaps, gapLock.addTo)
}

func (p *progress) addTo(b *key.Builder) {
	b.Strings(p.command)
	b.Bools(p.usesClock, p.setID, p.gathered, p.existed)
	if p.usesClock {
		b.Int64(p.now)
	}
	key.Ints(b, p.matched, int64(p.tuple), p.reserved, p.affected, p.firstID, p.rowID, int64(p.write.index), int64(p.patience))
	p.lastID.addTo(b)
	p.plan.addTo(b)
	addRows(b, p.found...)
	addRows(b, p.write.from, p.write.to, p.write.clash)
	addSet(b, p.priorChanges, change.addTo)
	p.request.addTo(b)
	b.String(p.wants.name)
	b.Int(p.wants.site)
	b.Bools(p.wants.endless)
	addSet(b, p.answers, answer.addTo)
}

func (p plan) addTo(b *key.Builder) {
	b.Int(len(p.spans))
	for _, s := range p.spans {
		s.addTo(b)
	}
	p.index.addTo(b)
	b.Bools(p.equality, p.unique, p.sorted, p.descending, p.firstOnly)
}

func (r request) addTo(b *key.Builder) {
	r.recordLock.addTo(b)
	r.gap.addTo(b)
	b.Bools(r.keepGap, r.insert, r.implicit, r.short)
	key.Ints(b, r.heeds)
}

func (ix *index) addTo(b *key.Builder) {
	if ix == nil {
		b.Int(-1)
		return
	}
	key.Ints(b, ix.number, ix.table.number)
}

func (s span) addTo(b *key.Builder) {
	b.String(s.lo)
	b.String(s.hi)
}

func (r record) addTo(b *key.Builder) {
	r.index.addTo(b)
	b.String(r.key)
}

func (c change) addTo(b *key.Builder) {
	c.record.addTo(b)
	addRows(b, c.row)
}

func (l recordLock) addTo(b *key.Builder) {
	l.record.addTo(b)
	key.Ints(b, int(l.mode), int(l.held))
}

func (g gapLock) addTo(b *key.Builder) {
	g.index.addTo(b)
	g.whole.addTo(b)
	g.core.addTo(b)
	key.Ints(b, g.mode)
}

func (l namedLock) addTo(b *key.Builder) {
	b.String(l.name)
	b.Int64(l.times)
}

func (a answer) addTo(b *key.Builder) {
	b.Int(a.site)
	a.value.addTo(b)
}

// addTo is for a value that a column can hold, which is never a decimal.
func (v value) addTo(b *key.Builder) {
	key.Ints(b, int64(v.kind), v.n)
	b.String(v.s)
}

// addSet adds items whose order makes no difference.
func addSet[T any](b *key.Builder, items []T, addTo func(T, *key.Builder)) {
	b.Int(len(items))
	if len(items) == 1 {
		addTo(items[0], b)
		return
	}
	images, start := make([]string, len(items)), len(*b)
	for i, item := range items {
		addTo(item, b)
		images[i], *b = string((*b)[start:]), (*b)[:start]
	}
	slices.Sort(images)
	for _, image := range images {
		b.String(image)
	}
}

// addTo leaves out the loaded rows, which are the same in every state.
func (rs rows) addTo(b *key.Builder) {
	b.Int(len(rs.changed))
	for _, v := range rs.changed {
		b.String(v.key)
		addRows(b, v.row)
	}
}

func addRows(b *key.Builder, rs ...*row) {
	b.Int(len(rs))
	for _, r := range rs {
		if r == nil {
			b.String("")
		} else {
			b.String(r.image)
		}
	}
}
