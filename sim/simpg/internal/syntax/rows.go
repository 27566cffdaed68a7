package syntax

import (
	"regexp"
	"strconv"
	"strings"
)

// Parsing takes far longer than inserting. So the rows of a dump are not parsed: each becomes an INSERT
// with parameters, of which a table has only a few different ones.

// Row is an INSERT of one row, and its arguments. One that is nil is NULL.
type Row struct {
	SQL  string
	Args []*string
}

var (
	copyHead   = regexp.MustCompile(`(?is)^COPY\s+(.+?)\s+FROM\s+stdin$`)
	copyEscape = strings.NewReplacer(`\\`, `\`, `\t`, "\t", `\n`, "\n", `\r`, "\r", `\b`, "\b", `\f`, "\f", `\v`, "\v")
	insertHead = regexp.MustCompile(`(?i)^INSERT\s+INTO\s+[\w."]+\s*(?:\([\w\s,"]*\)\s*)?(?:OVERRIDING\s+SYSTEM\s+VALUE\s+)?VALUES\s*`)
	insertTail = regexp.MustCompile(`(?i)^(?:ON\s+CONFLICT\s*(?:\([\w\s,"]*\)\s*)?DO\s+NOTHING)?$`)
)

// CopiedRows reads the data of a COPY … FROM stdin. It reports false for any other statement, and for a COPY with options.
func CopiedRows(sql string, data []string) (rows []Row, ok bool) {
	head := copyHead.FindStringSubmatch(sql)
	if head == nil {
		return nil, false
	}
	inserts := map[int]string{} // by the number of fields
	for _, line := range data {
		fields := strings.Split(line, "\t")
		args := make([]*string, len(fields))
		for i, field := range fields {
			if field != `\N` {
				fields[i], args[i] = copyEscape.Replace(field), &fields[i]
			}
		}
		if inserts[len(args)] == "" {
			for i := range args {
				inserts[len(args)] += ", $" + strconv.Itoa(i+1)
			}
			inserts[len(args)] = "INSERT INTO " + head[1] + " OVERRIDING SYSTEM VALUE VALUES (" + inserts[len(args)][len(", "):] + ")"
		}
		rows = append(rows, Row{inserts[len(args)], args})
	}
	return rows, true
}

// InsertedRows reads an INSERT … VALUES. It reports false for any other statement, and for one whose rows
// could see each other through a subquery, or that has strings of another kind than '…'.
func InsertedRows(sql string) (rows []Row, ok bool) {
	head := insertHead.FindString(sql)
	if head == "" {
		return nil, false
	}
	rest := sql[len(head):]
	for more := true; more; {
		var items []string
		if items, rest, ok = tuple(strings.TrimSpace(rest)); !ok {
			return nil, false
		}
		var row Row
		for i, item := range items {
			items[i] = row.parameter(item)
		}
		if row.SQL = head + "(" + strings.Join(items, ", ") + ") "; strings.Contains(strings.ToUpper(row.SQL[len(head):]), "SELECT") {
			return nil, false
		} else if len(rows) > 0 && row.SQL == rows[len(rows)-1].SQL {
			row.SQL = rows[len(rows)-1].SQL // one copy will do
		}
		rows = append(rows, row)
		rest, more = strings.CutPrefix(strings.TrimSpace(rest), ",")
	}
	for i := 0; i < len(rows) && rest != ""; i++ {
		rows[i].SQL += rest
	}
	return rows, insertTail.MatchString(rest)
}

// tuple splits a list in parentheses at its commas.
func tuple(text string) (items []string, rest string, ok bool) {
	start, depth, quoted := 1, 0, false
	for i := 0; i < len(text) && text[0] == '('; i++ {
		switch c := text[i]; {
		case c == '\'' && (quoted || !strings.ContainsRune("Ee&", rune(text[i-1]))):
			quoted = !quoted
		case quoted:
		case c == '\'' || c == '$' || c == '"':
			return nil, "", false
		case c == '(' || c == '[':
			depth++
		case c == ']' || c == ')' && depth > 1:
			depth--
		case c == ')':
			return append(items, strings.TrimSpace(text[start:i])), text[i+1:], true
		case c == ',' && depth == 1:
			items, start = append(items, strings.TrimSpace(text[start:i])), i+1
		}
	}
	return nil, "", false
}

// parameter returns what stands for an item in the row's INSERT: a parameter of the same type if it is a literal.
func (r *Row) parameter(item string) string {
	var cast string
	text := item
	if end := strings.LastIndexByte(item, '\''); end > 0 && item[0] == '\'' {
		text, cast = item[1:end], item[end+1:]
		if strings.Contains(strings.ReplaceAll(text, "''", ""), "'") || cast != "" && !strings.HasPrefix(cast, "::") {
			return item
		}
		text = strings.ReplaceAll(text, "''", "'")
	} else if _, err := strconv.ParseInt(item, 10, 64); err == nil {
		cast = "::bigint"
	} else if _, err := strconv.ParseFloat(item, 64); err == nil && strings.Trim(item, "-.0123456789") == "" {
		cast = "::numeric"
	} else {
		return item
	}
	r.Args = append(r.Args, &text)
	return "$" + strconv.Itoa(len(r.Args)) + cast
}
