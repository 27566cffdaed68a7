package script

import (
	"fmt"
	"math"
	"regexp"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

func (e *Engine) stringLibrary() *lua.LTable {
	return e.library("string", functions{
		"format": e.format, "rep": e.repeat, "byte": bytesOf, "upper": e.recase('a', 'A'), "lower": e.recase('A', 'a'),
		"find": e.find, "match": e.match, "gmatch": e.gmatch, "gfind": e.gmatch, "gsub": e.gsub,
	})
}

// recase is string.upper or string.lower, which know only ASCII letters.
func (e *Engine) recase(from, to byte) lua.LGFunction {
	return func(l *lua.LState) int {
		text := []byte(checkString(l, 1))
		for i, c := range text {
			if letter := c - from; letter < 26 {
				text[i] = to + letter
			}
		}
		return e.pushString(l, string(text))
	}
}

// bytesOf is string.byte.
func bytesOf(l *lua.LState) int {
	s := checkString(l, 1)
	position := func(arg, absent int) int {
		i := optionalInt(l, arg, absent)
		if i < 0 {
			return max(len(s)+i+1, 0)
		}
		return i
	}
	first := position(2, 1)
	last := min(position(3, first), len(s))
	l.SetTop(0)
	for i := max(first, 1); i <= last; i++ {
		l.Push(lua.LNumber(s[i-1]))
	}
	return l.GetTop()
}

func asString(v lua.LValue) (string, bool) {
	switch v := v.(type) {
	case lua.LString:
		return string(v), true
	case lua.LNumber:
		return formatNumber(float64(v)), true
	}
	return "", false
}

func checkString(l *lua.LState, arg int) string {
	s, ok := asString(l.Get(arg))
	if !ok {
		l.TypeError(arg, lua.LTString)
	}
	return s
}

// pushString charges for a new string, which also bounds the memory that a script can take.
func (e *Engine) pushString(l *lua.LState, s string) int {
	e.charge(libraryCost + len(s)/bytesPerCharge)
	return push(l, lua.LString(s))
}

// text is tostring without metamethods. An address would differ from run to run, so it is refused.
func (e *Engine) text(v lua.LValue) string {
	if s, ok := asString(v); ok {
		return s
	}
	if v.Type() != lua.LTNil && v.Type() != lua.LTBool {
		e.refuse("tostring of a " + v.Type().String())
	}
	return v.String()
}

func (e *Engine) tostring(l *lua.LState) int {
	v := l.CheckAny(1)
	if l.GetMetaField(v, "__tostring") != lua.LNil {
		return push(l, l.ToStringMeta(v))
	}
	return push(l, lua.LString(e.text(v)))
}

// concat is the .. operator.
func (e *Engine) concat(l *lua.LState) int {
	a, b := l.Get(1), l.Get(2)
	left, leftOK := asString(a)
	right, rightOK := asString(b)
	if leftOK && rightOK {
		return e.pushString(l, left+right)
	}
	for _, v := range []lua.LValue{a, b} {
		if method := l.GetMetaField(v, "__concat"); method != lua.LNil {
			l.SetTop(2)
			l.Insert(method, 1)
			l.Call(2, 1)
			return 1
		}
	}
	if leftOK {
		a = b
	}
	l.RaiseError("attempt to concatenate a %s value", a.Type())
	return 0
}

// repeat is string.rep.
func (e *Engine) repeat(l *lua.LState) int {
	s, count := checkString(l, 1), max(checkNumber(l, 2), 0)
	if !(float64(len(s))*count <= maxInstructions) {
		e.refuse("string.rep with a result this long")
		return 0
	}
	return e.pushString(l, strings.Repeat(s, int(min(count, maxInstructions))))
}

var directive = regexp.MustCompile(`(?s)%([-+ #0]{0,5}\d{0,2})(\.\d{0,2})?(.?)`)

// format is string.format. gopher-lua's hands its arguments to Go's fmt as they are.
func (e *Engine) format(l *lua.LState) int {
	arg := 1
	return e.pushString(l, directive.ReplaceAllStringFunc(checkString(l, 1), func(whole string) string {
		if whole == "%%" {
			return "%"
		}
		arg++
		e.charge(10 * libraryCost)
		m := directive.FindStringSubmatch(whole)
		flags, precision, verb := "%"+m[1], m[2], m[3]
		switch verb {
		case "s":
			return fmt.Sprintf(whole, checkString(l, arg))
		case "d", "i":
			return fmt.Sprintf(flags+precision+"d", truncate(checkNumber(l, arg)))
		case "u":
			return fmt.Sprintf(flags+precision+"d", uint64(truncate(checkNumber(l, arg))))
		case "x", "X", "o":
			return fmt.Sprintf(whole, uint64(truncate(checkNumber(l, arg))))
		case "e", "E", "f", "g", "G":
			n := checkNumber(l, arg)
			if math.IsInf(n, 0) || math.IsNaN(n) {
				return formatNumber(n)
			}
			if precision == "" {
				precision = ".6"
			}
			return fmt.Sprintf(flags+precision+verb, n)
		case "c", "q":
			e.refuse("string.format with %" + verb)
		default:
			l.RaiseError("invalid option '%%%s' to 'format'", verb)
		}
		return ""
	}))
}
