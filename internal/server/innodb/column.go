package innodb

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

type column struct {
	name        string
	typeName    string
	kind        kind
	least, most int64 // the range of an integer; most is also the greatest length of text
	precision   uint8
	collation   collation
	members     []string // of an ENUM
	notNull     bool
	initial     expr // DEFAULT, or nil
	onUpdate    expr // ON UPDATE, or nil

	unusable        error // why no statement may name it, or nil
	changesByItself bool  // it is unusable, and any UPDATE may change it
}

var integerBits = map[string]int{
	"bool": 8, "boolean": 8, "tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "integer": 32, "bigint": 64,
}

// textLengths holds the length of each type when none is given.
var textLengths = map[string]int64{
	"char": 1, "varchar": 0, "binary": 1, "varbinary": 0, "enum": math.MaxUint16,
	"tinytext": math.MaxUint8, "text": math.MaxUint16, "mediumtext": 1<<24 - 1, "longtext": math.MaxUint32,
	"tinyblob": math.MaxUint8, "blob": math.MaxUint16, "mediumblob": 1<<24 - 1, "longblob": math.MaxUint32,
}

func newColumn(def *sqlparser.ColumnDefinition, product Product, inherited string) (*column, error) {
	t := def.Type
	c := &column{name: def.Name.String(), typeName: strings.ToLower(t.Type), notNull: bool(t.NotNull), members: t.EnumValues}
	switch {
	case t.GeneratedExpr != nil:
		return nil, unsupported("a generated column")
	case bool(t.Zerofill):
		return nil, unsupported("ZEROFILL")
	}
	var length int64
	var err error
	if t.Length != nil {
		if length, err = strconv.ParseInt(string(t.Length.Val), 10, 64); err != nil {
			return nil, err
		}
	}
	bits, isInteger := integerBits[c.typeName]
	defaultLength, isText := textLengths[c.typeName]
	switch {
	case isInteger && bool(t.Unsigned):
		c.kind, c.most = integer, math.MaxInt64>>max(0, 63-bits)
	case isInteger:
		c.kind, c.least, c.most = integer, -1<<(bits-1), math.MaxInt64>>(64-bits)
	case isText:
		c.kind, c.most = text, cmp.Or(length, defaultLength)
		c.collation, err = product.collation(collationName(t.Charset, t.Collate, inherited))
		if t.BinaryCollate {
			c.collation = exactCase
		}
		if strings.HasSuffix(c.typeName, "binary") || strings.HasSuffix(c.typeName, "blob") {
			c.collation = rawBytes
		}
	case c.typeName == "datetime" || c.typeName == "timestamp":
		if length > maxPrecision {
			return nil, fmt.Errorf("precision %d is above %d", length, maxPrecision)
		}
		c.kind, c.precision = datetime, uint8(length)
	default:
		return nil, unsupported("the column type %s", strings.ToUpper(c.typeName))
	}
	return c, err
}

// comparable converts v to the column's type without loss. It gives NULL if an index on the
// column is of no use in finding v.
func (c *column) comparable(v value) (value, error) {
	switch {
	case c.kind == datetime:
		return v.asTime()
	case c.kind == integer:
		return v.asNumber()
	case v.kind == text:
		v.collation = c.collation
		return v, nil
	default:
		return value{}, nil
	}
}

// store converts v as strict mode does. It calls rounds only if the answer matters.
func (c *column) store(v value, rounds func() bool) (value, error) {
	if c.unusable != nil {
		return value{}, nil
	}
	if v.kind == null {
		if c.notNull && c.typeName == "timestamp" {
			return v, unsupported("NULL in the TIMESTAMP NOT NULL column %s", c.name)
		}
		if c.notNull {
			return v, &Error{codeNull, "23000", fmt.Sprintf("Column '%s' cannot be null", c.name)}
		}
		return v, nil
	}
	switch c.kind {
	case integer:
		v, err := v.asInteger(nearest)
		if err == nil && (v.n < c.least || v.n > c.most) {
			err = &Error{codeOutOfRange, "22003", fmt.Sprintf("Out of range value for column '%s'", c.name)}
		}
		return value{kind: integer, n: v.n, unsigned: c.least == 0}, err
	case datetime:
		v, err := v.asTime()
		stored := timeValue(v.n, c.precision)
		if step := resolution[c.precision]; 2*(v.n-stored.n) >= step && rounds() {
			stored.n += step
		}
		if err == nil && c.typeName == "timestamp" && (stored.n < second || !fitsTimestamp(stored.n)) {
			err = unsupported("a TIMESTAMP outside 1970-01-01 00:00:01 to 2038-01-19")
		}
		return stored, err
	default:
		s, err := c.storeText(v.String())
		return value{kind: text, s: s, collation: c.collation}, err
	}
}

func (c *column) storeText(s string) (string, error) {
	length := int64(len(s))
	switch {
	case c.members != nil:
		i := slices.IndexFunc(c.members, func(m string) bool { return strings.EqualFold(m, s) })
		if i < 0 {
			return "", unsupported("storing %q, which the ENUM column %s does not list,", s, c.name)
		}
		return c.members[i], nil
	case c.typeName == "binary" && length < c.most:
		return s + strings.Repeat("\x00", int(c.most-length)), nil
	case c.collation != rawBytes:
		if !utf8.ValidString(s) {
			return "", unsupported("storing bytes that are not UTF-8 in the text column %s", c.name)
		}
		if c.typeName == "char" {
			s = strings.TrimRight(s, " ")
		}
		for length = int64(utf8.RuneCountInString(s)); length > c.most && strings.HasSuffix(s, " "); length-- {
			s = s[:len(s)-1]
		}
	}
	if length > c.most {
		return "", &Error{codeTooLong, "22001", fmt.Sprintf("Data too long for column '%s'", c.name)}
	}
	return s, nil
}
