package postgres

import (
	"crypto/sha256"
	"fmt"
	"hash/maphash"
	"iter"
	"slices"
	"sync"

	"github.com/locksim/locksim/internal/engine/key"
	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
)

// The search copies a state for every step, and compares states by their keys. So the rows that the
// schema gives a large table are kept outside the states, which all share them. Only when a statement
// writes such a row does the state get a version of it.

const (
	// smallTable is the most rows of a table that is kept in the states. There, a row that is changed and
	// changed back leads to a state that the search has seen.
	smallTable = 100
	// maxRows is the most rows that the schema may give a table.
	maxRows = 200_000
	// maxTouched is the most versions of a table's rows in one state, and the most locks of a session.
	maxTouched = 2_000
)

func tooMany(what string, limit int) pgerr.Refusal {
	return pgerr.Refusal(fmt.Sprintf("more than %d %s", limit, what))
}

// sharedRows changes only while the schema loads, except that it builds an index when one is first needed.
type sharedRows struct {
	rows   [][]datum.Value
	fresh  int    // how many of the last were written by the statement that is running, which does not see them
	digest string // stands for the rows in a key, once the code under test has changed them all

	mu      sync.Mutex
	indexes map[string]*hashIndex
}

type hashIndex struct {
	covered   int // how many rows are in it
	positions map[uint64][]int32
}

// lookup narrows down the rows that a statement reads. It may still let rows through that do not fit.
type lookup struct {
	index string // the same for the same key function
	types []datum.Type
	key   func(row []datum.Value) []datum.Value
	equal []datum.Value
}

func columnLookup(d *definition, column int, v datum.Value) lookup {
	return lookup{fmt.Sprint(column), []datum.Type{d.columns[column].Type}, func(row []datum.Value) []datum.Value { return row[column : column+1] }, []datum.Value{v}}
}

var hashSeed = maphash.MakeSeed()

func (l lookup) hash(values []datum.Value) uint64 {
	var h maphash.Hash
	h.SetSeed(hashSeed)
	for i, v := range values {
		maphash.WriteComparable(&h, datum.Canonical(l.types[i], v))
	}
	return h.Sum64()
}

func (s *sharedRows) find(l lookup) []int32 {
	s.mu.Lock()
	defer s.mu.Unlock()
	index := s.indexes[l.index]
	if index == nil {
		index = &hashIndex{positions: map[uint64][]int32{}}
		s.indexes[l.index] = index
	}
	for ; index.covered < len(s.rows); index.covered++ {
		hash := l.hash(l.key(s.rows[index.covered]))
		index.positions[hash] = append(index.positions[hash], int32(index.covered))
	}
	return index.positions[l.hash(l.equal)]
}

// positions yields those of the rows that the narrowest lookup allows, in order.
func (s *sharedRows) positions(lookups []lookup) iter.Seq[int] {
	return func(yield func(int) bool) {
		var fewest []int32
		for i, l := range lookups {
			if found := s.find(l); i == 0 || len(found) < len(fewest) {
				fewest = found
			}
		}
		count := len(s.rows)
		if lookups != nil {
			count = len(fewest)
		}
		for i := range count {
			if lookups != nil {
				i = int(fewest[i])
			}
			if !yield(i) {
				return
			}
		}
	}
}

// sharedRow is the number of the row at a position, and the other way round. It is below noRow.
func sharedRow(position int) int { return noRow - 1 - position }

// untouched returns the version of a shared row that the state has none of, or else nil.
func (r *relation) untouched(row int) *version {
	if row >= noRow {
		return nil
	} else if _, touched := slices.BinarySearch(r.touched, row); touched {
		return nil
	}
	return &version{row: row, values: r.shared.rows[sharedRow(row)], original: true}
}

// touch gives the state a version of a row, if it has none.
func (r *relation) touch(row int) {
	if v := r.untouched(row); v != nil {
		i, _ := slices.BinarySearch(r.touched, row)
		r.touched, r.versions = slices.Concat(r.touched[:i], []int{row}, r.touched[i:]), append(r.versions, *v)
	}
}

// untouch takes away the versions whose changes were all rolled back.
func (r *relation) untouch() {
	r.versions = slices.DeleteFunc(r.versions, func(v version) bool {
		unchanged := v.original && !v.dead && v.deleted.by == 0
		if unchanged {
			r.touched = slices.DeleteFunc(slices.Clone(r.touched), func(row int) bool { return row == v.row })
		}
		return unchanged
	})
}

// originals yields the versions that are left of the shared rows, as the schema wrote them.
func (r *relation) originals(lookups []lookup) iter.Seq[*version] {
	return func(yield func(*version) bool) {
		if r.shared == nil {
			return
		}
		for position := range r.shared.positions(lookups) {
			row := sharedRow(position)
			v := r.untouched(row)
			for i := 0; v == nil && i < len(r.versions); i++ {
				if r.versions[i].original && r.versions[i].row == row {
					v = &r.versions[i]
				}
			}
			if v != nil && !yield(v) {
				return
			}
		}
	}
}

// all yields every version that may fit the lookups, whoever can see it.
func (r *relation) all(lookups ...lookup) iter.Seq[*version] {
	return func(yield func(*version) bool) {
		for v := range r.originals(lookups) {
			if !yield(v) {
				return
			}
		}
		for i := range r.versions {
			if !r.versions[i].original && !yield(&r.versions[i]) {
				return
			}
		}
	}
}

// share moves the rows of a large table out of the state, while the schema loads and nobody else looks.
func (r *relation) share() {
	if r.shared == nil && len(r.versions) <= smallTable || slices.ContainsFunc(r.versions, func(v version) bool { return v.deleted.fresh }) {
		return
	} else if r.shared == nil {
		r.shared = &sharedRows{indexes: map[string]*hashIndex{}}
	}
	r.untouch()
	for _, v := range r.versions {
		if !v.dead && v.deleted.by == 0 {
			r.shared.rows = append(r.shared.rows, v.values)
			r.shared.fresh += int(datum.Truth(v.created.fresh).N)
		}
	}
	if r.versions = nil; len(r.shared.rows) > maxRows {
		panic(tooMany("rows in a table", maxRows))
	}
}

// rewrite changes every row in place, for DDL that has the table to itself.
func (d *ddl) rewrite(r *relation, change func([]datum.Value) []datum.Value) {
	if r.shared != nil {
		rewritten, sum := &sharedRows{indexes: map[string]*hashIndex{}}, sha256.New()
		for _, values := range r.shared.rows {
			values = change(values)
			rewritten.rows = append(rewritten.rows, values)
			var b key.Builder
			addValues(&b, values)
			sum.Write(b)
		}
		r.shared, rewritten.digest = rewritten, string(sum.Sum(nil))
	}
	for i, v := range r.versions {
		r.versions[i].values = change(v.values)
	}
}
