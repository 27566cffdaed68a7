package innodb

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

const informationSchema = "information_schema"

// listing is a table of information_schema, with the columns by which code asks what exists.
type listing struct {
	texts, numbers []string // the names of its columns
	list           func(s *schema, add func(texts []string, numbers ...int))
}

var listings = map[string]listing{
	"schemata": {texts: []string{"SCHEMA_NAME"}, list: func(s *schema, add func([]string, ...int)) {
		add([]string{s.database.name()})
	}},
	"tables": {
		texts: []string{"TABLE_CATALOG", "TABLE_SCHEMA", "TABLE_NAME", "TABLE_TYPE", "ENGINE"},
		list: func(s *schema, add func([]string, ...int)) {
			for _, t := range s.tables {
				if !strings.Contains(t.name, ".") { // it is not in another database
					add([]string{"def", s.database.name(), t.name, "BASE TABLE", "InnoDB"})
				}
			}
		}},
	"columns": {
		texts: []string{"TABLE_SCHEMA", "TABLE_NAME", "COLUMN_NAME", "IS_NULLABLE", "DATA_TYPE"}, numbers: []string{"ORDINAL_POSITION"},
		list: func(s *schema, add func([]string, ...int)) {
			canonical := strings.NewReplacer("boolean", "tinyint", "bool", "tinyint", "integer", "int")
			for _, t := range s.tables {
				for i, c := range t.columns {
					nullable := "YES"
					if c.notNull {
						nullable = "NO"
					}
					add([]string{s.database.name(), t.name, c.name, nullable, canonical.Replace(c.typeName)}, i+1)
				}
			}
		}},
	"statistics": {
		texts: []string{"TABLE_SCHEMA", "TABLE_NAME", "INDEX_NAME", "COLUMN_NAME"}, numbers: []string{"NON_UNIQUE", "SEQ_IN_INDEX"},
		list: func(s *schema, add func([]string, ...int)) {
			for _, t := range s.tables {
				for _, ix := range t.indexes {
					for i, c := range ix.columns {
						if ix.name != hiddenName {
							add([]string{s.database.name(), t.name, ix.name, t.columns[c].name}, int(boolValue(!ix.unique).n), i+1)
						}
					}
				}
			}
		}},
}

// listing makes a table of information_schema, with its rows.
func (s *schema) listing(name string) (*table, error) {
	l, ok := listings[strings.ToLower(name)]
	if !ok {
		return nil, unsupported("the table %s.%s", informationSchema, name)
	}
	t := &table{name: name, serial: -1, isListing: true}
	for _, name := range l.texts {
		t.columns = append(t.columns, &column{name: name, kind: text, notNull: true})
	}
	for _, name := range l.numbers {
		t.columns = append(t.columns, &column{name: name, kind: integer, notNull: true})
	}
	t.arrangeIndexes()
	l.list(s, func(texts []string, numbers ...int) {
		var values []value
		for _, s := range texts {
			values = append(values, textValue(s))
		}
		for _, n := range plus(numbers, len(t.listed)) {
			values = append(values, intValue(int64(n)))
		}
		r, _ := t.newRow(values) // only a key on text can fail
		t.listed = append(t.listed, r)
	})
	return t, nil
}

// buildShow compiles SHOW TABLES as the SELECT that it stands for.
func (b *builder) buildShow(n *sqlparser.Show) {
	options := n.ShowTablesOpt
	if !strings.EqualFold(n.Type, "tables") || options == nil || options.AsOf != nil || options.Filter != nil && options.Filter.Filter != nil {
		b.c.refuse("SHOW other than SHOW TABLES [LIKE]")
		return
	}
	b.c.fail(b.schema.database.check(options.DbName))
	heading, pattern, columns := "Tables_in_"+b.schema.database.name(), "%", "table_name"
	if options.Filter != nil {
		pattern = options.Filter.Like
		heading += " (" + pattern + ")"
	}
	if n.Full {
		columns += ", table_type AS Table_type"
	}
	query := fmt.Sprintf("SELECT %s FROM %s.tables WHERE table_name LIKE %s ORDER BY 1", columns, informationSchema, quote(pattern))
	node, err := parse(query)
	if b.c.fail(err); b.c.err == nil {
		b.build(node, query)
		b.names[0] = heading
	}
}

// existence recognises SELECT EXISTS (SELECT ...), with nothing around it, and returns the inner
// statement and the name of the result.
func existence(n *sqlparser.Select) (*sqlparser.Select, string) {
	item, ok := n.SelectExprs[0].(*sqlparser.AliasedExpr)
	if !ok || sqlparser.String(n) != "select "+sqlparser.String(item) {
		return nil, ""
	}
	exists, ok := item.Expr.(*sqlparser.ExistsExpr)
	if !ok {
		return nil, ""
	}
	inner, ok := exists.Subquery.Select.(*sqlparser.Select)
	if !ok || len(inner.From) == 0 || inner.Lock != nil && inner.Lock.Type != "" {
		return nil, ""
	}
	return inner, outputName(item)
}

var wildcards = regexp.MustCompile(`(?s)\\?.`)

// like compiles LIKE where no index could serve it, so that it has no bearing on locks.
func (c *compiler) like(n *sqlparser.ComparisonExpr) expr {
	if c.table != nil && !c.table.isListing || n.Escape != nil {
		return c.refuse("the operator LIKE, other than on %s,", informationSchema)
	}
	e := strict2(c.compile(n.Left), c.compile(n.Right), func(text, pattern value) (value, error) {
		translated := wildcards.ReplaceAllStringFunc(pattern.String(), func(s string) string {
			if i := slices.Index([]string{"%", "_"}, s); i >= 0 {
				return []string{".*", "."}[i]
			}
			return regexp.QuoteMeta(s[min(len(s)-1, strings.Count(s[:1], `\`)):])
		})
		matches, err := regexp.MatchString("(?is)^"+translated+"$", text.String())
		return boolValue(matches), err
	})
	if n.Operator == sqlparser.NotLikeStr {
		return not(e)
	}
	return e
}

// checkListed refuses to describe a table of which the simulator does not know everything.
func (x *execution) checkListed() error {
	if !x.table.isListing || strings.EqualFold(x.table.name, "tables") {
		return nil
	}
	names := namesIn(strings.Join(x.command, " "))
	for _, t := range x.schema.tables {
		if !slices.Contains(names, strings.ToLower(t.name)) {
			continue
		}
		if t.unusable != nil {
			return t.unusable
		}
		if len(t.omittedKeys) > 0 && strings.EqualFold(x.table.name, "statistics") {
			return t.omittedKeys[0].explain(t)
		}
	}
	return nil
}
