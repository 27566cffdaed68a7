package mutation

import (
	"go/ast"
	"go/token"
	"regexp"
)

// rule changes each match in a script or a query. Both templates are those of regexp.Expand.
type rule struct {
	pattern    *regexp.Regexp
	text, says string
}

const (
	luaCall = `redis\.call\([^()]*\)`
	luaTest = `((?:` + luaCall + `|\w+) ?[=~]= ?ARGV\[\d\]|` + luaCall + ` < tonumber\(\w+\)|not \w+)( then| and)`
	sqlTime = `(?:UTC_TIMESTAMP|NOW)\(6\)(?: - INTERVAL \? MICROSECOND)?`
	sqlTest = `(WHERE |AND \(?|OR |IF\(|SELECT )((?:\w+|` + sqlTime + `) (?:=|<=|<|>) (?:\?|\d+|` + sqlTime + `)|(?:NOT )?done)`
)

var rules = []rule{
	{regexp.MustCompile(luaTest), "true$2", "always $1"},
	{regexp.MustCompile(luaTest), "false$2", "never $1"},
	{regexp.MustCompile(luaTest), "not ($1)$2", "flip $1"},
	{regexp.MustCompile(`(?m)^\t*(` + luaCall + `)$`), "", "drop $1"},
	{regexp.MustCompile(`(?m)return (` + luaCall + `)$`), "return 1", "drop $1"},
	{regexp.MustCompile(`(?m)^\t*(` + luaCall + `)\n\t*(` + luaCall + `)$`), "$2 $1", "swap $1 and $2"},
	{regexp.MustCompile(`, ?'PX', ?ARGV\[\d\]`), "", "drop PX"},
	{regexp.MustCompile(`'PX'`), "'EX'", "EX for PX"},
	{regexp.MustCompile(`'PEXPIRE'`), "'EXPIRE'", "EXPIRE for PEXPIRE"},

	{regexp.MustCompile(sqlTest), "$1($2 OR TRUE)", "always $2"},
	{regexp.MustCompile(sqlTest), "$1(NOT ($2))", "flip $2"},
	{regexp.MustCompile(`MICROSECOND`), "SECOND", "SECOND for MICROSECOND"},
	{regexp.MustCompile(`\+ INTERVAL`), "- INTERVAL", "subtract an INTERVAL"},
	{regexp.MustCompile(`- INTERVAL`), "+ INTERVAL", "add an INTERVAL"},
	{regexp.MustCompile(`UTC_TIMESTAMP\(6\) \+`), "UTC_TIMESTAMP() +", "an expiry from whole seconds"},
	{regexp.MustCompile(`(\w+) \+ 1\b`), "$1", "drop + 1 from $1"},
	{regexp.MustCompile(`INSERT IGNORE`), "REPLACE", "REPLACE for INSERT IGNORE"},
	{regexp.MustCompile(`(GET|RELEASE)_LOCK\(\?(, 0)?\)`), "IS_FREE_LOCK(?)", "IS_FREE_LOCK for ${1}_LOCK"},
}

// embedded lists the changes to the Lua or SQL in a string.
func (s source) embedded(literal *ast.BasicLit) (list []edit) {
	if literal.Kind != token.STRING {
		return nil
	}
	text, start := s.of(literal), s.offset(literal.Pos())
	for _, r := range rules {
		for _, match := range r.pattern.FindAllStringSubmatchIndex(text, -1) {
			expand := func(template string) string { return string(r.pattern.ExpandString(nil, template, text, match)) }
			list = append(list, edit{start + match[0], start + match[1], expand(r.text), expand(r.says)})
		}
	}
	return list
}
