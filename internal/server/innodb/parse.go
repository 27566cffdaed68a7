package innodb

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// syntaxError is the parser's. It may be a mistake, or a form that only the real servers know.
type syntaxError string

func (e syntaxError) Error() string { return string(e) }

func parse(sql string) (sqlparser.Statement, error) {
	node, err := sqlparser.Parse(sql)
	if err == nil || errors.Is(err, sqlparser.ErrEmpty) {
		return node, err
	}
	message := strings.TrimSpace(err.Error())
	return nil, syntaxError(oneLine(excerpt(strings.TrimPrefix(message, "Code: INVALID_ARGUMENT"))))
}

var (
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
