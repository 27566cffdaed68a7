package postgres

import (
	"cmp"
	"slices"

	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
)

// SERIALIZABLE fails a transaction when three of them form a chain, of which the first and the last
// may be the same: each read what the next one overwrote unseen, and the last committed first.
//
// The real server remembers reads by row, by page of an index, or by table, as its plan has it. So a
// write that touches what a read asked for is certain to count, and any other to the same table may.
// Where a failure is only possible, the search tries both ways.

type likelihood uint8

const (
	impossible likelihood = iota
	possible
	certain
)

// serial is what a serializable transaction has read and written.
type serial struct {
	reads  []read
	writes []written
	missed int // how many of those that committed before it (or so far) did so after its snapshot
}

type read struct {
	table  string
	filter []equality
}

// equality is a part of a WHERE.
type equality struct {
	column int
	value  datum.Value
}

// written is a row as it was before or after a write.
type written struct {
	table  string
	values []datum.Value
}

func (r *run) noteRead(table string, filter []equality) {
	tx := r.me.tx
	if tx.isolation != serializable {
		return
	}
	if !slices.ContainsFunc(tx.reads, func(old read) bool { return old.table == table && slices.Equal(old.filter, filter) }) {
		tx.reads = append(tx.reads, read{table, filter})
	}
	r.endanger()
	r.checkSerial(false)
}

func (r *run) noteWrite(table string, rows ...[]datum.Value) {
	tx := r.me.tx
	if tx.isolation != serializable {
		return
	}
	for _, values := range rows {
		if values != nil && !slices.ContainsFunc(tx.writes, func(old written) bool { return old.table == table && slices.Equal(old.values, values) }) {
			tx.writes = append(tx.writes, written{table, values})
		}
	}
	r.endanger()
}

var serializes = question{usual: "lets {P}'s transaction go on", other: "cannot serialize {P}'s transaction"}

// checkSerial is called wherever the real server may notice that the transaction must fail. If it
// is strict, the real one is bound to.
func (r *run) checkSerial(strict bool) {
	if r.me.tx.isolation != serializable {
		return
	}
	if r.onceValue(func() datum.Value {
		danger := r.me.tx.danger
		if danger == possible || danger == certain && !strict {
			return r.ask(serializes)
		}
		return datum.Truth(danger == certain)
	}).True() {
		panic(pgerr.New("40001", "could not serialize access due to read/write dependencies among transactions"))
	}
}

// span is a transaction on a scale that counts commits: it saw those before from, and is number at.
type span struct {
	*serial
	from, at int
	open     *transaction // nil if it has committed
}

func (a span) before(b span) (l likelihood) {
	if a.serial == b.serial || a.at < b.from || b.at < a.from {
		return impossible
	}
	for _, read := range a.reads {
		for _, write := range b.writes {
			if read.table != write.table {
				continue
			}
			if l = possible; !slices.ContainsFunc(read.filter, func(e equality) bool {
				return e.column >= len(write.values) || write.values[e.column] != e.value
			}) {
				return certain
			}
		}
	}
	return l
}

// endanger marks the victim of each chain: the middle transaction, or if that has committed, the first.
func (w *work) endanger() {
	var all []span
	for i := range w.committed {
		all = append(all, span{&w.committed[i], i - w.committed[i].missed, i, nil})
	}
	n := len(all)
	for _, me := range w.sessions {
		if tx := me.tx; tx != nil && tx.isolation == serializable && tx.snapshot {
			all = append(all, span{&tx.serial, n - tx.missed, n, tx})
		}
	}
	for _, last := range all[:n] {
		for _, middle := range all[last.at+1:] {
			for _, first := range all[last.at:] {
				victim, l := cmp.Or(middle.open, first.open), min(first.before(middle), middle.before(last))
				// The server may spare it if the first only reads, or is itself about to fail.
				if len(first.writes) == 0 && last.at >= first.from || first.open != nil && first.open != victim && first.open.danger > impossible {
					l = min(l, possible)
				}
				if victim != nil {
					victim.danger = max(victim.danger, l)
				}
			}
		}
	}
}

func (w *work) commitSerial(tx *transaction) {
	if tx.isolation != serializable || len(tx.reads)+len(tx.writes) == 0 {
		return
	}
	w.committed = append(w.committed, tx.serial)
	for _, other := range w.sessions {
		if other.tx != nil && other.tx.isolation == serializable && other.tx.snapshot {
			other.tx.missed++
		}
	}
	w.endanger()
}

// forgetSerial keeps those that an open transaction overlaps, and those that they overlap.
func (w *work) forgetSerial() {
	n, overlapped := len(w.committed), 0
	for _, me := range w.sessions {
		if me.tx != nil {
			overlapped = max(overlapped, me.tx.missed)
		}
	}
	from := n - overlapped
	for i := n - overlapped; i < n; i++ {
		from = min(from, i-w.committed[i].missed)
	}
	w.committed = w.committed[max(0, from):]
}
