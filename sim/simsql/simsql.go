// Package simsql is a simulated SQL server for locks, elections and programs that run on database/sql.
//
// It is MySQL or MariaDB, and behaves as InnoDB does: four isolation levels, record and gap
// locks, waits, deadlocks, and errors 1062, 1205 and 1213. It has the named locks of GET_LOCK.
// NOW() is the simulated time, in UTC. It speaks the wire protocol: p.SQL() is github.com/go-sql-driver/mysql
// with parseTime=true, and a client of your own making reaches it through p.Dial at port 3306.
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
	"net"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/server/innodb"
	"github.com/locksim/locksim/internal/server/mysqlwire"
	"github.com/locksim/locksim/internal/server/sqlpool"
	"github.com/locksim/locksim/sim"
)

// MySQL returns a MySQL 8.4 server that starts every schedule as the schema leaves it. The schema is
// statements, separated by semicolons, that make the tables and their starting rows, such as a dump
// or migration files. A mistake in it is reported by the check that uses the database.
func MySQL(schema string) sim.Database { return MySQLWith(schema, "") }

// MySQLWith is MySQL with options for the driver, written as in a DSN: "clientFoundRows=true&loc=Local".
// Unlike there, parseTime is on unless they turn it off. An option that is not simulated is reported
// by the check that uses the database.
func MySQLWith(schema, options string) sim.Database {
	return newDatabase(innodb.MySQL, schema, options)
}

// MariaDB is like [MySQL], but returns a MariaDB 10.11 server.
func MariaDB(schema string) sim.Database { return MariaDBWith(schema, "") }

// MariaDBWith is MariaDB with options for the driver, as for [MySQLWith].
func MariaDBWith(schema, options string) sim.Database {
	return newDatabase(innodb.MariaDB, schema, options)
}

func newDatabase(product innodb.Product, schema, options string) database {
	c, err := parseOptions(options)
	return database{schema: &innodb.Schema{Script: schema, Product: product}, product: product, config: c, err: err}
}

type database struct {
	schema  *innodb.Schema
	product innodb.Product // as its clients ask for it
	config  *mysql.Config
	err     error // in the options
}

func (database) Name() string { return "db" }

func (d database) Start(now time.Time) (wire.Server, error) {
	if d.err != nil {
		return nil, fmt.Errorf("options: %w", d.err)
	}
	server, err := d.schema.Start(settings(d.config), now)
	if err != nil {
		return nil, err
	}
	return wire.WithClock(server), nil
}

// AsEither returns the database for a saved schedule that has the header "mysql: either".
func (d database) AsEither() wire.Service {
	if d.product == innodb.MySQL {
		d.product = innodb.Either
	}
	return d
}

func (d database) Open(p *process.Process, server int) *sql.DB {
	open := process.Client(p, server, func() (*openConns, func()) {
		open := new(openConns)
		return open, open.close
	})
	return sql.OpenDB(connector{d.config, d.reachedBy(p, server), sqlpool.NewGate(p, server), open})
}

func (d database) Dial(p *process.Process, server int, addr string) net.Conn {
	isSocket := strings.HasPrefix(addr, "/") && strings.Contains(addr, "mysql")
	if !isSocket && !d.Listens(p, server, addr) {
		return nil
	}
	return mysqlwire.Dial(d.reachedBy(p, server))
}

func (database) Listens(_ *process.Process, _ int, addr string) bool {
	return strings.HasSuffix(addr, fmt.Sprint(":", mysqlwire.Port))
}

func (d database) reachedBy(p *process.Process, server int) mysqlwire.Server {
	return mysqlwire.Server{
		Product: d.product,
		Link:    func(timeout time.Duration) wire.Stream { return p.Link(server, timeout) },
		Fails:   func(call process.Prelude) bool { return p.Fails(server, call) },
	}
}
