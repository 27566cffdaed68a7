package innodb

import (
	"cmp"
	"encoding/binary"
	"math/big"
	"strconv"
	"strings"
	"unicode"
)

type kind uint8

const (
	null kind = iota
	integer
	decimal
	text
	datetime
)

// collation says how text compares. Where two meet, the greater wins.
type collation uint8

const (
	ignoreCase   collation = iota // utf8mb4_general_ci
	unicodeOrder                  // utf8mb4_0900_ai_ci, MySQL's default: ignores case, but not trailing spaces
	exactCase                     // utf8mb4_bin: still ignores trailing spaces
	rawBytes
)

// value is an SQL value. The zero value is NULL.
type value struct {
	kind            kind
	scale           uint8 // digits after the point, of a decimal or a datetime
	collation       collation
	unsigned        bool
	hex             bool  // a literal such as 0x31, which as a number is not what its text says
	cutsNanoseconds bool  // a text of MariaDB's, which does not round it when it reads it as a time
	n               int64 // an integer, or microseconds since 1970
	s               string
	r               *big.Rat
}

func intValue(n int64) value   { return value{kind: integer, n: n} }
func textValue(s string) value { return value{kind: text, s: s} }

func boolValue(b bool) value {
	if b {
		return intValue(1)
	}
	return intValue(0)
}

// String is the value as the server would convert it to text.
func (v value) String() string {
	switch v.kind {
	case integer:
		return strconv.FormatInt(v.n, 10)
	case decimal:
		return v.r.FloatString(int(v.scale))
	case text:
		return v.s
	case datetime:
		return v.time().Format(timeLayout[:wholeSeconds+min(int(v.scale), 1)+int(v.scale)])
	default:
		return "NULL"
	}
}

// same reports whether two values of one column are stored alike.
func (v value) same(w value) bool { return v.kind == w.kind && v.n == w.n && v.s == w.s }

// compare orders two values, with NULL first, converting as MySQL does.
func compare(a, b value) (int, error) {
	switch {
	case a.kind == null || b.kind == null:
		return cmp.Compare(a.kind, b.kind), nil
	case a.kind == b.kind && (a.kind == integer || a.kind == datetime):
		return cmp.Compare(a.n, b.n), nil
	case a.kind == text && b.kind == text:
		if a.s == b.s {
			return 0, nil
		}
		c := max(a.collation, b.collation)
		x, errA := c.fold(a.s)
		y, errB := c.fold(b.s)
		return strings.Compare(x, y), cmp.Or(errA, errB)
	case a.kind == datetime || b.kind == datetime:
		x, errA := a.asTime()
		y, errB := b.asTime()
		return cmp.Compare(x.n, y.n), cmp.Or(errA, errB)
	}
	x, errA := a.asNumber()
	y, errB := b.asNumber()
	if err := cmp.Or(errA, errB); err != nil {
		return 0, err
	}
	if a.kind == text || b.kind == text {
		return cmp.Compare(x.float(), y.float()), nil
	}
	return x.rat().Cmp(y.rat()), nil
}

// fold returns bytes that order as s does.
func (c collation) fold(s string) (string, error) {
	if c == rawBytes {
		return s, nil
	}
	if c != unicodeOrder {
		s = strings.TrimRight(s, " ")
	}
	if c == exactCase {
		return s, nil
	}
	if strings.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxASCII }) {
		return "", unsupported("comparing the non-ASCII text %q without a binary collation", s)
	}
	if s = strings.ToUpper(s); c == unicodeOrder {
		return strings.Map(unicodeRank, s), nil
	}
	return s, nil
}

// unicodeRank moves a printable ASCII character to its place in Unicode's order.
func unicodeRank(r rune) rune {
	const order = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	if i := strings.IndexRune(order, r); i >= 0 {
		return ' ' + rune(i)
	}
	return r
}

// An index key is a string that sorts as its values do. Each value starts with one of these tags,
// so a key followed by top is above every key that it begins.
const (
	nullTag  = "\x01"
	valueTag = "\x02"
	top      = "\xff"
)

// after is the least string above key.
func after(key string) string { return key + "\x00" }

func (v value) appendKey(b []byte) ([]byte, error) {
	switch v.kind {
	case null:
		return append(b, nullTag...), nil
	case text:
		s, err := v.collation.fold(v.s)
		b = append(append(b, valueTag...), strings.ReplaceAll(s, "\x00", "\x00\x01")...)
		return append(b, 0, 0), err
	default:
		return binary.BigEndian.AppendUint64(append(b, valueTag...), uint64(v.n)^1<<63), nil
	}
}
