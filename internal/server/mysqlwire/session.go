package mysqlwire

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/server/innodb"
)

// session is what a real server would keep for a connection. It stays in the process, so that the
// simulated server need not tell one idle connection from another.
type session struct {
	client      innodb.Client
	readTimeout time.Duration
	lastID      sql.NullInt64
	statements  map[uint32]*prepared
	prepared    uint32 // how many there have been

	isolation   string          // that BeginTx has asked for, with a space before it
	begin       string          // the transaction that the next statement is to open
	transaction context.Context // see InTransaction; nil if it is not known
}

// command is a request whose reply is awaited.
type command struct {
	sql    string
	binary bool // its rows are to be in the form for prepared statements
}

// The commands of the protocol.
const (
	comQuit     = 0x01
	comQuery    = 0x03
	comPing     = 0x0e
	comPrepare  = 0x16
	comExecute  = 0x17
	comLongData = 0x18
	comClose    = 0x19
)

func (c *Conn) handle(payload []byte) {
	r := &reader{rest: payload}
	if c.link == nil {
		c.client = innodb.Client{Product: c.server.Product, FoundRows: r.uint(4)&capabilityFoundRows != 0}
		c.connect()
		c.readable.ok(0, 0) // any user and password will do
		return
	}
	switch code := r.uint(1); code {
	case comQuit:
	case comPing:
		c.request(innodb.Ping(), &command{})
	case comQuery:
		c.query(string(r.rest))
	case comPrepare:
		c.prepare(string(r.rest))
	case comExecute, comLongData, comClose:
		c.usePrepared(code, r)
	default:
		c.refuse(fmt.Sprintf("the command %#x of MySQL's protocol", code))
	}
}

// refuse has the server end the check.
func (c *Conn) refuse(what string) { c.request(innodb.Refused(what), &command{}) }

func (c *Conn) request(request wire.Command, cmd *command) {
	if c.send(request); c.failure == nil {
		c.await(cmd)
	}
}

func (c *Conn) call(query string, args []innodb.Cell) wire.Command {
	call := innodb.Call{SQL: query, Args: args, Client: c.client, Begin: c.begin, LastID: c.lastID}
	c.begin = ""
	return call.Command()
}

// driversOwn matches the statements that a driver may send of its own accord. The same text from the code
// under test is a step like any other, so the caller decides.
var driversOwn = regexp.MustCompile(`^(?:SET |START TRANSACTION|SELECT @@max_allowed_packet$|COMMIT$|ROLLBACK$)`)

func (c *Conn) query(query string) {
	var from caller
	if driversOwn.MatchString(query) {
		from = findCaller()
	}
	switch from {
	case connecting:
		c.setUp(query)
	case beginning:
		c.beginLater(query)
	case ending, abandoning:
		c.end(query, from == abandoning || query == "ROLLBACK" && c.transaction != nil && c.transaction.Err() != nil)
	default:
		c.request(c.call(query, nil), &command{sql: query})
	}
}

// usualNames matches a character set and collation that make no difference here.
var usualNames = regexp.MustCompile(`(?i)^SET NAMES utf8\w*(?: COLLATE utf8\w*_ci)?$`)

// setUp keeps the settings of a new connection. The server checks them with each statement.
func (c *Conn) setUp(query string) {
	settings, isSet := strings.CutPrefix(query, "SET ")
	if !isSet {
		const maxAllowedPacket = "67108864"
		c.readable.resultSet([]string{"@@max_allowed_packet"}, [][]innodb.Cell{{{Type: innodb.Text, Text: maxAllowedPacket}}}, false)
		return
	}
	if !usualNames.MatchString(query) {
		c.client.Settings = append(c.client.Settings, strings.Split(settings, ", ")...)
		slices.Sort(c.client.Settings) // the driver ranges over a map
	}
	c.readable.ok(0, 0)
}

// beginLater leaves BEGIN to the transaction's first statement. It takes no lock and no snapshot, so no
// schedule depends on when it runs.
func (c *Conn) beginLater(query string) {
	access, starts := strings.CutPrefix(query, "START TRANSACTION")
	switch {
	case !starts:
		c.isolation = strings.TrimPrefix(query, "SET TRANSACTION ISOLATION LEVEL")
	case c.server.Fails("begin"):
		c.fail(wire.ErrRefused)
		return
	default:
		c.begin, c.isolation = "BEGIN"+c.isolation+access, ""
	}
	c.readable.ok(0, 0)
}

// end sends the COMMIT or ROLLBACK of a transaction. If its context has ended, database/sql may be rolling
// it back in the background, with mutexes held that the code wants. So the client does not wait for that reply.
func (c *Conn) end(query string, abandoned bool) {
	c.transaction = nil
	switch {
	case c.begin != "":
		c.begin = ""
		c.readable.ok(0, 0)
	case abandoned && c.server.Product == innodb.Either:
		c.link.Close()
		c.failure = wire.ErrBroken
	case abandoned:
		if c.send(c.call(query, nil)); c.failure == nil {
			c.unheard++
			c.readable.ok(0, 0)
		}
	default:
		c.request(c.call(query, nil), &command{sql: query})
	}
}

func (c *Conn) answer(cmd *command, reply wire.Value) error {
	result, err := innodb.Decode(reply)
	failure, failed := errors.AsType[*innodb.Error](err)
	switch {
	case failed:
		if result.Columns != nil {
			c.readable.columns(result.Columns, nil)
		}
		c.readable.error(failure)
	case err != nil:
		return err
	case result.Columns != nil:
		c.readable.resultSet(result.Columns, result.Rows(), cmd.binary)
	default:
		c.readable.ok(result.Affected, result.InsertID)
	}
	if id := result.LastID(); id.Valid {
		c.lastID = id
	}
	return nil
}

var selects = regexp.MustCompile(`(?i)^[\s(]*select\b`)

// breakOff ends the connection in place of a reply. If a SELECT has run, it does so after the names of the
// columns: the driver's Query then succeeds, and only Rows.Err tells of the failure.
func (c *Conn) breakOff(cmd *command, cause error) {
	if errors.Is(cause, wire.ErrUnanswered) && selects.MatchString(cmd.sql) {
		c.readable.columns([]string{""}, nil)
	}
	c.fail(cause)
}
