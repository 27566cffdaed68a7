package simsql_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/locksim/locksim"
	"github.com/locksim/locksim/fixed"
	"github.com/locksim/locksim/internal/testkit/doctest"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/internal/testkit/realmysql"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simsql"
)

var errBusy = errors.New("busy")

// rowLease is a lease in a row. Its fields replace parts of a sound one.
type rowLease struct {
	take, release, options string
	countsDown             bool // its tokens fall
	takesErrorForSuccess   bool
	extend                 string // if set, the lease has an Extend, which fails unless this changes a row
}

const rowLeaseSchema = `CREATE TABLE lease (id INT PRIMARY KEY, owner VARCHAR(40), token BIGINT, until DATETIME(6));
	INSERT INTO lease VALUES (1, '', 100, '2000-01-01')`

func (l rowLease) lock() locksim.Lock {
	step := 1
	if l.countsDown {
		step = -1
	}
	take := "UPDATE lease SET token = LAST_INSERT_ID(token + ?), owner = ?, until = NOW(6) + INTERVAL ? SECOND WHERE id = 1 AND " +
		cmp.Or(l.take, "until <= NOW(6)")
	release := cmp.Or(l.release, "UPDATE lease SET owner = '', until = '2000-01-01' WHERE owner = ?")
	return locksim.Lock{Database: simsql.MySQLWith(rowLeaseSchema, l.options), Processes: 2,
		Acquire: func(ctx context.Context, p *sim.Process, _ string, ttl time.Duration) (*model.Lease, error) {
			owner := rand.Text()
			lease := &model.Lease{Release: func(ctx context.Context) error {
				_, err := p.SQL().ExecContext(ctx, release, owner)
				return err
			}}
			if l.extend != "" {
				lease.Extend = func(context.Context) error {
					if extended, err := changed(p.SQL(), l.extend, owner); !extended {
						return cmp.Or(err, errBusy)
					}
					return nil
				}
			}
			result, err := p.SQL().ExecContext(ctx, take, step, owner, int(ttl.Seconds()))
			if err != nil && l.takesErrorForSuccess {
				return lease, nil
			} else if err != nil {
				return nil, err
			}
			token, err := result.LastInsertId()
			if lease.Token = uint64(token); token == 0 {
				return nil, cmp.Or(err, errBusy)
			}
			return lease, nil
		}}
}

// namedLock takes a named lock on a connection of its own. Its fields replace parts of a sound one.
type namedLock struct {
	take, release string
	sleepsItOut   bool // it gives up after a wait in which it does not ask again
}

func (l namedLock) lock() locksim.Lock {
	return locksim.Lock{Database: simsql.MySQL(""), Processes: 2, Work: 3 * time.Second,
		Acquire: func(ctx context.Context, p *sim.Process, _ string, _ time.Duration) (*model.Lease, error) {
			conn, err := p.SQL().Conn(ctx)
			if err != nil {
				return nil, err
			}
			var taken sql.NullBool
			if err := conn.QueryRowContext(ctx, cmp.Or(l.take, "SELECT GET_LOCK('a', 10)")).Scan(&taken); !taken.Bool {
				if l.sleepsItOut {
					time.Sleep(20 * time.Second)
				}
				return nil, errors.Join(cmp.Or(err, errBusy), conn.Close())
			}
			return &model.Lease{Renews: true, Release: func(ctx context.Context) error {
				_, err := conn.ExecContext(ctx, cmp.Or(l.release, "DO RELEASE_LOCK('a')"))
				return errors.Join(err, conn.Close())
			}}, nil
		}}
}

// rowInTransaction holds a row's lock for as long as its transaction.
func rowInTransaction(query string) locksim.Lock {
	return locksim.Lock{Database: simsql.MySQL("CREATE TABLE gate (id INT PRIMARY KEY); INSERT INTO gate VALUES (1)"), Processes: 2, Work: 3 * time.Second,
		Acquire: func(ctx context.Context, p *sim.Process, _ string, _ time.Duration) (*model.Lease, error) {
			tx, err := p.SQL().BeginTx(context.WithoutCancel(ctx), nil)
			if err != nil {
				return nil, err
			}
			if err := tx.QueryRowContext(ctx, query).Scan(new(int)); err != nil {
				return nil, errors.Join(err, tx.Rollback())
			}
			return &model.Lease{Renews: true, Release: func(context.Context) error { return tx.Commit() }}, nil
		}}
}

// skipping is for the locks above that last as long as their session. They have no token and never look at
// that session, so a holder works on after a disconnect or an outage. The named lock also goes back to the
// pool if its release is refused.
func skipping(l locksim.Lock, passes ...string) locksim.Lock {
	l.Search.Skip = passes
	return l
}

type properties = []model.Property

// Each property is broken by some lock below, and every property that a lock does not list is proved.
func TestLockProperties(t *testing.T) {
	overlap := properties{model.NoOverlap}
	twoHolders := properties{model.LeaseExclusion, model.ExclusiveAccess, model.NoStaleWrite, model.NoLostUpdate, model.NoOverlap}
	stuck := properties{model.NoDeadlock, model.Handover, model.NoOrphan} // for as long as the process lives
	var broken properties
	for name, c := range map[string]struct {
		lock     locksim.Lock
		faults   sim.Faults
		violated properties
	}{
		"row":                              {rowLease{}.lock(), *sim.DefaultFaults(), properties{model.NoOverlap, model.NoOrphan}},
		"row, disconnect":                  {rowLease{}.lock(), sim.Faults{Disconnects: 1}, properties{model.NoOrphan}},
		"row, clientFoundRows":             {rowLease{options: "clientFoundRows=true"}.lock(), sim.Faults{Pauses: 1}, overlap},
		"row, clock jump":                  {rowLease{}.lock(), sim.Faults{ClockJumps: 1}, properties{model.LeaseExclusion, model.NoOverlap}},
		"row, blind release":               {rowLease{release: "UPDATE lease SET until = '2000-01-01' WHERE ? <> ''"}.lock(), sim.Faults{Pauses: 1}, properties{model.OwnerRelease, model.NoOverlap}},
		"row, never expires":               {rowLease{take: "owner = ''"}.lock(), sim.Faults{Crashes: 1}, properties{model.NoDeadlock}},
		"row, release keeps the lease":     {rowLease{release: "UPDATE lease SET owner = '' WHERE owner = ?"}.lock(), sim.Faults{}, properties{model.Handover, model.NoOrphan}},
		"row, Extend fails for odd tokens": {rowLease{extend: "UPDATE lease SET until = NOW(6) + INTERVAL 30 SECOND WHERE owner = ? AND token % 2 = 0"}.lock(), sim.Faults{}, properties{model.KeepsLease}},
		"row, falling tokens":              {rowLease{countsDown: true}.lock(), sim.Faults{}, properties{model.RisingTokens}},
		"row, error taken for success":     {rowLease{takesErrorForSuccess: true}.lock(), sim.Faults{FailedCalls: 1}, append(properties{model.NoOrphan, model.RisingTokens}, twoHolders...)},

		"named":                       {skipping(namedLock{}.lock(), "disconnect", "outage", "refusal"), *sim.DefaultFaults(), nil},
		"named, release refused":      {namedLock{}.lock(), sim.Faults{Refusals: 1}, properties{model.NoDeadlock, model.NoOrphan}},
		"named, waits for ever":       {namedLock{take: "SELECT GET_LOCK('a', -1)"}.lock(), sim.Faults{Crashes: 1, Cancels: 1}, nil},
		"named, disconnect":           {namedLock{}.lock(), sim.Faults{Disconnects: 1}, twoHolders},
		"named, disconnect and pause": {namedLock{}.lock(), sim.Faults{Disconnects: 1, Pauses: 1}, twoHolders},
		"named, result ignored":       {namedLock{take: "SELECT GET_LOCK('a', 0) IS NOT NULL"}.lock(), sim.Faults{}, twoHolders},
		"named, taken twice":          {namedLock{take: "SELECT GET_LOCK('a', 0) AND GET_LOCK('a', 0)"}.lock(), sim.Faults{}, stuck},
		"named, another is released":  {namedLock{take: "SELECT GET_LOCK('a', 0)", release: "DO RELEASE_LOCK('b')"}.lock(), sim.Faults{}, stuck},
		"named, sleeps it out":        {namedLock{take: "SELECT GET_LOCK('a', 0)", sleepsItOut: true}.lock(), sim.Faults{}, properties{model.NoLostWakeup}},

		"transaction":              {skipping(rowInTransaction("SELECT id FROM gate WHERE id = 1 FOR UPDATE"), "disconnect", "outage"), *sim.DefaultFaults(), nil},
		"transaction, disconnect":  {rowInTransaction("SELECT id FROM gate WHERE id = 1 FOR UPDATE"), sim.Faults{Disconnects: 1}, twoHolders},
		"transaction, shared lock": {rowInTransaction("SELECT id FROM gate WHERE id = 1 FOR SHARE"), sim.Faults{}, twoHolders},
	} {
		broken = append(broken, c.violated...)
		t.Run(name, func(t *testing.T) {
			c.lock.Faults = &c.faults
			r := locksim.Explore(t, c.lock)
			for _, p := range model.LockProperties() {
				verdict := model.Proved
				if slices.Contains(c.violated, p) {
					verdict = model.Violated
				}
				if r.Verdict(p) != verdict {
					t.Errorf("%s is %s, want %s\n%s", p, r.Verdict(p), verdict, cmp.Or(r.Story(p), r.String()))
				}
			}
		})
	}
	for _, p := range model.LockProperties() {
		want(t, string(p)+" is broken by some lock", slices.Contains(broken, p), true)
	}
}

func TestBenchRowLease(t *testing.T) { locksim.Check(t, rowLock) }

func TestTheSoundLocksPassTheDefaultCheck(t *testing.T) {
	for product, database := range simulated {
		t.Run(string(product)+"/row", func(t *testing.T) {
			effort.Long(t) // TestBenchRowLease checks it without Extend
			locksim.Check(t, locksim.Lock{Database: database(fixed.RowLockSchema, ""),
				Acquire: func(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
					lock, err := fixed.AcquireRow(ctx, p.SQL(), resource, ttl)
					if err != nil {
						return nil, err
					}
					return &model.Lease{Release: lock.Release, Extend: lock.Extend, Token: lock.Token()}, nil
				}})
		})
		t.Run(string(product)+"/named", func(t *testing.T) {
			if product == realmysql.MariaDB {
				effort.Long(t)
			}
			locksim.Check(t, locksim.Lock{Database: database(fixed.NamedLockSchema, ""),
				Acquire: func(ctx context.Context, p *sim.Process, resource string, _ time.Duration) (*model.Lease, error) {
					lock, err := fixed.AcquireNamed(ctx, p.SQL(), resource)
					if err != nil {
						return nil, err
					}
					return &model.Lease{Release: lock.Release, Token: lock.Token(), Renews: true}, nil
				}})
		})
	}
}

var rowLock = locksim.Lock{
	Database:  simsql.MySQL(fixed.RowLockSchema),
	Processes: 2,
	Acquire: func(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
		lock, err := fixed.AcquireRow(ctx, p.SQL(), resource, ttl)
		if err != nil {
			return nil, err
		}
		return &model.Lease{Release: lock.Release, Token: lock.Token()}, nil
	},
}

func TestPageShowsThatLock(t *testing.T) {
	doctest.Block(t, "docs/servers.md", "wiring", doctest.Source(t, "sim/simsql/locks_test.go", "rowLock"))
}
