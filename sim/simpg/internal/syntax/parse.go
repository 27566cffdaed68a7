// Package syntax parses SQL with PostgreSQL's own grammar, which runs as WebAssembly.
package syntax

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
)

// Statement is one statement of a text.
type Statement struct {
	*Node
	SQL string
}

// maxCached bounds the memory that code with a new text for every statement can take.
const maxCached = 20_000

var cache struct {
	sync.Mutex
	parsed map[string][]Statement
}

// Parse returns the statements of a text, which must not be changed. It panics with a syntax error.
func Parse(sql string) []Statement {
	cache.Lock()
	statements, ok := cache.parsed[sql]
	cache.Unlock()
	if ok {
		return statements
	} else if tooDeep(sql) {
		panic(pgerr.Refusal(fmt.Sprintf("an expression or a query that is more than %d levels deep", maxDepth)))
	}
	statements, err := parse(sql)
	if err != nil {
		panic(pgerr.New("42601", "%v", err))
	}
	cache.Lock()
	defer cache.Unlock()
	if cache.parsed == nil || len(cache.parsed) >= maxCached {
		cache.parsed = map[string][]Statement{}
	}
	cache.parsed[sql] = statements
	return statements
}

func parse(sql string) ([]Statement, error) {
	if strings.ContainsRune(sql, 0) {
		return nil, errors.New("the text has a zero byte: it must be UTF-8")
	}
	text, err := treeOf(sql)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var tree any
	if err := decoder.Decode(&tree); err != nil {
		return nil, fmt.Errorf("reading the parse tree: %w", err)
	}
	var statements []Statement
	for _, raw := range convert(tree).List("stmts") {
		own := sql[raw.Int("stmt_location"):]
		if raw.Has("stmt_len") {
			own = own[:raw.Int("stmt_len")]
		}
		statements = append(statements, Statement{raw.Get("stmt"), own})
	}
	return statements, nil
}

// lexeme matches a quoted string or name, a comment, or a placeholder.
var lexeme = regexp.MustCompile(`(?s)'[^']*'|"[^"]*"|/\*.*?\*/|--[^\n]*|\$\d+`)

// OneLine drops comments and line breaks, and puts the arguments in the places of their placeholders.
func OneLine(sql string, args ...string) string {
	return strings.Join(strings.Fields(lexeme.ReplaceAllStringFunc(sql, func(match string) string {
		var n int
		if match[0] == '/' || match[0] == '-' {
			return " "
		} else if _, err := fmt.Sscanf(match, "$%d", &n); err == nil && n >= 1 && n <= len(args) {
			return args[n-1]
		}
		return match
	})), " ")
}

// Quote makes a string literal.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
