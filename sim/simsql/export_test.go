package simsql

import (
	"database/sql"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/server/mysqlwire"
	"github.com/locksim/locksim/sim"
)

// Open returns a handle whose sessions are those of dial.
func Open(service sim.Database, dial func() wire.Stream) *sql.DB {
	d := service.(database)
	return sql.OpenDB(connector{config: d.config, open: new(openConns), server: mysqlwire.Server{
		Product: d.product,
		Link:    func(time.Duration) wire.Stream { return dial() },
		Fails:   func(string) bool { return false },
	}})
}
