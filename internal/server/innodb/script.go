package innodb

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/locksim/locksim/internal/server/sqlscript"
)

// loader runs the script that makes the first state. What it cannot simulate does not stop it: that makes
// the tables which it could affect unusable (unusable.go), or some statements on them (omission.go).
type loader struct {
	*step
	now  time.Time
	line int // of the statement at hand

	routines   map[string][]string // the names in the body of each, by its own in lower case; also see noteText
	events     map[string][]string // the same
	inserted   map[*table]*inserted
	begun      []contents // the tables as they were at BEGIN
	zone       string     // the session's time zone, unless that is UTC
	lastID     value
	readsClock bool
	inProgress bool // a transaction has begun
}

func (l *loader) load(script string) error {
	statements, err := sqlscript.Split(script, sqlscript.MySQL)
	if err != nil {
		return err
	}
	for _, s := range statements {
		l.line = s.Line
		if err := l.run(s.SQL); err != nil {
			return l.locate(err, s.SQL)
		}
	}
	if l.inProgress {
		return errors.New("it leaves a transaction open")
	}
	l.settleInserts()
	l.applyEvents()
	for i, t := range l.schema.tables {
		l.tables[i].rows = l.tables[i].rows.asLoaded(t)
	}
	l.schema.keepsZeroID, l.schema.database.current = false, ""
	return nil
}

func (l *loader) locate(err error, sql string) error {
	return fmt.Errorf("%w: %s (line %d)", err, oneLine(excerpt(sql)), l.line)
}

// namePattern matches a name, which may be quoted and qualified.
const namePattern = "(?:`[^`]+`|[\\w$]+)(?:\\s*\\.\\s*(?:`[^`]+`|[\\w$]+))?"

// pattern compiles an expression for SQL, in which a space stands for any white space and NAME for a name.
func pattern(s string) *regexp.Regexp {
	return regexp.MustCompile("(?is)" + strings.NewReplacer(" ", `\s+`, "NAME", namePattern).Replace(s))
}

var (
	// withoutEffect matches what changes neither tables nor rows, or only matters while others use the server.
	withoutEffect = pattern(`^(?:(?:un)?lock tables?|alter table NAME (?:dis|en)able keys$|deallocate|` +
		`alter table NAME(?:,? (?:engine\s*=?\s*innodb|(?:row_format|key_block_size|stats_\w+)\s*=?\s*\w+|force))+$|grant|revoke|flush|analyze|optimize|check|show|` +
		`(?:create|alter|drop|rename) (?:user|role|tablespace)|set (?:password|default role)|change (?:master|replication))\b`)
	// secondStatement matches the start of a statement inside another, as when a file lacks its last semicolon.
	secondStatement   = pattern(`.\b(?:create (?:unique )?(?:table|index)|alter table|insert (?:ignore )?into|drop table|delete from|update NAME set)\b`)
	mayHoldStatements = pattern(`^(?:(?:grant|revoke|show)\b|(?:create|alter) [^(]*?\b(?:trigger|procedure|function|event)\b)`)
	firstWord         = regexp.MustCompile(`^\w*`)
)

func (l *loader) run(sql string) error {
	verb := strings.ToUpper(firstWord.FindString(sql))
	switch {
	case verb == "INSERT", verb == "REPLACE", verb == "UPDATE", verb == "DELETE", verb == "WITH", verb == "LOAD":
		return l.write(sql)
	case !mayHoldStatements.MatchString(sql) && joinsStatements(sql):
		return errMissingSemicolon
	case storedProgram.MatchString(sql):
		l.settleInserts()
		l.defineProgram(sql)
		return nil
	case withoutEffect.MatchString(sql):
		return nil
	case verb == "SET":
		return l.set(sql)
	case verb == "PREPARE":
		l.noteText(namesIn(sql)[1:])
		return nil
	case verb == "EXECUTE" && len(l.tablesNamed(l.calledBy(namesIn(sql)))) > 0:
		l.makeUnusable(l.calledBy(namesIn(sql)), l.locate(unsupported("a statement that is run from a string"), sql))
		return nil
	case verb == "CALL", verb == "SELECT", verb == "DO":
		l.makeUnusable(l.calledBy(namesIn(sql)), l.locate(unsupported("a stored routine"), sql))
		return nil
	}
	l.settleInserts()
	node, err := parseDefinition(sql)
	if err == nil {
		err = l.define(node, sql)
	}
	if isDeferrable(err) {
		return l.deferDefinition(sql, err)
	}
	return err
}

var errMissingSemicolon = errors.New("a second statement begins before the first has ended, so a semicolon is missing")

// define runs a statement that writes no rows.
func (l *loader) define(node sqlparser.Statement, sql string) error {
	if _, undoes := node.(*sqlparser.Rollback); undoes && l.inProgress {
		for i, before := range l.begun {
			l.tables[i].rows = before.rows
		}
	}
	l.inProgress = false // each of these ends a transaction
	switch n := node.(type) {
	case *sqlparser.Begin:
		l.inProgress, l.begun = true, slices.Clone(l.tables)
	case *sqlparser.Commit, *sqlparser.Rollback:
	case *sqlparser.DDL:
		return l.defineTables(n)
	case *sqlparser.AlterTable:
		return l.alterTable(n)
	case *sqlparser.DBDDL:
		return l.defineDatabase(n)
	case *sqlparser.Use:
		l.schema.database.current = n.DBName.String()
		l.nameDatabase(n.DBName.String())
	default:
		return unsupported("the statement %s", strings.ToUpper(firstWord.FindString(sql)))
	}
	return nil
}

// nameDatabase takes a name for that of the simulated database, unless tables have settled it.
func (l *loader) nameDatabase(name string) {
	if d := l.schema.database; name != "" && (d.named == "" || len(l.tables) == 0) {
		d.named = name
	}
}

func (l *loader) defineDatabase(n *sqlparser.DBDDL) error {
	d := l.schema.database
	if d.current == "" && d.named == "" {
		l.nameDatabase(n.DBName)
	}
	name := cmp.Or(n.DBName, d.current)
	if n.Action == sqlparser.DropStr && !d.isOther(name) {
		l.schema.tables, l.tables = nil, nil
	}
	var charset, collate string
	for _, option := range n.CharsetCollate {
		switch strings.ToLower(option.Type) {
		case "collate":
			collate = option.Value
		case "character set", "charset":
			charset = option.Value
		}
	}
	key := strings.ToLower(name)
	l.schema.collations[key] = collationName(charset, collate, l.schema.collations[key])
	return nil
}

var (
	// setPart matches one part of a SET: its scope, the variable and its value.
	setPart = pattern(`^\s*(?:(global|persist|persist_only|session|local) |@@(global|persist|persist_only|session|local)\.|@@)?([@\w]+)\s*(?::?=)?\s*(.*?)\s*$`)
	// bearsOnSessions matches the variables whose global value changes what a statement does.
	bearsOnSessions = regexp.MustCompile(`transaction|isolation|autocommit|sql_mode|time_zone|lock_wait|rollback_on|^(wait|interactive)_timeout|read_only|deadlock|` +
		`auto_?inc|init_connect|completion_type|storage_engine|sql_safe|select_limit|explicit_defaults|execution_time|statement_time|invisible|div_precision`)
	// bearsOnScript matches the variables whose value in the script's session changes what it makes.
	bearsOnScript = regexp.MustCompile(`^(auto_increment_\w+|insert_id|timestamp|\w*storage_engine|sql_generate_invisible_primary_key)$`)
	setParts      = regexp.MustCompile(`(?:` + quotedOrComment + `|[^,])+`)
)

// set follows the settings that bear on what the script loads. The others end with its session, or
// make no difference to a statement.
func (l *loader) set(sql string) error {
	if strings.HasPrefix(strings.TrimSpace(sql[len("SET"):]), "@") {
		l.noteText(namesIn(sql)[1:])
	}
	for _, part := range setParts.FindAllString(sql[len("SET"):], -1) {
		match := setPart.FindStringSubmatch(strings.ToLower(part))
		if match == nil {
			continue // the rest of a value that has commas
		}
		scope, name, to := match[1]+match[2], match[3], strings.Trim(match[4], `'"`)
		isGlobal, isDefault := scope != "" && scope != "session" && scope != "local", slices.Contains(alreadySet, name+"="+to)
		switch {
		case isGlobal && bearsOnSessions.MatchString(name) && !isDefault:
			return unsupported("a global value of %s, which bears on every session,", name)
		case isGlobal:
		case bearsOnScript.MatchString(name) && !isDefault:
			return unsupported("SET %s", name)
		case name == "sql_mode":
			l.schema.keepsZeroID = strings.Contains(to, "no_auto_value_on_zero")
		case name == "time_zone":
			if l.zone = to; isDefault || strings.HasPrefix(to, "@") { // a dump restores it from a variable
				l.zone = ""
			}
		}
	}
	return nil
}
