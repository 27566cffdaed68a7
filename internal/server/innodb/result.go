package innodb

import (
	"database/sql"
	"fmt"
	"strconv"
	"strings"

	"github.com/locksim/locksim/internal/engine/wire"
)

// Result is what a statement that succeeded returns.
type Result struct {
	Affected, InsertID int64
	Columns            []string // nil unless it is a SELECT

	counts    bool // it is an INSERT, UPDATE or DELETE
	matched   bool // Affected counts the rows that it matched
	sessionID value
	rows      [][]value
}

// LastID is valid if the statement changed the connection's LAST_INSERT_ID().
func (r Result) LastID() sql.NullInt64 {
	return sql.NullInt64{Int64: r.sessionID.n, Valid: r.sessionID.kind != null}
}

// Rows returns those of a SELECT.
func (r Result) Rows() [][]Cell {
	all := make([][]Cell, len(r.rows))
	for i, values := range r.rows {
		all[i] = make([]Cell, len(values))
		for j, v := range values {
			all[i][j] = Cell{[...]Type{null: Null, integer: Integer, decimal: Text, text: Text, datetime: Time}[v.kind], v.String()}
		}
	}
	return all
}

// A result travels as an array of arrays: its counts, its column names, and then each row.
func (r Result) encode() wire.Value {
	var affected value
	if r.counts {
		affected = intValue(r.Affected)
	}
	head := []value{affected, intValue(r.InsertID), r.sessionID, boolValue(r.matched)}
	items := append(make([]wire.Value, 0, 2+len(r.rows)), encodeRow(head), wire.Value{Kind: wire.Array, Items: encodeNames(r.Columns)})
	for _, values := range r.rows {
		items = append(items, encodeRow(values))
	}
	return wire.Value{Kind: wire.Array, Items: items}
}

func encodeNames(names []string) []wire.Value {
	items := make([]wire.Value, len(names))
	for i, name := range names {
		items[i] = wire.Value{Kind: wire.Bulk, Text: name}
	}
	return items
}

func decodeNames(items []wire.Value) (names []string) {
	for _, item := range items {
		names = append(names, item.Text)
	}
	return names
}

func encodeRow(values []value) wire.Value {
	items := make([]wire.Value, len(values))
	for i, v := range values {
		switch v.kind {
		case null:
			items[i] = wire.Value{Kind: wire.Nil}
		case integer:
			items[i] = wire.Value{Kind: wire.Integer, Text: v.String()}
		case datetime:
			items[i] = wire.Value{Kind: wire.Status, Text: v.String()}
		default:
			items[i] = wire.Value{Kind: wire.Bulk, Text: v.String()}
		}
	}
	return wire.Value{Kind: wire.Array, Items: items}
}

// encode is given the names of the columns if they are sent before the error.
func (e *Error) encode(columns []string) wire.Value {
	return wire.Value{Kind: wire.Error, Text: fmt.Sprintf("%d %s %s", e.Number, e.State, e.Message), Items: encodeNames(columns)}
}

// Decode reads the server's reply to a Call. If the statement failed, the error is an *Error, and the
// result has the columns that were sent before it.
func Decode(reply wire.Value) (Result, error) {
	if parts := strings.SplitN(reply.Text, " ", 3); reply.Kind == wire.Error && len(parts) == 3 {
		if number, err := strconv.ParseUint(parts[0], 10, 16); err == nil {
			return Result{Columns: decodeNames(reply.Items)}, &Error{uint16(number), parts[1], parts[2]}
		}
	}
	if len(reply.Items) < 2 || len(reply.Items[0].Items) != 4 {
		return Result{}, fmt.Errorf("malformed SQL reply %v", reply)
	}
	head := decodeRow(reply.Items[0])
	r := Result{Affected: head[0].n, counts: head[0].kind != null, InsertID: head[1].n, sessionID: head[2], matched: head[3].n != 0}
	r.Columns = decodeNames(reply.Items[1].Items)
	for _, item := range reply.Items[2:] {
		r.rows = append(r.rows, decodeRow(item))
	}
	return r, nil
}

func decodeRow(array wire.Value) []value {
	values := make([]value, len(array.Items))
	for i, item := range array.Items {
		switch item.Kind {
		case wire.Integer:
			values[i], _ = parseNumber(item.Text) // encodeRow wrote it
		case wire.Status:
			values[i], _ = textValue(item.Text).asTime()
		case wire.Bulk:
			values[i] = textValue(item.Text)
		}
	}
	return values
}
