package protocol

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/sim/simpg/internal/datum"
	"github.com/locksim/locksim/sim/simpg/internal/pgerr"
	"github.com/locksim/locksim/sim/simpg/internal/postgres"
	"github.com/locksim/locksim/sim/simpg/internal/syntax"
)

type statement struct {
	postgres.Description
	sql    string
	cached bool // the client prepares it when it first runs it on a connection, and keeps what it learns
}

// cachePrefix begins the names of the statements in pgx's cache.
const cachePrefix = "stmtcache_"

type portal struct {
	statement
	args    [][]byte
	formats []int16 // of the results
}

func (b *backend) parse(m *pgproto3.Parse) error {
	description, ok := b.describeText(m.Query)
	if !ok {
		b.batch.add(postgres.Prepare(m.Query), step{})
		b.batch.doomed = true
		return nil
	}
	for i, declared := range m.ParameterOIDs {
		if declared != 0 && (i >= len(description.Parameters) || datum.Type(declared) != description.Parameters[i]) {
			return pgerr.Refusal(fmt.Sprintf("declaring $%d to be of %v when its use does not say so, in %q", i+1, datum.Type(declared), m.Query))
		}
	}
	cached := strings.HasPrefix(m.Name, cachePrefix)
	if m.Name != "" && !cached && b.beforeSnapshot { // the code has called Prepare
		b.batch.add(postgres.Prepare(m.Query), step{silent: true})
	} else if !cached && b.status == 'T' {
		b.batch.parsed = append(b.batch.parsed, m.Query)
	}
	b.statements[m.Name] = statement{description, m.Query, cached || m.Name == "" && b.described[m.Query]}
	b.batch.say(&pgproto3.ParseComplete{})
	return nil
}

func (b *backend) describeText(sql string) (postgres.Description, bool) {
	if !syntax.Ready(sql) {
		b.p.StartAgain()
		return postgres.Description{}, false
	}
	return b.catalogs.Describe(sql, b.path)
}

// earlierParses returns the commands that tell the server what was parsed before a request, where that can
// matter. They depend on nothing that a pooled connection has cached.
func (b *backend) earlierParses(next batch) (commands []wire.Command) {
	if b.status != 'T' {
		b.parsed = nil
		return nil
	}
	b.parsed = slices.DeleteFunc(b.parsed, func(sql string) bool {
		return slices.ContainsFunc(next.commands, func(cmd wire.Command) bool { return cmd[1] == sql })
	})
	if !b.beforeSnapshot && (len(b.parsed) == 0 && len(next.commands) == 1 || !postgres.MayLockTable(next.commands)) {
		return nil
	}
	for _, sql := range b.parsed {
		commands = append(commands, postgres.Parsed(sql))
	}
	for i, cmd := range next.commands {
		if next.steps[i].cached && len(next.commands) > 1 {
			commands = append(commands, postgres.Cached(cmd[1]))
		}
	}
	b.parsed = nil
	return commands
}

func unknown(what, name string) error {
	return fmt.Errorf("a client asked PostgreSQL for the %s %q, which it never made", what, name)
}

// formatOf reads a list of formats, which has none, one for all, or one for each.
func formatOf(formats []int16, i int) int16 {
	if len(formats) == 0 {
		return pgproto3.TextFormat
	}
	return formats[min(i, len(formats)-1)]
}

func (b *backend) bind(m *pgproto3.Bind) error {
	s, ok := b.statements[m.PreparedStatement]
	if !ok {
		return unknown("statement", m.PreparedStatement)
	} else if len(m.Parameters) != len(s.Parameters) {
		return fmt.Errorf("a client gave %d arguments for %d parameters, in %q", len(m.Parameters), len(s.Parameters), s.sql)
	}
	args := make([][]byte, len(m.Parameters))
	for i, arg := range m.Parameters {
		var err error
		if args[i] = slices.Clone(arg); arg != nil && formatOf(m.ParameterFormatCodes, i) == pgproto3.BinaryFormat {
			if args[i], err = toText(s.Parameters[i], args[i]); err != nil {
				return fmt.Errorf("reading $%d of %q: %w", i+1, s.sql, err)
			}
		}
	}
	b.portals[m.DestinationPortal] = portal{s, args, m.ResultFormatCodes}
	b.batch.say(&pgproto3.BindComplete{})
	return nil
}

func (b *backend) describe(m *pgproto3.Describe) error {
	p, ok := b.portals[m.Name]
	if m.ObjectType == 'S' {
		p = portal{}
		p.statement, ok = b.statements[m.Name]
		if m.Name == "" {
			b.described[p.sql] = true
		}
		parameters := &pgproto3.ParameterDescription{}
		for _, t := range p.Parameters {
			parameters.ParameterOIDs = append(parameters.ParameterOIDs, uint32(t))
		}
		b.batch.say(parameters)
	}
	switch {
	case !ok:
		return unknown("statement or portal", m.Name)
	case p.Columns == nil:
		b.batch.say(&pgproto3.NoData{})
	default:
		b.batch.say(rowDescription(p.Columns, p.formats))
	}
	return nil
}

func (b *backend) execute(m *pgproto3.Execute) error {
	p, ok := b.portals[m.Portal]
	if !ok {
		return unknown("portal", m.Portal)
	} else if m.MaxRows != 0 {
		return pgerr.Refusal(fmt.Sprintf("fetching a result in parts, in %q", p.sql))
	}
	b.batch.add(postgres.Execute(p.sql, p.args), step{columns: p.Columns, formats: p.formats, cached: p.cached})
	return nil
}

func (b *backend) forget(m *pgproto3.Close) error {
	if m.ObjectType == 'S' {
		delete(b.statements, m.Name)
	} else {
		delete(b.portals, m.Name)
	}
	b.batch.say(&pgproto3.CloseComplete{})
	return nil
}
