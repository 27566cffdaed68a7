package innodb

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// A table is unusable if the schema does something to it that is not simulated. The check then goes on,
// unless the code uses that table. The parser does not know all that the servers accept, so this file
// finds the names that it needs in the text.

// isDeferrable tells what a real server may well accept from a mistake, such as an unknown column.
func isDeferrable(err error) bool {
	_, isUnsimulated := errors.AsType[unsimulatedError](err)
	_, isSyntax := errors.AsType[syntaxError](err)
	return isUnsimulated || isSyntax
}

var (
	quotedText = regexp.MustCompile(quotedOrComment)
	anyName    = regexp.MustCompile("`[^`]+`|[\\w$]+")
)

// withoutStrings empties the string literals of a statement.
func withoutStrings(sql string) string {
	return quotedText.ReplaceAllStringFunc(sql, func(match string) string {
		if match[0] == '`' {
			return match
		}
		return "''"
	})
}

// namesIn lists, in lower case, the words that could be names. Those in strings count, because a routine may run a string.
func namesIn(sql string) (names []string) {
	for _, name := range anyName.FindAllString(strings.ToLower(sql), -1) {
		names = append(names, strings.Trim(name, "`"))
	}
	return names
}

// splitName reads what namePattern matches.
func splitName(s string) sqlparser.TableName {
	parts := anyName.FindAllString(s, -1)
	name := sqlparser.TableName{Name: sqlparser.NewTableIdent(strings.Trim(parts[len(parts)-1], "`"))}
	if len(parts) > 1 {
		name.DbQualifier = sqlparser.NewTableIdent(strings.Trim(parts[0], "`"))
	}
	return name
}

// makeUnusable applies to those of the names that are tables. The first cause is the one that is reported.
func (l *loader) makeUnusable(names []string, cause error) {
	for _, name := range names {
		if t := l.schema.table(name); t != nil && t.unusable == nil {
			t.unusable, l.tables[t.number] = fmt.Errorf("the schema leaves %s unusable: %w", t.name, cause), contents{}
		}
	}
}

func (l *loader) addUnusable(name sqlparser.TableName, cause error) *table {
	key := l.schema.database.tableName(name)
	if l.schema.table(key) == nil {
		t := &table{number: len(l.tables), name: key, serial: -1, definition: definition{name: key}}
		t.arrangeIndexes()
		l.schema.tables, l.tables = plus(l.schema.tables, t), plus(l.tables, contents{})
	}
	l.makeUnusable([]string{key}, cause)
	return l.schema.table(key)
}

var (
	definitionTarget = pattern(`^(?:(?:create(?: or replace)?(?: temporary)?|alter(?: online| ignore)*) table (?:if (?:not )?exists )?|` +
		`(?:create|drop) (?:\w+ )*index .*?\bon )(NAME)`)
	reference = pattern(`\breferences\s*(NAME)\s*(?:\(([^)]*)\))?`)
)

// deferDefinition makes the table unusable that a statement would have made or changed. It keeps the
// foreign keys, which bear on other tables.
func (l *loader) deferDefinition(sql string, cause error) error {
	match := definitionTarget.FindStringSubmatch(sql)
	if match == nil {
		return cause
	}
	t := l.addUnusable(splitName(match[1]), l.locate(cause, sql))
	for _, to := range reference.FindAllStringSubmatch(withoutStrings(sql), -1) {
		t.definition.omissions = plus(t.definition.omissions,
			omission{kind: foreignKey, parent: splitName(to[1]).Name.String(), parentColumns: namesIn(to[2])})
	}
	return nil
}

// deferWrite makes the tables unusable whose rows a statement could have changed.
func (l *loader) deferWrite(sql string, target *table, cause error) error {
	l.settleInserts()
	verb := strings.ToUpper(firstWord.FindString(sql))
	onlyAdds, onlyChanges := verb == "INSERT" || verb == "LOAD", verb != "INSERT" && verb != "LOAD" && verb != "REPLACE"
	written := []*table{target}
	if target == nil {
		written = l.tablesNamed(namesIn(withoutStrings(sql)))
	}
	if len(written) == 0 {
		return cause
	}
	var reached []string
	for i := 0; i < len(written); i++ {
		t := written[i]
		if onlyChanges && t.unusable == nil && l.tables[t.number].rows.next(t.indexes[0], "") == top {
			continue // it has no rows to change
		}
		reached = append(reached, t.name)
		for _, o := range t.definition.omissions {
			if o.isTrigger() && (o.kind == insertTrigger) != onlyChanges || o.isTrigger() && !onlyAdds && !onlyChanges {
				reached = slices.Concat(reached, o.reaches, l.calledBy(o.reaches))
			}
		}
		for _, child := range l.schema.tables {
			refers := slices.ContainsFunc(child.definition.omissions, func(o omission) bool { return strings.EqualFold(o.parent, t.name) })
			if refers && (verb == "DELETE" || verb == "REPLACE") && !slices.Contains(written, child) {
				written = append(written, child)
			}
		}
	}
	if slices.ContainsFunc(l.tablesNamed(reached), func(t *table) bool { return t.unusable == nil }) {
		l.makeUnusable(reached, l.locate(cause, sql))
	}
	return nil
}

func (l *loader) tablesNamed(names []string) []*table {
	return slices.DeleteFunc(slices.Clone(l.schema.tables), func(t *table) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, t.name) })
	})
}

var (
	storedProgram = pattern(`^(create|alter|drop) (?:or replace |algorithm\s*=\s*\w+ |definer\s*=\s*\S+ |sql security \w+ |aggregate )*` +
		`(view|sequence|trigger|procedure|function|event) (?:if (?:not )?exists )?(NAME(?:\s*,\s*NAME)*)(.*)`)
	triggerHead   = pattern(`^ (?:before|after) (insert|update|delete) on (NAME)(.*)`)
	triggerKinds  = map[string]omissionKind{"insert": insertTrigger, "update": updateTrigger, "delete": deleteTrigger}
	disabledEvent = pattern(`^ on schedule .*? disable (?:comment .*)?do `)
)

// defineProgram takes note of a view, a sequence, a trigger, a routine or an event, none of which is simulated.
func (l *loader) defineProgram(sql string) {
	match := storedProgram.FindStringSubmatch(sql)
	drops, kind, rest := strings.EqualFold(match[1], "drop"), strings.ToLower(match[2]), match[4]
	for written := range strings.SplitSeq(match[3], ",") {
		name := splitName(written)
		key := strings.ToLower(name.Name.String())
		switch kind {
		case "view", "sequence":
			if t := l.schema.table(l.schema.database.tableName(name)); !drops {
				l.addUnusable(name, l.locate(unsupported("a %s", kind), sql))
			} else if t != nil && t.unusable != nil {
				l.dropTable(t)
			}
		case "trigger":
			l.defineTrigger(key, rest)
		case "event":
			if l.events[key] = append(l.events[key], namesIn(rest)...); drops || disabledEvent.MatchString(rest) {
				delete(l.events, key)
			}
		default:
			l.routines[key] = append(l.routines[key], namesIn(rest)...)
		}
	}
}

// defineTrigger replaces the trigger of that name, or drops it if the rest of the statement is empty.
func (l *loader) defineTrigger(name, rest string) {
	for _, t := range l.schema.tables {
		t.definition.dropOmission(name, omission.isTrigger)
	}
	if head := triggerHead.FindStringSubmatch(rest); head != nil {
		if t := l.schema.table(l.schema.database.tableName(splitName(head[2]))); t != nil {
			t.definition.omissions = plus(t.definition.omissions, omission{kind: triggerKinds[strings.ToLower(head[1])], name: name, reaches: namesIn(head[3])})
		}
	}
}

// calledBy lists the names in the bodies of the routines among names, and of those that they call.
func (l *loader) calledBy(names []string) (found []string) {
	for seen := map[string]bool{}; len(names) > 0; names = names[1:] {
		if name := names[0]; !seen[name] {
			seen[name] = true
			body := slices.Concat(l.routines[name], l.routines["@"+name])
			names, found = append(slices.Clip(names), body...), append(found, body...)
		}
	}
	return found
}

// applyEvents makes the tables unusable that a scheduled event could change while the code runs.
func (l *loader) applyEvents() {
	for _, name := range slices.Sorted(maps.Keys(l.events)) {
		l.makeUnusable(slices.Concat(l.events[name], l.calledBy(l.events[name])), unsupported("the event %s, which names it,", name))
	}
}

// noteText treats a variable or a prepared statement, whose name comes first, as a routine with the other names in its body.
func (l *loader) noteText(names []string) {
	if len(names) > 0 {
		l.routines["@"+names[0]] = names[1:]
	}
}
