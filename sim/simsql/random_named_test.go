package simsql_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/testkit/realmysql"
)

// testRandomNamedLocks lets three connections take, await and release two named locks, and kills some.
// The simulator must predict each result, each wait and each deadlock.
func testRandomNamedLocks(t *testing.T, server *realmysql.Server) {
	db := server.Database(t, "DO 0", "")
	db.SetMaxIdleConns(4)
	var total tally
	for seed := *firstSeed; seed < *firstSeed+seeds(); seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c := &namedComparison{T: t, tally: &total, db: db, product: server.Product, state: startAs(t, server.Product, "", "")}
			for i := range c.clients {
				c.connect(i)
			}
			defer func() {
				for i := range c.clients {
					c.kill(i)
				}
			}()
			for g, steps := newGenerator(seed), 0; steps < 20; steps++ {
				c.step(g)
			}
		})
	}
	t.Logf("%+v", total)
	if seeds() >= 40 && (total.waits == 0 || total.deadlocks == 0) {
		t.Errorf("the connections never met: %+v", total)
	}
}

type namedClient struct {
	*sql.Conn
	id          int64
	query, name string      // its last statement, and the lock for which that may wait
	pending     chan string // until it is answered
}

type namedComparison struct {
	*testing.T
	*tally
	db      *sql.DB
	product realmysql.Product
	clients [3]namedClient
	state   wire.Server
	log     []string
}

func connect(t *testing.T, db *sql.DB) (conn *sql.Conn, id int64) {
	t.Helper()
	conn, err := db.Conn(background)
	if err == nil {
		err = conn.QueryRowContext(background, "SELECT CONNECTION_ID()").Scan(&id)
	}
	if err != nil {
		t.Fatal(err)
	}
	return conn, id
}

// await repeats a query until it has the given result.
func await(t *testing.T, db *sql.DB, result, query string, args ...any) {
	t.Helper()
	ctx, cancel := context.WithTimeout(background, time.Minute)
	defer cancel()
	for observe(ctx, db, query, args...) != result {
		if ctx.Err() != nil {
			t.Fatalf("%s never gave %s", query, result)
		}
	}
}

// kill ends a session, and returns once it has gone.
func kill(t *testing.T, db *sql.DB, id int64) {
	t.Helper()
	want(t, "KILL", observe(background, db, fmt.Sprint("KILL ", id)), "0")
	await(t, db, "(0)", "SELECT COUNT(*) FROM information_schema.processlist WHERE id = ?", id)
}

func (c *namedComparison) connect(i int) {
	conn, id := connect(c.T, c.db)
	c.clients[i] = namedClient{Conn: conn, id: id}
}

func (c *namedComparison) kill(i int) {
	client := c.clients[i]
	kill(c.T, c.db, client.id)
	if client.pending != nil {
		<-client.pending
	}
	_ = client.Raw(func(any) error { return driver.ErrBadConn }) // which closes it
}

func (c *namedComparison) step(g generator) {
	i := g.IntN(len(c.clients))
	client, name := &c.clients[i], g.pick("a", "b")
	query := strings.ReplaceAll(g.pick("SELECT GET_LOCK('#', 600)", "SELECT GET_LOCK('#', 600)", "SELECT GET_LOCK('#', 600)", "SELECT GET_LOCK('#', 0)",
		"SELECT RELEASE_LOCK('#')", "SELECT RELEASE_LOCK('#')", "SELECT RELEASE_ALL_LOCKS()",
		"SELECT IS_FREE_LOCK('#'), IS_USED_LOCK('#') = CONNECTION_ID()", g.pick("BEGIN", "COMMIT", "ROLLBACK"), "KILL"), "#", name)
	in := run(i, noon, query)
	switch {
	case query == "KILL":
		in.Op = wire.Kill
		c.kill(i)
		c.connect(i)
	case client.pending != nil:
		return
	default:
		done, conn := make(chan string, 1), client.Conn
		client.query, client.name, client.pending = query, name, done
		go func() { done <- observe(background, conn, query) }()
	}
	observed := c.settle()
	c.log = append(c.log, fmt.Sprintf("%c: %s => %q", 'A'+i, query, observed))
	var allowed [][3]string
	outcomes := ways(c, c.state, in)
	for _, outcome := range outcomes {
		var got [3]string
		for _, reply := range outcome.Replies {
			got[reply.Session.Process] = observeReply(c.clients[reply.Session.Process].query, reply)
		}
		allowed = append(allowed, got)
	}
	if !slices.Contains(allowed, observed) {
		c.Fatalf("%s did not do as the simulator:\n%s\nallowed: %q", c.product, strings.Join(c.log, "\n"), allowed)
	}
	c.state = outcomes[slices.Index(allowed, observed)].Next
	c.statements++
	if client.pending != nil {
		c.waits++
	}
	if slices.Contains(observed[:], "error 3058 in rows") || slices.Contains(observed[:], "error 1213 in rows") {
		c.deadlocks++
	}
}

// settle collects answers until every connection is idle, or waits for one that is not waiting for it.
func (c *namedComparison) settle() (got [3]string) {
	for {
		waitsFor, busy := map[int64]int64{}, false
		for i := range c.clients {
			client := &c.clients[i]
			select {
			case got[i] = <-client.pending:
				client.pending = nil
				busy = true // what was seen of the others may be out of date
			default:
			}
			if client.pending != nil {
				holder, err := realmysql.NameHolder(background, c.db, client.id, client.name)
				if err != nil {
					c.Fatal(err)
				}
				waitsFor[client.id], busy = holder, busy || holder == 0 || !strings.HasSuffix(client.query, "600)")
			}
		}
		inCycle := func(client namedClient) bool { return waitsFor[waitsFor[client.id]] == client.id }
		if !busy && !slices.ContainsFunc(c.clients[:], inCycle) {
			return got
		}
	}
}

// testEndedSessions shows on a real server what TestWaits and TestDriverReplacesADroppedConnection expect.
func testEndedSessions(t *testing.T, server *realmysql.Server) {
	db := server.Database(t, twoRows, "")
	holder, id := connect(t, db)
	defer holder.Close()
	want(t, "holding", observe(background, holder, "BEGIN")+observe(background, holder, "UPDATE t SET v = 1 WHERE id = 1"), "01")
	ctx, hangUp := context.WithCancel(background)
	done := make(chan string)
	go func() { done <- observe(ctx, db, "UPDATE t SET v = v + 10 WHERE id = 1") }()
	for waits := 0; waits == 0; {
		var err error
		if waits, err = server.LockWaits(background, db); err != nil {
			t.Fatal(err)
		}
	}
	hangUp()
	want(t, "the waiter", <-done, "context canceled")
	kill(t, db, id)
	await(t, db, "(10)", "SELECT v FROM t WHERE id = 1")
	want(t, "Ping on a killed connection fails", holder.PingContext(background) != nil, true)

	pool := server.Database(t, "DO 0", "")
	pooled, id := connect(t, pool)
	want(t, "back to the pool", pooled.Close(), nil)
	kill(t, db, id)
	want(t, "Ping through the pool", pool.Ping(), nil)
}
