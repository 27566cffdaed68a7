package simpg

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/locksim/locksim/sim/simpg/internal/protocol"
)

// interrupter ends a statement when the context of its transaction ends. In production the statement
// would run on, and its transaction then be rolled back. But database/sql waits for it on a mutex,
// under which virtual time stands still. It is a tracer so that the driver itself can stay pgx's.
type interrupter struct{}

const transactionKey = "locksim: the context of BeginTx"

func (interrupter) TraceQueryStart(ctx context.Context, conn *pgx.Conn, query pgx.TraceQueryStartData) context.Context {
	data := conn.PgConn().CustomData()
	if conn.PgConn().TxStatus() == 'I' {
		// The stack tells a transaction of database/sql's from a "begin" that the code sends itself.
		if delete(data, transactionKey); ctx.Done() != nil && strings.HasPrefix(query.SQL, "begin") && protocol.CalledBy("stdlib.(*Conn).BeginTx") {
			data[transactionKey] = ctx
		}
		return ctx
	}
	tx, ok := data[transactionKey].(context.Context)
	if !ok || tx.Done() == ctx.Done() {
		return ctx
	}
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(tx, cancel) // pgx stops watching the context when the statement ends
	return ctx
}

func (interrupter) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}
