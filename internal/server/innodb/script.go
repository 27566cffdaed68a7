package innodb

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/locksim/locksim/internal/engine/wire"
)

var (
	// scriptLexeme matches a quoted string or name, a comment, or a semicolon.
	scriptLexeme = regexp.MustCompile(quotedOrComment + `|;`)
	// versioned matches a comment whose contents the server runs.
	versioned = regexp.MustCompile(`(?s)^/\*!\d*(.*)\*/$`)
	// direction matches the comment with which goose, sql-migrate and dbmate begin each half of a file.
	direction = regexp.MustCompile(`(?i)^--\s+(?:\+goose\s+|\+migrate\s+|migrate:)(up|down)\b`)
)

// piece is one statement of a script.
type piece struct {
	sql  string
	line int
}

// split drops comments, and the statements that would undo a migration.
func split(script string) []piece {
	var pieces []piece
	var sql strings.Builder
	line, first, down := 1, 0, false
	add := func(text string) {
		if rest := strings.TrimSpace(text); first == 0 && rest != "" {
			first = line + strings.Count(text[:strings.Index(text, rest)], "\n")
		}
		sql.WriteString(text)
	}
	finish := func() {
		if first != 0 && !down {
			pieces = append(pieces, piece{strings.TrimSpace(sql.String()), first})
		}
		first = 0
		sql.Reset()
	}
	at := 0
	for _, match := range scriptLexeme.FindAllStringIndex(script, -1) {
		before, token := script[at:match[0]], script[match[0]:match[1]]
		at = match[1]
		add(before)
		line += strings.Count(before, "\n")
		switch {
		case token == ";":
			finish()
		case direction.MatchString(token):
			finish()
			down = strings.EqualFold(direction.FindStringSubmatch(token)[1], "down")
		case versioned.MatchString(token):
			add(versioned.ReplaceAllString(token, " $1 "))
		case isComment(token):
			add(" ")
		default:
			add(token)
		}
		line += strings.Count(token, "\n")
	}
	add(script[at:])
	finish()
	return pieces
}

// A dump saves, changes and restores settings of its own session. These are the ones that make no
// difference to the data that it loads.
const dumpSetting = `(?:@\w+\s*:?=[^,]*` +
	`|names\s+\S+(?:\s+collate\s+\S+)?` +
	`|(?:@@)?(?:session[. ]\s*)?(?:` +
	`(?:character_set_\w+|collation_connection|unique_checks|foreign_key_checks|sql_notes|note_verbosity|sql_log_bin|autocommit|sql_mode)\s*=\s*(?:'[^']*'|"[^"]*"|[@\w]+)` +
	`|time_zone\s*=\s*(?:['"]\+00:00['"]|@\w+))` +
	`|@@global\.gtid_purged\s*=(?:\s*'[^']*')+)`

var (
	// withoutEffect matches what only matters while others use the server, as nobody does yet.
	withoutEffect = regexp.MustCompile(`(?is)^(?:set\s+` + dumpSetting + `(?:\s*,\s*` + dumpSetting + `)*` +
		`|(?:un)?lock\s+tables?\b.*|alter\s+table\s+\S+\s+(?:dis|en)able\s+keys)$`)
	sqlMode = regexp.MustCompile(`(?is)[\s,.@]sql_mode\s*=(.*)`)
	// methodClause matches ALGORITHM and LOCK, which say how a table is changed but not into what.
	methodClause = regexp.MustCompile(`(?i)(?:,?\s*\b(?:algorithm|lock)\s*=\s*\w+)+$`)
	stumble      = regexp.MustCompile(`at position (\d+) near '(\w+)'`)
)

// parseDefinition quotes the names at which the parser stumbles: in ALTER TABLE it takes a column such as
// name or status for a keyword.
func parseDefinition(sql string) (sqlparser.Statement, error) {
	sql = methodClause.ReplaceAllString(sql, "")
	node, first := parse(sql)
	for err := first; err != nil; node, err = parse(sql) {
		place := stumble.FindStringSubmatch(err.Error())
		if place == nil || !strings.HasPrefix(strings.ToUpper(sql), "ALTER") {
			return nil, first
		}
		end, _ := strconv.Atoi(place[1]) // one past the word
		before, found := strings.CutSuffix(sql[:min(max(end-1, 0), len(sql))], place[2])
		if !found {
			return nil, first
		}
		sql = before + "`" + place[2] + "`" + sql[len(before)+len(place[2]):]
	}
	return node, nil
}

// load runs a script, whose statements are separated by semicolons.
func (s *server) load(script string, now time.Time) (*server, error) {
	for _, p := range split(strings.TrimPrefix(script, "\ufeff")) {
		var err error
		if s, err = s.loadStatement(p.sql, now); err != nil {
			return nil, fmt.Errorf("%w (line %d)", err, p.line)
		}
	}
	if len(s.sessions) > 0 {
		return nil, errors.New("it leaves a transaction open, or changes a setting that would end with its session")
	}
	s.schema.keepsZeroID = false
	return s, nil
}

func (s *server) loadStatement(sql string, now time.Time) (*server, error) {
	if withoutEffect.MatchString(sql) {
		if mode := sqlMode.FindStringSubmatch(sql); mode != nil {
			s.schema.keepsZeroID = strings.Contains(strings.ToUpper(mode[1]), "NO_AUTO_VALUE_ON_ZERO")
		}
		return s, nil
	}
	w := s.newStep(nil)
	defined, err := w.define(sql, now)
	if !defined && err == nil {
		var outcome wire.Outcome
		if outcome, err = w.apply(input{Input: wire.Input{Op: wire.Run, Request: wire.Request{Commands: []wire.Command{{sql}}}, Now: now}}); err != nil {
			return nil, err // it shows the statement
		}
		_, err = Decode(outcome.Replies[0].Values[0])
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %s", err, oneLine(sql))
	}
	w.dialect = eitherDialect
	return w.server, nil
}
