package simsql_test

import (
	"cmp"
	"context"
	"database/sql"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/internal/testkit/realmysql"
	"github.com/locksim/locksim/sim/simsql"
)

var (
	seedCount = flag.Uint64("sql.seeds", 0, "how many random schedules to compare with each real server, if not the usual number")
	firstSeed = flag.Uint64("sql.seed", 0, "the first seed of those")
)

func seeds() uint64 { return cmp.Or(*seedCount, effort.Size[uint64](40, 300)) }

// testRandomTransactions follows a real server with the set of simulated states
// that explain all that it has done: each result, each wait, and when each wait ends.
func testRandomTransactions(t *testing.T, server *realmysql.Server) {
	db := server.Database(t, "CREATE TABLE pin (id INT PRIMARY KEY)", "")
	db.SetMaxIdleConns(4)
	var total tally
	// Each of these found a rare rule of locking.
	chosen := []uint64{5161, 7007, 7175, 10193, 11611, 12306, 13376, 20506, 149, 205, 1042, 1573, 1989, 2236, 2423, 2930, 3237, 5539, 721}
	for seed := *firstSeed; seed < *firstSeed+seeds(); seed++ {
		chosen = append(chosen, seed)
	}
	for _, seed := range chosen {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { compareSeed(t, server, db, newGenerator(seed), &total) })
	}
	t.Logf("%+v", total)
	if seeds() >= 300 && (total.waits == 0 || total.deadlocks == 0) {
		t.Errorf("the transactions never met: %+v", total)
	}
}

type tally struct{ statements, waits, deadlocks, uncertain int }

// answers holds what each of the two connections was told in one step, or "-" for nothing.
type answers [2]string

const unanswered = "-"

type comparison struct {
	*testing.T
	*tally
	server  *realmysql.Server
	db      *sql.DB
	conns   [2]*sql.Conn
	pending [2]chan string
	queries [2]string
	states  map[string]wire.Server
	log     []string
}

func compareSeed(t *testing.T, server *realmysql.Server, db *sql.DB, g generator, total *tally) {
	schema := g.schema()
	statistics, setting := g.planner()
	for query := range strings.SplitSeq("DROP TABLE IF EXISTS t;"+schema+statistics, ";") {
		if _, err := db.ExecContext(t.Context(), query); err != nil {
			t.Fatal(err)
		}
	}
	c := &comparison{T: t, tally: total, server: server, db: db, states: map[string]wire.Server{"": startAs(t, server.Product, schema, "")}, log: []string{schema, statistics, setting}}
	// An old snapshot holds back the purge, which could otherwise end a wait at any moment.
	pin := c.connect()
	if got := observe(t.Context(), pin, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ") +
		observe(t.Context(), pin, "START TRANSACTION WITH CONSISTENT SNAPSHOT"); got != "00" {
		t.Fatal(got)
	}
	c.conns = [2]*sql.Conn{c.connect(), c.connect()}
	defer c.finish(pin)
	for i := range c.conns {
		want(t, setting, observe(t.Context(), c.conns[i], setting), "0")
		c.step(i, g.isolation())
		c.step(i, "BEGIN")
	}
	for range 10 {
		i := c.free(g.IntN(2))
		for _, query := range g.withNamedLock(g.statement()) {
			query, args := g.prepared(query)
			c.step(i, query, args...)
		}
	}
	first := c.free(g.IntN(2))
	c.step(first, g.pick("COMMIT", "ROLLBACK"))
	c.step(1-first, "COMMIT")
	c.step(0, "SELECT * FROM t ORDER BY id, k, v")
}

func (c *comparison) connect() *sql.Conn {
	conn, err := c.db.Conn(c.Context())
	if err != nil {
		c.Fatal(err)
	}
	return conn
}

func (c *comparison) finish(pin *sql.Conn) {
	first := c.free(0)
	for _, conn := range []*sql.Conn{c.conns[first], c.conns[1-first], pin} {
		if pending := c.pending[1-first]; pending != nil && conn == c.conns[1-first] {
			<-pending
		}
		observe(c.Context(), conn, "ROLLBACK")
		observe(c.Context(), conn, "DO RELEASE_ALL_LOCKS()")
		_ = conn.Close()
	}
}

// free returns the connection i unless it is waiting, and then the other.
func (c *comparison) free(i int) int {
	if c.pending[i] != nil {
		return 1 - i
	}
	return i
}

func (c *comparison) step(i int, query string, args ...any) {
	c.queries[i] = query
	observed := c.onReal(i, query, args)
	c.log = append(c.log, fmt.Sprintf("%c: %s %v => %q", 'A'+i, query, args, observed))
	command := []string{query}
	for _, arg := range args {
		command = append(command, fmt.Sprint("i:", arg))
	}
	next, allowed := map[string]wire.Server{}, map[string]bool{}
	for _, state := range c.states {
		for _, outcome := range ways(c, state, run(i, noon, command...)) {
			simulated := c.read(outcome.Replies)
			if allowed[fmt.Sprintf("%q", simulated)] = true; simulated == observed {
				next[outcome.Next.Key()] = outcome.Next
			}
		}
	}
	if c.states = next; len(next) == 0 {
		c.Fatalf("%s did what the simulator does not allow:\n%s\nallowed: %v", c.server.Product, strings.Join(c.log, "\n"), slices.Sorted(maps.Keys(allowed)))
	}
	c.statements++
	if len(allowed) > 1 {
		c.uncertain++
	}
	if observed[i] == unanswered {
		c.waits++
	}
	if strings.Contains(observed[0]+observed[1], "error 1213") {
		c.deadlocks++
	}
}

// onReal sends a statement, and returns once each connection is idle or waits for a lock.
func (c *comparison) onReal(i int, query string, args []any) answers {
	done := make(chan string, 1)
	c.pending[i] = done
	go func() { done <- observe(c.Context(), c.conns[i], query, args...) }()
	got := answers{unanswered, unanswered}
	for {
		busy := 0
		for j, pending := range c.pending {
			select {
			case got[j] = <-pending:
				c.pending[j] = nil
			default:
				if pending != nil {
					busy++
				}
			}
		}
		if busy == 0 {
			return got
		}
		waits, err := c.server.LockWaits(c.Context(), c.db)
		if err != nil {
			c.Fatal(err)
		}
		// If both are busy, one is still running or a deadlock is about to be broken.
		if busy == 1 && waits == 1 {
			return got
		}
	}
}

func (c *comparison) read(replies []wire.Reply) answers {
	got := answers{unanswered, unanswered}
	for _, reply := range replies {
		got[reply.Session.Process] = observeReply(c.queries[reply.Session.Process], reply)
	}
	return got
}

// observeReply passes a simulated reply through the driver.
func observeReply(query string, reply wire.Reply) string {
	db := simsql.Open(simsql.MySQL(""), func() wire.Stream {
		return &funcLink{call: func(context.Context, wire.Command) (wire.Value, error) { return reply.Values[0], nil }}
	})
	defer db.Close()
	return observe(background, db, query)
}
