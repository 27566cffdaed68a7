package innodb

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// buildControl compiles the statements that act on the session and not on a table.
func (b *builder) buildControl(node sqlparser.Statement, sql string) {
	b.verb = controlling
	words := keywords(sql)
	switch n := node.(type) {
	case *sqlparser.Begin:
		snapshot := slices.Contains(words, "SNAPSHOT")
		b.control = func(w *step, s *session) error {
			if s.tx != nil && w.schema.product != MariaDB {
				s.next = s.tx.characteristics // MySQL hands them on when BEGIN ends a transaction
			}
			w.commit(s)
			s.next.access = accessModes[n.TransactionCharacteristic].or(s.next.access)
			w.begin(s, true)
			if snapshot && s.tx.level == repeatableRead {
				s.tx.snapshot = w.tables
			}
			return nil
		}
	case *sqlparser.Commit, *sqlparser.Rollback:
		// The parser accepts these words, and drops them.
		b.forbid(clause{"AND CHAIN", slices.Contains(words, "CHAIN")}, clause{"RELEASE", slices.Contains(words, "RELEASE")})
		_, commit := n.(*sqlparser.Commit)
		b.commits = commit
		b.control = func(w *step, s *session) error {
			if commit {
				w.commit(s)
			}
			s.tx, s.next = nil, characteristics{}
			return nil
		}
	case *sqlparser.Set:
		var changes []func(*session) error
		for _, e := range n.Exprs {
			changes = append(changes, b.setting(e, n.Exprs[0].Scope, sql))
		}
		b.control = func(_ *step, s *session) error {
			for _, change := range changes {
				if err := change(s); err != nil {
					return err
				}
			}
			return nil
		}
	case *sqlparser.DDL:
		if !isPlainCreate(n) {
			b.c.refuse("%s outside the schema", strings.Join(words[:min(2, len(words))], " "))
		}
		b.buildCreate(n, sql)
	case *sqlparser.AlterTable:
		b.c.refuse("changing a table outside the schema")
	case *sqlparser.Use:
		b.c.fail(b.schema.database.check(n.DBName.String()))
		b.control = ping.control
	default:
		b.c.refuse("the statement %s", strings.Join(words[:min(2, len(words))], " "))
	}
}

// keywords lists the words of a statement in upper case, without its comments.
func keywords(sql string) []string {
	var words []string
	for tokens := sqlparser.NewStringTokenizer(sql); ; {
		switch token, word := tokens.Scan(); token {
		case 0, sqlparser.LEX_ERROR:
			return words
		case sqlparser.COMMENT:
		default:
			words = append(words, strings.ToUpper(string(word)))
		}
	}
}

// setting compiles one part of a SET. In SET TRANSACTION, the first part's scope covers all.
func (b *builder) setting(e *sqlparser.SetVarExpr, first sqlparser.SetScope, sql string) func(*session) error {
	name := e.Name.Name.Lowered()
	to := strings.ToLower(strings.Trim(sqlparser.String(e.Expr), "'"))
	if e.Scope != sqlparser.SetScope_None && e.Scope != sqlparser.SetScope_Session {
		b.c.refuse("SET of the %s variable %s", e.Scope, name)
	}
	switch name {
	case sqlparser.TransactionStr:
		change := characteristics{level: levels[strings.TrimPrefix(to, "isolation level ")], access: accessModes[to]}
		return func(s *session) error {
			switch {
			case first == sqlparser.SetScope_Session:
				s.defaults = change.or(s.defaults)
				if s.next.level != 0 && change.level != 0 {
					s.next.level = change.level
				}
			case s.tx != nil:
				return errTxInProgress
			default:
				s.next = change.or(s.next)
			}
			return nil
		}
	case "transaction_isolation", "tx_isolation":
		// SET @@transaction_isolation is for the next transaction alone, and parses as SET SESSION does.
		if chosen := levels[strings.ReplaceAll(to, "-", " ")]; chosen != 0 && !strings.Contains(sql, "@@") {
			return func(s *session) error {
				s.defaults.level = chosen
				return nil
			}
		}
	case "innodb_lock_wait_timeout":
		if seconds, err := strconv.ParseUint(to, 10, 30); err == nil && seconds > 0 {
			return func(s *session) error {
				s.lockTimeout = time.Duration(seconds) * time.Second
				return nil
			}
		}
	}
	if !slices.Contains(alreadySet, name+"="+to) {
		b.c.refuse("SET %s = %s", name, to)
	}
	return func(*session) error { return nil }
}

// alreadySet lists settings that ask for what the server does anyway.
var alreadySet = []string{
	"autocommit=1", "autocommit=on", "autocommit=true", "names=utf8mb4", "time_zone=+00:00", "time_zone=utc",
	"default_storage_engine=innodb", "storage_engine=innodb", "transaction_isolation=repeatable-read", "read_only=0", "read_only=off",
}
