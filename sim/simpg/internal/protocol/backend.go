package protocol

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
	"github.com/locksim/locksim/sim/simpg/internal/postgres"
)

// backend is the process.Protocol of one connection.
type backend struct {
	p        *process.Process
	catalogs *postgres.Catalogs
	siblings *backends
	conn     *conn
	out      process.Outbox

	started     bool
	failed      bool
	terminated  bool      // the client has said goodbye, and may wait for the server to hang up
	cancelling  bool      // it carries a cancel request, and nothing else
	interrupted *conn     // whose reader is to be woken once the process's mutex is free
	cancelledAt time.Time // when a cancel request last named it
	startup     []string

	// These are as the last reply left them.
	status         byte
	path           string
	open           bool
	beforeSnapshot bool

	parsed     []string        // the statements that were prepared in this transaction, and that the server has not heard of
	described  map[string]bool // the unnamed statements whose types the client has asked for
	statements map[string]statement
	portals    map[string]portal
	batch      batch   // since the last Sync
	sent       []batch // that have no reply yet
}

func (b *backend) Consume(data []byte, out process.Outbox) (rest []byte, err error) {
	b.out = out
	b.refresh()
	for {
		start := 1 // a message has a letter before its length, except for the first
		if !b.started {
			start = 0
		}
		if len(data) < start+4 {
			return data, nil
		}
		end := start + int(binary.BigEndian.Uint32(data[start:]))
		if end < start+4 || !b.started && (end < 8 || end > 10_000) {
			return nil, errors.New("a client sent something other than PostgreSQL's protocol (TLS is not simulated)")
		} else if len(data) < end {
			return data, nil
		}
		if b.started {
			err = b.handle(data[0], data[5:end])
		} else {
			err = b.start(data[4:end])
		}
		if err != nil {
			return nil, err
		}
		data = data[end:]
	}
}

// refresh has the search start again if a statement that could not be described now can.
func (b *backend) refresh() {
	if b.catalogs.Outdated() {
		b.p.StartAgain()
	}
}

// The codes with which a first message may begin instead of a version.
const (
	cancelCode = 80877102
	tlsCode    = 80877103
	gssCode    = 80877104
)

func (b *backend) start(body []byte) error {
	switch code := binary.BigEndian.Uint32(body); {
	case code == tlsCode || code == gssCode:
		b.out.Answer([]byte{'N'})
		return nil
	case code == cancelCode && len(body) >= 8:
		b.cancel(binary.BigEndian.Uint32(body[4:]), b.out)
		return nil
	}
	var message pgproto3.StartupMessage
	if err := message.Decode(body); err != nil {
		return fmt.Errorf("a client's first message to PostgreSQL: %w", err)
	}
	b.configure(message.Parameters)
	b.started, b.statements, b.portals, b.described = true, map[string]statement{}, map[string]portal{}, map[string]bool{}
	b.siblings.all = append(b.siblings.all, b)
	b.out.Answer(encode(slices.Clone(greeting),
		&pgproto3.BackendKeyData{ProcessID: uint32(len(b.siblings.all)), SecretKey: make([]byte, 4)}, &pgproto3.ReadyForQuery{TxStatus: 'I'}))
	return nil
}

var greeting = encode(nil, &pgproto3.AuthenticationOk{},
	&pgproto3.ParameterStatus{Name: "server_version", Value: postgres.Version},
	&pgproto3.ParameterStatus{Name: "client_encoding", Value: "UTF8"},
	&pgproto3.ParameterStatus{Name: "DateStyle", Value: "ISO, MDY"},
	&pgproto3.ParameterStatus{Name: "TimeZone", Value: "UTC"},
	&pgproto3.ParameterStatus{Name: "integer_datetimes", Value: "on"},
	&pgproto3.ParameterStatus{Name: "standard_conforming_strings", Value: "on"},
	&pgproto3.ParameterStatus{Name: "default_transaction_read_only", Value: "off"},
	&pgproto3.ParameterStatus{Name: "in_hot_standby", Value: "off"},
)

// configure keeps the settings that matter. The server checks them with the first request.
func (b *backend) configure(parameters map[string]string) {
	settings := b.catalogs.Settings(parameters["user"])
	for option := range strings.FieldsSeq(parameters["options"]) { // as in "-c lock_timeout=1s"
		if name, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(option, "--"), "-c"), "="); name != "" {
			settings[strings.ToLower(strings.ReplaceAll(name, "-", "_"))] = value
		}
	}
	for name, value := range parameters {
		if name != "options" {
			settings[strings.ToLower(name)] = value
		}
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if !postgres.IsDefault(name, settings[name]) {
			b.startup = append(b.startup, name, settings[name])
		}
	}
	if path, ok := settings["search_path"]; ok {
		b.path = path
	}
}

func (b *backend) handle(letter byte, body []byte) error {
	switch letter {
	case 'X':
		b.terminated = true
		return nil
	case 'Q':
		b.batch.add(postgres.Query(strings.TrimSuffix(string(body), "\x00")), step{simple: true})
		b.sync()
		return nil
	case 'S':
		b.sync()
		return nil
	}
	if b.batch.doomed {
		return nil
	}
	switch letter {
	case 'P':
		return decoded(body, b.parse)
	case 'B':
		return decoded(body, b.bind)
	case 'D':
		return decoded(body, b.describe)
	case 'E':
		return decoded(body, b.execute)
	case 'C':
		return decoded(body, b.forget)
	}
	return pgerr.Refusal(fmt.Sprintf("the protocol's message %q (Flush, COPY and function calls are not simulated)", letter))
}

func decoded[T any, M interface {
	*T
	Decode([]byte) error
}](body []byte, use func(M) error) error {
	message := M(new(T))
	if err := message.Decode(body); err != nil {
		return fmt.Errorf("a client's message to PostgreSQL: %w", err)
	}
	return use(message)
}

func (b *backend) sync() {
	pending := b.batch
	b.batch = batch{}
	// Pools ping a connection that has been idle. Unless the server keeps something for it, it is as good as any other.
	if len(pending.commands) == 1 && pending.steps[0].simple && isPing(pending.commands[0][1]) && !b.open && len(b.sent) == 0 {
		b.out.Answer(encode(pending.steps[0].before, &pgproto3.EmptyQueryResponse{}, &pgproto3.ReadyForQuery{TxStatus: b.status}))
		return
	}
	if len(pending.commands) == 0 {
		b.parsed = append(b.parsed, pending.parsed...)
		b.out.Answer(encode(pending.after, &pgproto3.ReadyForQuery{TxStatus: b.status}))
		return
	}
	var commands []wire.Command
	if b.startup != nil {
		commands = append(commands, postgres.Startup(b.startup))
	}
	commands = append(commands, b.earlierParses(pending)...)
	for _, cmd := range pending.commands {
		commands = append(commands, slices.Clone(cmd)) // the process rewrites random values in place
	}
	b.sent = append(b.sent, pending)
	b.out.Send(wire.Request{Commands: commands})
}

func isPing(sql string) bool { return sql == "-- ping" || sql == ";" || sql == "" }

func (b *backend) Encode(data []byte, r *wire.Reply) []byte {
	if b.cancelling {
		b.conn.hangUp(nil)
		return append(data, 0) // wakes the reader
	}
	b.refresh()
	reply := postgres.Decode(r.Values)
	if reply.Status == postgres.Ended {
		farewell := errorResponse(reply.Results[0].Err)
		farewell.Severity, farewell.SeverityUnlocalized = "FATAL", "FATAL"
		return encode(data, farewell)
	}
	batch := b.sent[0]
	b.sent, b.status, b.path, b.open, b.beforeSnapshot = b.sent[1:], reply.Status, reply.SearchPath, r.Open, reply.BeforeSnapshot
	return encode(batch.answer(data, reply.Results), &pgproto3.ReadyForQuery{TxStatus: b.status})
}
