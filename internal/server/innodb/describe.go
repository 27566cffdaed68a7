package innodb

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
)

func (s *server) Verb(r wire.Request) string { return wire.FirstWord(r) }

func (s *server) Describe(r wire.Request) string {
	var parts []string
	for _, command := range r.Commands {
		if len(command) > 0 {
			parts = append(parts, s.schema.describe(command))
		}
	}
	return strings.Join(parts, "; ")
}

const quotedOrComment = `(?s)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|` + "`[^`]*`" + `|/\*.*?\*/|(?:--[ \t\r]|#)[^\n]*|--(?:\n|$)`

// lexeme matches a quoted string or name, a comment, or a placeholder.
var lexeme = regexp.MustCompile(quotedOrComment + `|\?`)

func isComment(lexeme string) bool { return strings.ContainsAny(lexeme[:1], "/-#") }

var escapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\x00", `\0`)

func quote(s string) string { return "'" + escapes.Replace(s) + "'" }

// interpolate writes arguments into a statement as literals. It reports false if their number is wrong.
func interpolate(sql string, args []value) (string, bool) {
	n := 0
	sql = lexeme.ReplaceAllStringFunc(sql, func(match string) string {
		if match != "?" {
			return match
		}
		n++
		switch {
		case n > len(args):
			return match
		case args[n-1].kind == text:
			return quote(args[n-1].s)
		default:
			return args[n-1].String()
		}
	})
	return sql, n == len(args)
}

// fill drops comments, and puts arguments in the places of placeholders while they last.
func fill(sql string, args []string) string {
	return strings.Join(strings.Fields(lexeme.ReplaceAllStringFunc(sql, func(match string) string {
		switch {
		case isComment(match):
			return " "
		case match == "?" && len(args) > 0:
			match, args = args[0], args[1:]
		}
		return match
	})), " ")
}

func oneLine(sql string) string { return fill(sql, nil) }

func (s *schema) describe(command wire.Command) string {
	d, _ := decode(command) // running the command reports what is wrong with it
	for _, i := range d.times {
		if t, err := d.args[i].asTime(); err == nil {
			d.args[i] = t
		}
	}
	args := make([]string, len(d.args))
	for i, v := range d.args {
		args[i] = s.show(v)
	}
	if d.begin != "" {
		return d.begin + "; " + fill(command[0], args)
	}
	return fill(command[0], args)
}

func (s *schema) show(v value) string {
	switch v.kind {
	case text:
		quoted := strconv.Quote(v.s)
		return "'" + strings.NewReplacer(`\"`, `"`, `'`, `''`).Replace(quoted[1:len(quoted)-1]) + "'"
	case datetime:
		return strings.TrimPrefix(v.time().Format(time.DateTime+".999999"), s.day+" ")
	default:
		return v.String()
	}
}

// showRow puts an ellipsis for each column that is not simulated.
func (s *schema) showRow(t *table, r *row) string {
	shown := make([]string, len(t.columns))
	for i, c := range t.columns {
		if shown[i] = s.show(r.values[i]); c.unusable != nil {
			shown[i] = "…"
		}
	}
	return "(" + strings.Join(shown, ", ") + ")"
}

func (s *schema) showValues(values []value) string {
	shown := make([]string, len(values))
	for i, v := range values {
		shown[i] = s.show(v)
	}
	return "(" + strings.Join(shown, ", ") + ")"
}

func (s *server) DescribeReply(reply wire.Reply) string {
	if len(reply.Values) == 0 {
		return "connection reset"
	}
	r, err := Decode(reply.Values[0])
	if failure, ok := errors.AsType[*Error](err); ok {
		return fmt.Sprintf("error %d: %s", failure.Number, cmp.Or(summaries[failure.Number], failure.Message))
	}
	counted := "changed"
	if r.matched {
		counted = "matched"
	}
	switch {
	case err != nil:
		return err.Error()
	case r.counts && r.Affected == 1:
		return "1 row " + counted
	case r.counts:
		return fmt.Sprintf("%d rows %s", r.Affected, counted)
	case r.Columns == nil:
		return "ok"
	case len(r.rows) == 0:
		return "no rows"
	}
	shown := make([]string, len(r.rows))
	for i, values := range r.rows {
		shown[i] = s.schema.showValues(values)
	}
	return strings.Join(shown, ", ")
}

// describeHolder tells the holders of a named lock apart, and how often each has taken it.
func describeHolder(s *session, l namedLock) string {
	holder := fmt.Sprintf("held by %s connection %d.%d", owner(s), s.id.Round+1, s.id.Number+1)
	if s.hungUp {
		holder = fmt.Sprintf("held by %s closed connection", owner(s))
	}
	if l.times > 1 {
		return fmt.Sprintf("%s, %d times", holder, l.times)
	}
	return holder
}

// maxShownRows is the size beyond which a table's loaded rows are shown only once they have changed.
const maxShownRows = 50

func (s *schema) appendEntries(entries []wire.Entry, t *table, contents rows) []wire.Entry {
	if t.unusable != nil {
		return entries
	}
	if unchanged := contents.loadedCount(); unchanged > maxShownRows {
		for _, v := range contents.changed {
			if contents.loadedAt(0, v.key) != nil {
				unchanged--
			}
		}
		entries = append(entries, wire.Entry{ID: t.name, Name: t.name, Value: fmt.Sprintf("%d rows as the schema left them", unchanged)})
		contents.loaded = nil
	}
	for r := range contents.all(t) {
		var identity []value
		for _, c := range t.indexes[0].columns {
			identity = append(identity, r.values[c])
		}
		entries = append(entries, wire.Entry{ID: t.name + " " + s.showValues(identity), Name: t.name, Value: s.showRow(t, r)})
	}
	return entries
}

// maxExcerpt is how many characters of a statement an error shows.
const maxExcerpt = 400

func excerpt(sql string) string {
	if cut := fmt.Sprintf("%.*s", maxExcerpt, sql); cut != sql {
		return cut + "…"
	}
	return sql
}
