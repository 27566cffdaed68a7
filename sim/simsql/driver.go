package simsql

import (
	"context"
	"database/sql/driver"
	"fmt"
	"net"
	"slices"
	"sync"

	"github.com/go-sql-driver/mysql"

	"github.com/locksim/locksim/internal/server/mysqlwire"
	"github.com/locksim/locksim/internal/server/sqlpool"
)

// connector makes the connections of p.SQL with go-sql-driver/mysql.
type connector struct {
	config *mysql.Config
	server mysqlwire.Server
	gate   *sqlpool.Gate
	open   *openConns
}

func (connector) Driver() driver.Driver { return new(mysql.MySQLDriver) }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	if err := c.gate.Dial(); err != nil {
		return nil, err
	}
	socket, config := mysqlwire.Dial(c.server), *c.config
	config.DialFunc = func(context.Context, string, string) (net.Conn, error) { return socket, nil }
	inner, err := mysql.NewConnector(&config)
	if err != nil {
		return nil, err
	}
	// Logging in takes no time, and a context that ends meanwhile would race with it.
	connected, err := inner.Connect(context.WithoutCancel(ctx))
	if err != nil {
		return nil, err
	}
	complete, ok := connected.(driverConn)
	if !ok {
		return nil, fmt.Errorf("this release of go-sql-driver/mysql is not supported: %T lacks a method", connected)
	}
	c.open.add(complete)
	return conn{complete, socket, c.gate}, nil
}

// openConns are those of one process. Each has a goroutine, and closing the pool leaves the ones that the
// code still holds, so they are closed when the process ends.
type openConns struct {
	mu  sync.Mutex
	all []driverConn
}

func (o *openConns) add(c driverConn) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.all = append(slices.DeleteFunc(o.all, func(c driverConn) bool { return !c.IsValid() }), c)
}

func (o *openConns) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, c := range o.all {
		_ = c.Close() // no server hears of it any more
	}
}

// driverConn lists what database/sql may ask of the driver's connection.
type driverConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker
	driver.Pinger
	driver.SessionResetter
	driver.Validator
}

// conn is the driver's connection. It only passes on two things that a socket cannot see.
type conn struct {
	driverConn
	socket *mysqlwire.Conn
	gate   *sqlpool.Gate
}

func (c conn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	tx, err := c.driverConn.BeginTx(ctx, options)
	if err == nil {
		c.socket.InTransaction(ctx)
	}
	return tx, err
}

func (c conn) ResetSession(ctx context.Context) error {
	if err := c.driverConn.ResetSession(ctx); err != nil {
		return err
	}
	return c.gate.Reuse()
}
