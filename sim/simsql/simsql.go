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

// MySQLWith is like [MySQL], with options for the driver written as in a DSN: "clientFoundRows=true&loc=Local". Here
// parseTime is on unless you turn it off.
//
// It simulates clientFoundRows, parseTime, loc, timeTruncate, interpolateParams, readTimeout, rejectReadOnly,
// checkConnLiveness, transaction_isolation and innodb_lock_wait_timeout. It ignores the options for the network, TLS
// and authentication, multiStatements, a UTF-8 charset or _ci collation, and a time_zone of UTC. Any other option is
// reported by the check that uses the database.
func MySQLWith(schema, options string) sim.Database {
	return newDatabase(innodb.MySQL, schema, options)
}

// MariaDB is like [MySQL], but returns a MariaDB 10.11 server.
func MariaDB(schema string) sim.Database { return MariaDBWith(schema, "") }

// MariaDBWith is like [MariaDB], with options for the driver as for [MySQLWith].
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
		Fails:   func(verb string) bool { return p.Fails(server, verb) },
	}
}
