package mysqlwire

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/server/innodb"
)

// maxPayload is the length of a packet that is continued in the next.
const maxPayload = 1<<24 - 1

// cutPacket takes the first message from what a client has written.
func cutPacket(b []byte) (payload []byte, sequence byte, rest []byte, complete bool) {
	for r := (reader{rest: b}); ; {
		length := int(r.uint(3))
		if sequence = byte(r.uint(1)); r.short || len(r.rest) < length {
			return nil, 0, b, false
		}
		if payload = append(payload, r.take(length)...); length < maxPayload {
			return payload, sequence, r.rest, true
		}
	}
}

// reader takes a payload apart. Past its end it reads zeros.
type reader struct {
	rest  []byte
	short bool // it has gone past the end
}

func (r *reader) take(n int) []byte {
	if n > len(r.rest) {
		r.short = true
		return make([]byte, n)
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *reader) uint(bytes int) uint64 {
	var all [8]byte
	copy(all[:], r.take(bytes))
	return binary.LittleEndian.Uint64(all[:])
}

// The first byte of a length that does not fit in it, and what stands for NULL in a row of text.
const nullCell, twoBytes, threeBytes, eightBytes = 0xfb, 0xfc, 0xfd, 0xfe

func (r *reader) text() string {
	length := r.uint(1)
	switch length {
	case twoBytes:
		length = r.uint(2)
	case threeBytes:
		length = r.uint(3)
	case eightBytes:
		length = r.uint(8)
	}
	return string(r.take(int(min(length, uint64(len(r.rest)+1)))))
}

func appendLength(b []byte, n uint64) []byte {
	switch {
	case n < nullCell:
		return append(b, byte(n))
	case n < 1<<16:
		return append(b, twoBytes, byte(n), byte(n>>8))
	default:
		return binary.LittleEndian.AppendUint64(append(b, eightBytes), n)
	}
}

func appendText(b []byte, s string) []byte { return append(appendLength(b, uint64(len(s))), s...) }

// packets is what the server has sent, and the client has not yet read.
type packets struct {
	bytes    []byte
	sequence byte // of the next
}

func (p *packets) add(payload []byte) {
	for n := maxPayload; n == maxPayload; payload = payload[n:] {
		n = min(len(payload), maxPayload)
		p.bytes = append(append(p.bytes, byte(n), byte(n>>8), byte(n>>16), p.sequence), payload[:n]...)
		p.sequence++
	}
}

const (
	capabilityFoundRows = 1 << 1
	// capabilities has long passwords and flags, found rows, a database to connect to, protocol 4.1, transactions,
	// secure passwords, multiple statements and results, and plugins. It leaves out TLS and compression.
	capabilities = 1<<0 | capabilityFoundRows | 1<<2 | 1<<3 | 1<<9 | 1<<13 | 1<<15 | 1<<16 | 1<<17 | 1<<19

	autocommit    = 2 // the server's status
	utf8Charset   = 45
	binaryCharset = 63
)

func (p *packets) greeting(product innodb.Product) {
	const protocol, salt = 10, "abcdefghijklmnopqrst"
	b := append(append([]byte{protocol}, product.Version()...), 0)
	b = append(b, 1, 0, 0, 0) // the connection's number, which drivers ignore
	b = append(append(b, salt[:8]...), 0)
	b = append(binary.LittleEndian.AppendUint16(b, capabilities&0xffff), utf8Charset, autocommit, 0)
	b = append(binary.LittleEndian.AppendUint16(b, capabilities>>16), byte(len(salt)+1))
	b = append(b, make([]byte, 10)...)
	p.add(append(b, salt[8:]+"\x00caching_sha2_password\x00"...))
}

func (p *packets) ok(affected, insertID int64) {
	b := appendLength(appendLength(make([]byte, 1, 24), uint64(affected)), uint64(insertID))
	p.add(append(b, autocommit, 0, 0, 0))
}

func (p *packets) eof() { p.add([]byte{0xfe, 0, 0, autocommit, 0}) }

func (p *packets) error(e *innodb.Error) {
	p.add(append(binary.LittleEndian.AppendUint16([]byte{0xff}, e.Number), "#"+e.State+e.Message...))
}

func (p *packets) prepared(id uint32, placeholders int) {
	b := append(binary.LittleEndian.AppendUint32(make([]byte, 1, 12), id), 0, 0)
	p.add(append(binary.LittleEndian.AppendUint16(b, uint16(placeholders)), 0, 0, 0))
	for range placeholders {
		p.column("?", column{kind: typeVarString})
	}
	if placeholders > 0 {
		p.eof()
	}
}

// column is the type of a column of a result.
type column struct{ kind, decimals byte }

// columnOf gives a column the type that all its values have, or else text.
func columnOf(rows [][]innodb.Cell, i int) column {
	common, decimals := innodb.Null, 0
	for _, row := range rows {
		if cell := row[i]; common == innodb.Null || cell.Type == common {
			_, fraction, _ := strings.Cut(cell.Text, ".")
			common, decimals = cell.Type, max(decimals, len(fraction))
		} else if cell.Type != innodb.Null {
			common = innodb.Text
		}
	}
	switch common {
	case innodb.Integer:
		return column{kind: typeLongLong}
	case innodb.Time:
		return column{typeDatetime, byte(decimals)}
	default:
		return column{kind: typeVarString}
	}
}

func (p *packets) column(name string, c column) {
	charset := byte(binaryCharset)
	if c.kind == typeVarString {
		charset = utf8Charset
	}
	b := appendText(append(make([]byte, 0, 64), "\x03def\x00\x00\x00"...), name) // with no database or table
	p.add(append(b, 0, 12, charset, 0, 0xff, 0xff, 0, 0, c.kind, 0, 0, c.decimals, 0, 0))
}

// columns begins a result.
func (p *packets) columns(names []string, rows [][]innodb.Cell) []column {
	p.add(appendLength(nil, uint64(len(names))))
	columns := make([]column, len(names))
	for i, name := range names {
		columns[i] = columnOf(rows, i)
		p.column(name, columns[i])
	}
	p.eof()
	return columns
}

func (p *packets) resultSet(names []string, rows [][]innodb.Cell, isBinary bool) {
	columns := p.columns(names, rows)
	var b []byte
	for _, row := range rows {
		if isBinary {
			b = appendBinaryRow(b[:0], columns, row)
		} else {
			b = appendTextRow(b[:0], row)
		}
		p.add(b)
	}
	p.eof()
}

func appendTextRow(b []byte, row []innodb.Cell) []byte {
	for _, cell := range row {
		if cell.Type == innodb.Null {
			b = append(b, nullCell)
		} else {
			b = appendText(b, cell.Text)
		}
	}
	return b
}

// appendBinaryRow starts an empty buffer. The server wrote the texts, so reading them cannot fail.
func appendBinaryRow(b []byte, columns []column, row []innodb.Cell) []byte {
	const firstBit = 8 + 2 // of those that mark a NULL
	b = slices.Concat(b, make([]byte, (firstBit+len(row)+7)/8))
	for i, cell := range row {
		switch {
		case cell.Type == innodb.Null:
			b[(firstBit+i)/8] |= 1 << ((firstBit + i) % 8)
		case columns[i].kind == typeLongLong:
			n, _ := strconv.ParseInt(cell.Text, 10, 64)
			b = binary.LittleEndian.AppendUint64(b, uint64(n))
		case columns[i].kind == typeDatetime:
			const length = 11
			t, _ := time.Parse(time.DateTime, cell.Text)
			b = binary.LittleEndian.AppendUint16(append(b, length), uint16(t.Year()))
			b = append(b, byte(t.Month()), byte(t.Day()), byte(t.Hour()), byte(t.Minute()), byte(t.Second()))
			b = binary.LittleEndian.AppendUint32(b, uint32(t.Nanosecond()/1000))
		default:
			b = appendText(b, cell.Text)
		}
	}
	return b
}
