package sqlscript

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// This file finds the ends of strings, quoted names and comments, on which the two dialects differ.

var (
	dollarQuote = regexp.MustCompile(`^\$(?:[\pL_][\pL\d_]*)?\$`)
	// versionedStart opens a comment whose text MySQL runs. No server has a version of six nines.
	versionedStart = regexp.MustCompile(`^/\*!(\d*)`)
)

func isWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '$' || c >= 0x80
}

func (s *splitter) atLineComment() bool {
	after, dashes := strings.CutPrefix(s.rest, "--")
	if s.dialect == PostgreSQL {
		return dashes
	}
	return s.rest[0] == '#' || dashes && (after == "" || after[0] <= ' ' || anyMark.MatchString(s.rest))
}

func (s *splitter) blockComment() error {
	if start := versionedStart.FindStringSubmatch(s.rest); s.dialect == MySQL && start != nil && start[1] != "999999" {
		s.versioned = true
		s.drop(len(start[0]))
		return nil
	}
	for i, depth := len("/*"), 1; i+1 < len(s.rest); i++ {
		if pair := s.rest[i : i+2]; pair == "*/" {
			i, depth = i+1, depth-1
		} else if pair == "/*" && s.dialect == PostgreSQL {
			i, depth = i+1, depth+1
		}
		if depth == 0 {
			s.drop(i + 1)
			return nil
		}
	}
	return errors.New("a comment begins with /* and never ends")
}

func (s *splitter) atQuote() bool {
	switch c := s.rest[0]; c {
	case '\'', '"':
		return true
	case '`':
		return s.dialect == MySQL
	case 'E', 'e':
		return s.dialect == PostgreSQL && strings.HasPrefix(s.rest[1:], "'")
	default:
		return s.dialect == PostgreSQL && c == '$' && dollarQuote.MatchString(s.rest)
	}
}

func (s *splitter) quoted() error {
	opening, closing := s.rest[:1], s.rest[:1]
	backslashes := s.dialect == MySQL && opening != "`"
	switch opening {
	case "E", "e":
		opening, closing, backslashes = s.rest[:2], "'", true
	case "$":
		opening = dollarQuote.FindString(s.rest)
		closing = opening
	}
	for i := len(opening); i < len(s.rest); i++ {
		after, closes := strings.CutPrefix(s.rest[i:], closing)
		if backslashes && s.rest[i] == '\\' || closes && len(closing) == 1 && strings.HasPrefix(after, closing) {
			i++
		} else if closes {
			s.keep(i + len(closing))
			return nil
		}
	}
	return fmt.Errorf("a string or a name begins with %s and never ends", opening)
}
