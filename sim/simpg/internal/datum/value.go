package datum

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
)

// Value is a value of a type that its user knows. The zero value is NULL.
type Value struct {
	Valid        bool
	Months, Days int32  // of an interval
	N            int64  // an integer, a truth, the bits of a float, or microseconds (since 1970, for a time)
	S            string // a text, bytes, or the digits of a numeric
}

// Int makes an integer, or a time from its microseconds.
func Int(n int64) Value { return Value{Valid: true, N: n} }

// String makes a text.
func String(s string) Value { return Value{Valid: true, S: s} }

// Truth makes a boolean.
func Truth(b bool) Value {
	if b {
		return Int(1)
	}
	return Int(0)
}

func float(f float64) Value { return Int(int64(math.Float64bits(f))) }

// True is false for NULL.
func (v Value) True() bool { return v.N != 0 }

// Float returns a double precision.
func (v Value) Float() float64 { return math.Float64frombits(uint64(v.N)) }

func invalid(t Type, text string) *pgerr.Error {
	return pgerr.New("22P02", "invalid input syntax for type %v: %q", t, text)
}

// Parse reads the text form.
func Parse(t Type, text string) Value {
	trimmed := strings.TrimSpace(text)
	switch {
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		panic(pgerr.New("22021", `invalid byte sequence for encoding "UTF8"`))
	case t == Bool:
		return parseBool(strings.ToLower(trimmed))
	case t.IsInteger():
		n, err := strconv.ParseInt(trimmed, 10, 64)
		if errors.Is(err, strconv.ErrSyntax) {
			panic(invalid(t, text))
		} else if err != nil {
			panic(outOfRange(t))
		}
		return integer(t, n)
	case t == Float8:
		f, err := strconv.ParseFloat(trimmed, 64)
		if err != nil {
			panic(invalid(t, text))
		}
		return float(f)
	case t == Numeric:
		return parseNumeric(trimmed)
	case t.IsTime():
		return parseTime(t, trimmed)
	case t == Interval:
		return parseInterval(trimmed)
	case t == UUID:
		id, err := uuid.Parse(text)
		if err != nil {
			panic(invalid(t, text))
		}
		return String(id.String())
	case t == Bytea:
		return parseBytes(text)
	case (t == JSON || t == JSONB) && !json.Valid([]byte(text)):
		panic(invalid(t, text))
	case t == Bit:
		return parseBits(text)
	}
	return String(text)
}

func parseBool(word string) Value {
	switch {
	case word == "":
	case word == "1" || word == "on" || strings.HasPrefix("true", word) || strings.HasPrefix("yes", word):
		return Truth(true)
	case word == "0" || word == "off" || strings.HasPrefix("false", word) || strings.HasPrefix("no", word):
		return Truth(false)
	}
	panic(invalid(Bool, word))
}

func parseBytes(text string) Value {
	digits, isHex := strings.CutPrefix(text, `\x`)
	if !isHex && strings.Contains(text, `\`) {
		panic(pgerr.Refusal("bytea in the escape format"))
	} else if !isHex {
		return String(text)
	}
	b, err := hex.DecodeString(digits)
	if err != nil {
		panic(invalid(Bytea, text))
	}
	return String(string(b))
}

// parseBits reads the form in which a hash is made into the key of an advisory lock.
func parseBits(text string) Value {
	digits, isHex := strings.CutPrefix(text, "x")
	if !isHex {
		panic(pgerr.Refusal("a bit string that is not hexadecimal"))
	}
	var bits strings.Builder
	for _, digit := range digits {
		n, err := strconv.ParseUint(string(digit), 16, 8)
		if err != nil {
			panic(invalid(Bit, text))
		}
		bits.WriteString(strconv.FormatUint(n+16, 2)[1:])
	}
	return String(bits.String())
}

// Format writes the text form of a value that is not NULL.
func Format(t Type, v Value) string {
	switch {
	case t == Bool:
		return "ft"[v.N : v.N+1]
	case t.IsInteger():
		return strconv.FormatInt(v.N, 10)
	case t == Float8:
		if size := math.Abs(v.Float()); size == 0 || size >= 1e-4 && size < 1e15 {
			return strconv.FormatFloat(v.Float(), 'f', -1, 64)
		}
		return strings.NewReplacer("+Inf", "Infinity", "Inf", "Infinity").Replace(strconv.FormatFloat(v.Float(), 'e', -1, 64))
	case t.IsTime():
		return formatTime(t, v)
	case t == Interval:
		return formatInterval(v)
	case t == Bytea:
		return `\x` + hex.EncodeToString([]byte(v.S))
	}
	return v.S
}

// Comparer returns the order of a type's values that are not NULL. Texts are in the order of their
// bytes, as in the collation "C". Unless ordered, only whether the result is 0 will be used.
func Comparer(t Type, ordered bool) func(a, b Value) int {
	switch {
	case t == JSON || t == JSONB || t == Other || t == Void || t == Enum && ordered:
		panic(pgerr.Refusal("comparing values of " + t.String()))
	case t == Float8:
		return func(a, b Value) int { return cmp.Compare(a.Float(), b.Float()) }
	case t == Numeric:
		return func(a, b Value) int { return a.rat().Cmp(b.rat()) }
	case t == Interval:
		return func(a, b Value) int { return cmp.Compare(a.span(), b.span()) }
	case t == Char:
		return func(a, b Value) int { return cmp.Compare(strings.TrimRight(a.S, " "), strings.TrimRight(b.S, " ")) }
	}
	return func(a, b Value) int { return cmp.Or(cmp.Compare(a.N, b.N), cmp.Compare(a.S, b.S)) }
}

// Canonical returns the same value for all that are equal.
func Canonical(t Type, v Value) Value {
	switch {
	case !v.Valid:
		return Value{}
	case t == Float8 && (v.Float() == 0 || math.IsNaN(v.Float())):
		return Int(0)
	case t == Numeric:
		return String(v.rat().String())
	case t == Interval:
		return String(fmt.Sprint(v.span()))
	case t == Char:
		return String(strings.TrimRight(v.S, " "))
	}
	return v
}

// KeepsValues reports whether a conversion between two types leaves every value as it is.
func KeepsValues(from, to Type) bool {
	return from == to || from.IsInteger() && to.IsInteger() || from.IsText() && to.IsText() && from != Char && to != Char
}

// Elements reads the text of an array of one dimension.
func Elements(t Type, text string) (values []Value) {
	body, opens := strings.CutPrefix(strings.TrimSpace(text), "{")
	body, closes := strings.CutSuffix(body, "}")
	if !opens || !closes {
		panic(pgerr.New("22P02", "malformed array literal: %q", text))
	}
	for _, match := range element.FindAllStringSubmatch(body, -1) {
		switch bare := strings.TrimSpace(match[2]); {
		case strings.HasPrefix(bare, "{"):
			panic(pgerr.Refusal("an array of several dimensions"))
		case strings.EqualFold(bare, "null"):
			values = append(values, Value{})
		default:
			values = append(values, Parse(t, escaped.ReplaceAllString(match[1]+bare, "$1")))
		}
	}
	return values
}

var (
	element = regexp.MustCompile(`(?s)\s*"((?:[^"\\]|\\.)*)"\s*|([^,]+)`)
	escaped = regexp.MustCompile(`(?s)\\(.)`)
)
