package syntax

import (
	"regexp"
	"slices"
	"strings"
)

// maxDepth is the most levels that an expression or a query may have. The parser would overflow its stack on a few thousand.
const maxDepth = 500

var token = regexp.MustCompile(`(?s)[Ee]'(?:[^'\\]|\\.)*'|'[^']*'|"[^"]*"|/\*.*?\*/|--[^\n]*|\$\$.*?\$\$|[\pL_][\pL\d_$]*|::|[<>=!~|]+|[-+*/%^&#@?()\[\],;]`)

// deepens lists the words that add a level, as an operator does. A list of terms with AND or OR is one level, however long.
var deepens = strings.Fields("NOT IS ISNULL NOTNULL IN LIKE ILIKE BETWEEN COLLATE AT")

// tooDeep tells from the text alone whether the parse tree would have more than about maxDepth levels.
func tooDeep(sql string) bool {
	if len(sql) < maxDepth {
		return false
	}
	// A level is what stands between brackets, or between CASE and END.
	type level struct{ operators, queries, inner, deepest int }
	levels := []level{{}}
	for _, word := range token.FindAllString(sql, -1) {
		top := &levels[len(levels)-1]
		switch word = strings.ToUpper(word); {
		case word == "(" || word == "[" || word == "CASE":
			levels = append(levels, level{})
		case (word == ")" || word == "]" || word == "END") && len(levels) > 1:
			closed := *top
			levels = levels[:len(levels)-1]
			top = &levels[len(levels)-1]
			top.inner = max(top.inner, 1+closed.queries+closed.deepest)
		case word == ";":
			*top = level{}
		case word == "," || word == "AND" || word == "OR" || word == "WHEN":
			top.operators, top.inner = 0, 0
		case word == "UNION" || word == "INTERSECT" || word == "EXCEPT" || word == "JOIN":
			top.queries++
		case len(word) <= 3 && strings.Trim(word, "-+*/%^&#@?:<>=!~|") == "" || slices.Contains(deepens, word):
			top.operators++
		}
		if top.deepest = max(top.deepest, top.operators+top.inner); len(levels)+top.queries+top.deepest > maxDepth {
			return true
		}
	}
	return false
}
