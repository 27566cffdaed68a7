package innodb

import (
	"database/sql"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
)

// A command is the SQL text and then these parts, each a tag, a colon and text.
const (
	tagNull      = "n:"
	tagInteger   = "i:"
	tagNumber    = "f:"
	tagText      = "s:"
	tagTime      = "t:"
	tagBegin     = "begin:"   // the transaction that this statement is the first of
	tagLastID    = "last-id:" // the connection's LAST_INSERT_ID()
	tagSetting   = "set:"
	tagFoundRows = "found-rows:"
	tagEither    = "either:"
	tagPing      = "ping:"
	tagRefused   = "refused:" // something that the client asked for, and that is not simulated
)

// Cell is an argument, or a value in a result.
type Cell struct {
	Type Type
	Text string
}

// Type is that of a Cell. Drivers send a time as Text, and a decimal result comes as Text.
type Type uint8

// The types.
const (
	Null Type = iota
	Integer
	Decimal
	Text
	Time
)

// Client is what a connection has asked for when it was set up.
type Client struct {
	Product   Product  // that it is connected to
	FoundRows bool     // an UPDATE counts the rows that it matched
	Settings  []string // "name = value"
}

// Call is one statement from a client. It carries what is particular to its connection, so that the
// server need not remember a connection that holds nothing.
type Call struct {
	SQL    string
	Args   []Cell
	Client Client
	Begin  string        // such as "BEGIN SERIALIZABLE READ ONLY", if the statement opens a transaction
	LastID sql.NullInt64 // the latest valid Result.LastID of the connection
}

// Ping is the command by which a client asks whether its connection is alive.
func Ping() wire.Command { return wire.Command{"PING", tagPing} }

// Refused is a command that ends the check, with the message that what is not simulated.
func Refused(what string) wire.Command { return wire.Command{"UNKNOWN", tagRefused + what} }

// CountPlaceholders counts the question marks outside strings, names and comments.
func CountPlaceholders(sql string) int {
	if !strings.ContainsAny(sql, "'\"`/-#") {
		return strings.Count(sql, "?")
	}
	return strings.Count(quotedText.ReplaceAllString(sql, ""), "?")
}

var (
	// timeText matches a time as a driver writes it, and fineLiteral one with nanoseconds inside a statement.
	timeText    = regexp.MustCompile(`^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d{1,9})?$`)
	fineLiteral = regexp.MustCompile(`'\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{7,9}'`)
)

// inMicroseconds does to a time what the server would. Nanoseconds also order simultaneous events here,
// and must not make one command differ from another.
func (p Product) inMicroseconds(s string) string {
	t, err := time.Parse(time.DateTime, s)
	if err != nil || len(s) <= len(timeLayout) {
		return s
	}
	if p != MariaDB {
		t = t.Round(time.Microsecond)
	}
	return t.Format(time.DateTime + ".999999")
}

// Command encodes the call.
func (c Call) Command() wire.Command {
	product, command := c.Client.Product, append(make(wire.Command, 0, len(c.Args)+2), c.SQL)
	if strings.Contains(c.SQL, ":") {
		command[0] = fineLiteral.ReplaceAllStringFunc(c.SQL, func(s string) string { return quote(product.inMicroseconds(s[1 : len(s)-1])) })
	}
	for _, arg := range c.Args {
		if arg.Type == Text && timeText.MatchString(arg.Text) {
			arg = Cell{Time, product.inMicroseconds(arg.Text)}
		}
		command = append(command, [...]string{Null: tagNull, Integer: tagInteger, Decimal: tagNumber, Text: tagText, Time: tagTime}[arg.Type]+arg.Text)
	}
	for _, setting := range c.Client.Settings {
		command = append(command, tagSetting+setting)
	}
	if c.Client.FoundRows {
		command = append(command, tagFoundRows)
	}
	if product == Either {
		command = append(command, tagEither)
	}
	if c.Begin != "" {
		command = append(command, tagBegin+c.Begin)
	}
	if c.LastID.Valid && strings.Contains(strings.ToLower(strings.Join(strings.Fields(c.SQL), "")), "last_insert_id()") {
		command = append(command, tagLastID+strconv.FormatInt(c.LastID.Int64, 10))
	}
	return command
}

// decoded is a command without its SQL text.
type decoded struct {
	args      []value
	times     []int // which of them are times, which the server gets as text
	settings  []string
	foundRows bool
	either    bool
	ping      bool
	begin     string
	lastID    value
}

// decode reads as much as it can, and returns the first failure.
func decode(command wire.Command) (decoded, error) {
	d := decoded{args: make([]value, 0, len(command)-1)}
	var s scope
	for _, part := range command[1:] {
		n := strings.IndexByte(part, ':') + 1
		switch tag, rest := part[:n], part[n:]; tag {
		case tagNull:
			d.args = append(d.args, value{})
		case tagInteger, tagNumber:
			d.args = append(d.args, s.check(parseNumber(rest)))
		case tagText:
			d.args = append(d.args, textValue(rest))
		case tagTime:
			d.times, d.args = append(d.times, len(d.args)), append(d.args, textValue(rest))
		case tagSetting:
			d.settings = append(d.settings, rest)
		case tagFoundRows:
			d.foundRows = true
		case tagEither:
			d.either = true
		case tagPing:
			d.ping = true
		case tagBegin:
			d.begin = rest
		case tagLastID:
			d.lastID = s.check(parseNumber(rest))
		default:
			s.check(value{}, unsupported("%s", rest))
		}
	}
	return d, s.err
}
