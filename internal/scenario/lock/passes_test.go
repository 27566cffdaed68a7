package lock_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/output/render"
	"github.com/locksim/locksim/internal/output/report"
	"github.com/locksim/locksim/internal/output/reporter"
	"github.com/locksim/locksim/internal/scenario"
	"github.com/locksim/locksim/internal/scenario/lock"
	"github.com/locksim/locksim/internal/testkit/effort"
	"github.com/locksim/locksim/model"
	"github.com/locksim/locksim/sim"
	"github.com/locksim/locksim/sim/simsql"
)

type properties = []model.Property

// check is one search of one lock.
type check struct {
	lock     lock.Lock
	settings scenario.Settings
	violated properties // among model.Unfenced(). The rest of those must be proved
}

func (c check) explore(t *testing.T) (*report.Report, error) {
	if c.settings.Faults == nil {
		c.settings.Faults = &sim.Faults{}
	}
	return reporter.Explore(t.Context(), t, scenario.Scenario{Settings: c.settings, Kind: c.lock}, reporter.Options{Brief: true})
}

func (c check) run(t *testing.T, judged properties) {
	r, err := c.explore(t)
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range judged {
		want := model.Proved
		if slices.Contains(c.violated, p) {
			want = model.Violated
		}
		if got := r.Result(p); got.Verdict != want {
			t.Errorf("%s is %s, want %s. %s", p, got.Verdict, want, got.Reason)
			if got.Story != nil {
				t.Log(render.Story(got.Story))
			}
		}
	}
}

func runAll(t *testing.T, checks map[string]check) {
	for name, c := range checks {
		t.Run(name, func(t *testing.T) { c.run(t, model.Unfenced()) })
	}
}

const second = time.Second

var (
	two         = scenario.Settings{Processes: 2}
	losesLease  = properties{model.KeepsLease}
	twoHolders  = properties{model.LeaseExclusion}
	watchdog    = keyLock{trustedFor: 27 * second, renewsEvery: 10 * second}
	tokensTable = simsql.MySQL(tokenTable)
)

func (k keyLock) but(change func(*keyLock)) lock.Lock {
	change(&k)
	return k.lock()
}

func withWork(l lock.Lock, work time.Duration) lock.Lock {
	l.Work = work
	return l
}

func TestKeepsLease(t *testing.T) {
	runAll(t, map[string]check{
		"a watchdog":                     {watchdog.lock(), two, nil},
		"a watchdog that is cut off":     {watchdog.lock(), scenario.Settings{Processes: 2, Faults: &sim.Faults{Partitions: 1}}, nil},
		"every renewal is refused":       {watchdog.but(func(k *keyLock) { k.renew = refuse }), two, losesLease},
		"its first renewal is too late":  {watchdog.but(func(k *keyLock) { k.saysItRenews, k.renewsEvery = true, 30*second }), two, losesLease},
		"it only polls":                  {watchdog.but(func(k *keyLock) { k.renew = poll }), two, nil},
		"a wait uses up the lease":       {watchdog.but(func(k *keyLock) { k.retries, k.keepsFirstTry = 13, true }), two, losesLease},
		"Lost closes at half the TTL":    {keyLock{trustedFor: 15 * second}.lock(), two, nil},
		"Lost closes before that":        {keyLock{trustedFor: 14 * second}.lock(), two, losesLease},
		"Lost closes too late":           {keyLock{trustedFor: 31 * second}.lock(), two, twoHolders},
		"Extend":                         {keyLock{extends: true}.lock(), two, nil},
		"Extend is refused":              {keyLock{extends: true, renew: refuse}.lock(), two, losesLease},
		"Extend is called after the TTL": {withWork(keyLock{extends: true}.lock(), 70*second), two, nil},
	})
	onMySQL := scenario.Settings{Processes: 2, Database: tokensTable}
	runAll(t, map[string]check{
		"it only polls a row":        {withChore(`SELECT token FROM tokens`), onMySQL, nil},
		"its renewal matches no row": {withChore(`UPDATE tokens SET token = 1 WHERE id = 2`), onMySQL, losesLease},
	})
	t.Run("Lost is closed from the start", func(t *testing.T) { check{keyLock{trustedFor: -1}.lock(), two, losesLease}.run(t, losesLease) })
}

func TestAFencedLockWithLostThatDoesNotRenewGetsEveryVerdict(t *testing.T) {
	c := check{lock: keyLock{fenced: true, trustedFor: 27 * second}.lock(), settings: scenario.Settings{Processes: 2, Faults: &sim.Faults{Pauses: 1}}}
	c.run(t, slices.DeleteFunc(model.LockProperties(), model.Property.Advisory))
}

func TestHandoverAfterAWaiterHasGivenUp(t *testing.T) {
	runAll(t, map[string]check{
		"it leaves the queue": {queueLock(true), two, nil},
		"it stays in it":      {queueLock(false), two, properties{model.Handover, model.NoDeadlock}},
	})
}

func TestNoDeadlockWhileTheOthersLiveOn(t *testing.T) {
	failure := scenario.Settings{Processes: 2, Database: tokensTable, Faults: &sim.Faults{FailedCalls: 1}}
	runAll(t, map[string]check{
		"the session is ended":      {sessionLock{silent: true, fenced: true}.lock(), failure, nil},
		"the session stays in pool": {sessionLock{silent: true, poolsAfter: true}.lock(), failure, properties{model.NoDeadlock}},
		"RELEASE_LOCK is refused": {sessionLock{silent: true, keepsSession: true}.lock(),
			scenario.Settings{Processes: 2, Database: tokensTable, Faults: &sim.Faults{Refusals: 1}}, properties{model.NoDeadlock}},
	})
}

func TestTimeToNotice(t *testing.T) {
	for name, faults := range map[string]*sim.Faults{"disconnect": {Disconnects: 1}, "outage": {Outages: 1}} {
		strict := scenario.Settings{Processes: 2, Database: tokensTable, Faults: faults}
		excused := strict
		excused.TimeToNotice = true
		t.Run(name, func(t *testing.T) {
			runAll(t, map[string]check{
				"it notices":                   {sessionLock{}.lock(), excused, nil},
				"it notices, with a waiter":    {sessionLock{wait: 100}.lock(), excused, nil},
				"it notices, but not at once":  {sessionLock{}.lock(), strict, twoHolders},
				"it is silent":                 {sessionLock{silent: true}.lock(), excused, twoHolders},
				"it is silent, for short work": {withWork(sessionLock{silent: true}.lock(), 3*second), excused, twoHolders},
				"it goes on without a lock":    {keyLock{proceeds: true}.lock(), excused, twoHolders},
			})
			t.Run("it is silent, but has a token", func(t *testing.T) {
				check{sessionLock{silent: true, fenced: true, wait: 100}.lock(), excused, properties{model.NoOverlap}}.run(t, model.LockProperties())
			})
		})
	}
	// In an outage the pool fails too, so only a disconnect shows this one.
	disconnect := scenario.Settings{Processes: 2, Database: tokensTable, Faults: &sim.Faults{Disconnects: 1}, TimeToNotice: true}
	runAll(t, map[string]check{"it pings the pool": {sessionLock{pingsPool: true}.lock(), disconnect, twoHolders}})
	t.Run("it draws its token on the pool", func(t *testing.T) {
		stale := properties{model.NoStaleWrite}
		check{sessionLock{silent: true, fenced: true, drawsOnPool: true}.lock(), disconnect, stale}.run(t, stale)
	})
}

func TestLong(t *testing.T) {
	long := scenario.Settings{Long: true}
	runAll(t, map[string]check{
		"a watchdog":                   {watchdog.lock(), long, nil},
		"a waiter":                     {keyLock{retries: 7}.lock(), long, nil},
		"a waiter goes on after a TTL": {keyLock{retries: 7, proceeds: true}.lock(), long, twoHolders},
	})
}

func TestLongWithAWatchdog(t *testing.T) {
	effort.Long(t)
	long := scenario.Settings{Long: true}
	runAll(t, map[string]check{
		"a watchdog, with a waiter": {watchdog.but(func(k *keyLock) { k.retries = 1000 }), long, nil},
		"it stops after 59 minutes": {watchdog.but(func(k *keyLock) { k.stopsAfter = 59 * time.Minute }), long, twoHolders},
		"a waiter goes on after 10 minutes": {watchdog.but(func(k *keyLock) { k.retries, k.proceeds = 120, true }), long,
			properties{model.LeaseExclusion, model.KeepsLease}},
	})
}

func TestNeighbour(t *testing.T) {
	const byPrefix = ifMine + `return redis.call('DEL', unpack(redis.call('KEYS', KEYS[1] .. '*')))`
	neighbour := scenario.Settings{Neighbour: true}
	runAll(t, map[string]check{
		"one key":                  {keyLock{retries: 1, extends: true}.lock(), neighbour, nil},
		"a watchdog":               {watchdog.lock(), neighbour, nil},
		"a session":                {sessionLock{fenced: true}.lock(), scenario.Settings{Neighbour: true, Database: tokensTable}, nil},
		"Release goes by a prefix": {keyLock{release: byPrefix}.lock(), neighbour, properties{model.OwnerRelease, model.LeaseExclusion}},
	})
}

func TestPassesThatCannotMatter(t *testing.T) {
	onlySettlement := func(otherwise func()) lock.Lock {
		return lock.Lock{Acquire: func(ctx context.Context, p *sim.Process, resource string, ttl time.Duration) (*model.Lease, error) {
			if resource != lock.Resource {
				otherwise()
				return nil, nil
			}
			return keyLock{}.acquire(ctx, p, resource, ttl)
		}}
	}
	long, neighbour := scenario.Settings{Long: true}, scenario.Settings{Neighbour: true}
	for reason, c := range map[string]check{
		"Acquire does not wait":       {lock: keyLock{}.lock(), settings: long},
		"Work is set":                 {lock: withWork(watchdog.lock(), time.Minute), settings: long},
		"whatever the name":           {lock: keyLock{name: "fixed"}.lock(), settings: neighbour},
		"another resource fails":      {lock: onlySettlement(func() {}), settings: neighbour},
		"Acquire of another resource": {lock: onlySettlement(func() { panic("no such resource") }), settings: neighbour},
	} {
		if _, err := c.explore(t); !errors.Is(err, scenario.ErrNotNeeded) || !strings.Contains(err.Error(), reason) {
			t.Errorf("the error is %v, want ErrNotNeeded and %q", err, reason)
		}
	}
}
