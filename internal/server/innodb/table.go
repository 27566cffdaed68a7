package innodb

import (
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/engine/key"
)

// maxColumns lets a set of columns, or of indexes, be the bits of a uint64.
const maxColumns = 63

// table is a definition, which never changes once the schema is loaded.
type table struct {
	number    int
	name      string
	columns   []*column
	indexes   []*index // the clustered index first, then the other unique ones
	serial    int      // the AUTO_INCREMENT column, or -1
	keyless   bool     // rows are clustered by a hidden number, which follows their columns
	usesClock bool     // in a DEFAULT or ON UPDATE

	definition  definition
	omittedKeys []omission
	unusable    error  // why no statement may use it, or nil
	isListing   bool   // it belongs to information_schema, and has no number
	listed      []*row // if so, its rows
}

type index struct {
	table   *table
	number  int
	name    string
	columns []int
	unique  bool
}

func (t *table) column(name string) int {
	return slices.IndexFunc(t.columns, func(c *column) bool { return strings.EqualFold(c.name, name) })
}

func (ix *index) clustered() bool { return ix.number == 0 }

// sortedBy lists the columns that order the index's records.
func (ix *index) sortedBy() []int {
	if ix.clustered() {
		return ix.columns
	}
	return slices.Concat(ix.columns, ix.table.indexes[0].columns)
}

// row is one version of a row, which never changes.
type row struct {
	values []value
	keys   []string // its record in each index; the others end with the clustered key
	image  string   // equal exactly for equal values
}

func (t *table) newRow(values []value) (*row, error) {
	r := &row{values: values, keys: make([]string, len(t.indexes))}
	b := make([]byte, 0, 128)
	for i, ix := range t.indexes {
		b = b[:0]
		for _, c := range ix.columns {
			var err error
			if b, err = values[c].appendKey(b); err != nil {
				return nil, err
			}
		}
		r.keys[i] = string(append(b, r.keys[0]...))
	}
	image := key.Builder(b[:0])
	for _, v := range values {
		v.addTo(&image)
	}
	r.image = string(image)
	return r, nil
}

// uniqueKey is the part of r's record that no other row may share, or "" if there is none.
func (ix *index) uniqueKey(r *row) string {
	switch {
	case ix.clustered():
		return r.keys[0]
	case !ix.unique || slices.ContainsFunc(ix.columns, func(c int) bool { return r.values[c].kind == null }):
		return ""
	default:
		return strings.TrimSuffix(r.keys[ix.number], r.keys[0])
	}
}

// sameAs reports whether two rows have equal values, or are both nil.
func (r *row) sameAs(other *row) bool {
	return r == other || r != nil && other != nil && r.image == other.image
}

// contents is what a table holds outside any transaction.
type contents struct {
	rows   rows
	nextID int64 // for AUTO_INCREMENT
	// unpurged has a bit for each index that has lost a record. InnoDB purges such records when it
	// likes, and until then they can be locked and they divide gaps.
	unpurged uint64
}
