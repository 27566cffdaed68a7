package datum

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
)

// Caster returns the conversion of values that are not NULL. Unless explicit, it allows only what
// storing in a column does.
func Caster(from, to Type, explicit bool) func(Value) Value {
	switch {
	case from == to || from == JSON && to == JSONB:
		return func(v Value) Value { return v }
	case from == Unknown || explicit && from.IsText() && !to.IsText():
		return func(v Value) Value { return Parse(to, v.S) }
	case from == Regclass && to.IsInteger():
		return func(v Value) Value { return integer(to, v.N) }
	case from.IsNumber() && to.IsNumber():
		return func(v Value) Value { return castNumber(from, to, v) }
	case from.IsTime() && to.IsTime():
		return func(v Value) Value { return castTime(to, v) }
	case from == Char && to.IsText():
		return func(v Value) Value { return String(strings.TrimRight(v.S, " ")) }
	case from == Bool && to.IsText():
		return func(v Value) Value { return String(strconv.FormatBool(v.True())) }
	case to.IsText() && from != Other && from != JSONB, to == Other && from.IsNumber(): // those are not kept in the server's own spelling
		return func(v Value) Value { return String(Format(from, v)) }
	case explicit && (from == Bool && to == Int4 || from == Int4 && to == Bool):
		return func(v Value) Value { return Truth(v.True()) }
	case explicit && from == Bit && (to == Int4 || to == Int8):
		return func(v Value) Value { return bitsToInteger(to, v.S) }
	}
	panic(pgerr.Refusal("a conversion from " + from.String() + " to " + to.String()))
}

func bitsToInteger(to Type, bits string) Value {
	if to == Int4 && len(bits) > 32 || len(bits) > 64 {
		panic(outOfRange(to))
	}
	n, _ := strconv.ParseUint(bits, 2, 64) // 0 if empty
	if to == Int4 {
		return Int(int64(int32(n)))
	}
	return Int(int64(n))
}

// Fit applies the modifiers to a value that is not NULL. Only an explicit cast may cut a text short.
func (s Spec) Fit(v Value, explicit bool) Value {
	if s.Type == Enum && !slices.Contains(s.Labels, v.S) {
		panic(pgerr.New("22P02", "invalid input value for enum: %q", v.S))
	}
	if len(s.Modifiers) == 0 {
		return v
	}
	switch limit := s.Modifiers[0]; s.Type {
	case Varchar, Char:
		runes := []rune(v.S)
		if len(runes) > limit && !explicit && strings.Trim(string(runes[limit:]), " ") != "" {
			panic(pgerr.New("22001", "value too long for type %v(%d)", s.Type, limit))
		}
		if v.S = string(runes[:min(limit, len(runes))]); s.Type == Char {
			v.S += strings.Repeat(" ", max(0, limit-len(runes)))
		}
	case Bit:
		v.S = (v.S + strings.Repeat("0", limit))[:limit]
	case Timestamp, Timestamptz:
		if unit := int64(math.Pow10(max(0, 6-limit))); !v.infinite() {
			v = truncate(Int(v.N+unit/2), unit)
		}
	case Numeric:
		scale := 0
		if len(s.Modifiers) > 1 {
			scale = s.Modifiers[1]
		}
		v = numeric(v.rat(), scale)
		if whole, _, _ := strings.Cut(strings.TrimLeft(v.S, "-0"), "."); len(whole) > limit-scale {
			panic(pgerr.New("22003", "numeric field overflow"))
		}
	}
	return v
}
