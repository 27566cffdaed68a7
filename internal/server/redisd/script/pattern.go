package script

import (
	"errors"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// This file matches Lua's patterns. gopher-lua's matcher cannot be stopped, and a short pattern can backtrack for
// years. This one counts each character that it looks at as one of the script's instructions.

var errBacktracks = errors.New("a Lua pattern takes too long to match: the script was stopped at the limit of 10 million instructions, " +
	"in which each character that a pattern tries counts as one")

const (
	maxCaptures   = 32   // as in Lua
	maxMatchDepth = 1000 // each repetition and each capture in a pattern takes one level
	noMatch       = -1

	// These stand in place of the end of a capture.
	stillOpen    = -1
	positionOnly = -2
)

type capture struct{ start, end int }

// matcher matches one pattern against one text.
type matcher struct {
	e        *Engine
	l        *lua.LState
	text     string
	captures []capture
	depth    int
}

func (m *matcher) spend(instructions int) {
	if m.e.budget -= instructions; m.e.budget < 0 {
		m.stop(errBacktracks)
	}
}

func (m *matcher) stop(err error) {
	m.e.fail(err)
	m.l.RaiseError("%s", err)
}

// search returns the first match that starts at from or later, or at from alone if it is anchored.
func (m *matcher) search(pattern string, from int, anchored bool) (start, end int) {
	for start = from; start <= len(m.text); start++ {
		m.captures = m.captures[:0]
		if end = m.match(pattern, start); end != noMatch || anchored {
			return start, end
		}
	}
	return start, noMatch
}

// match returns where the pattern's match ends, if it has one that starts at this position.
func (m *matcher) match(pattern string, at int) int {
	if m.depth++; m.depth > maxMatchDepth {
		m.stop(errors.New("a Lua pattern with more than 1,000 repetitions is not simulated"))
	}
	defer func() { m.depth-- }()
	for at != noMatch {
		m.spend(1)
		switch {
		case pattern == "":
			return at
		case pattern == "$" && at == len(m.text):
			return at
		case pattern == "$":
			return noMatch
		case strings.HasPrefix(pattern, "()"):
			return m.open(pattern[2:], capture{at, positionOnly})
		case pattern[0] == '(':
			return m.open(pattern[1:], capture{at, stillOpen})
		case pattern[0] == ')':
			return m.close(pattern[1:], at)
		case strings.HasPrefix(pattern, "%b"):
			pattern, at = m.balanced(pattern[2:], at)
		case strings.HasPrefix(pattern, "%f"):
			pattern, at = m.frontier(pattern[2:], at)
		case len(pattern) > 1 && pattern[0] == '%' && inClass('d', pattern[1]):
			pattern, at = pattern[2:], m.again(int(pattern[1])-'1', at)
		default:
			var class string
			if class, pattern = m.cutClass(pattern); pattern != "" && strings.Contains("?*+-", pattern[:1]) {
				return m.repeated(class, pattern[0], pattern[1:], at)
			}
			if !m.has(class, at) {
				return noMatch
			}
			at++
		}
	}
	return noMatch
}

// repeated matches a class as often as its suffix allows, and then the rest of the pattern.
func (m *matcher) repeated(class string, suffix byte, rest string, at int) int {
	if suffix == '-' {
		for ; ; at++ {
			if end := m.match(rest, at); end != noMatch || !m.has(class, at) {
				return end
			}
		}
	}
	count, fewest := 0, 0
	for (suffix != '?' || count == 0) && m.has(class, at+count) {
		count++
	}
	if suffix == '+' {
		fewest = 1
	}
	for ; count >= fewest; count-- {
		if end := m.match(rest, at+count); end != noMatch {
			return end
		}
	}
	return noMatch
}

func (m *matcher) open(rest string, c capture) int {
	if len(m.captures) == maxCaptures {
		m.l.RaiseError("too many captures")
	}
	m.captures = append(m.captures, c)
	end := m.match(rest, c.start)
	if end == noMatch {
		m.captures = m.captures[:len(m.captures)-1]
	}
	return end
}

func (m *matcher) close(rest string, at int) int {
	i := len(m.captures) - 1
	for i >= 0 && m.captures[i].end != stillOpen {
		i--
	}
	if i < 0 {
		m.l.RaiseError("invalid pattern capture")
	}
	m.captures[i].end = at
	end := m.match(rest, at)
	if end == noMatch {
		m.captures[i].end = stillOpen
	}
	return end
}

// again matches the text of an earlier capture, as %1 does.
func (m *matcher) again(i, at int) int {
	if i < 0 || i >= len(m.captures) || m.captures[i].end == stillOpen {
		m.l.RaiseError("invalid capture index")
	}
	c := m.captures[i]
	if c.end == positionOnly {
		return noMatch
	}
	if m.spend((c.end - c.start) / bytesPerCharge); !strings.HasPrefix(m.text[at:], m.text[c.start:c.end]) {
		return noMatch
	}
	return at + c.end - c.start
}

// balanced is %b, which is followed by an opening and a closing character.
func (m *matcher) balanced(pattern string, at int) (rest string, end int) {
	if len(pattern) < 2 {
		m.l.RaiseError("unbalanced pattern")
	}
	if !strings.HasPrefix(m.text[at:], pattern[:1]) {
		return "", noMatch
	}
	for unclosed, i := 1, at+1; i < len(m.text); i++ {
		m.spend(1)
		switch m.text[i] {
		case pattern[1]:
			unclosed--
		case pattern[0]:
			unclosed++
		}
		if unclosed == 0 {
			return pattern[2:], i + 1
		}
	}
	return "", noMatch
}

// frontier is %f, which matches where the next character is in a set and the previous one is not.
func (m *matcher) frontier(pattern string, at int) (rest string, end int) {
	if !strings.HasPrefix(pattern, "[") {
		m.l.RaiseError("missing '[' after '%%f' in pattern")
	}
	set, rest := m.cutClass(pattern)
	var previous, next byte
	if at > 0 {
		previous = m.text[at-1]
	}
	if at < len(m.text) {
		next = m.text[at]
	}
	if inSet(set, previous) || !inSet(set, next) {
		return "", noMatch
	}
	return rest, at
}

// cutClass takes off the part of a pattern that matches one character, such as x, %d or [^,].
func (m *matcher) cutClass(pattern string) (class, rest string) {
	switch {
	case pattern == "%":
		m.l.RaiseError("malformed pattern (ends with '%%')")
	case pattern[0] == '%':
		return pattern[:2], pattern[2:]
	case pattern[0] != '[':
		return pattern[:1], pattern[1:]
	}
	first := 1
	if strings.HasPrefix(pattern, "[^") {
		first++
	}
	for i := first; i < len(pattern); i++ {
		if pattern[i] == ']' && i > first {
			m.spend(i / bytesPerCharge)
			return pattern[:i+1], pattern[i+1:]
		} else if pattern[i] == '%' {
			i++
		}
	}
	m.l.RaiseError("malformed pattern (missing ']')")
	return "", ""
}

// has reports whether the text has a character of the class at this position.
func (m *matcher) has(class string, at int) bool {
	if m.spend(1 + len(class)/bytesPerCharge); at >= len(m.text) {
		return false
	}
	switch c := m.text[at]; class[0] {
	case '.':
		return true
	case '%':
		return inClass(class[1], c)
	case '[':
		return inSet(class, c)
	default:
		return class[0] == c
	}
}

// inSet is given the set with its brackets.
func inSet(set string, c byte) bool {
	members, negated := strings.CutPrefix(set[1:len(set)-1], "^")
	for members != "" {
		found, length := members[0] == c, 1
		if len(members) > 1 && members[0] == '%' {
			found, length = inClass(members[1], c), 2
		} else if len(members) > 2 && members[1] == '-' {
			found, length = members[0] <= c && c <= members[2], 3
		}
		if found {
			return !negated
		}
		members = members[length:]
	}
	return negated
}

// classRanges gives the characters of %a, %c and so on, as pairs of a first and a last one.
var classRanges = [256]string{
	'a': "AZaz", 'c': "\x00\x1f\x7f\x7f", 'd': "09", 'l': "az", 'p': "!/:@[`{~", 's': "\t\r  ",
	'u': "AZ", 'w': "09AZaz", 'x': "09AFaf", 'z': "\x00\x00",
}

// inClass is given the character after a %. A capital negates a class, and what names no class stands for itself.
func inClass(name, c byte) bool {
	ranges, negated := classRanges[name], 'A' <= name && name <= 'Z'
	if negated {
		ranges = classRanges[name-'A'+'a']
	}
	if ranges == "" {
		return name == c
	}
	for ; ranges != ""; ranges = ranges[2:] {
		if ranges[0] <= c && c <= ranges[1] {
			return !negated
		}
	}
	return negated
}
