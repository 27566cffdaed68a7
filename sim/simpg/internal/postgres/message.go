package postgres

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
	"github.com/locksim/locksim/sim/simpg/internal/syntax"
)

// The first words of commands. Values travel in their text form, so that random ones can be recognised.
const (
	startupWord = "startup" // then the names and values of settings. It comes first in a request, if at all
	queryWord   = "query"   // then any number of statements
	executeWord = "execute" // then a statement, a letter for each argument that says whether it is NULL, and the arguments
	prepareWord = "prepare" // then a statement, which is only analysed
	parsedWord  = "parsed"  // then a statement that the client has prepared in this transaction, before those that follow
	cachedWord  = "cached"  // then a statement that a client with an empty cache would have prepared before those that follow
	cancelWord  = "cancel"  // then the text that is to be cancelled, and the round and the number of its session
)

// Startup makes the command that carries a connection's settings, as names and values in turn.
func Startup(pairs []string) wire.Command { return append(wire.Command{startupWord}, pairs...) }

// Query makes the command of the simple protocol.
func Query(sql string) wire.Command { return wire.Command{queryWord, sql} }

// Prepare makes the command for a statement that no known catalog can describe, or whose parsing takes the snapshot.
func Prepare(sql string) wire.Command { return wire.Command{prepareWord, sql} }

// Parsed makes the command that stands for an earlier Parse message. It has no result.
func Parsed(sql string) wire.Command { return wire.Command{parsedWord, sql} }

// Cached is as Parsed, for a statement of a batch that the client prepares first unless it has it cached.
func Cached(sql string) wire.Command { return wire.Command{cachedWord, sql} }

func lastText(commands []wire.Command) string { return commands[len(commands)-1][1] }

// Cancel makes the command that interrupts another session of the same process, if its request ends with sql.
func Cancel(sql string, target wire.Session) wire.Command {
	return wire.Command{cancelWord, sql, strconv.Itoa(target.Round), strconv.Itoa(target.Number)}
}

// Execute makes the command of the extended protocol. An argument is its text, or nil for NULL.
func Execute(sql string, args [][]byte) wire.Command {
	cmd := wire.Command{executeWord, sql, ""}
	for _, arg := range args {
		if cmd = append(cmd, string(arg)); arg == nil {
			cmd[2] += "n"
		} else {
			cmd[2] += "v"
		}
	}
	return cmd
}

var (
	commits    = regexp.MustCompile(`(?i)(?:^|;) ?(?:COMMIT|END)\b`)
	tableLocks = regexp.MustCompile(`(?i)(?:^|;) ?(?:LOCK|CREATE|ALTER|DROP|TRUNCATE)\b`)
)

// MayCommit is false if it is certain that the commands end no transaction.
func MayCommit(commands []wire.Command) bool { return mayHave(commands, commits) }

// MayLockTable is false if it is certain that the commands have no LOCK and no DDL.
func MayLockTable(commands []wire.Command) bool { return mayHave(commands, tableLocks) }

// mayHave does not parse, because processes call it (see syntax.Ready).
func mayHave(commands []wire.Command, start *regexp.Regexp) bool {
	return slices.ContainsFunc(commands, func(cmd wire.Command) bool { return start.MatchString(syntax.OneLine(cmd[1])) })
}

func arguments(cmd wire.Command) (args []datum.Value) {
	if cmd[0] == executeWord {
		for i, text := range cmd[3:] {
			args = append(args, datum.Value{Valid: cmd[2][i] == 'v', S: text})
		}
	}
	return args
}

// Column is a column of a result.
type Column struct {
	Name string
	Type datum.Type
}

// Result is what came of one statement.
type Result struct {
	Err     *pgerr.Error
	Tag     string // as in "UPDATE 1"
	Columns []Column
	Rows    [][]wire.Value // of the kinds Bulk and Nil
}

// Reply is the answer to a request.
type Reply struct {
	Status         byte // 'I' outside a transaction, 'T' in one, 'E' in one that has failed
	BeforeSnapshot bool // the next query that is parsed or run takes the snapshot of the whole transaction
	SearchPath     string
	Results        []Result // only the last can be an error
}

// Ended is the status of a reply that answers no request: its one result says why the server ends the session.
const Ended = 'X'

// beforeSnapshot is sent in place of the status T, for BeforeSnapshot.
const beforeSnapshot = 'S'

func bulk(text string) wire.Value { return wire.Value{Kind: wire.Bulk, Text: text} }

func encodeError(e *pgerr.Error) wire.Value {
	return wire.Value{Kind: wire.Error, Text: e.Message, Items: []wire.Value{bulk(e.Code), bulk(e.Table), bulk(e.Column), bulk(e.Constraint)}}
}

func encodeResult(tag string, columns []Column, rows [][]datum.Value) wire.Value {
	header := wire.Value{Kind: wire.Array}
	for _, c := range columns {
		header.Items = append(header.Items, bulk(strconv.Itoa(int(c.Type))+" "+c.Name))
	}
	result := wire.Value{Kind: wire.Array, Text: tag, Items: []wire.Value{header}}
	for _, row := range rows {
		encoded := wire.Value{Kind: wire.Array, Items: make([]wire.Value, len(columns))}
		for i, c := range columns {
			if encoded.Items[i].Kind = wire.Nil; row[i].Valid {
				encoded.Items[i] = bulk(datum.Format(c.Type, row[i]))
			}
		}
		result.Items = append(result.Items, encoded)
	}
	return result
}

// Decode reads the values of a reply, of which there must be some.
func Decode(values []wire.Value) Reply {
	reply := Reply{Status: values[0].Text[0], SearchPath: values[0].Text[1:]}
	if reply.Status == beforeSnapshot {
		reply.Status, reply.BeforeSnapshot = 'T', true
	}
	for _, v := range values[1:] {
		if v.Kind == wire.Error {
			reply.Results = append(reply.Results, Result{Err: &pgerr.Error{
				Message: v.Text, Code: v.Items[0].Text, Table: v.Items[1].Text, Column: v.Items[2].Text, Constraint: v.Items[3].Text,
			}})
			break
		}
		result := Result{Tag: v.Text}
		for _, c := range v.Items[0].Items {
			number, name, _ := strings.Cut(c.Text, " ")
			t, _ := strconv.Atoi(number) // encodeResult wrote it
			result.Columns = append(result.Columns, Column{name, datum.Type(t)})
		}
		for _, row := range v.Items[1:] {
			result.Rows = append(result.Rows, row.Items)
		}
		reply.Results = append(reply.Results, result)
	}
	return reply
}
