package protocol

import (
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
	"github.com/locksim/locksim/sim/simpg/internal/postgres"
)

// batch is what a client sends up to a Sync: commands, and between them answers that are ready.
type batch struct {
	commands []wire.Command
	steps    []step   // one for each command
	after    []byte   // the answers after the last
	parsed   []string // the statements that it prepares in a transaction
	doomed   bool     // the last will fail, so that the rest is skipped
}

type step struct {
	before  []byte
	simple  bool              // it may have several results, each of which describes itself
	silent  bool              // its result is not sent, unless it is an error
	cached  bool              // as of a statement
	columns []postgres.Column // as the client was told
	formats []int16
}

func (b *batch) say(m pgproto3.BackendMessage) { b.after = encode(b.after, m) }

func (b *batch) add(cmd wire.Command, s step) {
	s.before, b.after = b.after, nil
	b.commands, b.steps = append(b.commands, cmd), append(b.steps, s)
}

// answer weaves the results in. A failure to commit comes as one result more than there are steps.
func (b *batch) answer(data []byte, results []postgres.Result) []byte {
	var s step
	for i, result := range results {
		if i < len(b.steps) {
			s = b.steps[i]
			data = append(data, s.before...)
		}
		sameType := func(a, b postgres.Column) bool { return a.Type == b.Type }
		switch {
		case result.Err != nil:
			return encode(data, errorResponse(result.Err))
		case s.silent:
			continue
		case result.Tag == "":
			data = encode(data, &pgproto3.EmptyQueryResponse{})
			continue
		case s.simple && result.Columns != nil:
			data = encode(data, rowDescription(result.Columns, nil))
		case !slices.EqualFunc(s.columns, result.Columns, sameType):
			return encode(data, errorResponse(pgerr.New("0A000", "cached plan must not change result type")))
		}
		for _, row := range result.Rows {
			message, err := dataRow(result.Columns, s.formats, row)
			if err != nil {
				return encode(data, errorResponse(pgerr.New("XX000", "%v", err)))
			}
			data = encode(data, message)
		}
		data = encode(data, &pgproto3.CommandComplete{CommandTag: []byte(result.Tag)})
	}
	return append(data, b.after...)
}

func encode(data []byte, messages ...pgproto3.BackendMessage) []byte {
	for _, m := range messages {
		var err error
		if data, err = m.Encode(data); err != nil {
			panic(err) // it would take a gigabyte of data, or 65,536 columns
		}
	}
	return data
}

func errorResponse(e *pgerr.Error) *pgproto3.ErrorResponse {
	return &pgproto3.ErrorResponse{
		Severity: "ERROR", SeverityUnlocalized: "ERROR", Code: e.Code, Message: e.Message,
		TableName: e.Table, ColumnName: e.Column, ConstraintName: e.Constraint,
	}
}

func rowDescription(columns []postgres.Column, formats []int16) *pgproto3.RowDescription {
	m := &pgproto3.RowDescription{}
	for i, c := range columns {
		m.Fields = append(m.Fields, pgproto3.FieldDescription{
			Name: []byte(c.Name), DataTypeOID: uint32(c.Type), DataTypeSize: -1, TypeModifier: -1, Format: formatOf(formats, i),
		})
	}
	return m
}

func dataRow(columns []postgres.Column, formats []int16, row []wire.Value) (m *pgproto3.DataRow, err error) {
	m = &pgproto3.DataRow{Values: make([][]byte, len(row))}
	for i, v := range row {
		if v.Kind == wire.Nil {
			continue
		}
		if m.Values[i] = []byte(v.Text); formatOf(formats, i) == pgproto3.BinaryFormat {
			if m.Values[i], err = toBinary(columns[i].Type, m.Values[i]); err != nil {
				return nil, err
			}
		}
	}
	return m, nil
}
