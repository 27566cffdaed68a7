// Package simsql is a simulated SQL server for locks, elections and programs that run on database/sql.
//
// It speaks MySQL's dialect and behaves as InnoDB does: four isolation levels, record and gap
// locks, waits, deadlocks, and errors 1062, 1205 and 1213. It has the named locks of GET_LOCK.
// NOW() is the simulated time, in UTC. The driver stands in for github.com/go-sql-driver/mysql
// with parseTime=true, and its errors are that package's.
//
// A statement reads or writes one table. One that cannot be simulated faithfully stops the check
// with an error that names the form, even if the code under test would have ignored the error.
// The module's docs/sql.md lists what is simulated.
//
// Only a program that imports this package compiles the SQL parser.
package simsql

import (
	"database/sql"
	"fmt"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/server/innodb"
	"github.com/locksim/locksim/internal/server/sqlpool"
	"github.com/locksim/locksim/sim"
)

// MySQL returns a database that starts every schedule as the schema leaves it. The schema is
// statements, separated by semicolons, that make the tables and their starting rows, such as a dump
// or migration files. A mistake in it is reported by the check that uses the database.
func MySQL(schema string) sim.Database { return MySQLWith(schema, "") }

// MySQLWith is MySQL with options for the driver, written as in a DSN: "clientFoundRows=true&loc=Local".
// Unlike there, parseTime is on unless they turn it off. An option that is not simulated is reported
// by the check that uses the database.
func MySQLWith(schema, options string) sim.Database {
	c, err := parseOptions(options)
	return database{schema, c, err}
}

type database struct {
	schema string
	config *config
	err    error // in the options
}

func (database) Name() string { return "db" }

func (d database) Start(now time.Time) (wire.Server, error) {
	if d.err != nil {
		return nil, fmt.Errorf("options: %w", d.err)
	}
	server, err := innodb.Start(d.schema, d.config.server, now)
	if err != nil {
		return nil, err
	}
	return wire.WithClock(server), nil
}

func (d database) Open(p *process.Process, server int) *sql.DB {
	return d.open(sqlpool.NewGate(p, server), func() wire.Stream { return p.Link(server, max(process.DefaultTimeout, d.config.ReadTimeout)) })
}

func (d database) open(gate *sqlpool.Gate, dial func() wire.Stream) *sql.DB {
	return sql.OpenDB(connector{d.config, gate, dial})
}
