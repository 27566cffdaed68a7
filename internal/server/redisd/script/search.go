package script

import (
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// The functions of Lua's string library that take a pattern.

// newMatcher reads the first two arguments. In Lua 5.1 a pattern ends at a zero byte.
func (e *Engine) newMatcher(l *lua.LState) (m *matcher, pattern string) {
	e.charge(libraryCost)
	m = &matcher{e: e, l: l, text: checkString(l, 1)}
	pattern, _, _ = strings.Cut(checkString(l, 2), "\x00")
	return m, pattern
}

// startArgument turns the third argument, which counts from 1 or back from the end, into an index.
func (m *matcher) startArgument() int {
	position := optionalInt(m.l, 3, 1)
	if position < 0 {
		position += len(m.text) + 1
	}
	return min(max(position, 1)-1, len(m.text))
}

// result is one of the captures of a match. If the pattern has none, the whole match is its only result.
func (m *matcher) result(i, start, end int) lua.LValue {
	switch {
	case i == 0 && len(m.captures) == 0:
		return lua.LString(m.text[start:end])
	case i >= len(m.captures):
		m.l.RaiseError("invalid capture index")
	case m.captures[i].end == stillOpen:
		m.l.RaiseError("unfinished capture")
	case m.captures[i].end == positionOnly:
		return lua.LNumber(m.captures[i].start + 1)
	}
	return lua.LString(m.text[m.captures[i].start:m.captures[i].end])
}

// pushResults returns how many there are.
func (m *matcher) pushResults(start, end int) int {
	count := max(1, len(m.captures))
	for i := range count {
		m.l.Push(m.result(i, start, end))
	}
	return count
}

func (e *Engine) find(l *lua.LState) int {
	m, pattern := e.newMatcher(l)
	start, end := m.startArgument(), noMatch
	if l.ToBool(4) || !strings.ContainsAny(pattern, "^$*+?.([%-") {
		wanted := checkString(l, 2)
		m.spend(len(m.text) / bytesPerCharge)
		if i := strings.Index(m.text[start:], wanted); i >= 0 {
			start, end = start+i, start+i+len(wanted)
		}
	} else {
		pattern, anchored := strings.CutPrefix(pattern, "^")
		start, end = m.search(pattern, start, anchored)
	}
	if end == noMatch {
		return push(l, lua.LNil)
	}
	count := push(l, lua.LNumber(start+1)) + push(l, lua.LNumber(end))
	if len(m.captures) > 0 {
		count += m.pushResults(start, end)
	}
	return count
}

func (e *Engine) match(l *lua.LState) int {
	m, pattern := e.newMatcher(l)
	pattern, anchored := strings.CutPrefix(pattern, "^")
	start, end := m.search(pattern, m.startArgument(), anchored)
	if end == noMatch {
		return push(l, lua.LNil)
	}
	return m.pushResults(start, end)
}

func (e *Engine) gmatch(l *lua.LState) int {
	m, pattern := e.newMatcher(l)
	from := 0
	return push(l, l.NewFunction(func(l *lua.LState) int {
		m.l = l // it may be called inside a pcall, which has a thread of its own
		start, end := m.search(pattern, from, false)
		if end == noMatch {
			return 0
		}
		from = max(end, start+1)
		return m.pushResults(start, end)
	}))
}

func (e *Engine) gsub(l *lua.LState) int {
	m, pattern := e.newMatcher(l)
	pattern, anchored := strings.CutPrefix(pattern, "^")
	l.CheckTypes(3, lua.LTString, lua.LTNumber, lua.LTTable, lua.LTFunction)
	replacement, most := l.Get(3), optionalInt(l, 4, len(m.text)+1)
	if anchored {
		most = min(most, 1)
	}
	var result strings.Builder
	count, copied := 0, 0
	for from := 0; count < most; count++ {
		start, end := m.search(pattern, from, anchored)
		if end == noMatch {
			break
		}
		result.WriteString(m.text[copied:start])
		m.replace(&result, replacement, start, end)
		copied, from = end, max(end, start+1)
	}
	result.WriteString(m.text[copied:])
	return e.pushString(l, result.String()) + push(l, lua.LNumber(count))
}

// replace writes what gsub puts in place of one match.
func (m *matcher) replace(result *strings.Builder, replacement lua.LValue, start, end int) {
	write := func(v lua.LValue) {
		text, ok := asString(v)
		if !ok {
			m.l.RaiseError("invalid replacement value (a %s)", v.Type())
		}
		m.spend(1 + len(text)/bytesPerCharge)
		result.WriteString(text)
	}
	whole := lua.LString(m.text[start:end])
	template, isText := asString(replacement)
	if !isText {
		if v := m.lookUp(replacement, start, end); lua.LVAsBool(v) {
			write(v)
		} else {
			write(whole)
		}
	}
	for template != "" {
		plain, escaped, found := strings.Cut(template, "%")
		if write(lua.LString(plain)); !found {
			return
		}
		if escaped == "" { // Lua 5.1 reads the zero byte that ends its strings
			escaped = "\x00"
		}
		switch c := escaped[0]; {
		case !inClass('d', c):
			write(lua.LString(escaped[:1]))
		case c == '0':
			write(whole)
		default:
			write(m.result(int(c-'1'), start, end))
		}
		template = escaped[1:]
	}
}

// lookUp asks a table or a function for the replacement of a match.
func (m *matcher) lookUp(replacement lua.LValue, start, end int) lua.LValue {
	if replacement.Type() == lua.LTTable {
		return m.l.GetTable(replacement, m.result(0, start, end))
	}
	m.l.Push(replacement)
	m.l.Call(m.pushResults(start, end), 1)
	defer m.l.Pop(1)
	return m.l.Get(-1)
}
