package mysqlwire

import (
	"fmt"
	"math"
	"strconv"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/server/innodb"
)

// prepared is a prepared statement. The server first hears of it when it runs.
type prepared struct {
	sql          string
	placeholders int
	types        []byte         // two bytes for each argument, as the client last sent them
	long         map[int]string // the arguments that were sent ahead of the next run
}

// prepare says that the statement has no columns. A client learns them from each result.
func (c *Conn) prepare(query string) {
	// database/sql also prepares on the way to running a statement. To fail there is a fault of that statement.
	if findCaller() == preparing && c.server.Fails("prepare") {
		c.fail(wire.ErrRefused)
		return
	}
	if c.statements == nil {
		c.statements = map[uint32]*prepared{}
	}
	c.prepared++
	p := &prepared{sql: query, placeholders: innodb.CountPlaceholders(query)}
	c.statements[c.prepared] = p
	c.readable.prepared(c.prepared, p.placeholders)
}

func (c *Conn) usePrepared(code uint64, r *reader) {
	id := uint32(r.uint(4))
	switch p := c.statements[id]; {
	case code == comClose:
		delete(c.statements, id)
	case p == nil:
		c.refuse("using a statement that was not prepared")
	case code == comLongData:
		if p.long == nil {
			p.long = map[int]string{}
		}
		i := int(r.uint(2))
		p.long[i] += string(r.rest)
	default:
		if args, refusal := p.arguments(r); refusal != "" {
			c.refuse(refusal)
		} else {
			c.request(c.call(p.sql, args), &command{sql: p.sql, binary: true})
		}
	}
}

// The types of the protocol.
const (
	typeTiny      = 0x01
	typeDouble    = 0x05
	typeLongLong  = 0x08
	typeDatetime  = 0x0c
	typeVarString = 0xfd
	typeString    = 0xfe

	unsignedArgument = 0x80
)

// arguments reads those of a run. If it cannot, it names what is not simulated.
func (p *prepared) arguments(r *reader) (args []innodb.Cell, refusal string) {
	long := p.long
	if p.long = nil; p.placeholders == 0 {
		return nil, ""
	}
	r.take(1 + 4) // the cursor's flags, and a count that is always 1
	nulls := r.take((p.placeholders + 7) / 8)
	if r.uint(1) == 1 || p.types == nil {
		p.types = append(p.types[:0], r.take(2*p.placeholders)...)
	}
	args = make([]innodb.Cell, p.placeholders)
	for i := range args {
		text, isLong := long[i]
		switch kind, flags := p.types[2*i], p.types[2*i+1]; {
		case nulls[i/8]&(1<<(i%8)) != 0:
		case isLong:
			args[i] = innodb.Cell{Type: innodb.Text, Text: text}
		case kind == typeString || kind == typeVarString:
			args[i] = innodb.Cell{Type: innodb.Text, Text: r.text()}
		case kind == typeTiny:
			args[i] = innodb.Cell{Type: innodb.Integer, Text: strconv.Itoa(int(int8(r.uint(1))))}
		case kind == typeLongLong && flags&unsignedArgument != 0:
			args[i] = innodb.Cell{Type: innodb.Integer, Text: strconv.FormatUint(r.uint(8), 10)}
		case kind == typeLongLong:
			args[i] = innodb.Cell{Type: innodb.Integer, Text: strconv.FormatInt(int64(r.uint(8)), 10)}
		case kind == typeDouble:
			args[i] = innodb.Cell{Type: innodb.Decimal, Text: strconv.FormatFloat(math.Float64frombits(r.uint(8)), 'f', -1, 64)}
		default:
			return nil, fmt.Sprintf("an argument of the protocol's type %#x", kind)
		}
	}
	if r.short {
		return nil, "a packet that ends before its arguments do"
	}
	return args, ""
}
