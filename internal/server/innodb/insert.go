package innodb

import (
	"cmp"
	"errors"
)

func (x *execution) insert() error {
	for ; x.tuple < len(x.tuples); x.tuple++ {
		if !x.write.pending() {
			if err := x.beginInsert(); err != nil {
				if _, ok := errors.AsType[*Error](err); ok && x.ignore {
					return unsupported("INSERT IGNORE of a value that does not fit (%v)", err)
				}
				return err
			}
		}
		if err := x.insertRow(); err != nil {
			return err
		}
	}
	return nil
}

func (x *execution) beginInsert() error {
	t := x.table
	x.row = make([]value, len(t.columns), len(t.columns)+1)
	var id value
	for _, a := range x.tuples[x.tuple] {
		if a.column != t.serial {
			if err := x.set(a); err != nil {
				return err
			}
		} else if a.to != nil {
			id = x.check(a.to(&x.scope).asInteger(nearest))
		}
	}
	if t.serial >= 0 {
		if err := x.storeSerial(id.n, id.kind == null || id.n == 0 && !x.schema.keepsZeroID); err != nil {
			return err
		}
	}
	if t.keyless {
		x.row = append(x.row, intValue(x.nextHidden()))
	}
	r, err := t.newRow(x.row)
	x.beginWrite(nil, r)
	return err
}

// storeSerial generates a value in place of 0 or NULL. The statement sets aside one for each of
// its rows at once, and those that it does not use are lost.
func (x *execution) storeSerial(id int64, generate bool) error {
	if x.tuple > 0 && generate != (x.reserved != 0) {
		return unsupported("an INSERT that gives AUTO_INCREMENT values for only some of its rows")
	}
	if generate {
		if x.reserved == 0 {
			x.reserved = x.tables[x.table.number].nextID
			x.raiseNextID(x.reserved + int64(len(x.tuples)))
		}
		id = x.reserved
	}
	return x.store(x.table.serial, intValue(id))
}

// nextHidden numbers a row of a table without a key, above any that a transaction can still see.
func (x *execution) nextHidden() int64 {
	t, committed := x.table, x.tables[x.table.number].rows
	highest := max(committed.lastLoadedNumber(t), x.hiddenAbove)
	consider := func(versions ...rowVersion) {
		for _, v := range versions {
			if v.row != nil {
				highest = max(highest, t.hiddenNumber(v.row))
			}
		}
	}
	consider(committed.changed...)
	for _, s := range x.sessions {
		if s.progress != nil && s.progress.table == t {
			consider(rowVersion{row: s.progress.write.to})
		}
		if s.tx != nil && t.number < len(s.tx.snapshot) {
			consider(s.tx.snapshot[t.number].rows.changed...)
		}
	}
	for last := x.previousRecord(t.indexes[0], top); ; {
		highest++
		key, _ := intValue(highest).appendKey(nil) // only text can fail
		if string(key) > last {
			return highest
		}
	}
}

// insertRow finishes the pending write, which becomes an update if it meets a duplicate.
func (x *execution) insertRow() error {
	if x.write.from == nil && x.write.clash == nil {
		r := x.write.to
		err := x.finishWrite()
		if err == nil {
			x.noteInserted(r)
		}
		if x.write.clash == nil || !x.ignore && !x.replace && len(x.assignments) == 0 {
			return err
		}
		x.unplace(x.tx, x.write.placed)
	}
	if x.ignore {
		x.write = write{}
		return nil
	}
	if x.write.from == nil {
		if err := x.beginUpsert(); err != nil || !x.write.pending() {
			return err
		}
	}
	r := x.write.to
	err := x.finishWrite()
	if err == nil {
		x.noteWritten(r, 2)
	}
	return err
}

func (x *execution) beginUpsert() error {
	at, proposed := record{x.table.indexes[0], x.write.clash.keys[0]}, x.write.to
	if err := x.acquire(request{recordLock: recordLock{at, exclusive, surely}}); err != nil {
		return err
	}
	old := x.latest(at.index, at.key)
	switch {
	case old == nil:
		return unsupported("ON DUPLICATE KEY UPDATE of a row that is deleted while it waits")
	case !x.replace:
		x.inserted = proposed.values
		return x.beginUpdate(old)
	case old.image == proposed.image:
		x.write = write{}
		x.noteWritten(old, 1)
	default:
		x.beginWrite(old, proposed)
	}
	return nil
}

func (x *execution) noteWritten(r *row, affected int64) {
	x.affected += affected
	if x.table.serial >= 0 {
		x.rowID = r.values[x.table.serial].n
	}
}

func (x *execution) noteInserted(r *row) {
	x.noteWritten(r, 1)
	if x.reserved != 0 {
		x.firstID = cmp.Or(x.firstID, x.reserved)
		x.reserved++
	}
}
