package sim

import (
	"database/sql"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/wire"
)

// Service is a simulated server other than Redis and the SQL database. Get one from simkube.Leases,
// simetcd.Server or store.New. It is opaque: its methods may change.
type Service interface{ service }

type service interface{ wire.Service }

// Database is a simulated SQL server. Get one from simsql.MySQL or simpg.Postgres. It is opaque: its
// methods may change.
type Database interface{ database }

type database interface {
	wire.Service
	Open(p *process.Process, server int) *sql.DB
}
