package postgres

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/server/sqlscript"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
	"github.com/locksim/locksim/sim/simpg/internal/syntax"
)

// An application's schema has much that is not simulated and that its lock never meets, such as a DO block or
// a migration of data. Such a statement is skipped, and each table that it may have changed or made is
// marked, so that the check ends if the code uses it.

var (
	word       = regexp.MustCompile(`[\pL_][\pL\d_$]*`)
	quotedName = regexp.MustCompile(`"(?:[^"]*\.)?([^"]+)"`)
	// makes matches what gives a relation a name, in the body of a DO or of a function.
	makes = regexp.MustCompile(`(?i)\b(?:CREATE\s+(?:\w+\s+){0,3}?(?:TABLE|VIEW|SEQUENCE)(?:\s+IF\s+NOT\s+EXISTS)?|RENAME\s+TO)\s+((?:"[^"]+"|[\w.])+)`)
	// dynamic matches EXECUTE, which runs a text that can name any table, but not a trigger's EXECUTE FUNCTION.
	dynamic = regexp.MustCompile(`(?i)\bEXECUTE\s+(?:FUNCTION\b|PROCEDURE\b|ON\b|(\S))`)
)

func wordsOf(text string) []string { return word.FindAllString(strings.ToLower(text), -1) }

// noteRoutine keeps the text of what a later statement may run without naming it.
func (l *loader) noteRoutine(s syntax.Statement) {
	switch names := s.Names("funcname"); s.Kind() {
	case "CreateFunctionStmt":
		l.routines[strings.ToLower(names[len(names)-1])] += " " + s.SQL
	case "CreateTrigStmt", "RuleStmt":
		l.routines[strings.ToLower(s.Text("relation", "relname"))] += " " + s.SQL
	}
}

// excuses reports whether a statement that has failed may be skipped: it is not simulated, or it misses
// something that a skipped one may have made or dropped.
func (l *loader) excuses(err error, s syntax.Statement) bool {
	failure, failed := errors.AsType[*pgerr.Error](err)
	if !failed {
		return s.Kind() != "TransactionStmt" && s.Text("name") != "standard_conforming_strings"
	}
	name := quotedName.FindStringSubmatch(failure.Message)
	return slices.Contains([]string{"42P01", "42P07", "42704", "3F000"}, failure.Code) && name != nil && l.skipped[strings.ToLower(name[1])]
}

// reach returns the text of all that a statement may run.
func (l *loader) reach(sql string) (routines string) {
	seen := map[string]bool{}
	for names := wordsOf(sql); len(names) > 0; names = names[1:] {
		if text := l.routines[names[0]]; !seen[names[0]] {
			seen[names[0]], routines, names = true, routines+text, append(names, wordsOf(text)...)
		}
	}
	return routines
}

func (l *loader) skip(n *syntax.Node, s sqlscript.Statement, cause error) {
	if n.Kind() == "VariableSetStmt" {
		return // it would end with the script's session
	}
	text, reason := s.SQL, string(refusalOf(cause))
	switch {
	case n.Has("relation") && !n.Has("withClause") && n.Kind() != "RenameStmt": // it only reads any other table that it names
		text = n.Text("relation", "relname")
	case strings.Contains(text, "pg_catalog.pg_restore_"): // statistics, from pg_dump
		return
	}
	if slices.Contains(runsRoutines, n.Kind()) {
		text += l.reach(s.SQL)
	}
	if reason == "" {
		reason = "what an earlier statement of the schema needs"
	}
	reason = fmt.Sprintf("%s, which the schema has on line %d and which bears on this", reason, s.Line)
	anyTable := slices.ContainsFunc(dynamic.FindAllStringSubmatch(text, -1), func(match []string) bool { return match[1] != "" })
	named := map[string]bool{strings.ToLower(n.Text("relation", "relname")): true}
	for _, w := range wordsOf(text) {
		named[w], l.skipped[w] = true, true
	}
	d := &ddl{l.newRun(l.me), fmt.Sprint("skipped on line ", s.Line)}
	for _, def := range d.names().definitions {
		affected := anyTable || named[strings.ToLower(bare(def.name))] ||
			slices.ContainsFunc(def.indexes, func(i index) bool { return named[strings.ToLower(i.name)] })
		if affected && def.refused == "" && (def.kind == aTable || def.kind == aSequence) {
			r := d.edit(def.name, accessExclusive)
			r.refused = reason
			r.removeRows()
		}
	}
	for _, match := range makes.FindAllStringSubmatch(text+" "+s.SQL, -1) {
		_ = pgerr.Catch(func() { d.placeholder(splitName(match[1]), reason) }) // its schema may be missing too
	}
}

var runsRoutines = strings.Fields("DoStmt CallStmt SelectStmt InsertStmt UpdateStmt DeleteStmt MergeStmt CopyStmt TruncateStmt")
