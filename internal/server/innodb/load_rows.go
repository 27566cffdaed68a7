package innodb

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// insertBatch is how many rows of a long INSERT run at once, and foldAfter how many changed rows a table
// gathers before they join its loaded ones. The work for each row grows with both.
const insertBatch, foldAfter = 32, 256

var (
	// writeTarget finds the table of a statement that writes to only one.
	writeTarget = pattern(`^(?:(?:insert|replace)(?: (?:low_priority|delayed|high_priority|ignore|into)\b)*\s*(NAME)|` +
		`update (?:ignore )?(NAME)(?: (?:as )?\w+)? set\b|delete from (NAME)(?: where\b|$))`)
	betweenRows = regexp.MustCompile(`\)\s*,\s*\(`)
)

func (l *loader) write(sql string) error {
	target := l.target(sql)
	var err error
	switch {
	case target != nil && target.unusable != nil:
		err = target.unusable
	case len(sql) > maxLoadedRows && len(betweenRows.FindAllStringIndex(sql, maxLoadedRows)) == maxLoadedRows:
		err = errManyLoaded
	default:
		err = l.writeRows(sql)
	}
	// The parser has not seen a statement for an unusable table. A long one is a dump's, and not worth a search.
	if _, isSyntax := errors.AsType[syntaxError](err); (isSyntax || err != nil && len(sql) < longStatement) && joinsStatements(sql) {
		return errMissingSemicolon
	}
	if isDeferrable(err) {
		return l.deferWrite(sql, target, err)
	}
	return err
}

const longStatement = 10_000

func joinsStatements(sql string) bool { return secondStatement.MatchString(withoutStrings(sql)) }

func (l *loader) target(sql string) *table {
	const head = 300
	match := writeTarget.FindStringSubmatch(sql[:min(len(sql), head)])
	if match == nil {
		return nil
	}
	return l.schema.table(l.schema.database.tableName(splitName(cmp.Or(match[1:]...))))
}

func (l *loader) writeRows(sql string) error {
	node, err := parse(sql)
	if err != nil {
		return err
	}
	if insert, ok := node.(*sqlparser.Insert); ok {
		if source, ok := insert.Rows.(*sqlparser.AliasedValues); ok {
			for source.Values = range slices.Chunk(source.Values, insertBatch) {
				if err := l.execute(node, sql); err != nil {
					return err
				}
			}
			return nil
		}
	}
	return l.execute(node, sql)
}

// execute runs a statement that writes rows, and commits it. Where it could go several ways it takes the first.
func (l *loader) execute(node sqlparser.Statement, sql string) error {
	st, err := l.schema.compile(node, sql, true)
	switch {
	case err != nil:
		return err
	case st.table == nil || st.placeholders > 0:
		return errors.New("a statement of the schema must have a table, and no placeholders")
	case l.zone != "" && slices.ContainsFunc(st.table.columns, func(c *column) bool { return c.typeName == "timestamp" || c.kind == datetime && st.usesClock }):
		return unsupported("the time zone %s", l.zone)
	}
	isPlain := st.verb == inserting && !st.ignore && !st.replace && len(st.assignments) == 0
	if !isPlain {
		l.settleInserts()
	}
	s := &session{progress: &progress{statement: st, scope: scope{now: l.now.UnixMicro(), lastID: l.lastID}}}
	l.sessions, l.made = []*session{s}, nil
	defer func() { l.sessions = nil }()
	l.begin(s, false)
	x := l.execution(s)
	if err := x.start(); err != nil {
		return err
	}
	t, count := st.table, 0
	if isPlain {
		err = l.insertPlainly(x)
		count = len(l.inserted[t].rows)
	} else {
		_, err = x.run()
		l.commit(s)
		l.fold(t)
	}
	if l.readsClock, l.lastID = l.readsClock || x.readClock, x.lastID; x.firstID != 0 {
		l.lastID = intValue(x.firstID)
	}
	if err == nil && count+l.tables[t.number].rows.loadedCount() > maxLoadedRows {
		return errManyLoaded
	}
	return err
}

// inserted holds the rows of the plain INSERTs into a table since it was last needed. Most of a dump is
// such statements, and they need no locks and no search.
type inserted struct {
	rows  []rowVersion
	taken map[record]bool // their unique keys
}

func (l *loader) insertPlainly(x *execution) error {
	t := x.table
	if l.inserted[t] == nil {
		l.inserted[t] = &inserted{taken: map[record]bool{}}
	}
	batch, committed := l.inserted[t], l.tables[t.number].rows
	for ; x.tuple < len(x.tuples); x.tuple++ {
		if t.keyless && len(batch.rows) > 0 {
			x.hiddenAbove = t.hiddenNumber(batch.rows[len(batch.rows)-1].row)
		}
		if err := x.beginInsert(); err != nil || x.err != nil {
			return cmp.Or(x.err, err)
		}
		r := x.write.to
		for _, ix := range t.indexes {
			if at := (record{ix, ix.uniqueKey(r)}); at.key != "" {
				if batch.taken[at] || strings.HasPrefix(committed.next(ix, at.key), at.key) {
					return duplicate(ix, r)
				}
				batch.taken[at] = true
			}
		}
		batch.rows = append(batch.rows, rowVersion{r.keys[0], r})
		x.noteInserted(r)
		if t.serial >= 0 {
			x.raiseNextID(r.values[t.serial].n + 1)
		}
	}
	return nil
}

// settleInserts puts the rows of plain INSERTs in their tables.
func (l *loader) settleInserts() {
	for t, batch := range l.inserted {
		if t.unusable != nil {
			continue
		}
		c := &l.tables[t.number]
		if len(batch.rows) > insertBatch {
			slices.SortFunc(batch.rows, compareVersions)
			c.rows = rows{c.rows.asLoaded(t).loaded, batch.rows}.asLoaded(t)
			continue
		}
		for _, v := range batch.rows {
			c.rows = c.rows.with(v.key, v.row)
		}
		l.fold(t)
	}
	clear(l.inserted)
}

func (l *loader) fold(t *table) {
	if c := &l.tables[t.number]; len(c.rows.changed) > foldAfter {
		c.rows = c.rows.asLoaded(t)
	}
}
