package innodb

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/locksim/locksim/internal/server/sqlscript"
)

type verb uint8

const (
	selecting verb = iota
	inserting
	updating
	deleting
	controlling // BEGIN, COMMIT, ROLLBACK and SET
)

// contention is what a statement does about a lock that it cannot have at once.
type contention uint8

const (
	wait contention = iota
	noWait
	skipLocked
)

// statement is a compiled statement, which never changes.
type statement struct {
	verb         verb
	table        *table // nil if it reads none
	placeholders int
	usesClock    bool

	where         expr
	bounds        []bound // for each column, the values that where can accept
	equated       uint64  // one bit for each column that where sets equal to one value
	filtered      uint64  // one bit for each column that where reads
	once          []expr  // the parts of where that are evaluated before any row is read, and not again
	order         []ordering
	limit, offset expr
	lock          mode // of a locking read or a write
	contention    contention

	names     []string
	outputs   []expr
	aggregate bool
	exists    bool       // the result is whether there is a row
	discards  bool       // it is a DO
	extrema   []ordering // if every aggregate is a MIN or MAX: the order in which each comes first
	reads     uint64     // one bit for each column

	tuples      [][]assignment
	assignments []assignment // of UPDATE, or of ON DUPLICATE KEY UPDATE
	ignore      bool
	replace     bool

	control func(*step, *session) error
	defines bool // it is a CREATE TABLE
	commits bool
}

type ordering struct {
	by         expr
	column     int // -1 for an expression
	descending bool
}

type assignment struct {
	column int
	to     expr // nil for DEFAULT
}

func (s *schema) prepare(sql string) (*statement, error) {
	if st, ok := s.statements[sql]; ok {
		return st, nil
	}
	// The parser knows NOWAIT and SKIP LOCKED only after FOR UPDATE, and FOR SHARE not at all.
	source := shareClause.ReplaceAllString(sql, " FOR UPDATE$2")
	node, err := parse(doVerb.ReplaceAllString(source, "SELECT ")) // nor does it know DO
	if err != nil {
		if statements, _ := sqlscript.Split(sql, sqlscript.MySQL); len(statements) > 1 {
			return nil, fmt.Errorf("%w (%w)", unsupported("more than one statement in a call"), err)
		}
		return nil, err
	}
	st, err := s.compile(node, sql, false)
	if err != nil {
		return nil, err
	}
	st.discards = doVerb.MatchString(sql)
	if source != sql && st.lock == exclusive && st.verb == selecting {
		st.lock = shared
		if s.product == MariaDB && strings.EqualFold(shareClause.FindString(sql)[:len("for")], "for") {
			return nil, lacking("FOR SHARE")
		}
	}
	s.statements[sql] = st
	return st, nil
}

func (s *schema) compile(node sqlparser.Statement, sql string, inScript bool) (*statement, error) {
	b := builder{schema: s, statement: new(statement), c: newCompiler(s.product)}
	b.c.inScript = inScript
	if b.build(node, sql); b.c.err != nil {
		return nil, b.c.err
	}
	b.table, b.placeholders, b.reads = b.c.table, b.c.placeholders, b.c.columns
	b.usesClock = b.c.usesClock || b.table != nil && b.table.usesClock && (b.verb == inserting || b.verb == updating)
	if b.table == nil {
		return b.statement, nil
	}
	return b.statement, s.checkOmissions(b.statement, inScript)
}

func lacking(form string) error { return fmt.Errorf("%s is a syntax error on MariaDB", form) }

func (b *builder) forbidOnMariaDB(c clause) {
	if c.present && b.c.product == MariaDB {
		b.c.fail(lacking(c.name))
	}
}

var shareClause = regexp.MustCompile(`(?i)\b(for\s+share|lock\s+in\s+share\s+mode)(\s+nowait|\s+skip\s+locked)?[\s;]*$`)

var doVerb = regexp.MustCompile(`(?i)^\s*do\b`)

// ping is the driver's, and does nothing.
var ping = &statement{verb: controlling, control: func(*step, *session) error { return nil }}

// builder makes a statement. Failures collect in its compiler.
type builder struct {
	*statement
	schema *schema
	c      compiler
}

func (b *builder) build(node sqlparser.Statement, sql string) {
	switch n := node.(type) {
	case *sqlparser.Select:
		if inner, name := existence(n); inner != nil {
			b.buildSelect(inner)
			b.exists, b.names = true, []string{name}
		} else {
			b.buildSelect(n)
		}
	case *sqlparser.Show:
		b.buildShow(n)
	case *sqlparser.Insert:
		b.buildInsert(n)
	case *sqlparser.Update:
		b.verb, b.lock = updating, exclusive
		b.forbid(clause{"UPDATE IGNORE", n.Ignore != ""}, clause{"WITH", n.With != nil}, clause{"RETURNING", n.Returning != nil})
		if b.from(n.TableExprs) {
			b.assignments = b.assign(n.Exprs)
			b.filter(n.Where, n.OrderBy, n.Limit)
		}
	case *sqlparser.Delete:
		b.verb, b.lock = deleting, exclusive
		b.forbid(clause{"a multi-table DELETE", n.Targets != nil}, clause{"WITH", n.With != nil},
			clause{"RETURNING", n.Returning != nil}, clause{"PARTITION", n.Partitions != nil})
		if b.from(n.TableExprs) {
			b.filter(n.Where, n.OrderBy, n.Limit)
		}
	case *sqlparser.SetOp:
		b.c.refuse("%s", strings.ToUpper(n.Type))
	default:
		b.buildControl(node, sql)
	}
}

type clause struct {
	name    string
	present bool
}

func (b *builder) forbid(clauses ...clause) {
	for _, c := range clauses {
		if c.present {
			b.c.refuse("%s", c.name)
		}
	}
}

// from resolves the statement's one table, and reports whether all is well so far.
func (b *builder) from(list sqlparser.TableExprs) bool {
	n, ok := list[0].(*sqlparser.AliasedTableExpr)
	if !ok || len(list) > 1 {
		b.c.refuse("a JOIN")
		return false
	}
	name, ok := n.Expr.(sqlparser.TableName)
	b.forbid(clause{"a subquery", !ok}, clause{"an index hint", n.Hints != nil}, clause{"AS OF", n.AsOf != nil},
		clause{"PARTITION", n.Partitions != nil})
	b.c.alias = name.Name.String()
	var err error
	b.c.table, err = b.schema.resolve(name)
	b.c.fail(err)
	b.forbid(clause{"writing to " + informationSchema, err == nil && b.c.table.isListing && b.verb != selecting})
	if !n.As.IsEmpty() {
		b.c.alias = n.As.String()
	}
	return b.c.err == nil
}

func (b *builder) filter(where *sqlparser.Where, order sqlparser.OrderBy, limit *sqlparser.Limit) {
	var condition sqlparser.Expr = sqlparser.BoolVal(true)
	if where != nil {
		condition = where.Expr
	}
	before := b.c.columns
	b.c.columns, b.c.inWhere = 0, true
	b.where = b.c.compile(condition)
	b.filtered, b.once = b.c.columns, b.c.once
	if b.c.table != nil && b.c.err == nil {
		for i := range b.c.table.columns {
			b.bounds = append(b.bounds, b.c.bound(condition, i, false))
			if b.c.equates(condition, i) {
				b.equated |= 1 << i
			}
		}
	}
	b.c.columns, b.c.inWhere = b.c.columns|before, false
	for _, o := range order {
		b.order = append(b.order, b.ordering(o.Expr, o.Direction == sqlparser.DescScr))
	}
	if limit != nil {
		b.limit = b.rowless(limit.Rowcount, "LIMIT")
		if limit.Offset != nil {
			b.forbid(clause{"OFFSET outside SELECT", b.verb != selecting})
			b.offset = b.rowless(limit.Offset, "OFFSET")
		}
	}
}

// rowless compiles an expression that is evaluated without a row.
func (b *builder) rowless(node sqlparser.Expr, place string) expr {
	if _, ok := b.c.fixed(node); !ok && b.c.err == nil {
		e := b.c.compile(node)
		b.c.refuse("a column in %s", place)
		return e
	}
	return b.c.compile(node)
}

func (b *builder) ordering(node sqlparser.Expr, descending bool) ordering {
	o := ordering{by: b.c.compile(node), column: -1, descending: descending}
	if name, ok := node.(*sqlparser.ColName); ok && b.c.err == nil {
		o.column = b.c.column(name)
		b.forbid(clause{"ORDER BY an ENUM column", b.c.table.columns[o.column].members != nil})
	}
	return o
}

func (b *builder) assign(list sqlparser.AssignmentExprs) []assignment {
	var assignments []assignment
	for _, n := range list {
		a := assignment{column: b.c.written(n.Name)}
		if b.c.table.columns[a.column].unusable != nil {
			a.to = constant(value{})
		} else if !isDefault(n.Expr) {
			a.to = b.c.compile(n.Expr)
		}
		assignments = append(assignments, a)
	}
	return assignments
}

func isDefault(node sqlparser.Expr) bool {
	n, ok := node.(*sqlparser.Default)
	return ok && n.ColName == ""
}
