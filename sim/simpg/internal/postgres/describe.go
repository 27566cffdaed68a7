package postgres

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
	"github.com/locksim/locksim/sim/simpg/internal/syntax"
)

var firstWord = regexp.MustCompile(`[A-Za-z_]+`)

// Verb is the same whether a statement fails as it is prepared or as it runs, which depends on what the search has seen.
func (s *server) Verb(r wire.Request) string {
	last := r.Commands[len(r.Commands)-1]
	if last[0] == cancelWord {
		return "CANCEL"
	}
	return strings.ToUpper(cmp.Or(firstWord.FindString(syntax.OneLine(last[1])), "ping"))
}

func (s *server) Describe(r wire.Request) string {
	var parts []string
	for _, cmd := range r.Commands {
		switch cmd[0] {
		case startupWord, cachedWord:
		case cancelWord:
			parts = append(parts, "cancel request")
		case prepareWord, parsedWord:
			parts = append(parts, "prepare "+syntax.OneLine(cmd[1]))
		default:
			parts = append(parts, cmp.Or(strings.TrimSuffix(syntax.OneLine(cmd[1], s.showArguments(cmd)...), ";"), "ping"))
		}
	}
	return strings.Join(parts, "; ")
}

func (s *server) showArguments(cmd wire.Command) (shown []string) {
	args := arguments(cmd)
	if len(args) == 0 {
		return nil
	}
	d, _ := s.shared.describe(cmd[1], DefaultSearchPath) // without types, all are shown as texts
	for i, arg := range args {
		t := datum.Text
		if i < len(d.Parameters) {
			_ = pgerr.Catch(func() { arg.S, t = datum.Format(d.Parameters[i], datum.Parse(d.Parameters[i], arg.S)), d.Parameters[i] })
		}
		shown = append(shown, s.show(t, arg.S, arg.Valid))
	}
	return shown
}

// show leaves out the date of a time on the day on which the search begins.
func (s *server) show(t datum.Type, text string, valid bool) string {
	switch {
	case !valid:
		return "NULL"
	case t == datum.Bool:
		return map[string]string{"t": "true", "f": "false"}[text]
	case t.IsNumber():
		return text
	case t.IsTime():
		return strings.TrimPrefix(strings.TrimSuffix(text, "+00"), s.day+" ")
	}
	quoted := fmt.Sprintf("%q", text)
	return syntax.Quote(strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(quoted[1 : len(quoted)-1]))
}

func (s *server) DescribeReply(reply wire.Reply) string {
	if len(reply.Values) == 0 {
		return "connection reset"
	}
	var parts []string
	for _, result := range Decode(reply.Values).Results {
		parts = append(parts, s.describeResult(result))
	}
	return cmp.Or(strings.Join(parts, "; "), "ok")
}

func (s *server) describeResult(r Result) string {
	words := strings.Fields(r.Tag)
	switch {
	case r.Err != nil:
		return "error " + r.Err.Code + ": " + r.Err.Message
	case r.Tag == "ROLLBACK":
		return "rolled back"
	case r.Columns == nil && len(words) > 1 && slices.Contains([]string{"INSERT", "UPDATE", "DELETE"}, words[0]):
		if count := words[len(words)-1]; count != "1" {
			return count + " rows changed"
		}
		return "1 row changed"
	case r.Columns == nil || len(r.Rows) == 1 && len(r.Columns) == 1 && r.Columns[0].Type == datum.Void:
		return "ok"
	}
	var rows []string
	for _, row := range r.Rows {
		var values []string
		for i, v := range row {
			values = append(values, s.show(r.Columns[i].Type, v.Text, v.Kind != wire.Nil))
		}
		rows = append(rows, "("+strings.Join(values, ", ")+")")
	}
	return cmp.Or(strings.Join(rows, ", "), "no rows")
}

func (s *server) Entries() (entries []wire.Entry) {
	for _, r := range s.relations {
		for _, v := range r.versions {
			if v.created.by == 0 && !v.dead && !v.original { // the rows of a large table show once they have changed
				entries = append(entries, s.rowEntry(r.definition, v.values))
			}
		}
	}
	for _, me := range s.sessions {
		for _, h := range me.holds {
			if h.target.table != "" {
				continue
			}
			name := fmt.Sprint("advisory lock ", h.target.key)
			if h.target.pair {
				name = fmt.Sprintf("advisory lock (%d, %d)", int32(h.target.key>>32), int32(h.target.key))
			}
			entries = append(entries, wire.Entry{
				ID: fmt.Sprint(name, " ", me.pid, h.mode, h.level), Name: name,
				Value: map[lockMode]string{share: "shared by ", exclusive: "held by "}[h.mode] + process.Name(me.pid.session().Process),
			})
		}
	}
	return entries
}

func (s *server) rowEntry(d *definition, values []datum.Value) wire.Entry {
	shown := make([]string, len(values))
	for i, v := range values {
		shown[i] = s.show(d.columns[i].Type, datum.Format(d.columns[i].Type, v), v.Valid)
	}
	identity := shown
	if i := slices.IndexFunc(d.indexes, func(i index) bool { return i.primary }); i >= 0 {
		identity = nil
		for _, name := range d.indexes[i].columns {
			identity = append(identity, shown[d.column(name)])
		}
	}
	name := strings.TrimPrefix(d.name, "public.")
	return wire.Entry{ID: name + " " + strings.Join(identity, ", "), Name: name, Value: "(" + strings.Join(shown, ", ") + ")"}
}
