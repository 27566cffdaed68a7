// Package sqlscript splits a schema script into statements, for both simulated SQL servers.
//
// A script is what people keep: the output of pg_dump or mysqldump, or migration files of goose,
// sql-migrate, dbmate or golang-migrate joined together, with or without a newline between them.
package sqlscript

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Dialect says how strings and comments are written, and which commands the server's own client has.
type Dialect int

// MySQL also stands for MariaDB.
const (
	PostgreSQL Dialect = iota
	MySQL
)

// Statement is one statement of a script.
type Statement struct {
	SQL  string   // without comments or the final semicolon. The text of MySQL's /*!40101 … */ is kept
	Line int      // on which it begins, counted from 1
	Data []string // the lines that follow PostgreSQL's COPY … FROM stdin
}

// Split returns the statements of a script, without those that would undo a migration.
func Split(script string, dialect Dialect) ([]Statement, error) {
	if strings.ContainsRune(script, 0) {
		return nil, errors.New("the text has a zero byte: it must be UTF-8")
	}
	s := &splitter{dialect: dialect, rest: cleaner.Replace(script), line: 1, delimiter: ";"}
	for s.rest != "" {
		line := s.line
		if err := s.step(); err != nil {
			return nil, fmt.Errorf("%w (line %d)", err, line)
		}
	}
	if s.depth > 0 {
		return nil, fmt.Errorf("the statement has a parenthesis or a BEGIN that is never closed (line %d)", s.firstLine)
	}
	s.finish()
	return s.statements, nil
}

var (
	// cleaner undoes what editors add. Each of the joined files may begin with a byte order mark.
	cleaner = strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n")

	// A migration tool keeps both directions in one file, each after a comment that marks it. The up
	// mark may end another comment: the last line of the file before, if that had no final newline.
	upMark   = regexp.MustCompile(`(?im)--[ \t]*(?:\+goose[ \t]+|\+migrate[ \t]+|migrate:)up(?:[ \t]+(?:notransaction|transaction:\w+))?[ \t]*(?:$|--)`)
	downMark = regexp.MustCompile(`(?i)^--\s*(?:\+goose\s+|\+migrate\s+|migrate:)down\b`)
	endMark  = regexp.MustCompile(`(?i)^--\s*\+(?:goose|migrate)\s+StatementEnd\b`)
	anyMark  = regexp.MustCompile(`(?i)^--(?:\+goose|\+migrate|migrate:)`)
	// swallowed matches a comment that ended one file, with the first statement of the next joined to it.
	swallowed = regexp.MustCompile(`[a-z0-9.;](?:CREATE (?:TABLE|UNIQUE|INDEX)|ALTER TABLE|INSERT INTO)\b`)

	// harmless matches the commands of psql that pg_dump writes, or that change only what psql prints.
	harmless  = regexp.MustCompile(`^\\(?:restrict|unrestrict|connect|c|encoding|echo|timing|set ON_ERROR_STOP)\b`)
	copyStart = regexp.MustCompile(`(?is)^COPY\s.*\sFROM\s+stdin\b`)
	atomic    = regexp.MustCompile(`(?i)^BEGIN\s+ATOMIC\b`)
	// routine matches the start of a statement whose body may hold semicolons between BEGIN and END.
	routine = regexp.MustCompile(`(?i)^CREATE\s+(?:OR\s+REPLACE\s+)?(?:DEFINER\s*=\s*\S+\s+)?(?:FUNCTION|PROCEDURE|TRIGGER|EVENT)\b`)
)

type splitter struct {
	dialect    Dialect
	rest       string // what has not been read
	line       int    // on which rest begins
	delimiter  string
	versioned  bool // rest begins inside /*! … */
	statements []Statement

	// These are about the statement that is being read.
	sql       strings.Builder
	firstLine int // 0 until it has begun
	depth     int // of the parentheses and blocks that are open
	lastWord  string
}

// take reads n bytes.
func (s *splitter) take(n int) string {
	text := s.rest[:n]
	s.rest, s.line = s.rest[n:], s.line+strings.Count(text, "\n")
	return text
}

func (s *splitter) takeLine() string {
	line, _, _ := strings.Cut(s.rest, "\n")
	return s.take(len(line))
}

// keep reads n bytes into the statement.
func (s *splitter) keep(n int) {
	if s.firstLine == 0 && strings.TrimSpace(s.rest[:n]) != "" {
		s.firstLine = s.line
	}
	if text := s.take(n); s.firstLine != 0 {
		s.sql.WriteString(text)
	}
}

// drop reads n bytes, for which the statement gets a space.
func (s *splitter) drop(n int) {
	if s.take(n); s.firstLine != 0 {
		s.sql.WriteByte(' ')
	}
}

func (s *splitter) finish() {
	if s.firstLine != 0 {
		s.statements = append(s.statements, Statement{SQL: strings.TrimSpace(s.sql.String()), Line: s.firstLine})
	}
	s.sql.Reset()
	s.firstLine, s.depth, s.lastWord = 0, 0, ""
}

// step reads one word, string, comment or other character.
func (s *splitter) step() error {
	switch c := s.rest[0]; {
	case strings.HasPrefix(s.rest, s.delimiter) && (s.depth == 0 || s.delimiter != ";"):
		return s.endStatement()
	case s.atLineComment():
		return s.lineComment()
	case strings.HasPrefix(s.rest, "/*"):
		return s.blockComment()
	case s.versioned && strings.HasPrefix(s.rest, "*/"):
		s.versioned = false
		s.drop(len("*/"))
	case c == '\\' && s.dialect == PostgreSQL:
		if command := s.takeLine(); !harmless.MatchString(command) {
			return fmt.Errorf("this command of psql is not simulated: %s", command)
		}
	case s.atQuote():
		return s.quoted()
	case isWordByte(c):
		return s.word()
	default:
		if c == '(' {
			s.depth++
		} else if c == ')' && s.depth > 0 {
			s.depth--
		}
		s.keep(1)
	}
	return nil
}

func (s *splitter) endStatement() error {
	s.take(len(s.delimiter))
	copies := s.dialect == PostgreSQL && copyStart.MatchString(s.sql.String())
	if s.finish(); !copies {
		return nil
	}
	last := &s.statements[len(s.statements)-1]
	for s.takeLine(); s.rest != ""; last.Data = append(last.Data, s.takeLine()) {
		if s.take(1); strings.HasPrefix(s.rest, `\.`) {
			s.take(len(`\.`))
			return nil
		}
	}
	return fmt.Errorf(`the data has no \. at its end: %s`, last.SQL)
}

func (s *splitter) lineComment() error {
	comment, _, _ := strings.Cut(s.rest, "\n")
	switch {
	case downMark.MatchString(comment):
		s.finish()
		if up := upMark.FindStringIndex(s.rest); up != nil {
			s.take(up[0])
		} else {
			s.take(len(s.rest))
		}
		return nil
	case upMark.MatchString(comment), endMark.MatchString(comment):
		s.finish()
	case swallowed.MatchString(comment):
		return fmt.Errorf("a statement is joined to the end of a comment, so put a newline between the files: %s", comment)
	}
	s.drop(len(comment))
	return nil
}

func (s *splitter) word() error {
	n := 1
	for n < len(s.rest) && isWordByte(s.rest[n]) && !strings.HasPrefix(s.rest[n:], s.delimiter) {
		n++
	}
	word := s.rest[:n]
	if s.dialect == MySQL && s.firstLine == 0 && strings.EqualFold(word, "DELIMITER") {
		fields := strings.Fields(s.takeLine())
		if len(fields) < 2 {
			return errors.New("DELIMITER must be followed by the text that is to end statements")
		}
		s.delimiter = fields[1]
		return nil
	}
	s.countBlocks(word)
	s.keep(n)
	return nil
}

// countBlocks follows BEGIN … END in the body of a routine. CASE counts too, because it ends with END.
func (s *splitter) countBlocks(word string) {
	is := func(words ...string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return strings.EqualFold(w, word) })
	}
	before := s.sql.String()
	afterEnd := strings.EqualFold(s.lastWord, "END") && strings.HasSuffix(strings.TrimSpace(before), s.lastWord)
	s.lastWord = ""
	switch {
	case !is("BEGIN", "CASE", "END", "IF", "LOOP", "WHILE", "REPEAT"), strings.HasSuffix(before, "."), !routine.MatchString(before):
	case is("BEGIN") && s.dialect == PostgreSQL && !atomic.MatchString(s.rest): // there it can be a name
	case is("BEGIN"), is("CASE") && !afterEnd:
		s.depth++
	case is("END") && s.depth > 0:
		s.depth--
		s.lastWord = word
	case afterEnd && !is("CASE"): // END IF and the like close nothing that was counted
		s.depth++
	}
}
